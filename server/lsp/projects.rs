//! Which projects are loaded: those in the editor's folders, and those that its documents belong to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use arcstr::ArcStr;
use rustc_hash::FxHashSet;
use tokio::task::spawn_blocking;
use tower_lsp_server::gen_lsp_types::MessageType;

use super::state::{Server, ServerState};
use crate::codex::disk::Disk;
use crate::codex::dotfiles;
use crate::codex::kinds::SETTINGS;
use crate::codex::layers::{DOT_CODEX, Machine, Target};
use crate::host::Snapshot;
use crate::host::source::FileSystem;
use crate::host::watch::{Interest, Watches};
use crate::scope::Exclusions;
use crate::scope::invocation::through_links;
use crate::scope::search::{FolderSearch, SetUps};

/// For each of the editor's folders. Beyond them, a project is loaded when one of its files is opened.
const MOST_ENTRIES: usize = 100_000;
const MOST_PROJECTS: usize = 2_000;
/// Those nearest the top, where a new `.codex` is noticed at once. Other programs need watches too.
const MOST_WATCHED_FOLDERS: usize = 2_000;

#[derive(Default)]
pub struct Projects {
    /// The editor's folders, by real path, and what each had when it was last searched.
    folders: BTreeMap<PathBuf, Option<Searched>>,
    /// The last that the editor asked about, of those that nothing else keeps loaded.
    requested: Option<Target>,
    pinned: FxHashSet<Target>,
    /// The first to load is last.
    to_load: Vec<Target>,
    is_searching: bool,
    watches: Option<Watches>,
    /// The most set-ups that have been loaded since the disk was last read.
    most_loaded: usize,
}

struct Searched {
    found: SetUps,
    exclusions: Exclusions,
    /// Each `agents-lsp.toml` that could exclude something, as it was then.
    settings: Vec<(Arc<Path>, Option<ArcStr>)>,
}

impl Searched {
    fn of(folder: &Path, machine: &Machine) -> Searched {
        let disk = Snapshot::new(FileSystem, machine.os);
        let mut exclusions = Exclusions::default();
        let search = FolderSearch { disk: &disk, machine, is_named: false, most_entries: MOST_ENTRIES };
        let mut found = search.run_with_loose(folder, &mut exclusions);
        found.is_cut_short |= found.targets.len() > MOST_PROJECTS;
        found.targets.truncate(MOST_PROJECTS);
        tracing::info!(?folder, projects = found.targets.len(), found.is_cut_short, "searched");
        let Interest { paths, folders } = disk.interest();
        let in_listed = folders
            .into_iter()
            .filter(|listed| listed.ends_with(DOT_CODEX))
            .map(|dot| dot.join(SETTINGS).into());
        let settings = paths.into_iter().filter(|path| path.ends_with(SETTINGS)).chain(in_listed);
        Searched {
            found,
            exclusions,
            settings: settings.map(|path| (path.clone(), disk.text(&path))).collect(),
        }
    }
}

impl Projects {
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.keys().map(PathBuf::as_path)
    }

    /// Whether a folder has yet to be searched, or a project in one to be loaded.
    pub fn are_pending(&self) -> bool {
        !self.to_load.is_empty() || self.folders.values().any(Option::is_none)
    }

    /// The folders that were too large to search to the end.
    pub fn cut_short(&self) -> impl Iterator<Item = &Path> {
        self.searched().filter(|(_, searched)| searched.found.is_cut_short).map(|(folder, _)| folder)
    }

    fn searched(&self) -> impl DoubleEndedIterator<Item = (&Path, &Searched)> {
        self.folders.iter().filter_map(|(folder, searched)| Some((folder.as_path(), searched.as_ref()?)))
    }

    /// Opening a folder asks for it, whatever those around it exclude, so the innermost one decides.
    pub fn exclusions_at(&self, path: &Path) -> Option<&Exclusions> {
        self.searched()
            .rfind(|(folder, _)| path.starts_with(folder))
            .map(|(_, searched)| &searched.exclusions)
    }

    pub fn excludes(&self, file: &Path) -> bool {
        self.exclusions_at(file).is_some_and(|exclusions| exclusions.cover(file, false))
    }
}

