//! The table of `requirements.toml`'s keys, checked against real releases.

use std::fs;

use codex_agents_lsp::internals::codex::keys::{Keys, Learned, Scope};
use codex_agents_lsp::internals::codex::{Release, recorded};
use codex_agents_lsp::internals::host::scratch::in_scratch_home;

use crate::conformance::case::Case;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::RELEASES;
use crate::live::{Codex, with_system_files};

const FILE: &str = "etc/codex/requirements.toml";

fn names(release: &Release) -> Vec<String> {
    let keys = Keys::of(release, &Learned::default()).of_requirements();
    keys.children(Scope::Config, &[]).iter().map(|key| key.name().to_owned()).collect()
}

/// No key takes a fraction, so Codex refuses one under exactly the names that it knows.
#[test]
fn each_release_knows_the_keys_that_the_table_gives_it() {
    let all = names(&recorded::newest());
    assert_none(in_parallel(&RELEASES, |release| {
        let codex = Codex::installed(release);
        let site = codex.lay_out(&Case::of(&[(FILE, "")]));
        let (launcher, known) = (with_system_files(&codex.binary, &site.root), names(&codex.release));
        let is_refused = |name: &String| {
            fs::write(site.root.join(FILE), format!("{name} = 0.5")).unwrap();
            let mut command = in_scratch_home(&launcher, &site.root.join("home"));
            !command.args(["features", "list"]).output().unwrap().status.success()
        };
        let wrong = all.iter().filter(|name| is_refused(name) != known.contains(name));
        wrong.map(|name| format!("the table is wrong about `{name}` on {release}")).collect::<Vec<_>>()
    }));
}
