//! Keeps the analysis in step with the editor's documents and with the disk.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tower_lsp_server::gen_lsp_types::{TextDocumentItem, Uri};

use super::documents::{OpenDocument, path_of};
use super::state::{Server, ServerState};
use crate::codex::disk::Disk;

impl Server {
    pub fn open(&self, item: TextDocumentItem) {
        let Some(path) = path_of(&item.uri) else { return };
        self.with(|state| {
            self.work_in(state, path.parent().unwrap_or(&path));
            let real = state.workspace.disk.real(&path);
            self.documents.open(path.clone(), item.uri.clone(), item.version, real.clone(), &item.text);
            if state.workspace.disk.stores(&real, &item.text) {
                self.documents.mark_saved(&item.uri);
            }
            state.workspace.open_quickly(&path, item.text.into());
            tracing::debug!(?path, is_checked = !state.workspace.contexts(&real).is_empty(), "opened");
            if !self.publish(state, &real, true) {
                state.workspace.read_neighbours();
                self.publish(state, &real, true);
            }
            (state.background.wants_usage, state.confirming.is_due) = (true, true);
        });
        self.background_work.notify_one();
    }

    /// Takes in the changed documents. Their findings go out at once, and other files' when the typing pauses.
    pub fn take_in_changes(&self) {
        for document in self.documents.take_changed() {
            self.with(|state| {
                state.workspace.read_neighbours();
                let text = counts(state, &document).then(|| document.text());
                state.workspace.edit(&document.real, text);
                state.agents_changed = true;
                state.background.edits_since_reread += 1;
                self.publish(state, &document.real, true);
            });
            self.background_work.notify_one();
        }
    }

    /// Brings the analysis up to date, for an answer.
    pub fn catch_up(&self) {
        self.with(|state| state.workspace.read_neighbours());
        self.take_in_changes();
    }

    /// Brings the analysis up to date for one document, and returns that document's real path.
    pub fn catch_up_on(&self, uri: &Uri) -> Option<Arc<Path>> {
        self.catch_up();
        let real = self.documents.get(uri)?.real;
        self.with(|state| state.workspace.update_for(&real));
        Some(real)
    }

    pub fn save(&self, uri: &Uri) {
        self.documents.mark_saved(uri);
        // The watcher sees this too, except on the network file systems that report nothing.
        self.note_disk_change();
    }

    pub fn close(&self, uri: &Uri) {
        let Some(closed) = self.documents.close(uri) else { return };
        self.with(|state| self.let_go_of(state, &closed.real));
        self.background_work.notify_one();
    }

    /// Closes a file, unless it is also open by another path, whose document then takes over.
    fn let_go_of(&self, state: &mut ServerState, real: &Arc<Path>) {
        match self.documents.showing(real).first() {
            Some(other) => state.workspace.edit(real, Some(other.text())),
            None => state.workspace.close(real),
        }
    }

    pub fn note_disk_change(&self) {
        self.disk_changed.store(true, Ordering::Relaxed);
        self.background_work.notify_one();
    }

    /// Reads the disk again. An open document may now be deleted, another file, or part of another set-up.
    pub fn reread_disk(&self, state: &mut ServerState) {
        // An editor that loads a changed file again says only that the text has changed.
        for (_, document) in self.documents.all().iter().filter(|(_, document)| !document.is_saved()) {
            if agrees_with_disk(state, document) {
                self.documents.mark_saved(&document.uri);
            }
        }
        state.workspace.reread_disk();
        state.background.edits_since_reread = 0;
        (state.confirming.is_due, state.agents_changed) = (true, true);
        for (path, document) in self.documents.all() {
            let real = state.workspace.disk.real(&path);
            if real != document.real {
                self.documents.move_to(&path, &real);
                self.let_go_of(state, &document.real);
            }
            let document = OpenDocument { real, ..document };
            let counts = counts(state, &document);
            if counts != state.workspace.disk.is_open(&document.real) {
                tracing::debug!(path = ?document.real, counts, "an open file changed on the disk");
                state.workspace.edit(&document.real, counts.then(|| document.text()));
            }
            state.workspace.find_views(&path);
        }
    }
}

fn agrees_with_disk(state: &ServerState, document: &OpenDocument) -> bool {
    state.workspace.disk.stores(&document.real, &document.text())
}

/// A tab with unsaved changes is a file about to be written. An unchanged tab whose file has been deleted, moved or
/// rewritten is only left over: Codex won't see its text, so the disk counts in its place.
fn counts(state: &ServerState, document: &OpenDocument) -> bool {
    !document.is_saved() || agrees_with_disk(state, document)
}
