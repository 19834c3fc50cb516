//! Has the editor apply a change and show the changed file, so that Undo acts on that file.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tower_lsp_server::gen_lsp_types::*;

use super::convert::Ruler;
use super::edits::is_new;
use super::state::{Server, ServerState};
use crate::apply::FixedFile;
use crate::apply::write;
use crate::codex::disk::File;
use crate::fixes::FileEdits;
use crate::host::paths;
use crate::text::count;

const PREVIEW: &str = "preview";

/// The first of the changed files that the user isn't looking at.
#[derive(Deserialize, Serialize)]
pub struct Reveal {
    uri: Uri,
    position: Position,
    /// The file's name, or the count of files if there are several.
    files: String,
    are_several: bool,
    /// True if the current document is unchanged, so that Undo must go to the shown file.
    takes_focus: bool,
}

impl Server {
    pub fn reveal_for(
        &self,
        state: &ServerState,
        changes: &[FileEdits],
        current: Option<&Path>,
    ) -> Option<Reveal> {
        let elsewhere: Vec<_> = changes.iter().filter(|change| Some(&*change.file.real) != current).collect();
        let change @ FileEdits { file, edits } = elsewhere.first()?;
        // Neovim 0.11 fails on a place below the last line, which is where a deleted last line was.
        let end = change.result()?.trim_end().len();
        let start = edits.iter().map(|edit| edit.span.start).min()?.min(end);
        let near = state.workspace.contexts(current.unwrap_or(&file.real));
        let name = near.first().map_or_else(|| paths::shown(&file.path), |cx| cx.setup.show(&file.path));
        Some(Reveal {
            uri: self.documents.address(file)?.0,
            position: Ruler::new(file, state.abilities.encoding).position(start),
            files: if elsewhere.len() > 1 { count(elsewhere.len(), "file") } else { name },
            are_several: elsewhere.len() > 1,
            takes_focus: elsewhere.len() == changes.len(),
        })
    }

    pub fn reveal(&self, Reveal { uri, position, files, are_several, takes_focus }: Reveal) {
        let is_shown = self.show_document(uri, Some(Range { start: position, end: position }), takes_focus);
        if !is_shown || are_several {
            self.say(MessageType::Info, &format!("Changed {files}. Codex reads only what is saved."));
        }
    }

    /// Returns false where the editor can't. Its answer isn't awaited: some editors give none during a command.
    pub fn show_document(&self, uri: Uri, selection: Option<Range>, takes_focus: bool) -> bool {
        let is_able = self.with(|state| state.abilities.shows_documents) == Some(true);
        let (client, take_focus) = (self.client.clone(), Some(takes_focus));
        let show = async move {
            client.show_document(ShowDocumentParams { uri, external: None, take_focus, selection }).await
        };
        is_able.then(|| tokio::spawn(show)).is_some()
    }

    /// With `preview`, the user confirms the change under that label, where the editor can ask.
    pub async fn apply(&self, label: &str, changes: &[FileEdits], preview: Option<&str>) -> Result<()> {
        let (edit, reveal, is_previewed) = self.try_with(|state| {
            let abilities = state.abilities;
            let is_ours_to_write = |change: &FileEdits| {
                is_new(&change.file) && !(abilities.creates_files && abilities.applies_edits)
            };
            let (to_write, to_send): (Vec<_>, Vec<_>) = changes.iter().cloned().partition(is_ours_to_write);
            ensure!(
                to_send.is_empty() || abilities.applies_edits,
                "this editor takes no edits from a server"
            );
            let is_outdated = to_send.iter().any(|change| self.documents.has_outdated(&change.file));
            ensure!(!is_outdated, "a file has changed on the disk, so load it again first");
            let reveal = self.reveal_for(state, changes, None);
            create(&to_write, changes.iter().map(|change| &change.file).find(|file| !is_new(file)))?;
            let mut edit = self.workspace_edit(state, &to_send).filter(|_| !to_send.is_empty());
            let preview = preview.filter(|_| abilities.previews_edits);
            edit.iter_mut().zip(preview).for_each(|(edit, label)| ask_to_confirm(edit, label));
            Ok((edit, reveal, preview.is_some()))
        })?;
        self.note_disk_change();
        if let Some(edit) = edit {
            let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit, metadata: None };
            let answer = self.client.send_request::<ApplyWorkspaceEditRequest>(params).await?;
            // A user who discarded the preview needs no message.
            ensure!(answer.applied || is_previewed, "the editor did not apply the change");
        }
        reveal.filter(|_| !is_previewed).into_iter().for_each(|reveal| self.reveal(reveal));
        Ok(())
    }
}

/// Writes new files to the disk. They get the permissions of `source`, the file that their text comes from.
fn create(changes: &[FileEdits], source: Option<&Arc<File>>) -> Result<()> {
    let to_file = |change: &FileEdits| {
        let document = change.file.document.language.parse(change.result().context("its edits overlap")?);
        let (path, real) = (change.file.path.clone(), change.file.real.clone());
        let result = Arc::new(File { path, real, document, unreadable: None, is_open: false });
        let source = source.map(|file| file.real.clone());
        Ok(FixedFile { original: change.file.clone(), result, titles: Vec::new(), source })
    };
    write::files(&changes.iter().map(to_file).collect::<Result<Vec<_>>>()?)
}

fn ask_to_confirm(edit: &mut WorkspaceEdit, label: &str) {
    let annotation =
        ChangeAnnotation { label: label.to_owned(), needs_confirmation: Some(true), description: None };
    edit.change_annotations = Some([(PREVIEW.to_owned(), annotation)].into());
    for change in edit.document_changes.iter_mut().flatten() {
        match change {
            DocumentChange::CreateFile(creation) => creation.annotation_id = Some(PREVIEW.to_owned()),
            DocumentChange::TextDocumentEdit(TextDocumentEdit { edits, .. }) => {
                for edit in edits {
                    if let Edit::TextEdit(text_edit) = edit.clone() {
                        *edit = AnnotatedTextEdit { annotation_id: PREVIEW.to_owned(), text_edit }.into();
                    }
                }
            }
            DocumentChange::RenameFile(_) | DocumentChange::DeleteFile(_) => {}
        }
    }
}
