//! The product agrees with everything that real Codex was seen to do.

use std::collections::BTreeSet;

use codex_agents_lsp::internals::codex::Change;

use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, hold, in_parallel};

/// Gives how many were compared. What needs a real Codex to ask is left to the end-to-end tests.
#[track_caller]
fn assert_agrees(suites: &[Suite]) -> usize {
    let mut pairs = Vec::new();
    for suite in suites {
        let cases = suite.cases();
        let rows = suite.observations().into_iter().filter(|row| row.codex.has(Change::Supported));
        pairs.extend(rows.filter_map(|row| Some((cases.get(&row.case)?.clone(), row))));
    }
    pairs.retain(|(case, _)| case.is_decided_by_files() && !case.asks_codex);
    assert_none(in_parallel(&pairs, |(case, row)| {
        hold::disagreements(&case.lay_out(&row.codex).workspace_as(&row.codex), case, row)
    }));
    pairs.len()
}

#[test]
fn every_observation_agrees() {
    assert!(assert_agrees(&[Suite::exec()]) > 1_000);
}

#[test]
fn every_observation_on_windows_agrees() {
    assert!(assert_agrees(&[Suite::windows()]) > 20);
}

#[test]
#[cfg(unix)]
fn every_session_agrees() {
    assert!(assert_agrees(&Suite::sessions()) > 700);
}

#[test]
fn every_case_was_observed() {
    assert_none(Suite::all().iter().map(|suite| {
        let seen: BTreeSet<String> = suite.observations().into_iter().map(|row| row.case).collect();
        suite.cases().into_keys().filter(move |name| !seen.contains(name))
    }));
}
