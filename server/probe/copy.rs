//! Gathers the files that Codex may read. It copies more than we predict Codex needs, so Codex chooses.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use super::mirror::{Mirror, SCRATCH, ScratchCopy};
use super::scrub::{MARKERS, Scrubber, stays_below, unelevated_sandbox};
use crate::codex::Setup;
use crate::codex::agent::NICKNAMES;
use crate::codex::discovery::MOST_AGENTS;
use crate::codex::disk::{Disk, File, Kind, Unreadable, resolve};
use crate::codex::keys::{Effect, Fault};
use crate::codex::kinds::CONFIG;
use crate::codex::layers::DOT_CODEX;
use crate::codex::paths::{CATALOG_FILE, NEEDED_FILES, written_paths};
use crate::host::scratch::inside;
use crate::syntax::{Document, Item, Table};

const GIT: &str = ".git";

/// An agent file cut down to what decides a spawn. It replaces the full copy once Codex has accepted that.
pub struct MinimalAgent {
    pub path: PathBuf,
    pub real: PathBuf,
    pub scratch_copy: ScratchCopy,
    pub seems_valid: bool,
}

impl MinimalAgent {
    /// The copy's lines, sorted, without the name and nicknames.
    pub fn settings(&self) -> Option<Vec<&str>> {
        let ScratchCopy::Toml(text) = &self.scratch_copy else { return None };
        let is_name =
            |line: &&str| line.split_once(" = ").is_some_and(|(key, _)| ["name", NICKNAMES].contains(&key));
        let mut lines: Vec<&str> = text.lines().filter(|line| !is_name(line)).collect();
        lines.sort_unstable();
        Some(lines)
    }
}

pub struct Copier<'a> {
    setup: &'a Setup,
    disk: &'a dyn Disk,
    /// The top-level keys that the scratch config needs to switch off what an administrator's config starts.
    extra_keys: FxHashSet<&'a str>,
    pub mirror: Mirror,
    pub minimal: Vec<MinimalAgent>,
    walked: FxHashSet<PathBuf>,
}

fn top_keys<'a>(faults: impl Iterator<Item = &'a Fault>) -> impl Iterator<Item = &'a str> {
    faults.filter(|fault| fault.effect != Effect::Ignored).filter_map(|fault| fault.path.first()?.key())
}

impl<'a> Copier<'a> {
    pub fn new(setup: &'a Setup, disk: &'a dyn Disk, off: &'a Table) -> Self {
        let extra_keys = off.entries.iter().map(|entry| entry.key.as_str()).collect();
        let (mirror, minimal, walked) = Default::default();
        Copier { setup, disk, extra_keys, mirror, minimal, walked }
    }

    /// Copies the links to a path, and a folder itself. Returns the real path of a file that has no copy yet.
    fn still_to_copy(&mut self, path: &Path) -> Option<PathBuf> {
        let real = self.mirror.copy_links_to(self.disk, path);
        match self.disk.node(path).kind {
            Kind::Folder => drop(self.mirror.copies.entry(real).or_insert(ScratchCopy::Folder)),
            Kind::File if !self.mirror.copies.contains_key(&real) => return Some(real),
            _ => {}
        }
        None
    }

    /// Copies a folder as an empty one, and a file as placeholder text.
    pub fn stand_in(&mut self, path: &Path) {
        if let Some(real) = self.still_to_copy(path) {
            let is_blank = self.disk.text(path).is_some_and(|text| text.trim().is_empty());
            self.mirror.copies.insert(real, ScratchCopy::Text(if is_blank { "" } else { "text" }.into()));
        }
    }

    fn scrubbed(&self, file: &File, root: &Table, is_extra: &dyn Fn(&str) -> bool) -> Result<ScratchCopy> {
        if file.unreadable == Some(Unreadable::TooLarge) {
            bail!("{} is too large to read", self.setup.show(&file.path));
        }
        let scrubber =
            Scrubber { file, keys: &self.setup.facts.keys, home: self.setup.home.as_deref(), is_extra };
        Ok(ScratchCopy::Toml(scrubber.text(root)))
    }

    /// Copies a config, with `under` and `over` merged below and above it.
    pub fn config(&mut self, path: &Path, under: &Table, over: &Table) -> Result<()> {
        let real = match (self.still_to_copy(path), self.disk.node(path)) {
            (Some(real), _) => real,
            (None, node) if node.kind == Kind::Missing && !node.is_link => self.disk.real(path).to_path_buf(),
            (None, _) => return Ok(()),
        };
        let file = self.disk.file(path);
        if file.is_none() && under.entries.is_empty() && over.entries.is_empty() {
            return Ok(());
        }
        let file = file.unwrap_or_else(|| self.disk.blank(path));
        let sandbox = Document::parse(unelevated_sandbox(&file.document.root).unwrap_or_default()).root;
        let root = under.merged(&sandbox).merged(&file.document.root).merged(over);
        let scratch_copy = self.scrubbed(&file, &root, &|key| self.extra_keys.contains(key))?;
        self.mirror.copies.insert(real, scratch_copy);
        self.named_files(&file, &root)
    }

