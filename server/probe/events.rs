//! A running Codex, as a stream of requests for a script to answer.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::Context;

use super::Exchange;

/// How long Codex may go without a request.
const TIME_LIMIT: Duration = Duration::from_secs(40);

#[derive(Debug)]
pub enum ExecEvent {
    Request(Exchange),
    /// The root agent's turn is over. Codex now writes out its rollouts, and exits.
    TurnEnded(Ending),
    Exited(Ending),
}

/// Codex's warnings and errors. They may quote a line of a config.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// Sorted, and each once.
    pub warnings: Vec<String>,
    /// Its errors, and after an exit its stderr.
    pub errors: String,
}

impl Ending {
    pub fn add_warning(&mut self, warning: String) {
        if let Err(place) = self.warnings.binary_search(&warning) {
            self.warnings.insert(place, warning);
        }
    }
}

pub struct Events(Receiver<ExecEvent>);

impl Events {
    pub fn channel() -> (Sender<ExecEvent>, Events) {
        let (sender, receiver) = mpsc::channel();
        (sender, Events(receiver))
    }

    /// The next event. The first request is the root agent's.
    pub fn next(&self) -> anyhow::Result<ExecEvent> {
        self.next_within(TIME_LIMIT)
            .with_context(|| format!("Codex did nothing for {} seconds", TIME_LIMIT.as_secs()))
    }

    pub fn next_within(&self, limit: Duration) -> Option<ExecEvent> {
        self.0.recv_timeout(limit).ok()
    }
}
