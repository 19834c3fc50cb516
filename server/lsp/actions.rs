//! Code actions: the menu at a place, in the form that the editor takes.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use serde_json::json;
use tower_lsp_server::gen_lsp_types::*;

use super::commands::{APPLY_ACTION, EXPLAIN, FIX_PROJECT, PIN, PROBE, SHOW_CHANGE, command};
use super::convert::Ruler;
use super::documents::uri_of;
use super::edits::is_new;
use super::fix_project::WantedFixes;
use super::state::{Server, ServerState};
use crate::apply;
use crate::fixes::Safety;
use crate::ide::actions::{self, Action, Purpose};
use crate::syntax::Span;
use crate::text::code;

pub const QUICK_FIX: &str = "quickfix";
pub const REWRITE: &str = "refactor.rewrite";
pub const FIX_ALL: &str = "source.fixAll.codexAgents";
/// Not under `source.fixAll`, which editors apply on save.
pub const FIX_ALL_FILES: &str = "source.codexAgents.fixProject";

pub fn kind(name: &'static str) -> CodeActionKind {
    CodeActionKind::Custom(name.into())
}

/// One `textDocument/codeAction` request.
struct Menu<'a> {
    params: &'a CodeActionParams,
    real: Arc<Path>,
    only: Option<Vec<String>>,
}

impl Menu<'_> {
    fn wants(&self, kind: &str) -> bool {
        let covers =
            |wanted: &String| format!("{kind}.").starts_with(&format!("{wanted}.")) || wanted.is_empty();
        self.only.as_ref().is_none_or(|only| only.iter().any(covers))
    }

    fn uri(&self) -> &Uri {
        &self.params.text_document.uri
    }
}

fn command_action(
    title: String,
    of_kind: Option<&'static str>,
    name: &str,
    arguments: Vec<serde_json::Value>,
) -> CodeAction {
    CodeAction {
        command: Some(command(&title, name, arguments)),
        title,
        kind: of_kind.map(kind),
        ..CodeAction::default()
    }
}

fn rule_names<'a>(actions: impl Iterator<Item = &'a Action>) -> BTreeSet<&'static str> {
    actions.filter_map(|action| Some(action.finding.as_ref()?.rule.name)).collect()
}

fn span_of(state: &ServerState, real: &Path, range: Range) -> Option<Span> {
    Some(Ruler::new(state.workspace.contexts(real).first()?.file(), state.abilities.encoding).span(range))
}

fn actions_at(state: &mut ServerState, real: &Path, place: Span) -> Vec<Action> {
    state.workspace.focused_on(real, |workspace| actions::at(workspace, real, place))
}

impl Server {
    pub fn actions(&self, params: &CodeActionParams) -> Option<Vec<CodeActionResponse>> {
        let real = self.catch_up_on(&params.text_document.uri)?;
        let only = params.context.only.clone().map(|kinds| kinds.into_iter().map(String::from).collect());
        let menu = Menu { params, real, only };
        self.with(|state| {
            let place = span_of(state, &menu.real, params.range)?;
            if state.projects.excludes(&menu.real) {
                return Some(Vec::new());
            }
            let wants_any = menu.wants(QUICK_FIX) || menu.wants(REWRITE);
            let offered = if wants_any { actions_at(state, &menu.real, place) } else { Vec::new() };
            let (silencers, changes): (Vec<_>, Vec<_>) =
                offered.iter().partition(|action| action.purpose == Purpose::Silence);
            // Helix sorts by kind, so a rewrite stays above "Allow" and "Turn off" only as a quick fix.
            let rewrite = if !silencers.is_empty() && menu.only.is_none() { QUICK_FIX } else { REWRITE };
            let convert = |state: &ServerState, action: &Action| {
                let of_kind = if action.finding.is_some() { QUICK_FIX } else { rewrite };
                menu.wants(of_kind).then(|| self.code_action(state, &menu, action, of_kind))?
            };
            let mut found: Vec<_> = changes.iter().filter_map(|action| convert(state, action)).collect();
            found.extend(rule_fixes(state, &menu, &changes));
            found.extend(silencers.iter().filter_map(|action| convert(state, action)));
            let has_safe_fix = changes.iter().any(|action| action.fix.safety == Safety::Safe);
            found.extend(self.bulk_fixes(state, &menu, has_safe_fix));
            found.extend(other_commands(state, &menu, place, &offered));
            Some(match state.abilities.takes_action_literals {
                true => found.into_iter().map(CodeActionResponse::CodeAction).collect(),
                false => found.into_iter().filter_map(|action| Some(action.command?.into())).collect(),
            })
        })?
    }

    fn code_action(
        &self,
        state: &ServerState,
        menu: &Menu,
        action: &Action,
        of_kind: &'static str,
    ) -> Option<CodeAction> {
        let (abilities, fix) = (state.abilities, &action.fix);
        if let Purpose::Pin { agent, model, file } = &action.purpose {
            let arguments = vec![json!(menu.uri()), json!(agent), json!(model), json!(uri_of(file))];
            return abilities
                .applies_edits
                .then(|| command_action(fix.title.clone(), Some(of_kind), PIN, arguments));
        }
        let edit = self.workspace_edit(state, &fix.changes).filter(|_| abilities.takes_action_literals);
        let command = if edit.is_some() {
            let reveal = self.reveal_for(state, &fix.changes, Some(&menu.real));
            reveal.map(|reveal| command("Show the change", SHOW_CHANGE, [json!(reveal)]))
        } else {
            // The server can write a new file itself, but only the editor may change one that exists.
            (abilities.applies_edits || fix.changes.iter().all(|change| is_new(&change.file)))
                .then_some(())?;
            let arguments = [json!(menu.uri()), json!(menu.params.range), json!(fix.title)];
            Some(command(&fix.title, APPLY_ACTION, arguments))
        };
        // Helix sorts actions that name a diagnostic first, so only fixes name one.
        let settled = action.finding.as_ref().filter(|_| action.purpose == Purpose::Fix);
        Some(CodeAction {
            title: fix.title.clone(),
            kind: Some(kind(of_kind)),
            diagnostics: settled.map(|finding| self.diagnostics(state, std::slice::from_ref(finding))),
            is_preferred: (action.is_preferred && abilities.marks_preferred_actions).then_some(true),
            edit,
            command,
            ..CodeAction::default()
        })
    }

