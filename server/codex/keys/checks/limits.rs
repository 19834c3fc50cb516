//! Numbers and names that have the right type, and are refused when a session is built.

use super::Checker;
use crate::codex::keys::{Effect, FaultKind};

const HOUR_MS: i64 = 3_600_000;

/// The timeouts and their defaults. None may be greater than the next.
const WAITS: [(&str, i64); 3] =
    [("min_wait_timeout_ms", 10_000), ("default_wait_timeout_ms", 30_000), ("max_wait_timeout_ms", HOUR_MS)];

const RESERVED_NAMESPACES: &str = "api_tool browser computer container file_search functions image_gen mcp \
    multi_tool_use python python_user_visible submodel_delegator terminal tool_search web";

fn v2(key: &str) -> [&str; 3] {
    ["features", "multi_agent_v2", key]
}

impl Checker<'_> {
    fn integer(&self, path: &[&str]) -> Option<i64> {
        self.item(path)?.as_integer()
    }

    pub(super) fn out_of_range(&mut self, path: &[&str], expected: &str) {
        self.add(path, FaultKind::WrongType { expected: expected.to_owned() }, Effect::Unusable);
    }

    pub(super) fn limits(&mut self) {
        let threads = "max_concurrent_threads_per_session";
        for path in [&["agents", "max_threads"][..], &["agents", threads], &v2(threads)] {
            if self.integer(path) == Some(0) {
                self.out_of_range(path, "an integer of 1 or more");
            }
        }
        let percent = ["model_post_turn_compact_threshold_percent"];
        if self.integer(&percent).is_some_and(|percent| percent > 100) {
            self.out_of_range(&percent, "an integer from 0 to 100");
        }
        self.waits();
        self.namespace();
        self.budgets();
    }

    fn waits(&mut self) {
        let mut waits = Vec::new();
        for (key, default) in WAITS {
            match self.integer(&v2(key)) {
                Some(wait @ 0..=HOUR_MS) => waits.push((key, wait, true)),
                Some(_) => self.out_of_range(&v2(key), &format!("an integer from 0 to {HOUR_MS}")),
                None if self.root.find(&v2(key)).is_none() => waits.push((key, default, false)),
                None => {}
            }
        }
        let unless_set = |is_set: bool, default: i64| {
            if is_set { String::new() } else { format!(", {default} by default") }
        };
        match waits.windows(2).find(|pair| pair[0].1 > pair[1].1) {
            Some(&[(low, _, true), (high, wait, is_set)]) => {
                self.unusable(
                    &v2(low),
                    format!("`{low}` can't be more than `{high}`{}", unless_set(is_set, wait)),
                );
            }
            Some(&[(low, wait, false), (high, ..)]) => {
                self.unusable(
                    &v2(high),
                    format!("`{high}` can't be less than `{low}`{}", unless_set(false, wait)),
                );
            }
            _ => {}
        }
    }

    fn namespace(&mut self) {
        let path = v2("tool_namespace");
        let Some(name) = self.text(&path) else { return };
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !is_plain || !(1..=64).contains(&name.len()) {
            self.unusable(&path, "a tool namespace is 1 to 64 letters, digits, `_` and `-`");
        } else if name.starts_with("mcp__") || RESERVED_NAMESPACES.split(' ').any(|reserved| reserved == name)
        {
            self.unusable(&path, "this tool namespace is reserved");
        }
    }

    /// Codex checks a budget's settings only while that feature is on.
    fn budgets(&mut self) {
        let is_on = |feature| {
            let switch = self.item(&["features", feature, "enabled"]).or(self.item(&["features", feature]));
            switch.and_then(|switch| switch.as_bool()) == Some(true)
        };
        let (tokens, rollout) = (is_on("token_budget"), is_on("rollout_budget"));
        for (is_on, feature, key) in [
            (tokens, "token_budget", "reminder_threshold_tokens"),
            (tokens, "token_budget", "auto_compact_fallback_buffer_tokens"),
            (rollout, "rollout_budget", "limit_tokens"),
        ] {
            if is_on && self.integer(&["features", feature, key]).is_some_and(|tokens| tokens < 1) {
                self.out_of_range(&["features", feature, key], "an integer of 1 or more");
            }
        }
        let has = |key| self.root.find(&["features", "rollout_budget", key]).is_some();
        if rollout && !has("limit_budget") && !(has("limit_tokens") && has("reminder_at_remaining_tokens")) {
            let reason = "`rollout_budget` needs `limit_tokens` and `reminder_at_remaining_tokens`";
            self.unusable(&["features", "rollout_budget"], reason);
        }
    }
}
