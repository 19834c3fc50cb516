//! The limits that the hook holds, on made-up rollouts. Real Codex meets them in `tests/e2e/spending.rs`.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::hook::Call;
use crate::support::machine::Machine;
use crate::usage::rollout::{Rollout, id};

fn with_policy(policy: &str) -> Machine {
    Machine::new(&format!("# .codex/agents-lsp.toml\n[policy]\n{policy}"))
}

/// Saves the caller's rollout. The session is thread 10.
fn call_in<'a>(machine: &'a Machine, rollout: &Rollout, tool: &str) -> Call<'a> {
    let mut call = Call::new(machine, tool, json!({"target": id(11)}));
    (call.event["session_id"], call.event["transcript_path"]) =
        (json!(id(10)), json!(rollout.save(&machine.root)));
    if rollout.id == id(10) { call } else { call.by("scout") }
}

fn metered(rollout: Rollout, used: f64, resets_in_minutes: i64) -> Rollout {
    let (then, minutes) = (Timestamp::now() - SignedDuration::from_mins(30), SignedDuration::from_mins);
    rollout
        .turn("gpt-6.2-sol")
        .at(then)
        .metered(used, Timestamp::now() + minutes(resets_in_minutes))
        .request(10, 0)
}

#[test]
fn a_full_window_holds_spawns_until_it_resets_and_never_the_parents_own_work() {
    for (used, resets_in, is_held) in [(80.0, 60, true), (79.0, 60, false), (99.0, -1, false)] {
        let machine = with_policy("max_limit_used = 80");
        let root = metered(Rollout::root(10, &machine.path("")), used, resets_in);
        let told = ["spawn_agent", "collaborationfollowup_task", "Bash", "collaborationwait_agent"]
            .map(|tool| call_in(&machine, &root, tool).begin().is_some());
        assert_eq!(told, [is_held, is_held, false, false], "{used} {resets_in}");
    }
}

#[test]
fn another_sessions_reading_counts_only_until_this_one_has_its_own_response() {
    let machine = with_policy("max_limit_used = 80");
    metered(Rollout::root(1, &machine.root), 95.0, 60).save(&machine.root);
    let root = Rollout::root(10, &machine.path("")).turn("gpt-6.2-sol");
    assert!(
        call_in(&machine, &root, "spawn_agent").begin().unwrap().contains("95% of the weekly limit is used")
    );
    assert_eq!(call_in(&machine, &root.request(10, 0), "spawn_agent").begin(), None);
}

#[test]
fn a_run_past_its_cost_is_stopped_alone_and_the_user_is_told_once_through_the_root() {
    let machine = with_policy("max_run_cost = 1");
    let (folder, root) = (machine.path(""), Rollout::root(10, &machine.path("")));
    let [dear, cheap] =
        [11, 12].map(|number| Rollout::child(number, &folder, 10, "scout").turn("gpt-6.3-astra"));
    let dear = dear.request(100_000, 0);
    assert_eq!(call_in(&machine, &dear, "mcp__docs__search").begin(), None);
    let stopped = call_in(&machine, &dear.request(100_000, 0), "mcp__docs__search");
    assert!(stopped.begin().unwrap().contains("a run of `scout` has cost $1.60. Stop now"));
    assert_eq!(stopped.answer("PreToolUse").unwrap().get("systemMessage"), None);
    assert_eq!(call_in(&machine, &cheap, "Bash").begin(), None);

    let wait = call_in(&machine, &root, "multi_agent_v1wait_agent");
    let line = "codex-agents-lsp: subagents are held at max_run_cost = 1: a run of `scout` has cost $1.60";
    assert_eq!(
        [wait.answer("PostToolUse"), wait.answer("PostToolUse")],
        [Some(json!({"systemMessage": line})), None]
    );
    let held = ["spawn_agent", "multi_agent_v1send_input"]
        .map(|tool| call_in(&machine, &root, tool).begin().is_some());
    assert_eq!(held, [false, true]);
}

#[test]
fn a_task_counts_the_subagents_that_never_called_a_tool_and_no_other_session() {
    let machine = with_policy("max_task_cost = 2");
    let folder = machine.path("");
    let costly = |rollout: Rollout| rollout.turn("gpt-6.3-astra").request(100_000, 0);
    let root = costly(Rollout::root(10, &folder));
    for other in [
        Rollout::child(11, &folder, 10, "a"),
        Rollout::root(12, &folder),
        Rollout::child(13, &folder, 12, "a"),
    ] {
        costly(other).save(&machine.root);
    }
    assert_eq!(call_in(&machine, &root, "spawn_agent").begin(), None);
    costly(Rollout::child(14, &folder, 10, "a")).save(&machine.root);
    assert!(call_in(&machine, &root, "spawn_agent").begin().unwrap().contains("this session has cost $2.40"));
}

#[test]
fn the_first_releases_entry_stays_until_a_limit_needs_more() {
    let handler = json!({"type": "command", "command": "codex-agents-lsp hook 2>/dev/null || cat >/dev/null", "timeout": 30});
    let group = |matcher: &str| json!([{"matcher": matcher, "hooks": [handler]}]);
    let old = json!({"hooks": {"PreToolUse": group("^(Bash|apply_patch)$|spawn_agent$"), "PostToolUse": group("Bash|apply_patch")}});
    let machine = with_policy("max_depth = 1");
    machine.write(".codex/hooks.json", old.to_string());
    let advice = "`codex-agents-lsp hook install --project`";
    let are_told =
        || [&["hook", "status"][..], &["check"]].map(|words| machine.run(words).stdout.contains(advice));
    assert_eq!(are_told(), [false, false]);
    machine.write(".codex/agents-lsp.toml", "policy.max_run_cost = 2");
    assert_eq!(are_told(), [true, true]);
    assert_eq!(machine.run(&["hook", "install", "--project"]).code, 0);
    assert_eq!(
        (are_told(), machine.read(".codex/hooks.json").matches("statusMessage").count()),
        ([false, false], 2)
    );
}
