//! Which config layers Codex loads in a folder, and which of them it trusts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::{Disk, File, Kind, resolve};
use super::permissions::SandboxMode;
use super::{Change, Os, Release};
use crate::syntax::Item;

pub const CONFIG: &str = "config.toml";
pub const DOT_CODEX: &str = ".codex";

/// The folders that don't depend on the project. With no `codex_home`, the user's files are left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    pub home: Option<PathBuf>,
    pub codex_home: Option<PathBuf>,
    pub system: Option<PathBuf>,
    /// The real Codex home, which is never a project's layer, even where it is left out.
    pub not_a_project: Option<PathBuf>,
    pub profile: Option<String>,
    pub os: Os,
    /// The folders on `PATH`. An editor's are often not Codex's, so the server leaves them out.
    pub search_path: Option<Arc<[PathBuf]>>,
    /// Absolute paths as the user named them. Started with one, Codex also takes a trust entry that has its links.
    pub named_paths: Vec<PathBuf>,
}

/// What a set-up is of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Codex started outside any project, with the machine's profile or this one.
    User { profile: Option<String> },
    /// Codex started in this folder.
    Folder(PathBuf),
    /// A folder that is meant to become a Codex home, as in dotfiles, with the machine's profile or this one.
    Home { folder: PathBuf, profile: Option<String> },
    /// A folder that is meant to become `/etc/codex`, as an administrator keeps it.
    System(PathBuf),
    /// Agent files outside any `.codex`, as a published collection has them.
    Collection(Vec<PathBuf>),
}

