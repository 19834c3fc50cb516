//! Renaming an agent, and keeping paths right when the editor renames files.

use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::jsonrpc::{Error, Result};

use super::documents::{path_of, uri_of};
use super::state::Server;
use crate::ide::rename::{self, Move};

impl Server {
    pub fn prepare_rename(&self, at: &TextDocumentPositionParams) -> Option<PrepareRenameResult> {
        self.with_document(&at.text_document.uri, |_, cx, ruler| {
            let (definition, span) = rename::agent_at(cx, ruler.offset(at.position))?;
            let placeholder = definition.name.to_string();
            Some(PrepareRenamePlaceholder { range: ruler.range(span), placeholder }.into())
        })
    }

    pub fn rename(&self, at: &TextDocumentPositionParams, name: &str) -> Result<Option<WorkspaceEdit>> {
        let edit = self.with_document(&at.text_document.uri, |state, cx, ruler| {
            let (definition, _) = rename::agent_at(cx, ruler.offset(at.position))?;
            let moves_file = state.abilities.renames_files;
            let renaming = match rename::agent(&state.workspace, cx, definition, name, moves_file) {
                Ok(renaming) => renaming,
                Err(reason) => return Some(Err(Error::invalid_params(reason))),
            };
            let mut edit = self.workspace_edit(state, &renaming.changes)?;
            if let Some((file, to)) = renaming.file {
                edit.document_changes.as_mut()?.push(DocumentChange::RenameFile(RenameFile {
                    old_uri: self.documents.address(&file)?.0,
                    new_uri: uri_of(&to)?,
                    options: None,
                    annotation_id: None,
                }));
            }
            Some(Ok(edit))
        });
        edit.transpose()
    }

    pub fn will_rename_files(&self, files: &[FileRename]) -> Option<WorkspaceEdit> {
        self.catch_up();
        self.with(|state| {
            let to_move = |file: &FileRename| {
                Some(Move::new(&state.workspace.disk, &path_of(&file.old_uri)?, &path_of(&file.new_uri)?))
            };
            let moves: Vec<Move> = files.iter().filter_map(to_move).collect();
            let changes = rename::paths_after(&state.workspace, &moves);
            self.workspace_edit(state, &changes).filter(|_| !changes.is_empty())
        })?
    }
}
