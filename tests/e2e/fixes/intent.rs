//! After a fix, real Codex does what the author of the faulty text wanted.

use serde_json::json;

use super::apply_first_fix;
use crate::conformance::case::{Case, Site};
use crate::conformance::observed::Observed;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::Codex;
use crate::support::program::run_under;

/// A server that leaves `saw-server` behind, with what it got in `MY_PATH`.
pub const SERVER: &str = "command = 'sh'\nargs = ['-c', 'echo \"path=$MY_PATH\" > ../saw-server']";
const RELAY: &str = "name = 'Relay'\nbase_url = 'http://127.0.0.1:18080/relay/v1'";

/// The user's config, and whether Codex does what its author wanted.
type Row = (&'static str, fn(&Observed) -> bool);

const BY_HAND: [Row; 4] = [
    ("[mcp_servers.x]\ncommand = 'http://127.0.0.1:18080/mcp'", |seen| posted_to(seen, "/mcp")),
    ("[[hooks.Stop]]\ntype = 'command'\ncommand = 'true'", |seen| seen.session.hooks.len() == 1),
    ("[model_providers.openai]\nRELAY", |seen| posted_to(seen, "/relay/v1")),
    ("model_provider = 'rleay'\n[model_providers.relay]\nRELAY", |seen| posted_to(seen, "/relay/v1")),
];

pub fn sandbox(seen: &Observed) -> Option<&str> {
    seen.parent.as_ref()?.sandbox.as_deref()
}

fn posted_to(seen: &Observed, path: &str) -> bool {
    seen.session.requests.iter().any(|request| request.contains(path))
}

fn case_of(config: &str) -> Case {
    let text = config.replace("RELAY", RELAY);
    Case {
        own_provider: config.contains("model_provider"),
        ..Case::of(&[("home/.codex/config.toml", &text)])
    }
}

pub fn fix_in_bulk(site: &Site) {
    let home = site.codex_home().to_str().unwrap();
    let words = ["check", "--fix", "--unsafe-fixes", "--codex-version", NEWEST, ".", home];
    let outcome = run_under(&site.root, &site.cwd, &words);
    assert_eq!(outcome.code, 0, "{outcome:?}");
}

fn fix_by_hand(site: &Site) {
    assert!(apply_first_fix(site, &NEWEST.parse().unwrap()));
}

/// Codex must do it after the fix, and not before. A session leaves files behind, so each has its own site.
pub fn fault(name: &str, case: &Case, fix: fn(&Site), is_as_wanted: fn(&Observed) -> bool) -> Option<String> {
    let codex = Codex::installed(NEWEST);
    let (broken, fixed) = (codex.lay_out(case), codex.lay_out(case));
    fix(&fixed);
    let [before, after] = [broken, fixed].map(|site| codex.session(name, case, &site));
    (is_as_wanted(&before) || !is_as_wanted(&after))
        .then(|| format!("{name}\nbefore: {before:?}\nafter: {after:?}"))
}

#[test]
fn the_first_manual_fix_gives_the_author_what_they_wanted() {
    assert_none(in_parallel(&BY_HAND, |&(config, wanted)| {
        fault(config, &case_of(config), fix_by_hand, wanted)
    }));
}

#[test]
fn a_table_that_is_joined_to_its_file_spawns_with_that_files_settings() {
    let files = [
        ("project/.codex/config.toml", "[agents.a]\ndescription = 'Reads.'"),
        ("project/.codex/agents/a.toml", "developer_instructions = 'Read.'\nmodel = 'gpt-6-luna'"),
    ];
    let case = Case { spawn: json!({ "agent_type": "a" }), ..Case::of(&files) };
    let is_on_luna = |seen: &Observed| seen.child.as_ref().is_some_and(|child| child.model == "gpt-6-luna");
    assert_none([fault("joined", &case, fix_by_hand, is_on_luna)]);
}
