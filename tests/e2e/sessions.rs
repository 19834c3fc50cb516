//! An interactive session reports what Codex does.

use crate::conformance::case::Case;
use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::RELEASES;
use crate::live::Codex;

#[test]
fn the_recorded_basics_are_what_codex_does_today() {
    let suite = Suite::named("basics");
    let (cases, mut rows) = (suite.cases(), suite.observations());
    rows.retain(|row| row.codex.to_string() == RELEASES[2]);
    assert_eq!(rows.len(), cases.len());
    let codex = Codex::installed(RELEASES[2]);
    assert_none(in_parallel(&rows, |recorded| {
        let case = &cases[&recorded.case];
        let seen = codex.session(&recorded.case, case, &codex.lay_out(case));
        (seen != *recorded).then(|| format!("recorded {recorded:?}, and now {seen:?}"))
    }));
}

#[test]
fn it_reports_a_server_that_the_system_config_starts() {
    let config = "[mcp_servers.notes]\ncommand = 'sh'\nargs = ['-c', 'echo started > {root}/saw-notes']";
    let (codex, case) = (Codex::installed(RELEASES[2]), Case::of(&[("etc/codex/config.toml", config)]));
    let seen = codex.session("server", &case, &codex.lay_out(&case)).session;
    assert_eq!(seen.saw["notes"], "started");
    assert!(seen.servers["notes"].starts_with("failed"), "{seen:?}");
}
