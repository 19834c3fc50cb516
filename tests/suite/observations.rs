//! The product agrees with everything that real Codex was seen to do.

use std::collections::BTreeSet;

use codex_agents_lsp::codex::Change;

use crate::conformance::{assert_none, case, hold, in_parallel, observed};

#[test]
fn every_observation_agrees() {
    let (cases, mut rows) = (case::all(), observed::all());
    rows.retain(|row| {
        row.codex.has(Change::Supported)
            && cases.get(&row.case).is_some_and(|case| case.is_decided_by_files())
    });
    assert!(rows.len() > 1_000);
    assert_none(in_parallel(&rows, |row| {
        let case = &cases[&row.case];
        hold::disagreements(&case.lay_out(&row.codex).workspace_as(&row.codex), case, row)
    }));
}

#[test]
fn every_case_was_observed() {
    let seen: BTreeSet<String> = observed::all().into_iter().map(|row| row.case).collect();
    assert_none([case::all().into_keys().filter(|name| !seen.contains(name))]);
}
