//! A short run of random set-ups. The `conformance` tool makes longer ones.

use crate::conformance::{assert_none, in_parallel};
use crate::installed::release_for;
use crate::live::Codex;

#[test]
fn real_codex_agrees_on_random_set_ups() {
    let seeds = Vec::from_iter(0..30);
    assert_none(in_parallel(&seeds, |&seed| Codex::installed(release_for(seed)).judge_random(seed)));
}
