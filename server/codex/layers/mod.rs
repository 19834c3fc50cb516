//! Which config layers Codex loads in a folder.

mod project;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use project::in_main_checkout;

use self::project::ProjectFinder;
use super::disk::{Disk, File};
use super::dotfiles::{installed_path, source_path};
use super::kinds::{CONFIG, FileKind, MANAGED_CONFIG};
use super::{Change, Os, Release};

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
    /// Absolute paths as the user named them, links unresolved. Codex also accepts a trust entry that is spelt so.
    pub named_paths: Vec<PathBuf>,
}

/// The folder or files that a set-up is built for.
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
    /// A folder that is meant to become a project's `.codex`, as a generator writes it.
    DotCodex(PathBuf),
    /// A config, hooks or requirements under any name, with none of the files beside it.
    Lone(FileKind, PathBuf),
}

impl Target {
    /// `None` for the user's own files.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Target::Folder(folder)
            | Target::Home { folder, .. }
            | Target::System(folder)
            | Target::DotCodex(folder) => Some(folder),
            Target::Lone(_, file) => file.parent(),
            Target::Collection(files) => files.first()?.parent(),
            Target::User { .. } => None,
        }
    }

    /// The profile that this target adds to the plain set-up of the same home.
    pub fn profile(&self) -> Option<&str> {
        match self {
            Target::User { profile } | Target::Home { profile, .. } => profile.as_deref(),
            _ => None,
        }
    }

    /// Whether its files stand in for the user's own, and are not in use where they lie.
    pub fn is_draft_home(&self) -> bool {
        matches!(self, Target::Home { .. } | Target::Lone(..))
    }

    /// Where one of its files must be for Codex to find it.
    pub fn installed_path(&self, path: &Path) -> PathBuf {
        match self {
            Target::DotCodex(folder) if let Ok(rest) = path.strip_prefix(folder) => {
                folder.with_file_name(DOT_CODEX).join(rest)
            }
            Target::Lone(kind, file) if file == path => {
                file.with_file_name(kind.file_name().unwrap_or(CONFIG))
            }
            _ => installed_path(path),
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
    /// Set where the layer is this one file, as for `Target::Lone`.
    lone: Option<(FileKind, PathBuf)>,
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
        let config_path = source_path(disk, folder.join(name));
        Layer {
            kind,
            folder: folder.into(),
            config: disk.file(&config_path),
            config_path,
            distrust: None,
            lone: None,
        }
    }

    fn lone(disk: &dyn Disk, kind: FileKind, file: &Path) -> Layer {
        let layer = if kind == FileKind::Requirements { LayerKind::System } else { LayerKind::User };
        let config_path = if kind == FileKind::Config { file.to_owned() } else { file.join(CONFIG) };
        let (folder, lone) = (file.parent().unwrap_or(file).to_owned(), Some((kind, file.to_owned())));
        Layer { kind: layer, folder, config: disk.file(&config_path), config_path, distrust: None, lone }
    }

    /// Where this layer keeps the file or folder that Codex knows by this name.
    pub fn path_of(&self, disk: &dyn Disk, name: &str) -> PathBuf {
        match &self.lone {
            Some((kind, file)) if kind.file_name() == Some(name) => file.clone(),
            // A path below a file never exists, so the layer has nothing of this name.
            Some((_, file)) => file.join(name),
            None => source_path(disk, self.folder.join(name)),
        }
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
    let codex_home = match target {
        Target::Home { folder, .. } => Some(folder),
        Target::System(_) => None,
        Target::Lone(kind, file) => return (vec![Layer::lone(disk, *kind, file)], None),
        _ => machine.codex_home.as_ref(),
    };
    let profile = target.profile().or(machine.profile.as_deref());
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
    let managed = managed.map(|folder| Layer::read(disk, LayerKind::Managed, folder, MANAGED_CONFIG));
    let mut root = None;
    match target {
        Target::Folder(folder) => {
            let above = managed.as_ref().filter(|_| release.has(Change::ManagedConfigTrusts));
            let finder = ProjectFinder { disk, release, machine, below: &layers, above };
            let found = finder.root(folder);
            let projects = finder.project_layers(&found, folder);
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
                lone: None,
            });
        }
        Target::DotCodex(folder) => layers.push(Layer::read(disk, LayerKind::Project, folder, CONFIG)),
        Target::User { .. } | Target::Home { .. } | Target::System(_) | Target::Lone(..) => {}
    }
    layers.extend(managed);
    (layers, root)
}
