//! The set-ups in use, kept up to date with buffers, the disk and what is known of Codex.

mod bulk;
mod findings;
mod targets;
mod trial;
mod view;
mod views;

use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;
use rustc_hash::FxHashSet;

pub use findings::Fixes;
pub use view::View;
use views::Views;

use crate::analysis::History;
use crate::analysis::{Context, Subject};
use crate::codex::Facts;
use crate::codex::disk::Disk;
use crate::codex::keys::Question;
use crate::codex::layers::{Machine, Target};
use crate::host::source::{FileSystem, Source};
use crate::host::{Buffer, Snapshot};
use crate::pricing::Prices;

/// All that an analysis depends on, apart from files.
#[derive(Clone)]
pub struct Inputs {
    pub machine: Machine,
    /// The releases to answer for, the user's own first.
    pub facts: Vec<Facts>,
    /// Whether to answer for the releases in `agents-lsp.toml` too.
    pub with_team: bool,
    pub prices: Arc<Prices>,
}

/// The files whose findings may have changed, by real path.
#[derive(Default)]
pub struct Affected {
    /// Set-ups that were loaded again, so any of their files may have changed, come or gone.
    pub targets: FxHashSet<Target>,
    pub files: FxHashSet<Arc<Path>>,
}

impl Affected {
    fn add(&mut self, view: &View) {
        self.targets.insert(view.target.clone());
    }
}

pub struct Workspace {
    pub disk: Snapshot,
    inputs: Inputs,
    views: Views,
    affected: Affected,
}

impl Workspace {
    pub fn new(inputs: Inputs) -> Workspace {
        Workspace::reading(FileSystem, inputs)
    }