impl Target {
    /// `None` for the user's own files.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Target::Folder(folder) | Target::Home { folder, .. } | Target::System(folder) => Some(folder),
            Target::Collection(files) => files.first()?.parent(),
            Target::User { .. } => None,
        }
    }

    /// The profile that it is there for, beside the set-up with no profile.
    pub fn profile(&self) -> Option<&str> {
        match self {
            Target::User { profile } | Target::Home { profile, .. } => profile.as_deref(),
            Target::Folder(_) | Target::System(_) | Target::Collection(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerKind {
    System,
    User,
    Profile,
    Project,
    Collection,
    Managed,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub kind: LayerKind,
    pub folder: PathBuf,
    /// Where its config is, or would be.
    pub config_path: PathBuf,
    pub config: Option<Arc<File>>,
    /// Set on a project layer that Codex skips.
    pub distrust: Option<Distrust>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distrust {
    NoEntry,
    Refused,
}

impl Distrust {
    pub fn reason(self) -> &'static str {
        match self {
            Distrust::NoEntry => "your config has no trust entry for it",
            Distrust::Refused => "your config marks it as untrusted",
        }
    }
}

impl Layer {
    fn read(disk: &dyn Disk, kind: LayerKind, folder: &Path, name: &str) -> Layer {
        let config_path = folder.join(name);
        Layer { kind, folder: folder.into(), config: disk.toml(&config_path), config_path, distrust: None }
    }

    /// Whether teammates get this layer too.
    pub fn is_shared(&self) -> bool {
        matches!(self.kind, LayerKind::Project | LayerKind::Collection)
    }

    /// Whether it is the user's to change, and not an administrator's.
    pub fn is_editable(&self) -> bool {
        !matches!(self.kind, LayerKind::System | LayerKind::Managed)
    }
}

/// The layers of a target, lowest first, and the project's root.
pub fn find(
    disk: &dyn Disk,
    machine: &Machine,
    release: &Release,
    target: &Target,
) -> (Vec<Layer>, Option<PathBuf>) {
    let (codex_home, profile) = match target {
        Target::Home { folder, profile } => (Some(folder), profile.as_ref().or(machine.profile.as_ref())),
        Target::System(_) => (None, None),
        Target::User { profile } => {
            (machine.codex_home.as_ref(), profile.as_ref().or(machine.profile.as_ref()))
        }
        _ => (machine.codex_home.as_ref(), machine.profile.as_ref()),
    };
    let system = if let Target::System(folder) = target { Some(folder) } else { machine.system.as_ref() };
    let mut layers = Vec::new();
    layers.extend(system.map(|system| Layer::read(disk, LayerKind::System, system, CONFIG)));
    if let Some(home) = codex_home {
        layers.push(Layer::read(disk, LayerKind::User, home, CONFIG));
        layers.extend(
            profile.map(|name| Layer::read(disk, LayerKind::Profile, home, &format!("{name}.{CONFIG}"))),
        );
    }
    let managed = match machine.os {
        Os::Windows => codex_home.filter(|_| !release.has(Change::WindowsManagedConfigIgnored)),
        _ => system,
    };
    let managed = managed.map(|folder| Layer::read(disk, LayerKind::Managed, folder, "managed_config.toml"));
    let mut root = None;
    match target {
        Target::Folder(folder) => {
            let above = managed.as_ref().filter(|_| release.has(Change::ManagedConfigTrusts));
            let search = Search {
                disk,
                release,
                os: machine.os,
                named_paths: &machine.named_paths,
                below: &layers,
                above,
            };
            let found = search.root(folder);
            let projects = search.project_layers(machine, &found, folder);
            layers.extend(projects);
            root = Some(found);
        }
        Target::Collection(files) => {
            let folder = files.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
            let config_path = folder.join(CONFIG);
            layers.push(Layer {
                kind: LayerKind::Collection,
                folder: folder.into(),
                config_path,
                config: None,
                distrust: None,
            });
        }
        Target::User { .. } | Target::Home { .. } | Target::System(_) => {}
    }
    layers.extend(managed);
    (layers, root)
}

struct Search<'a> {
    disk: &'a dyn Disk,
    release: &'a Release,
    os: Os,
    named_paths: &'a [PathBuf],
    /// Only the layers around the project have a say in finding and trusting it.
    below: &'a [Layer],
    above: Option<&'a Layer>,
}

impl Search<'_> {
    fn configs(&self) -> impl Iterator<Item = &File> {
        self.below.iter().chain(self.above).rev().filter_map(|layer| layer.config.as_deref())
    }

    fn root(&self, folder: &Path) -> PathBuf {
        let listed =
            self.configs().find_map(|file| file.document.root.get("project_root_markers")?.item.as_array());
        let markers = listed.map_or(vec![".git"], |items| items.iter().filter_map(Item::as_str).collect());
        let is_root = |folder: &&Path| markers.iter().any(|marker| self.has_marker(folder, marker));
        folder.ancestors().find(is_root).unwrap_or(folder).into()
    }

    fn has_marker(&self, folder: &Path, marker: &str) -> bool {
        let path = folder.join(marker);
        match self.disk.node(&path).kind {
            Kind::Missing => false,
            Kind::Folder if marker == ".git" && self.release.has(Change::GitFolderNeedsHead) => {
                self.disk.node(&path.join("HEAD")).kind != Kind::Missing
            }
            _ => true,
        }
    }

    fn project_layers(&self, machine: &Machine, root: &Path, folder: &Path) -> Vec<Layer> {
        let codex_home = machine.not_a_project.as_ref().map(|home| self.disk.real(home));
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
        match level.or_else(|| self.trust_level(&self.main_checkout(start)?)) {
            Some("trusted") => None,
            Some(_) => Some(Distrust::Refused),
            None if self.trusts_unasked(start) => None,
            // With no user config, as in CI, or one that can't be read, there is nobody to ask.
            None => {
                let mut own = self
                    .below
                    .iter()
                    .filter(|layer| layer.is_editable())
                    .filter_map(|layer| layer.config.as_ref());
                (own.clone().next().is_some() && own.all(|file| file.is_fully_read()))
                    .then_some(Distrust::NoEntry)
            }
        }
    }

    /// Whether Codex writes the missing entry itself as it starts.
    fn trusts_unasked(&self, start: &Path) -> bool {
        let setting = |key: &str| self.configs().find_map(|file| file.document.root.string(&[key]));
        let sandbox = setting("default_permissions")
            .map_or(setting("sandbox_mode"), |name| Some(SandboxMode::of_profile(name)?.name()));
        let has_sandbox =
            self.os.has_sandbox(|path| self.configs().find_map(|file| file.document.root.find(path)));
        !self.release.has(Change::TrustNeedsEntry)
            && sandbox.is_some_and(|mode| mode == "danger-full-access" || mode != "read-only" && has_sandbox)
            && self.trust_level(start).is_none()
    }

    fn trust_level(&self, folder: &Path) -> Option<&str> {
        let steps = self.named_paths.iter().flat_map(|path| path.ancestors());
        let other_names = steps.filter(|step| *step != folder && *self.disk.real(step) == *folder);
        [folder].into_iter().chain(other_names).find_map(|name| self.entry_for(name))
    }

    fn entry_for(&self, folder: &Path) -> Option<&str> {
        let path = folder.to_str()?;
        self.configs().find_map(|file| {
            let entry = self.os.project_entry(file.document.root.table(&["projects"])?, path)?;
            entry.item.as_table()?.string(&["trust_level"])
        })
    }

    /// The repository's root, or for a linked worktree that of its main checkout.
    fn main_checkout(&self, folder: &Path) -> Option<PathBuf> {
        let checkout = folder.ancestors().find(|step| self.has_marker(step, ".git"))?;
        if self.disk.node(&checkout.join(".git")).kind == Kind::Folder {
            return Some(checkout.into());
        }
        let own_state = self.git_state(checkout)?;
        let worktrees = own_state.parent().filter(|parent| parent.ends_with("worktrees"))?;
        let (common, main) = (worktrees.parent()?, worktrees.parent()?.parent()?);
        // Not so for a worktree that was moved or copied, or one of a bare repository.
        let is_registered = || {
            let way_back = resolve(self.disk.text(&own_state.join("gitdir"))?.trim(), &own_state, None);
            let mains = self.git_state(main).unwrap_or_else(|| main.join(".git"));
            let is_same = |a: &Path, b: &Path| self.disk.real(a) == self.disk.real(b);
            Some(is_same(way_back.parent()?, checkout) && is_same(&mains, common))
        };
        (!self.release.has(Change::WorktreeVerified) || is_registered()?)
            .then(|| self.disk.real(main).to_path_buf())
    }

    /// Where a `.git` that is a file leads.
    fn git_state(&self, checkout: &Path) -> Option<PathBuf> {
        let pointer = self.disk.text(&checkout.join(".git"))?;
        Some(resolve(pointer.trim().strip_prefix("gitdir:")?.trim(), checkout, None))
    }
}

/// For a path in a linked worktree, the same path in the main checkout.
pub fn in_main_checkout(disk: &dyn Disk, release: &Release, path: &Path) -> Option<PathBuf> {
    let search = Search { disk, release, os: Os::default(), named_paths: &[], below: &[], above: None };
    let checkout = path.ancestors().skip(1).find(|step| search.has_marker(step, ".git"))?;
    let main = search.main_checkout(checkout).filter(|main| main != checkout)?;
    Some(main.join(path.strip_prefix(checkout).ok()?))
}

/// The `NAME` of `NAME.config.toml`.
pub fn profile_of_file(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(CONFIG)?.strip_suffix('.').filter(|name| is_profile_name(name))
}

pub fn is_profile_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}
