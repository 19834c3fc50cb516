//! Small rollouts, shaped as Codex writes them.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Rollout {
    pub id: String,
    pub lines: Vec<String>,
    day: String,
    /// Takes the day's place.
    time: Option<Timestamp>,
    rate_limits: Value,
    total: (u64, u64),
}

/// Ids that sort by their number, as Codex's do by time.
pub fn id(number: u32) -> String {
    format!("{number:08x}-0000-7000-8000-000000000000")
}

impl Rollout {
    pub fn with_meta(number: u32, cwd: &Path, more: Value) -> Rollout {
        let mut meta = json!({"id": id(number), "cwd": cwd, "source": "cli"});
        meta.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        Rollout {
            id: id(number),
            lines: Vec::new(),
            day: "2026-12-20".into(),
            time: None,
            rate_limits: Value::Null,
            total: (0, 0),
        }
        .record("session_meta", meta)
    }

    pub fn root(number: u32, cwd: &Path) -> Rollout {
        Rollout::with_meta(number, cwd, json!({}))
    }

    pub fn child(number: u32, cwd: &Path, parent: u32, agent: &str) -> Rollout {
        Rollout::with_meta(number, cwd, json!({"parent_thread_id": id(parent), "agent_role": agent}))
    }

    pub fn on(self, day: impl ToString) -> Rollout {
        Rollout { day: day.to_string(), ..self }
    }

    pub fn at(self, time: Timestamp) -> Rollout {
        Rollout { time: Some(time), ..self }
    }

    /// What the next requests show of a weekly limit.
    pub fn metered(self, used: f64, resets_at: Timestamp) -> Rollout {
        let window =
            json!({"used_percent": used, "window_minutes": 10_080, "resets_at": resets_at.as_second()});
        Rollout { rate_limits: json!({"limit_id": "codex", "primary": window, "secondary": null}), ..self }
    }

    pub fn record(mut self, kind: &str, mut payload: Value) -> Rollout {
        // Codex writes a payload's type first.
        let inner =
            payload.as_object_mut().unwrap().remove("type").map(|inner| format!(r#""type":{inner},"#));
        let payload = format!("{{{}{}", inner.unwrap_or_default(), &payload.to_string()[1..]);
        let time = format!("{}T10:00:00.{}Z", self.day, &self.id[5..8].replace(char::is_alphabetic, "9"));
        let time = self.time.map_or(time, |time| time.to_string());
        self.lines.push(format!(r#"{{"timestamp":"{time}","type":"{kind}","payload":{payload}}}"#));
        self
    }

    pub fn turn(self, model: &str) -> Rollout {
        let turn = format!("{}1", &self.id[..35]);
        self.record("event_msg", json!({"type": "task_started", "turn_id": turn}))
            .record("turn_context", json!({"model": model, "effort": "low", "multi_agent_version": "v2"}))
    }

    pub fn tier(self, tier: &str) -> Rollout {
        self.record(
            "event_msg",
            json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}}),
        )
    }

    pub fn says(self, text: &str) -> Rollout {
        self.record(
            "response_item",
            json!({"type": "message", "role": "assistant", "content": [{"text": text}]}),
        )
    }

    pub fn request(mut self, input: u64, output: u64) -> Rollout {
        self.total = (self.total.0 + input, self.total.1 + output);
        let info =
            json!({"total_token_usage": usage(self.total), "last_token_usage": usage((input, output))});
        let count = json!({"type": "token_count", "info": info, "rate_limits": self.rate_limits});
        self.record("event_msg", count)
    }

    /// What newer releases write for each response, before its count.
    pub fn usage_record(self, input: u64, output: u64) -> Rollout {
        let payload = json!({"thread_id": self.id, "usage": usage((input, output))});
        self.record("token_usage_record", payload)
    }

    pub fn spawn(self, agent: &str, message: &str, output: &str) -> Rollout {
        self.spawn_with(json!({"agent_type": agent, "message": message}), output)
    }

    pub fn spawn_with(self, arguments: Value, output: &str) -> Rollout {
        let arguments = arguments.to_string();
        let call =
            json!({"type": "function_call", "name": "spawn_agent", "call_id": "c", "arguments": arguments});
        self.record("response_item", call).record(
            "response_item",
            json!({"type": "function_call_output", "call_id": "c", "output": output}),
        )
    }

    pub fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    /// Saves it in the Codex home of `Environment::under(root)`.
    pub fn save(&self, root: &Path) -> PathBuf {
        let folder = root.join("home/.codex/sessions/2026/12/20");
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join(format!("rollout-2026-12-20T10-00-00-{}.jsonl", self.id));
        fs::write(&path, self.text()).unwrap();
        path
    }
}

fn usage((input, output): (u64, u64)) -> Value {
    json!({"input_tokens": input, "output_tokens": output})
}
