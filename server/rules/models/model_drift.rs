use crate::analysis::{Context, FileKind, Role, required};
use crate::codex::roster::State;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "model-drift",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Since its files last changed, an agent has run on another model than it resolves to.

A config is only a request. The parent may name a model in its spawn call, or run on another than its \
config says, or another Codex may have read the files. This comes from Codex's own rollouts, and \
`codex-agents-lsp usage` shows them all.

There is no fix. An agent file's own `model` wins over everything else.",
    bad: "",
    good: "",
    files: &[FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Some((definition, _)) = cx.spawnable().filter(|(definition, _)| definition.state == State::Active)
    else {
        return;
    };
    let Some(last) = cx.history.of(&definition.name).and_then(|history| history.last.first()) else { return };
    let model = cx.setup.spawn(Some(definition)).model;
    if last.model == model.value.as_str() {
        return;
    }
    // An unsaved file has no modification time, and counts as changed since the run.
    let mut deciding = [cx.file()].into_iter().chain(model.place.as_ref().map(|place| &place.file));
    if deciding.all(|file| cx.disk.modified(&file.path).is_some_and(|modified| modified < last.started)) {
        let span = cx.root().get("model").map_or_else(|| required::name_span(cx), |model| model.item.span);
        let message = format!(
            "{} last ran on {}, though it resolves to {}",
            code(&definition.name),
            code(&last.model),
            code(&model.value)
        );
        let when = last.started.strftime("%Y-%m-%d %H:%M UTC");
        report.add(Severity::Warning, span, message).note(format!(
            "that run began at {when}, on {}",
            cx.priced(&cx.thread_on(Role::Agent, &last.model))
        ));
    }
}