    /// The actions that apply every safe fix of the file, and of the project.
    fn bulk_fixes(&self, state: &mut ServerState, menu: &Menu, has_safe_fix: bool) -> Vec<CodeAction> {
        let title = "Apply all the safe fixes in this file".to_owned();
        let in_file = CodeAction { title, kind: Some(kind(FIX_ALL)), ..CodeAction::default() };
        let is_asked_for = |kind| menu.only.is_some() && menu.wants(kind);
        let is_relevant = menu.only.is_none() && has_safe_fix;
        let in_file = if is_asked_for(FIX_ALL) {
            self.safe_edits(state, &menu.real).map(|edit| CodeAction { edit: Some(edit), ..in_file })
        } else {
            // Editors ask for this menu at every move of the cursor, so the work waits until it is chosen.
            (is_relevant && state.abilities.resolves_edits)
                .then(|| CodeAction { data: Some(json!(menu.uri())), ..in_file })
        };
        let offers_project = state.abilities.applies_edits && (is_relevant || is_asked_for(FIX_ALL_FILES));
        let in_project = offers_project.then(|| {
            let title = "Apply all the safe fixes in this project…".to_owned();
            let arguments = vec![json!(menu.uri()), json!(WantedFixes::default())];
            command_action(title, Some(FIX_ALL_FILES), FIX_PROJECT, arguments)
        });
        in_file.into_iter().chain(in_project).collect()
    }

    /// Gives "Apply all the safe fixes in this file" its edit. Every other action came with its own.
    pub fn resolve_action(&self, mut action: CodeAction) -> CodeAction {
        let uri = action.data.take().and_then(|data| serde_json::from_value(data).ok());
        if let Some(real) = uri.and_then(|uri| self.catch_up_on(&uri)) {
            action.edit = self.with(|state| self.safe_edits(state, &real)).flatten();
        }
        action
    }

    fn safe_edits(&self, state: &mut ServerState, real: &Arc<Path>) -> Option<WorkspaceEdit> {
        let change = state.workspace.focused_on(real, |workspace| apply::safe_edits(workspace, real))?;
        self.workspace_edit(state, &[change])
    }

    /// Works an action out again and applies it, for an editor that can't take its edit directly.
    pub async fn apply_action(&self, (uri, range, title): (Uri, Range, String)) -> anyhow::Result<()> {
        let real = self.catch_up_on(&uri).context("the document is not open")?;
        let action = self.try_with(|state| {
            let offered =
                span_of(state, &real, range).map(|place| actions_at(state, &real, place)).unwrap_or_default();
            offered.into_iter().find(|action| action.fix.title == title).context("the text has changed since")
        })?;
        self.apply(&title, &action.fix.changes, None).await
    }
}

/// A "Fix every…" action for each rule whose fix here can be applied in bulk.
fn rule_fixes(state: &ServerState, menu: &Menu, offered: &[&Action]) -> Vec<CodeAction> {
    let in_bulk = offered.iter().filter(|action| action.is_preferred || action.fix.is_selectable);
    // A fix in another file, such as a default model, already settles all of its rule's findings.
    let local =
        in_bulk.filter(|action| action.fix.changes.iter().any(|change| change.file.real == menu.real));
    let rules = rule_names(local.copied().filter(|_| state.abilities.applies_edits && menu.wants(QUICK_FIX)));
    let to_action = |rule: &str| {
        let wanted = WantedFixes { rule: Some(rule.to_owned()), with_unsafe: true, only: None };
        let title = format!("Fix every `{rule}` in this project…");
        command_action(title, Some(QUICK_FIX), FIX_PROJECT, vec![json!(menu.uri()), json!(wanted)])
    };
    rules.into_iter().map(to_action).collect()
}

/// The probe action, and "Explain" for editors whose diagnostics can't link to a rule's page.
fn other_commands(state: &ServerState, menu: &Menu, place: Span, offered: &[Action]) -> Vec<CodeAction> {
    let contexts = state.workspace.contexts(&menu.real);
    let Some(cx) = contexts.first().filter(|_| menu.only.is_none()) else { return Vec::new() };
    let probe = actions::agent_to_probe(cx, place).filter(|_| state.codex.installed.is_some()).map(|name| {
        let title = format!("Have Codex spawn {} against a scripted model, for free", code(name));
        command_action(title, None, PROBE, vec![json!(menu.uri()), json!(name)])
    });
    let needs_explain = state.abilities.shows_documents && !state.abilities.links_rules;
    let rules = rule_names(offered.iter().filter(|_| needs_explain));
    let explanations = rules
        .into_iter()
        .map(|rule| command_action(format!("Explain `{rule}`"), None, EXPLAIN, vec![json!(rule)]));
    probe.into_iter().chain(explanations).collect()
}
