//! A project's root and layers, and which of those Codex trusts.

use std::path::{Path, PathBuf};

use super::{DOT_CODEX, Distrust, Layer, LayerKind, Machine};
use crate::codex::disk::{Disk, File, Kind, resolve};
use crate::codex::kinds::CONFIG;
use crate::codex::permissions::SandboxMode;
use crate::codex::{Change, Release};
use crate::syntax::Item;

pub(super) struct ProjectFinder<'a> {
    pub disk: &'a dyn Disk,
    pub release: &'a Release,
    pub machine: &'a Machine,
    /// The layers below and above the project's own. Only these decide its root and its trust.
    pub below: &'a [Layer],
    pub above: Option<&'a Layer>,
}

impl ProjectFinder<'_> {
    fn configs(&self) -> impl Iterator<Item = &File> {
        self.below.iter().chain(self.above).rev().filter_map(|layer| layer.config.as_deref())
    }

    pub fn root(&self, folder: &Path) -> PathBuf {
        let listed =
            self.configs().find_map(|file| file.document.root.get("project_root_markers")?.item.as_array());
        let markers = listed.map_or(vec![".git"], |items| items.iter().filter_map(Item::as_str).collect());
        let is_root =
            |folder: &&Path| markers.iter().any(|marker| has_marker(self.disk, self.release, folder, marker));
        folder.ancestors().find(is_root).unwrap_or(folder).into()
    }

    pub fn project_layers(&self, root: &Path, folder: &Path) -> Vec<Layer> {
        let codex_home = self.machine.not_a_project.as_ref().map(|home| self.disk.real(home));
        let inside = folder.ancestors().take_while(|step| step.starts_with(root));
        let mut layers: Vec<Layer> = inside
            .map(|step| (step, step.join(DOT_CODEX)))
            .filter(|(_, dot)| {
                self.disk.node(dot).kind == Kind::Folder && Some(self.disk.real(dot)) != codex_home
            })
            .map(|(step, dot)| Layer {
                distrust: self.distrust(step, root, folder),
                ..Layer::read(self.disk, LayerKind::Project, &dot, CONFIG)
            })
            .collect();
        layers.reverse();
        layers
    }

    fn distrust(&self, step: &Path, root: &Path, start: &Path) -> Option<Distrust> {
        let level = self.trust_level(step).or_else(|| self.trust_level(root));
        match level.or_else(|| self.trust_level(&main_checkout(self.disk, self.release, start)?)) {
            Some("trusted") => None,
            Some(_) => Some(Distrust::Refused),
            None if self.trusts_unasked(start) => None,
            // With no user config, as in CI, or one that can't be read, there is nobody to ask.
            None => {
                let editable = self.below.iter().filter(|layer| layer.is_editable());
                let mut own = editable.filter_map(|layer| layer.config.as_ref());
                (own.clone().next().is_some() && own.all(|file| file.is_fully_read()))
                    .then_some(Distrust::NoEntry)
            }
        }
    }

    /// Whether Codex writes the missing trust entry itself as it starts.
    fn trusts_unasked(&self, start: &Path) -> bool {
        let setting = |key: &str| self.configs().find_map(|file| file.document.root.string(&[key]));
        let sandbox = setting("default_permissions")
            .map_or(setting("sandbox_mode"), |name| Some(SandboxMode::of_profile(name)?.name()));
        let has_sandbox =
            self.machine.os.has_sandbox(|path| self.configs().find_map(|file| file.document.root.find(path)));
        !self.release.has(Change::TrustNeedsEntry)
            && sandbox.is_some_and(|mode| mode == "danger-full-access" || mode != "read-only" && has_sandbox)
            && self.trust_level(start).is_none()
    }

    fn trust_level(&self, folder: &Path) -> Option<&str> {
        let steps = self.machine.named_paths.iter().flat_map(|path| path.ancestors());
        let other_names = steps.filter(|step| *step != folder && *self.disk.real(step) == *folder);
        [folder].into_iter().chain(other_names).find_map(|name| self.entry_for(name))
    }

    fn entry_for(&self, folder: &Path) -> Option<&str> {
        let path = folder.to_str()?;
        self.configs().find_map(|file| {
            let entry = self.machine.os.project_entry(file.document.root.table(&["projects"])?, path)?;
            entry.item.as_table()?.string(&["trust_level"])
        })
    }
}

fn has_marker(disk: &dyn Disk, release: &Release, folder: &Path, marker: &str) -> bool {
    let path = folder.join(marker);
    match disk.node(&path).kind {
        Kind::Missing => false,
        Kind::Folder if marker == ".git" && release.has(Change::GitFolderNeedsHead) => {
            disk.node(&path.join("HEAD")).kind != Kind::Missing
        }
        _ => true,
    }
}

/// The repository's root, or for a linked worktree that of its main checkout.
fn main_checkout(disk: &dyn Disk, release: &Release, folder: &Path) -> Option<PathBuf> {
    let checkout = folder.ancestors().find(|step| has_marker(disk, release, step, ".git"))?;
    if disk.node(&checkout.join(".git")).kind == Kind::Folder {
        return Some(checkout.into());
    }
    let own_git_dir = git_dir(disk, checkout)?;
    let worktrees = own_git_dir.parent().filter(|parent| parent.ends_with("worktrees"))?;
    let (common, main) = (worktrees.parent()?, worktrees.parent()?.parent()?);
    // Whether the main checkout points back at this worktree. It doesn't after a move or a copy, or if it is bare.
    let is_registered = || {
        let registered = resolve(disk.text(&own_git_dir.join("gitdir"))?.trim(), &own_git_dir, None);
        let main_git_dir = git_dir(disk, main).unwrap_or_else(|| main.join(".git"));
        let is_same = |a: &Path, b: &Path| disk.real(a) == disk.real(b);
        Some(is_same(registered.parent()?, checkout) && is_same(&main_git_dir, common))
    };
    (!release.has(Change::WorktreeVerified) || is_registered()?).then(|| disk.real(main).to_path_buf())
}

/// The git folder that a `.git` file points at.
fn git_dir(disk: &dyn Disk, checkout: &Path) -> Option<PathBuf> {
    let pointer = disk.text(&checkout.join(".git"))?;
    Some(resolve(pointer.trim().strip_prefix("gitdir:")?.trim(), checkout, None))
}

/// For a path in a linked worktree, the same path in the main checkout.
pub fn in_main_checkout(disk: &dyn Disk, release: &Release, path: &Path) -> Option<PathBuf> {
    let checkout = path.ancestors().skip(1).find(|step| has_marker(disk, release, step, ".git"))?;
    let main = main_checkout(disk, release, checkout).filter(|main| main != checkout)?;
    Some(main.join(path.strip_prefix(checkout).ok()?))
}
