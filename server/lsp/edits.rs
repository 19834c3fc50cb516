//! Changes to files, as the edits that an editor applies.

use std::collections::HashMap;

use tower_lsp_server::gen_lsp_types::*;

use super::convert::Ruler;
use super::state::{Server, ServerState};
use crate::codex::disk::File;
use crate::fixes::FileEdits;

pub fn is_new(file: &File) -> bool {
    !file.is_open && file.document.text.is_empty() && !file.real.exists()
}

impl Server {
    /// `None` if the editor can't create a file that is needed, or shows an outdated text of a changed one.
    pub fn workspace_edit(&self, state: &ServerState, changes: &[FileEdits]) -> Option<WorkspaceEdit> {
        let (mut plain, mut versioned) = (HashMap::new(), Vec::new());
        for FileEdits { file, edits } in changes {
            let (uri, version) =
                self.documents.address(file).filter(|_| !self.documents.has_outdated(file))?;
            let ruler = Ruler::new(file, state.abilities.encoding);
            let mut edits: Vec<_> = edits.iter().collect();
            edits.sort_by_key(|edit| edit.span);
            let edits = edits
                .into_iter()
                .map(|edit| TextEdit { range: ruler.range(edit.span), new_text: edit.text.clone() });
            if is_new(file) {
                // Without this option, Neovim and Helix empty a file that has appeared meanwhile.
                let options = CreateFileOptions { overwrite: None, ignore_if_exists: Some(true) };
                versioned.push(DocumentChange::CreateFile(CreateFile {
                    uri: uri.clone(),
                    options: Some(state.abilities.creates_files.then_some(options)?),
                    annotation_id: None,
                }));
            }
            if state.abilities.versions_edits {
                let text_document = OptionalVersionedTextDocumentIdentifier {
                    version,
                    text_document_identifier: TextDocumentIdentifier { uri },
                };
                versioned.push(DocumentChange::TextDocumentEdit(TextDocumentEdit {
                    text_document,
                    edits: edits.map(Edit::TextEdit).collect(),
                }));
            } else {
                plain.insert(uri, edits.collect());
            }
        }
        let (changes, document_changes) =
            if state.abilities.versions_edits { (None, Some(versioned)) } else { (Some(plain), None) };
        Some(WorkspaceEdit { changes, document_changes, change_annotations: None })
    }
}
