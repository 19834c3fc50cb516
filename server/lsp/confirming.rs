//! Asks Codex about the set-ups in the background, after a file is opened, saved or changed on the disk.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::state::{Server, ServerState};
use crate::codex::layers::Target;
use crate::scope::confirming::{self, Confirmed};

/// Codex is asked in batches, so that a monorepo's findings don't all wait for the last set-up.
const SET_UPS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Confirming {
    pub is_due: bool,
    is_running: bool,
    /// What is left of `Workspace::targets_to_confirm`. It is taken from the end.
    queue: Vec<(Target, bool)>,
    failures: FxHashMap<Target, String>,
}

impl ServerState {
    fn reason_not_to_ask(&self) -> Option<&'static str> {
        match &self.codex.installed {
            _ if !self.config.confirm => Some("the setting `confirm` is off"),
            None if self.config.codex_version.is_some() => Some("the setting `codexVersion` runs no Codex"),
            None => Some("no Codex was found"),
            Some(codex) if codex.release_without_binary().is_some() => {
                Some("only your daemon still has this release")
            }
            Some(codex) => {
                (codex.identity().is_none() && !codex.has_changed()).then_some("your Codex did not answer")
            }
        }
    }

    /// `None` while Codex is being asked.
    pub fn confirmed(&self) -> Option<Confirmed> {
        let Confirming { is_due, is_running, queue, failures } = &self.confirming;
        match self.reason_not_to_ask() {
            Some(reason) => Some(Err(reason.to_owned())),
            None if *is_due || *is_running || !queue.is_empty() => None,
            None => Some(failures.values().min().cloned().map_or(Ok(()), Err)),
        }
    }
}

impl Server {
    pub fn confirm(self: &Arc<Self>, state: &mut ServerState) {
        if state.confirming.is_running || state.codex.is_being_asked {
            return;
        }
        if std::mem::take(&mut state.confirming.is_due) {
            let mut queue = state.workspace.targets_to_confirm();
            queue.reverse();
            queue.sort_by_key(|(target, _)| {
                state.workspace.view(target).is_some_and(|view| view.has_documents())
            });
            state.confirming = Confirming { queue, ..Confirming::default() };
        }
        let (queue, mut questions) = (&mut state.confirming.queue, Vec::new());
        for (target, is_first) in queue.split_off(queue.len().saturating_sub(SET_UPS_AT_ONCE)).iter().rev() {
            questions.extend(state.workspace.questions_about(target, *is_first));
        }
        let codex = state.codex.installed.clone().filter(|_| state.reason_not_to_ask().is_none());
        if codex.is_none() {
            // Codex's earlier answers are forgotten.
            questions.retain(|question| state.workspace.is_answered(question));
            questions.iter().for_each(|question| state.workspace.take_answer(question, None));
        }
        questions.retain(|question| !state.workspace.is_answered(question));
        let Some(codex) = codex.filter(|_| !questions.is_empty()) else {
            if !state.confirming.queue.is_empty() {
                self.background_work.notify_one();
            }
            return;
        };
        state.confirming.is_running = true;
        let server = self.clone();
        tokio::spawn(async move {
            let ask = move || (confirming::answers(&codex, &questions, &|_| {}), questions);
            let (answers, questions) = tokio::task::spawn_blocking(ask).await.unwrap_or_default();
            server.with(|state| {
                state.confirming.is_running = false;
                for (question, answer) in questions.into_iter().zip(answers) {
                    state.workspace.take_answer(&question, answer.as_ref().ok());
                    state.confirming.failures.extend(answer.err().map(|reason| (question.target, reason)));
                }
            });
            server.background_work.notify_one();
        });
    }
}
