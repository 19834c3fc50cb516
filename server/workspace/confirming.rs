//! Which set-ups Codex is to be asked about, and what becomes of its answers.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Workspace;
use crate::codex::confirmation::Confirmation;
use crate::codex::layers::Target;
use crate::codex::{Basis, Trust, recorded};
use crate::confirm::{Answer, Inquiry};

pub struct SetupQuestion {
    pub target: Target,
    trust: Trust,
    /// What to give Codex, or why it can't be asked.
    pub inquiry: Result<Inquiry, &'static str>,
}

impl Workspace {
    /// Each set-up, and whether it is the first of its project, which also answers for the project's agents, hooks,
    /// rules and skills.
    pub fn targets_to_confirm(&self) -> Vec<(Target, bool)> {
        let mut roots = FxHashSet::default();
        let views = self.views().filter(|view| view.setup().facts.basis == Basis::Installed);
        let is_first = views.map(|view| {
            let is_first = view.project().map_or(view.target.profile().is_none(), |root| roots.insert(root));
            (view.target.clone(), is_first)
        });
        is_first.collect()
    }

    /// One question, or for an untrusted project two: as Codex loads it, and as if it were trusted.
    pub fn questions_about(&self, target: &Target, is_first: bool) -> Vec<SetupQuestion> {
        let Some(view) = self.view(target) else { return Vec::new() };
        let (actual, assumed) = (view.setup(), view.setup_if_trusted());
        let is_trusted = actual.skipped.is_empty();
        // An unrecorded release's app server might run what an untrusted project names.
        let may_serve = is_trusted || recorded::releases().contains(&actual.facts.release);
        let lists = may_serve && (is_first || Inquiry::needs_own_listing(assumed, &self.disk));
        let question = |trust, setup, lists| SetupQuestion {
            target: target.clone(),
            trust,
            inquiry: Inquiry::of(setup, &self.disk, lists),
        };
        let as_loaded = (!is_trusted).then(|| question(Trust::AsCodexDoes, actual, is_first));
        let trust = if is_trusted { Trust::AsCodexDoes } else { Trust::Assumed };
        as_loaded.into_iter().chain([question(trust, assumed, lists)]).collect()
    }

    /// Whether the set-up has Codex's answer to this very question.
    pub fn is_answered(&self, question: &SetupQuestion) -> bool {
        let known =
            self.view(&question.target).and_then(|view| view.confirmations[question.trust as usize].as_ref());
        known
            .zip(question.inquiry.as_ref().ok())
            .is_some_and(|(known, inquiry)| known.digest == inquiry.digest)
    }

    /// With no answer, what Codex said before is forgotten.
    pub fn take_answer(&mut self, question: &SetupQuestion, answer: Option<&Answer>) {
        let answered = answer.zip(question.inquiry.as_ref().ok());
        let confirmation =
            answered.map(|(answer, inquiry)| Arc::new(answer.to_confirmation(inquiry, &self.disk)));
        self.set_confirmation(&question.target, question.trust, confirmation);
    }

    pub fn set_confirmation(
        &mut self,
        target: &Target,
        trust: Trust,
        confirmation: Option<Arc<Confirmation>>,
    ) {
        let Some(id) = self.views.find(target) else { return };
        let view = &mut self.views[id];
        let is_replaced = std::mem::replace(&mut view.confirmations[trust as usize], confirmation).is_some();
        // The earlier answer may have cancelled errors of ours, which a reload brings back.
        if is_replaced {
            view.reload_configs(&self.disk, &self.inputs);
        } else {
            view.apply_confirmations();
        }
        self.affected.add(view);
        self.views.reindex(id);
    }
}