impl ServerState {
    /// Unloads the projects that are no longer wanted, and queues the new ones.
    fn repin(&mut self) {
        let projects = &mut self.projects;
        let found = projects.searched().flat_map(|(_, searched)| &searched.found.targets);
        let wanted: Vec<Target> = found.chain(&projects.requested).cloned().collect();
        let is_wanted: FxHashSet<&Target> = wanted.iter().collect();
        for target in projects.pinned.extract_if(|target| !is_wanted.contains(target)) {
            tracing::debug!(?target, "no longer in the editor's folders");
            self.workspace.remove(&target);
        }
        projects.to_load =
            wanted.into_iter().rev().filter(|target| !projects.pinned.contains(target)).collect();
    }

    fn pin(&mut self, target: Target) {
        self.workspace.add(target.clone());
        self.projects.pinned.insert(target);
        self.background.wants_usage = true;
    }

    /// Returns false if there was none to load.
    pub fn load_next_project(&mut self) -> bool {
        self.projects.to_load.pop().map(|target| self.pin(target)).is_some()
    }

    /// Loads a set-up that the editor has asked about, and keeps it until it asks about another such.
    pub fn request_project(&mut self, target: Target) {
        if self.workspace.view(&target).is_none() {
            self.projects.requested = Some(target.clone());
            self.repin();
            self.pin(target);
        }
    }

    /// For an answer that can't wait for the search.
    pub fn load_top_projects(&mut self) {
        let unsearched = self.projects.folders.iter().filter(|(_, searched)| searched.is_none());
        let layers = unsearched.map(|(folder, _)| folder.join(DOT_CODEX)).filter(|layer| layer.is_dir());
        let (disk, machine) = (&self.workspace.disk, &self.workspace.inputs().machine);
        let tops = Vec::from_iter(layers.filter_map(|layer| dotfiles::target_of(disk, machine, &layer)));
        tops.into_iter().for_each(|target| self.pin(target));
    }

    /// The snapshot keeps unloaded projects' files, and has them watched, until it is read again. Waiting until
    /// half have gone keeps closing them all linear.
    pub fn has_shed_half(&mut self) -> bool {
        let loaded = self.workspace.views().count();
        let has_shed = loaded < self.projects.most_loaded.div_ceil(2);
        self.projects.most_loaded = if has_shed { loaded } else { loaded.max(self.projects.most_loaded) };
        has_shed
    }
}

impl Server {
    pub fn change_folders(&self, added: Vec<PathBuf>, removed: Vec<PathBuf>) {
        self.with(|state| {
            for folder in removed {
                let real = state.workspace.disk.real(&folder);
                state.projects.folders.remove(&*real);
                state
                    .projects
                    .requested
                    .take_if(|target| matches!(target, Target::Folder(inner) if inner.starts_with(&real)));
            }
            let links = through_links(&added);
            if !links.is_empty() {
                state.workspace.change_inputs(|inputs| inputs.machine.named_paths.extend(links));
            }
            for folder in added {
                state.projects.folders.entry(state.workspace.disk.real(&folder).to_path_buf()).or_default();
                if !state.working_in.contains(&folder) {
                    state.working_in.push(folder);
                }
            }
            // A Codex inside a new folder's project must not be run.
            if state.codex.was_searched_for {
                self.find_codex(state);
            }
            state.repin();
        });
        self.note_folder_change();
    }

    pub fn note_folder_change(&self) {
        self.folders_changed.store(true, Ordering::Relaxed);
        self.background_work.notify_one();
    }

