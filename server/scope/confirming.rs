//! Has the user's Codex confirm every set-up that a command has loaded.

use crate::codex::hooks::trust::{HookTrust, TrustStore};
use crate::confirm;
use crate::host::Installed;
use crate::scope::invocation::Invocation;
use crate::workspace::{SetupQuestion, Workspace};

/// Whether Codex was asked about these very files, or why not.
pub type Confirmed = Result<(), String>;

pub type Progress<'a> = &'a (dyn Fn(usize) + Sync);

impl Invocation {
    pub fn confirm(&mut self, progress: Progress) -> Confirmed {
        let codex = self.codex_to_ask().cloned();
        let confirmed = codex.and_then(|codex| ask(&codex, &mut self.workspace, &mut self.notes, progress));
        let is_unverified = self.workspace.views().map(|view| view.setup()).any(|setup| {
            let store = std::cell::LazyCell::new(|| TrustStore::of(setup, &self.workspace.disk));
            setup.hooks().any(|hook| matches!(store.trust(&hook), HookTrust::Unverified))
        });
        if confirmed.is_err() && is_unverified {
            self.notes.push("only Codex can tell whether a hook has changed since you trusted it".to_owned());
        }
        confirmed
    }

    pub fn codex_to_ask(&self) -> Result<&Installed, String> {
        let reason = match &self.codex {
            _ if let Some(reason) = self.reason_not_to_ask => reason,
            None => "no Codex was found",
            Some(codex) if codex.identity().is_none() => "your Codex did not answer",
            Some(codex) if codex.release_without_binary().is_some() => {
                "only your daemon still has this release"
            }
            Some(codex) => return Ok(codex),
        };
        Err(reason.to_owned())
    }
}

pub fn ask(
    codex: &Installed,
    workspace: &mut Workspace,
    notes: &mut Vec<String>,
    progress: Progress,
) -> Confirmed {
    let targets = workspace.targets_to_confirm();
    let questions =
        targets.iter().flat_map(|(target, is_first)| workspace.questions_about(target, *is_first));
    let questions = Vec::from_iter(questions);
    let answers = answers(codex, &questions, progress);
    if answers.iter().flatten().any(|answer| answer.is_partial) {
        notes.push(
            "Codex was not asked about agents, hooks, rules or skills: your administrator's settings would have it \
             connect or run a program"
                .to_owned(),
        );
    }
    questions
        .iter()
        .zip(&answers)
        .for_each(|(question, answer)| workspace.take_answer(question, answer.as_ref().ok()));
    answers.into_iter().try_for_each(|answer| answer.map(drop))
}

/// Asks Codex, and blocks until there is an answer for each question.
pub fn answers(
    codex: &Installed,
    questions: &[SetupQuestion],
    progress: Progress,
) -> Vec<Result<confirm::Answer, String>> {
    let inquiries = Vec::from_iter(questions.iter().filter_map(|question| question.inquiry.as_ref().ok()));
    let mut answers = confirm::ask_all(codex, &inquiries, progress).into_iter();
    let answer = |question: &SetupQuestion| match &question.inquiry {
        Ok(_) => answers.next().expect("each inquiry has an answer"),
        Err(reason) => Err((*reason).to_owned()),
    };
    questions.iter().map(answer).collect()
}