    fn agent(&mut self, path: &Path) -> Result<()> {
        let Some((real, file)) =
            self.still_to_copy(path).and_then(|real| Some((real, self.disk.file(path)?)))
        else {
            return Ok(());
        };
        let root = &file.document.root;
        let known = self.setup.roster.in_file(&real).find_map(|definition| definition.file.as_ref());
        let faulty: Vec<&str> = top_keys(known.iter().flat_map(|agent| &agent.faults)).collect();
        let seems_valid = known.is_none_or(|agent| agent.is_valid(true));
        let scratch_copy = self.scrubbed(&file, root, &|key| !seems_valid || faulty.contains(&key))?;
        self.mirror.copies.insert(real.clone(), self.scrubbed(&file, root, &|_| true)?);
        self.minimal.push(MinimalAgent { path: path.into(), real, scratch_copy, seems_valid });
        self.named_files(&file, root)
    }

    fn named_files(&mut self, file: &File, root: &Table) -> Result<()> {
        for (key, item) in written_paths(root) {
            let path = resolve(item.as_str().unwrap_or_default(), file.folder(), self.setup.home.as_deref());
            match key[0] {
                "agents" => self.agent(&path)?,
                CATALOG_FILE => {
                    if let Some(real) = self.still_to_copy(&path) {
                        self.mirror.copies.entry(real).or_insert(ScratchCopy::Catalog(path));
                    }
                }
                key if NEEDED_FILES.contains(&key) => self.stand_in(&path),
                _ => {}
            }
        }
        for project in root.table(&["projects"]).iter().flat_map(|projects| &projects.entries) {
            self.mirror.copy_links_to(self.disk, Path::new(project.key.as_str()).components().as_path());
        }
        Ok(())
    }

    pub fn agents(&mut self, folder: &Path) -> Result<()> {
        self.stand_in(folder);
        if !self.walked.insert(self.disk.real(folder).to_path_buf()) {
            return Ok(());
        }
        for (path, node) in self.disk.list(folder).iter() {
            if self.minimal.len() + self.walked.len() > 2 * MOST_AGENTS {
                bail!("{} holds too many files to probe", self.setup.show(folder));
            }
            if node.kind == Kind::Folder {
                self.agents(path)?;
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
                self.agent(path)?;
            }
        }
        Ok(())
    }

    /// Copies every `.codex` and root marker from a folder upwards.
    pub fn project(&mut self, folder: &Path, codex_home: &Path) -> Result<()> {
        let listed =
            self.setup.config.parts.iter().filter_map(|part| part.kept.get(MARKERS)?.item.as_array());
        let markers = listed.flatten().filter_map(Item::as_str).filter(|marker| stays_below(marker));
        let markers: Vec<&str> = markers.chain([GIT]).collect();
        let left_out = crate::host::Environment::detect().codex_home.map(|home| self.disk.real(&home));
        for step in folder.ancestors() {
            self.git(step);
            let dot = step.join(DOT_CODEX);
            let real = self.disk.real(&dot);
            if real == self.disk.real(codex_home) || Some(real) != left_out {
                self.stand_in(&dot);
                self.config(&dot.join(CONFIG), &Table::default(), &Table::default())?;
                self.agents(&dot.join("agents"))?;
            }
            markers.iter().for_each(|marker| self.stand_in(&step.join(marker)));
        }
        // The search for a root must end inside the scratch folder, which may itself lie in a project.
        let end = if self.setup.root.as_deref().is_none_or(|root| root == folder) {
            folder
        } else {
            Path::new("/")
        };
        let has = |step: &Path, marker: &str| match self.disk.node(&step.join(marker)).kind {
            Kind::Folder if marker == GIT => self.disk.node(&step.join(GIT).join("HEAD")).kind == Kind::File,
            kind => kind != Kind::Missing,
        };
        for marker in markers.into_iter().filter(|marker| !folder.ancestors().any(|step| has(step, marker))) {
            self.mirror
                .copies
                .insert(end.join(marker).join("HEAD"), ScratchCopy::Text("ref: refs/heads/main".into()));
        }
        Ok(())
    }

    /// Copies just enough of `.git` to tell a checkout from a linked worktree and from a submodule.
    fn git(&mut self, checkout: &Path) {
        let dot_git = checkout.join(GIT);
        let state = self.git_pointer(&dot_git, "gitdir: ").unwrap_or(dot_git);
        self.git_pointer(&state.join("gitdir"), "");
        let common = self.git_pointer(&state.join("commondir"), "");
        if let Some(main) = common.as_deref().and_then(Path::parent) {
            self.git_pointer(&main.join(GIT), "gitdir: ");
        }
        for folder in common.into_iter().chain([state]) {
            self.stand_in(&folder);
            self.stand_in(&folder.join("HEAD"));
        }
    }

    /// Copies a git file that holds a path after `label`, and returns that path.
    fn git_pointer(&mut self, path: &Path, label: &str) -> Option<PathBuf> {
        let text = self.disk.text(path).filter(|text| text.trim().lines().count() == 1)?;
        let target = resolve(text.trim().strip_prefix(label.trim())?.trim(), path.parent()?, None);
        let real = self.still_to_copy(path)?;
        self.mirror.copies.insert(real, ScratchCopy::Text(format!("{label}{SCRATCH}{}\n", inside(&target))));
        Some(target)
    }
}
