use jiff::Timestamp;

use crate::analysis::section::entry_in_force;
use crate::analysis::services::chosen_provider;
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::layers::LayerKind;
use crate::codex::roster::{Definition, State};
use crate::codex::spawn::Thread;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Span;
use crate::text::code;
use crate::usage::{FailedRun, RunFailure};

pub const RULE: Rule = Rule {
    name: "last-run-failed",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "The latest run of the parent or an agent ended in an error that a setting can cause.

Only a real request shows that an account may not use a model, or that a provider has no such address. Codex records \
the error in its rollout. The finding stands at the model or the provider, and goes once those files change or a run \
succeeds. Busy servers and spent limits are not reported.

> model is not supported when using Codex with a ChatGPT account
> unexpected status 404 Not Found
> unexpected status 401 Unauthorized
> Missing environment variable",
    bad: "",
    good: "",
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let mut runs = cx.history.failed_runs.iter().filter(|run| match cx.subject {
        Subject::Agent(own, _) => own.state == State::Active && run.agent.as_deref() == Some(&own.name),
        _ => true,
    });
    let found = runs.find_map(|run| {
        let (definition, thread) = match &run.agent {
            None => (None, cx.setup.session.parent.clone()),
            Some(name) => cx.setup.agent(name).map(|agent| (agent.definition, agent.thread))?,
        };
        let span = span_of_cause(cx, run, &thread).filter(|_| thread.model.value == run.model)?;
        is_unchanged_since(cx, definition, run.started).then_some((run, span))
    });
    let Some((run, span)) = found else { return };
    let who = run.agent.as_deref().map_or("the parent".to_owned(), code);
    let cause = match run.failure {
        RunFailure::Model => format!("your account or provider refused the model {}", code(&run.model)),
        RunFailure::Effort => format!("your provider refused its effort for {}", code(&run.model)),
        RunFailure::NotFound => {
            "your provider answered 404, so it has no Responses API at this address".to_owned()
        }
        RunFailure::Credentials => "your provider got no key, or refused it".to_owned(),
    };
    report
        .add(Severity::Warning, span, format!("the last run of {who} failed: {cause}"))
        .note(format!("that run began at {}", run.started.strftime("%Y-%m-%d %H:%M UTC")));
}

/// The span of the setting that caused the failure, if this file has it.
fn span_of_cause(cx: &Context, run: &FailedRun, thread: &Thread) -> Option<Span> {
    let key = match run.failure {
        RunFailure::Model | RunFailure::Effort => {
            let effort =
                thread.effort.as_ref().filter(|it| run.failure == RunFailure::Effort && it.place.is_some());
            return match &effort.unwrap_or(&thread.model).place {
                Some(place) => place.file.is_at(&cx.file().real).then_some(place.span),
                // The model is Codex's default, so the user's config is the place to name another.
                None => (cx.layer()?.kind == LayerKind::User && cx.subject.kind() == FileKind::Config)
                    .then(|| cx.document().first_line()),
            };
        }
        RunFailure::NotFound => "base_url",
        RunFailure::Credentials => "env_key",
    };
    let paths: [&[&str]; 3] =
        [&["model_providers", chosen_provider(cx), key], &["model_provider"], &["openai_base_url"]];
    let path = paths.into_iter().find(|path| cx.setup.config.merged.find(path).is_some())?;
    Some(entry_in_force(cx, path)?.item.span)
}

/// Whether the configs and the agent's file were all saved before `time`. An unsaved file counts as changed.
fn is_unchanged_since(cx: &Context, definition: Option<&Definition>, time: Timestamp) -> bool {
    let own = definition.and_then(|definition| definition.file.as_ref()).map(|agent| &agent.file);
    cx.setup
        .config
        .files()
        .chain(own)
        .all(|file| cx.disk.modified(&file.path).is_some_and(|saved| saved < time))
}
