//! An interactive session reports what Codex does.

use codex_agents_lsp::internals::probe::{Spawn, judge::spawn_each};

use crate::conformance::case::Case;
use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::Codex;
use crate::support::program::run_under;

/// It has a daemon, and lacks `gpt-6.2-sol`.
const OLD_DAEMON: &str = "0.165.0";

#[test]
fn the_recorded_basics_are_what_codex_does_today() {
    let suite = Suite::named("basics");
    let (cases, mut rows) = (suite.cases(), suite.observations());
    rows.retain(|row| row.codex.to_string() == NEWEST);
    assert_eq!(rows.len(), cases.len());
    let codex = Codex::installed(NEWEST);
    assert_none(in_parallel(&rows, |recorded| {
        let case = &cases[&recorded.case];
        let seen = codex.session(&recorded.case, case, &codex.lay_out(case));
        (seen != *recorded).then(|| format!("recorded {recorded:?}, and now {seen:?}"))
    }));
}

#[test]
fn it_reports_a_server_that_the_system_config_starts() {
    let config = "[mcp_servers.notes]\ncommand = 'sh'\nargs = ['-c', 'echo started > {root}/saw-notes']";
    let (codex, case) = (Codex::installed(NEWEST), Case::of(&[("etc/codex/config.toml", config)]));
    let seen = codex.session("server", &case, &codex.lay_out(&case)).session;
    assert_eq!(seen.saw["notes"], "started");
    assert!(seen.servers["notes"].starts_with("failed"), "{seen:?}");
}

const ON_LOOPBACK: &str = "model_provider = 'local'
model_providers.local = { name = 'Local', base_url = 'http://127.0.0.1:18080/v1' }
features.plugins = false
analytics.enabled = false
check_for_update_on_startup = false";

#[test]
fn a_default_that_an_older_daemon_cannot_spawn_is_an_error() {
    let codex = Codex::installed(NEWEST);
    let config =
        format!("{ON_LOOPBACK}\nmodel = 'gpt-6-astra'\nagents.default_subagent_model = 'gpt-6.2-sol'");
    let case = Case::of(&[("home/.codex/config.toml", &config)]);
    let case = Case { terminal: true, daemon: Some(OLD_DAEMON.into()), ..case };
    let site = codex.lay_out(&case);
    let check = || run_under(&site.root, &site.cwd, &["check", "--codex", codex.binary.to_str().unwrap()]);
    let ((asked, cached, seen), _) = codex.scripted_session(&case, &site, |events| {
        (check(), check(), spawn_each(events, site.codex_home(), &[Spawn::agent("worker")]).unwrap())
    });
    assert!(seen.spawns[0].refusal().is_some_and(|words| words.starts_with("Unknown model")), "{seen:?}");
    for said in [asked, cached] {
        assert!(said.code == 1 && said.stdout.contains("error[model-not-spawnable]"), "{said:?}");
        assert!(said.stderr.contains("Codex 0.177.4 is installed, but a daemon of 0.165.0 runs"), "{said:?}");
    }
    // It has been killed, and has left its socket behind.
    let said = check();
    assert!(said.code == 0 && !said.stderr.contains("daemon"), "{said:?}");
}
