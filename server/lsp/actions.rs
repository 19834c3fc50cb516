//! Code actions: fixes as the editor's edits.

use serde_json::json;
use tower_lsp_server::gen_lsp_types::*;

use super::commands::{PROBE, REMIND_TO_SAVE};
use super::convert::Ruler;
use super::state::{Server, State};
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
            let mut found = Vec::new();
            if is_wanted(QUICK_FIX) || is_wanted(REWRITE) {
                let mut offered = actions::at(&mut state.workspace, &real, place);
                offered
                    .retain(|action| is_wanted(if action.finding.is_some() { QUICK_FIX } else { REWRITE }));
                found.extend(offered.iter().filter_map(|action| self.code_action(state, &real, action)));
            }
            // Unasked, it joins only a menu that is already about a finding.
            if is_wanted(FIX_ALL)
                && (only.is_some() || found.iter().any(|action| action.diagnostics.is_some()))
            {
                let edit = state
                    .workspace
                    .safe_edits(&real)
                    .and_then(|change| self.workspace_edit(state, &[change]));
                found.extend(edit.map(|edit| CodeAction {
                    title: "Apply all the safe fixes in this file".to_owned(),
                    kind: Some(kind(FIX_ALL)),
                    edit: Some(edit),
                    ..CodeAction::default()
                }));
            }
            Some(found.into_iter().chain(probe).map(CodeActionResponse::CodeAction).collect())
        })?
    }

    fn code_action(&self, state: &State, real: &std::path::Path, action: &Action) -> Option<CodeAction> {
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
