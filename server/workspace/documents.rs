//! An editor's open documents, and the set-ups that stay loaded for them.

use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Workspace, targets};
use crate::analysis::{Context, Subject};
use crate::codex::Basis;
use crate::codex::disk::Disk;
use crate::codex::layers::Target;
use crate::host::Buffer;

impl Workspace {
    /// Takes in a document that an editor has opened. The very first is checked before the other agent files are read,
    /// which `read_neighbours` does later. Those can only add findings, unless one has a description that it lacks.
    pub fn open_quickly(&mut self, path: &Path, text: ArcStr) {
        self.read_neighbours();
        let real = self.disk.real(path);
        self.edit(&real, Some(text));
        self.only_file = (self.views.len() == 0).then(|| path.into());
        self.find_views(path);
        let is_described = |cx: &Context| match cx.subject {
            Subject::Agent(definition, _) => definition.is_described,
            _ => cx.declared().all(|(definition, _)| definition.is_described),
        };
        if !self.contexts(&real).iter().all(is_described) {
            self.read_neighbours();
        }
    }

    pub fn read_neighbours(&mut self) {
        if self.only_file.is_some() {
            self.reload();
        }
    }

    /// Loads the views that a file may belong to. A view gives no findings until the file does belong to it.
    pub fn find_views(&mut self, path: &Path) {
        let real = self.disk.real(path);
        for target in targets::around(&self.disk, &self.inputs.machine, path) {
            if self.views.find(&target).is_some_and(|id| self.views[id].documents.contains_key(&real)) {
                continue;
            }
            let id = self.load(target.clone());
            let view = &mut self.views[id];
            let was_active = view.is_active();
            view.documents.insert(real.clone(), view.has(&real));
            if !was_active {
                self.affected.add(view);
            }
            self.loaded_for.entry(real.clone()).or_default().push(target);
        }
    }

    /// Finds each open document's views again, after a folder may have turned from a project into a home or back.
    pub fn find_views_again(&mut self) {
        for (real, loaded) in self.loaded_for.clone() {
            let wanted = targets::around(&self.disk, &self.inputs.machine, &real);
            let is_rival = |a: &Target, b: &Target| match (a, b) {
                (Target::Home { folder, .. }, Target::Folder(holder)) => folder.parent() == Some(holder),
                _ => false,
            };
            for old in
                loaded.iter().filter(|old| wanted.iter().any(|new| is_rival(old, new) || is_rival(new, old)))
            {
                self.release(old, |view| _ = view.documents.remove(&real));
                self.loaded_for.entry(real.clone()).or_default().retain(|target| target != old);
                self.find_views(&real);
            }
        }
    }

    /// Sets an open document's text. With none, the file on disk counts again.
    pub fn edit(&mut self, real: &Arc<Path>, text: Option<ArcStr>) {
        let opens_or_closes = text.is_some() != self.disk.is_open(real);
        let appears_or_goes = opens_or_closes && !self.disk.is_on_disk(real);
        let readers = if appears_or_goes { self.views.ids() } else { self.views.reading(real.ancestors()) };
        self.defer(readers);
        // Opening or closing a file that is as it is on disk changes no other file's findings.
        let buffered = || text.clone().or_else(|| Some(self.disk.file(real)?.document.text.clone()));
        let is_same = opens_or_closes && !appears_or_goes && buffered() == self.disk.text(real);
        let already_affected = is_same.then(|| self.take_affected());
        self.set_buffers([(real.clone(), text.map(|text| Buffer { text, is_open: true }))]);
        if let Some(affected) = already_affected {
            self.affected = affected;
            self.affected.files.insert(real.clone());
        }
        self.update_for(real);
    }

    /// Closes a document, and unloads the views that were loaded for it alone.
    pub fn close(&mut self, real: &Arc<Path>) {
        for target in self.loaded_for.remove(real).unwrap_or_default() {
            self.release(&target, |view| _ = view.documents.remove(real));
        }
        self.edit(real, None);
    }

    /// Whether the file's findings are complete. If not, the file is marked as affected when they become so.
    pub fn is_fully_checked(&self, real: &Path) -> bool {
        let awaits_codex = || self.inputs.facts[0].basis == Basis::Pending && !self.contexts(real).is_empty();
        self.only_file.is_none() && !self.views.has_outdated(real.parent()) && !awaits_codex()
    }
}
