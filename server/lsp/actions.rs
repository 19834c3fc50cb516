//! Code actions: fixes as the editor's edits.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tower_lsp_server::gen_lsp_types::*;

use super::commands::{PROBE, REMIND_TO_SAVE};
use super::convert::Ruler;
use super::state::{Server, State};
use crate::core::fix;
use crate::fixes::Safety;
use crate::ide::actions::{self, Action};
use crate::text::{code, count};

pub const QUICK_FIX: &str = "quickfix";
pub const REWRITE: &str = "refactor.rewrite";
pub const FIX_ALL: &str = "source.fixAll.codexAgents";

pub fn kind(name: &'static str) -> CodeActionKind {
    CodeActionKind::Custom(name.into())
}

impl Server {
    pub fn actions(&self, params: &CodeActionParams) -> Option<Vec<CodeActionResponse>> {
        let real = self.catch_up_on(&params.text_document.uri)?;
        let only: Option<Vec<String>> =
            params.context.only.clone().map(|kinds| kinds.into_iter().map(String::from).collect());
        let is_wanted = |name: &str| {
            only.as_ref().is_none_or(|only| {
                only.iter()
                    .any(|wanted| format!("{name}.").starts_with(&format!("{wanted}.")) || wanted.is_empty())
            })
        };
        self.with(|state| {
            let cx = *state.workspace.contexts(&real).first()?;
            let place = Ruler::new(cx.file(), state.abilities.encoding).span(params.range);
            let probe = actions::agent_to_probe(&cx, place)
                .filter(|_| state.codex.installed.is_some() && only.is_none())
                .map(|name| {
                    let title = format!("Have Codex spawn {} against a scripted model, for free", code(name));
                    let arguments = Some(vec![json!(params.text_document.uri), json!(name)]);
                    CodeAction {
                        title: title.clone(),
                        command: Some(Command { title, tooltip: None, command: PROBE.into(), arguments }),
                        ..CodeAction::default()
                    }
                });
            let (mut found, mut has_safe_fix) = (Vec::new(), false);
            if is_wanted(QUICK_FIX) || is_wanted(REWRITE) {
                let mut offered = actions::at(&mut state.workspace, &real, place);
                offered
                    .retain(|action| is_wanted(if action.finding.is_some() { QUICK_FIX } else { REWRITE }));
                has_safe_fix = offered.iter().any(|action| action.fix.safety == Safety::Safe);
                found.extend(offered.iter().filter_map(|action| self.code_action(state, &real, action)));
            }
            let fix_all = CodeAction {
                title: "Apply all the safe fixes in this file".to_owned(),
                kind: Some(kind(FIX_ALL)),
                ..CodeAction::default()
            };
            if is_wanted(FIX_ALL) && only.is_some() {
                found.extend(
                    self.safe_edits(state, &real).map(|edit| CodeAction { edit: Some(edit), ..fix_all }),
                );
            } else if only.is_none() && has_safe_fix && state.abilities.resolves_edits {
                // Editors ask for this menu at every move of the cursor, so the work waits until it is chosen.
                found.push(CodeAction { data: Some(json!(params.text_document.uri)), ..fix_all });
            }
            Some(found.into_iter().chain(probe).map(CodeActionResponse::CodeAction).collect())
        })?
    }

    /// Gives "Apply all the safe fixes" its edit. Every other action came with its own.
    pub fn resolve_action(&self, mut action: CodeAction) -> CodeAction {
        let uri = action.data.take().and_then(|data| serde_json::from_value(data).ok());
        if let Some(real) = uri.and_then(|uri| self.catch_up_on(&uri)) {
            action.edit = self.with(|state| self.safe_edits(state, &real)).flatten();
        }
        action
    }

    fn safe_edits(&self, state: &mut State, real: &Arc<Path>) -> Option<WorkspaceEdit> {
        let change = fix::safe_edits(&mut state.workspace, real)?;
        self.workspace_edit(state, &[change])
    }

    fn code_action(&self, state: &State, real: &Path, action: &Action) -> Option<CodeAction> {
        let elsewhere: Vec<_> =
            action.fix.changes.iter().filter(|change| *change.file.real != *real).collect();
        let unseen = match &elsewhere[..] {
            [] => None,
            [only] => Some(state.workspace.contexts(real).first()?.setup.show(&only.file.path)),
            many => Some(count(many.len(), "other file")),
        };
        let reminder = |files| Command {
            title: "Remind me to save".to_owned(),
            tooltip: None,
            command: REMIND_TO_SAVE.into(),
            arguments: Some(vec![json!(files)]),
        };
        Some(CodeAction {
            title: action.fix.title.clone(),
            kind: Some(kind(if action.finding.is_some() { QUICK_FIX } else { REWRITE })),
            diagnostics: action
                .finding
                .as_ref()
                .map(|finding| self.diagnostics(state, std::slice::from_ref(finding))),
            is_preferred: (action.is_preferred && state.abilities.marks_preferred_actions).then_some(true),
            edit: Some(self.workspace_edit(state, &action.fix.changes)?),
            command: unseen.map(reminder),
            ..CodeAction::default()
        })
    }
}