    /// Asking the snapshot also has these files watched.
    pub fn check_exclusions(&self, state: &ServerState) {
        let settings = state.projects.searched().flat_map(|(_, searched)| &searched.settings);
        if settings.filter(|(path, text)| state.workspace.disk.text(path) != *text).count() > 0 {
            self.folders_changed.store(true, Ordering::Relaxed);
        }
    }

    /// Searches the editor's folders on another thread, if they may have changed.
    pub fn search_folders(self: &Arc<Self>, state: &mut ServerState) {
        let projects = &mut state.projects;
        let has_work = !projects.folders.is_empty() || projects.watches.is_some();
        if projects.is_searching || !self.folders_changed.swap(false, Ordering::Relaxed) || !has_work {
            return;
        }
        projects.is_searching = true;
        let folders: Vec<PathBuf> = projects.folders.keys().cloned().collect();
        let (machine, watches) = (state.workspace.inputs().machine.clone(), projects.watches.take());
        let (server, listener) = (self.clone(), self.clone());
        tokio::spawn(async move {
            let started = Instant::now();
            let search = move || {
                let mut all: Vec<_> =
                    folders.into_iter().map(|folder| (Searched::of(&folder, &machine), folder)).collect();
                let visited =
                    all.iter_mut().flat_map(|(searched, _)| std::mem::take(&mut searched.found.folders));
                (listener.watch_folders(watches, visited.collect()), all)
            };
            let (watches, all) = spawn_blocking(search).await.unwrap_or_default();
            server.with(|state| server.take_in_search(state, watches, all));
            server.background_work.notify_one();
            // A build that keeps making folders gets a fifth of a processor at most.
            tokio::time::sleep(4 * started.elapsed()).await;
            server.with(|state| state.projects.is_searching = false);
            server.background_work.notify_one();
        });
    }

    fn take_in_search(
        &self,
        state: &mut ServerState,
        watches: Option<Watches>,
        all: Vec<(Searched, PathBuf)>,
    ) {
        state.projects.watches = watches;
        for (searched, folder) in all {
            if searched.found.is_cut_short {
                let message = format!(
                    "{} is too large to search to the end. Its other projects are checked once one of their files is \
                     opened. `exclude` in agents-lsp.toml shortens the search.",
                    folder.display()
                );
                self.say_once(state, MessageType::Warning, &message);
            }
            // The editor may have removed it meanwhile.
            if let Some(slot) = state.projects.folders.get_mut(&folder) {
                *slot = Some(searched);
            }
        }
        state.repin();
        state.workspace.find_views_again();
        self.check_exclusions(state);
        // What `exclude` covers may have changed.
        state.workspace.affect_all();
        state.agents_changed = true;
    }

    /// Without watches, a new project is still found when one of its files is opened.
    fn watch_folders(
        self: Arc<Self>,
        watches: Option<Watches>,
        mut folders: Vec<PathBuf>,
    ) -> Option<Watches> {
        folders.sort_by_cached_key(|folder| folder.components().count());
        let wanted: FxHashSet<Arc<Path>> =
            folders.into_iter().take(MOST_WATCHED_FOLDERS).map(Arc::from).collect();
        if wanted.is_empty() {
            return None;
        }
        // What has gone can't be asked whether it was a folder, but a folder's name seldom has an extension.
        let matters = |path: &Path| match path.extension() {
            Some(extension) => extension == "toml" || path.is_dir(),
            None => !path.is_file() || path.ends_with(DOT_CODEX) || path.ends_with(".gitignore"),
        };
        let listener = self.clone();
        let start = || Watches::of_names(matters, move || listener.note_folder_change());
        let renewed =
            watches.map_or_else(start, Ok).and_then(|mut watches| Ok((watches.renew(wanted)?, watches)));
        let (has_grown, watches) =
            renewed.inspect_err(|error| tracing::info!(%error, "folders are not watched")).ok()?;
        // A folder may have changed between being searched and being watched.
        if has_grown {
            self.folders_changed.store(true, Ordering::Relaxed);
        }
        Some(watches)
    }
}
