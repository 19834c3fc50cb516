//! One rollout, whole or damaged.

use std::path::Path;

use codex_agents_lsp::internals::pricing::Prices;
use codex_agents_lsp::internals::usage::{Sum, ThreadKind, read_rollout};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::rollout::{Rollout, id};

fn start() -> Rollout {
    Rollout::child(2, Path::new("/p"), 1, "scout").turn("gpt-5.6-sol")
}

fn three_requests() -> Rollout {
    start().request(1, 0).says("a").request(10, 0).says("b").request(100, 0)
}

fn sum(text: impl AsRef<[u8]>) -> Sum {
    Sum::of(&read_rollout(text.as_ref()).spends, &Prices::built_in())
}

/// The input tokens, and the lines skipped.
fn tokens_and_skips(text: impl AsRef<[u8]>) -> (u64, u64) {
    (sum(&text).input_tokens, read_rollout(text.as_ref()).skipped_lines)
}

fn with_line(line: &str) -> String {
    let mut rollout = three_requests();
    rollout.lines.insert(4, line.to_owned());
    rollout.text()
}

#[test]
fn a_bad_line_costs_only_itself_and_is_counted() {
    let cut_message = &three_requests().lines[4][..100];
    let bad_count = three_requests().lines[5].replace(":10,", ":\"ten\",");
    for line in ["not json", "\0\0\0", "[1]", "{", cut_message, &bad_count] {
        assert_eq!(tokens_and_skips(with_line(line)), (111, 1), "{line}");
    }
    assert_eq!(tokens_and_skips(with_line(&"x".repeat(100_000_000))), (111, 1));
}

#[test]
fn an_unknown_record_is_passed_over() {
    let shaped = start().record("future", json!({"type": "token_count", "info": 1})).lines.pop().unwrap();
    let nested = start().record("future", json!({"result": {"timestamp": "now"}})).lines.pop().unwrap();
    for line in [&shaped, &nested, r#"{"type": "future", "payload": [1]}"#, "{}", ""] {
        assert_eq!(tokens_and_skips(with_line(line)), (111, 0), "{line}");
    }
}

#[test]
fn a_line_cut_off_costs_only_itself() {
    let text = three_requests().text();
    assert_eq!(tokens_and_skips(&text[..text.len() - 20]), (11, 1));
    assert_eq!(tokens_and_skips(text.trim_end()), (111, 0));
    let mut resumed = three_requests();
    let next = resumed.lines.remove(5);
    resumed.lines[4].replace_range(100.., &next);
    assert_eq!(tokens_and_skips(resumed.text()), (111, 1));
}

#[test]
fn a_rollout_saved_another_way_reads_the_same() {
    let rollout = three_requests();
    let reordered = |line: &String| {
        serde_json::from_str::<Value>(line).unwrap().to_string().replace("\":", "\": ") + "\r\n"
    };
    let saved = format!("\u{feff}{}", rollout.lines.iter().map(reordered).collect::<String>());
    assert_eq!(read_rollout(saved.as_bytes()), read_rollout(rollout.text().as_bytes()));
}

#[test]
fn a_response_reported_twice_counts_once_and_a_compaction_reported_once_counts_too() {
    let rollout = start().usage_record(1, 0).request(1, 0).usage_record(1, 0).request(1, 0);
    let compacted = rollout.usage_record(10, 0).usage_record(100, 0).request(100, 0);
    assert_eq!(tokens_and_skips(compacted.request(1000, 0).text()), (1112, 0));
}

#[test]
fn a_fork_of_an_old_release_is_told_from_its_replay_by_time() {
    let fork = Rollout::with_meta(2, Path::new("/p"), json!({"forked_from_id": id(1)}));
    assert_eq!(tokens_and_skips(fork.request(1, 0).on("2026-12-21").request(10, 0).text()), (10, 0));
}

#[test]
fn each_request_has_the_price_of_its_day_tier_and_length() {
    let cost = |rollout: Rollout| sum(rollout.text()).cost_usd.unwrap();
    assert_eq!(
        cost(start().on("2026-11-30").request(100_000, 0).on("2026-12-01").request(100_000, 0)),
        0.4 + 0.5
    );
    assert_eq!(cost(start().request(100_000, 0).tier("priority").request(100_000, 0)), 0.5 + 1.0);
    assert_eq!(cost(start().request(200_000, 0).request(200_000, 0).request(300_000, 0)), 2.0 + 3.0);
}

#[test]
fn threads_that_are_not_agents_are_named_apart() {
    let role = |meta| read_rollout(Rollout::with_meta(2, Path::new("/p"), meta).text().as_bytes()).kind;
    assert_eq!(role(json!({"forked_from_id": id(1)})), ThreadKind::Root);
    assert_eq!(role(json!({"parent_thread_id": id(1)})), ThreadKind::Agent("default".into()));
    assert_eq!(role(json!({"parent_thread_id": id(1), "forked_from_id": id(1)})), ThreadKind::Fork);
    assert_eq!(role(json!({"source": {"subagent": "review"}})).name(), "(review)");
    assert_eq!(role(json!({"source": {"subagent": {"other": "guardian"}}})).name(), "(guardian)");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_to_one_line_loses_no_other_lines_tokens(line in 0..8_usize, at: usize, length in 0..40_usize, junk in "[^\n0-9]{0,8}") {
        let mut rollout = three_requests();
        let damaged = &mut rollout.lines[line];
        let at = at % damaged.len();
        damaged.replace_range(at..damaged.len().min(at + length), &junk);
        let own = [0, 0, 0, 1, 0, 10, 0, 100][line];
        prop_assert!((111 - own..=111).contains(&sum(rollout.text()).input_tokens));
    }
}
