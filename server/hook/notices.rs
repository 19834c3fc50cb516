//! Messages for the user. Codex shows them only on the root agent's calls, so a subagent's wait for the next one.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::baseline::hash;
use super::event::Event;

const MOST_REMEMBERED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Notices(Vec<Notice>);

#[derive(Serialize, Deserialize)]
struct Notice {
    session: u64,
    topic: u64,
    /// `None` once it has been shown.
    line: Option<String>,
}

impl Notices {
    /// Queues a line, unless this session has already had one on the topic.
    pub fn add(&mut self, event: &Event, topic: impl Hash, line: String) {
        let (session, topic) = (hash(&event.session_id), hash(topic));
        if self.0.iter().all(|known| (known.session, known.topic) != (session, topic)) {
            self.0.push(Notice { session, topic, line: Some(line) });
            self.0.drain(..self.0.len().saturating_sub(MOST_REMEMBERED));
        }
    }

    pub fn take(&mut self, event: &Event) -> Option<String> {
        let own =
            self.0.iter_mut().filter(|it| event.agent_id.is_none() && it.session == hash(&event.session_id));
        let lines = Vec::from_iter(own.filter_map(|notice| notice.line.take()));
        (!lines.is_empty()).then(|| format!("codex-agents-lsp: {}", lines.join("; ")))
    }
}