    pub fn reading(source: impl Source + 'static, inputs: Inputs) -> Workspace {
        Workspace {
            disk: Snapshot::new(source),
            inputs,
            views: Views::default(),
            affected: Affected::default(),
        }
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn change_inputs(&mut self, change: impl FnOnce(&mut Inputs)) {
        change(&mut self.inputs);
        self.reload();
    }

    /// The set-ups that findings are given for.
    pub fn views(&self) -> impl Iterator<Item = &View> {
        self.views.iter().filter(|view| view.is_awake())
    }

    fn view(&self, target: &Target) -> Option<&View> {
        self.views.find(target).map(|index| &self.views[index]).filter(|view| view.is_awake())
    }

    pub fn add(&mut self, target: Target) -> &View {
        if self.view(&target).is_none() {
            self.affected.targets.insert(target.clone());
        }
        let index = self.views.load(&self.disk, &self.inputs, target);
        self.views[index].waits_for.clear();
        &self.views[index]
    }

    /// Takes in a document that an editor has opened, and returns its real path.
    pub fn open(&mut self, path: &Path, text: ArcStr) -> Arc<Path> {
        let real = self.disk.real(path);
        self.edit(&real, Some(text));
        self.find_views(path);
        real
    }

    /// The same, but the very first document is checked before its neighbours are read, which `read_neighbours`
    /// then does. They can only add findings, unless one of them has the description that this one lacks.
    pub fn open_quickly(&mut self, path: &Path, text: ArcStr) {
        self.disk.hides_neighbours |= self.views.len() == 0;
        let real = self.open(path, text);
        let is_sound = |cx: &Context| match cx.subject {
            Subject::Agent(definition, _) => definition.is_described,
            _ => cx.declared().all(|(definition, _)| definition.is_described),
        };
        if !self.contexts(&real).iter().all(is_sound) {
            self.read_neighbours();
        }
    }

    pub fn read_neighbours(&mut self) {
        if std::mem::take(&mut self.disk.hides_neighbours) {
            self.reload();
        }
    }

    /// Loads the set-ups that a file may be part of. One that it isn't part of stays silent until it is.
    pub fn find_views(&mut self, path: &Path) {
        let real = self.disk.real(path);
        for target in targets::around(&self.disk, &self.inputs.machine, path) {
            let is_new = self.views.find(&target).is_none();
            let index = self.views.load(&self.disk, &self.inputs, target);
            let view = &mut self.views[index];
            if (is_new || !view.is_awake()) && !view.waits_for.contains(&real) {
                view.waits_for.push(real.clone());
                view.wake();
                self.affected.add(view);
            }
        }
    }

    /// With no text, the editor has closed the document.
    pub fn edit(&mut self, real: &Arc<Path>, text: Option<ArcStr>) {
        if text.is_none() {
            self.views.retain(|view| {
                view.waits_for.extract_if(.., |waited| waited == real).count() == 0 || !view.is_awake()
            });
        }
        self.set_buffers([(real.clone(), text.map(|text| Buffer { text, is_open: true }))]);
    }

    /// Returns the buffers that were there.
    fn set_buffers(
        &mut self,
        buffers: impl IntoIterator<Item = (Arc<Path>, Option<Buffer>)>,
    ) -> Vec<(Arc<Path>, Option<Buffer>)> {
        let mut earlier = Vec::new();
        let mut appeared_or_went = false;
        for (real, buffer) in buffers {
            let exists = buffer.is_some();
            let old = self.disk.set_buffer(&real, buffer);
            appeared_or_went |= old.is_some() != exists && !self.disk.is_on_disk(&real);
            earlier.push((real, old));
        }
        if appeared_or_went {
            self.reload();
        } else {
            self.follow(earlier.iter().map(|(real, _)| &**real));
        }
        self.affected.files.extend(earlier.iter().map(|(real, _)| real.clone()));
        earlier
    }

    /// Redoes what new text in these files affects, and no more.
    fn follow<'a>(&mut self, changed: impl Iterator<Item = &'a Path> + Clone) {
        for index in self.views.reading(changed.clone().flat_map(Path::ancestors)) {
            let view = &mut self.views[index];
            if changed.clone().all(|real| view.is_config(real)) {
                view.reload_configs(&self.disk, &self.inputs);
            } else if changed.clone().any(|real| view.is_shaped_by(real)) {
                view.reload(&self.disk, &self.inputs);
            } else {
                self.affected
                    .files
                    .extend(changed.clone().flat_map(|real| view.reread_agent(&self.disk, real)));
                continue;
            }
            self.affected.add(view);
            self.views.refile(index);
        }
    }

    /// Reads everything from the disk again.
    pub fn reread_disk(&mut self) {
        self.disk.forget();
        self.reload();
    }

    fn reload(&mut self) {
        for index in 0..self.views.len() {
            self.views[index].reload(&self.disk, &self.inputs);
            self.affected.add(&self.views[index]);
            self.views.refile(index);
        }
    }

    pub fn set_history(&mut self, target: &Target, history: History) {
        if let Some(index) = self.views.find(target).filter(|&index| self.views[index].history != history) {
            self.views[index].history = history;
            self.affected.add(&self.views[index]);
        }
    }

    pub fn take_affected(&mut self) -> Affected {
        std::mem::take(&mut self.affected)
    }

    /// The real paths of the affected files, as the set-ups are now.
    pub fn files_of(&self, affected: &Affected) -> FxHashSet<Arc<Path>> {
        let reloaded = affected.targets.iter().filter_map(|target| self.view(target));
        reloaded.flat_map(View::files).map(|file| &file.real).chain(&affected.files).cloned().collect()
    }

    /// What the installed Codex must still be asked.
    pub fn questions(&self) -> Vec<Question> {
        let setups = self
            .views()
            .flat_map(View::setups)
            .filter(|setup| setup.facts.basis == crate::codex::Basis::Installed);
        let mut questions: Vec<Question> = setups.flat_map(|setup| setup.questions().cloned()).collect();
        questions.sort();
        questions.dedup();
        questions
    }
}
