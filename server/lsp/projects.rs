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

/// Search limits for each of the editor's folders. Past them, a project loads when one of its files is opened.
const MOST_ENTRIES: usize = 100_000;
const MOST_PROJECTS: usize = 2_000;
/// How many folders, shallowest first, are watched for a new `.codex`. Other programs need watches too.
const MOST_WATCHED_FOLDERS: usize = 2_000;

#[derive(Default)]
pub struct Projects {
    /// The editor's folders by real path, each with its last search, or `None` before the first.
    folders: BTreeMap<PathBuf, Option<SearchResult>>,
    /// The set-up that the editor last asked about, if it was not loaded already.
    requested: Option<Target>,
    kept_loaded: FxHashSet<Target>,
    /// The set-ups still to load. They are taken from the end.
    to_load: Vec<Target>,
    is_searching: bool,
    watches: Option<Watches>,
    /// The most set-ups that have been loaded since the disk was last read.
    most_loaded: usize,
}

struct SearchResult {
    found: SetUps,
    exclusions: Exclusions,
    /// Each `agents-lsp.toml` that could exclude something, with its text at the time of the search.
    settings: Vec<(Arc<Path>, Option<ArcStr>)>,
}

impl SearchResult {
    fn of(folder: &Path, machine: &Machine) -> SearchResult {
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
        SearchResult {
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

    fn searched(&self) -> impl DoubleEndedIterator<Item = (&Path, &SearchResult)> {
        self.folders.iter().filter_map(|(folder, searched)| Some((folder.as_path(), searched.as_ref()?)))
    }

    /// The exclusions of the innermost editor folder. An outer folder can't exclude one that the user opened.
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
    fn reconcile_projects(&mut self) {
        let projects = &mut self.projects;
        let found = projects.searched().flat_map(|(_, searched)| &searched.found.targets);
        let wanted: Vec<Target> = found.chain(&projects.requested).cloned().collect();
        let is_wanted: FxHashSet<&Target> = wanted.iter().collect();
        for target in projects.kept_loaded.extract_if(|target| !is_wanted.contains(target)) {
            tracing::debug!(?target, "no longer in the editor's folders");
            self.workspace.remove(&target);
        }
        projects.to_load =
            wanted.into_iter().rev().filter(|target| !projects.kept_loaded.contains(target)).collect();
    }

    fn load_project(&mut self, target: Target) {
        self.workspace.add(target.clone());
        self.projects.kept_loaded.insert(target);
        self.background.wants_usage = true;
    }

    /// Returns false if there was none to load.
    pub fn load_next_project(&mut self) -> bool {
        self.projects.to_load.pop().map(|target| self.load_project(target)).is_some()
    }

    /// Loads a set-up that the editor asks about. It stays loaded until the next such request replaces it.
    pub fn request_project(&mut self, target: Target) {
        if self.workspace.view(&target).is_none() {
            self.projects.requested = Some(target.clone());
            self.reconcile_projects();
            self.load_project(target);
        }
    }

    /// Loads the project at the top of each unsearched folder, for an answer that can't wait for the search.
    pub fn load_top_projects(&mut self) {
        let unsearched = self.projects.folders.iter().filter(|(_, searched)| searched.is_none());
        let layers = unsearched.map(|(folder, _)| folder.join(DOT_CODEX)).filter(|layer| layer.is_dir());
        let (disk, machine) = (&self.workspace.disk, &self.workspace.inputs().machine);
        let tops = Vec::from_iter(layers.filter_map(|layer| dotfiles::target_of(disk, machine, &layer)));
        tops.into_iter().for_each(|target| self.load_project(target));
    }

    /// Whether half of the set-ups have been unloaded, so that the disk should be read again. Until then the snapshot
    /// keeps and watches their files. Waiting for half keeps closing many projects linear.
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
            state.reconcile_projects();
        });
        self.note_folder_change();
    }

    pub fn note_folder_change(&self) {
        self.folders_changed.store(true, Ordering::Relaxed);
        self.background_work.notify_one();
    }

    /// Starts a new search if an `agents-lsp.toml` has changed. Reading each one also has it watched.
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
                    folders.into_iter().map(|folder| (SearchResult::of(&folder, &machine), folder)).collect();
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
        all: Vec<(SearchResult, PathBuf)>,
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
        state.reconcile_projects();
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
        // A deleted path's type is unknown, so one with no extension is taken for a folder.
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
