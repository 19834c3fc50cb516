//! The files that Codex is to be asked about. Gathering them reads only the snapshot.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use rustc_hash::FxBuildHasher;

use crate::codex::disk::{Disk, File, Kind};
use crate::codex::kinds::{FileKind, HOOKS_JSON};
use crate::codex::layers::{DOT_CODEX, Layer, LayerKind, Target};
use crate::codex::paths::{NEEDED_FILES, written_paths};
use crate::codex::{Os, Release, Setup};
use crate::syntax::{Item, Step, dotted};

/// Holds the made-up home or working folder of a set-up that has none.
const MADE_UP_ROOT: &str = "/.spare";

/// In a Codex home, these files would have Codex sign in or run something.
const NEVER_COPIED: [&str; 3] = ["auth.json", "environments.toml", ".env"];

pub struct Inquiry {
    pub digest: u64,
    /// Identifies the set-up by its configs' paths, whatever their text. It names the cache file.
    pub(super) setup_id: u64,
    pub(super) release: Release,
    /// The configs come first, as `Config::files` has them.
    pub(super) files: Vec<InputFile>,
    pub(super) config_count: usize,
    /// The kind of each layer that has a config.
    pub(super) layers: Vec<LayerKind>,
    pub(super) home: Option<PathBuf>,
    pub(super) codex_home: PathBuf,
    pub(super) cwd: PathBuf,
    /// The project's root, and a name that marks it.
    pub(super) root: Option<(PathBuf, String)>,
    /// The folders whose `.codex` is to be loaded. The made-up folders for plugins' hooks come last.
    pub(super) trusted: Vec<PathBuf>,
    /// TOML that defines the servers which a project leaves to each user, for when no user config is read.
    pub(super) user_config_stub: String,
    /// Whether to run `codex app-server` too, for the agents, hooks, rules and skills.
    pub(super) lists: bool,
    pub(super) has_every_layer: bool,
    pub(super) is_predicted_to_start: bool,
    /// How Codex would name each agent that our own rules say it drops.
    pub(super) dropped: Vec<String>,
    /// Whether Codex skips a whole `[agents]` table, of which its message names no file.
    pub(super) loses_declared_agents: bool,
    pub(super) breaks_requirements: bool,
}

pub(super) struct InputFile {
    pub path: Arc<Path>,
    pub text: ArcStr,
    /// `None` where we don't parse its kind.
    pub file: Option<Arc<File>>,
    /// The path to copy it to, within the scratch folder. `None` where Codex reads the file itself.
    pub copy_at: Option<PathBuf>,
}

impl InputFile {
    fn parsed(file: &Arc<File>, is_copied: bool) -> InputFile {
        let (path, text) = (file.path.clone(), file.document.text.clone());
        InputFile { copy_at: is_copied.then(|| path.to_path_buf()), path, text, file: Some(file.clone()) }
    }

    fn unparsed(disk: &dyn Disk, path: &Path, is_copied: bool) -> Option<InputFile> {
        Some(InputFile {
            path: path.into(),
            text: disk.text(path)?,
            file: None,
            copy_at: is_copied.then(|| path.into()),
        })
    }
}

impl Inquiry {
    /// The error says why Codex can't be asked.
    pub fn of(setup: &Setup, disk: &dyn Disk, lists: bool) -> Result<Inquiry, &'static str> {
        match setup.target {
            _ if setup.os != Os::HOST => return Err("your Codex can't answer for another system"),
            _ if !setup.facts.are_known() => return Err("this Codex is too old"),
            Target::System(_) | Target::Lone(FileKind::Requirements, _) => {
                return Err("Codex reads requirements only where they are installed");
            }
            _ if setup.config.files().any(|file| file.is_malformed() || file.unreadable.is_some()) => {
                return Err("a config can't be parsed");
            }
            _ => {}
        }
        let user = setup.layers.iter().find(|layer| layer.kind == LayerKind::User);
        let codex_home = user.map_or(Path::new(MADE_UP_ROOT).join("home"), |user| user.folder.clone());
        let is_copied = |layer: &Layer| layer.is_editable() || layer.folder == codex_home;
        let parts = &setup.config.parts;
        let mut files = Vec::from_iter(setup.config.files().enumerate().map(|(index, file)| {
            let is_catalog = setup.config.catalog_file.as_ref().is_some_and(|it| Arc::ptr_eq(&it.file, file));
            InputFile::parsed(
                file,
                parts.get(index).map_or(is_catalog, |part| is_copied(&setup.layers[part.layer])),
            )
        }));
        let setup_id =
            FxBuildHasher.hash_one((Vec::from_iter(files.iter().map(|file| &file.path)), &codex_home));
        files.extend(instructions(setup, disk));
        let projects = setup.layers.iter().filter(|layer| layer.kind == LayerKind::Project);
        let mut trusted =
            Vec::from_iter(projects.filter_map(|layer| Some(layer.folder.parent()?.to_owned())));
        let cwd = trusted.last().cloned().unwrap_or(Path::new(MADE_UP_ROOT).join("work"));
        if lists {
            files.extend(agents(setup, &codex_home, is_copied));
            for hooks in &setup.hook_files.json {
                files.push(InputFile::parsed(&hooks.file, is_copied(&setup.layers[hooks.layer])));
            }
            for layer in setup.layers.iter().filter(|layer| layer.is_editable()) {
                files.extend(rules_and_skills(setup, disk, layer));
            }
            // With plugins on, Codex runs git at once. So it gets each plugin's hooks as those of a project.
            for (number, hooks) in plugin_hooks(setup, disk, &codex_home).enumerate() {
                let folder = trusted.push_mut(Path::new(MADE_UP_ROOT).join(format!("plugin-{number}")));
                let copy_at = Some(folder.join(DOT_CODEX).join(HOOKS_JSON));
                files.extend(
                    InputFile::unparsed(disk, &hooks, true).map(|input| InputFile { copy_at, ..input }),
                );
            }
        }
        for path in files.iter_mut().flat_map(|file| &mut file.copy_at) {
            *path = setup.target.installed_path(path);
        }
        let is_forbidden = |at: &PathBuf| NEVER_COPIED.iter().any(|name| at.ends_with(name));
        if files.iter().filter_map(|file| file.copy_at.as_ref()).any(is_forbidden) {
            return Err("a config names one of Codex's own files");
        }
        let left_to_user = parts.iter().flat_map(|part| &part.faults_without_user);
        let markers = setup.config.merged.get("project_root_markers").and_then(|it| it.item.as_array());
        let marker = markers.and_then(|items| items.iter().filter_map(Item::as_str).next()).unwrap_or(".git");
        let dropped = setup.roster.definitions.iter().filter(|definition| definition.is_dropped());
        let contents = Vec::from_iter(files.iter().map(|file| (&file.path, &*file.text)));
        Ok(Inquiry {
            digest: FxBuildHasher.hash_one((setup_id, contents, lists, &setup.facts.release)),
            setup_id,
            config_count: setup.config.files().count(),
            release: setup.facts.release.clone(),
            layers: parts.iter().map(|part| setup.layers[part.layer].kind).collect(),
            home: setup.home.clone(),
            root: setup
                .root
                .clone()
                .filter(|root| cwd.starts_with(root))
                .map(|root| (root, marker.to_owned())),
            user_config_stub: left_to_user
                .map(|it| format!("{}.command = 'x'\n", dotted(&Step::keys(&it.path))))
                .collect(),
            has_every_layer: setup.config.unread.is_empty(),
            is_predicted_to_start: setup.is_predicted_to_start(),
            dropped: dropped
                .flat_map(|it| {
                    [
                        format!("`{}`", it.name),
                        format!("agents.{}.", it.name),
                        path_suffix(&it.place().file.path),
                    ]
                })
                .collect(),
            loses_declared_agents: parts.iter().any(|part| part.loses_declared_agents()),
            breaks_requirements: setup.config.enforced.as_ref().is_some_and(|it| !it.conflicts.is_empty()),
            files,
            codex_home,
            cwd,
            trusted,
            lists,
        })
    }

    /// Whether a package of a monorepo has hooks, rules or skills that only an `app-server` started there would read.
    pub fn needs_own_listing(setup: &Setup, disk: &dyn Disk) -> bool {
        let mut nested = setup.layers.iter().enumerate().filter(|(_, layer)| {
            layer.kind == LayerKind::Project && layer.folder.parent() != setup.root.as_deref()
        });
        nested.any(|(index, layer)| {
            setup.hook_files.all().any(|hooks| hooks.layer == index)
                || !rules_and_skills(setup, disk, layer).is_empty()
        })
    }
}

/// The part of a path that Codex's messages have both for a file and for its copy.
pub(super) fn path_suffix(path: &Path) -> String {
    crate::host::scratch::inside(path).replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// The instruction files that the configs name. Codex only needs them not to be blank, so their text is left out.
fn instructions<'a>(setup: &'a Setup, disk: &'a dyn Disk) -> impl Iterator<Item = InputFile> + 'a {
    setup.config.parts.iter().flat_map(move |part| {
        let named =
            written_paths(&part.kept).into_iter().filter(|(key, _)| NEEDED_FILES[..2].contains(&key[0]));
        named.filter_map(move |(_, item)| {
            let path = disk.resolve(item.as_str()?, part.file.folder(), setup.home.as_deref());
            let input = InputFile::unparsed(disk, &path, true)?;
            Some(InputFile { text: if input.text.trim().is_empty() { "" } else { "text" }.into(), ..input })
        })
    })
}

fn agents(setup: &Setup, codex_home: &Path, is_copied: impl Fn(&Layer) -> bool) -> Vec<InputFile> {
    let definitions = setup.roster.definitions.iter().enumerate();
    let input = definitions.filter_map(|(index, definition)| {
        let (file, layer) = (&definition.file.as_ref()?.file, &setup.layers[definition.layer]);
        // Codex reads the original of a file that has an absolute path, so a copy would be a duplicate agent.
        let written =
            definition.declaration.as_ref().and_then(|table| table.get("config_file")?.item.as_str());
        let is_relative = written.is_none_or(|path| !path.starts_with('~') && !Path::new(path).has_root());
        let input = InputFile::parsed(file, is_copied(layer) && is_relative);
        Some(match layer.kind {
            LayerKind::Collection => InputFile {
                copy_at: Some(codex_home.join(format!("agents/.collection/{index}.toml"))),
                ..input
            },
            _ => input,
        })
    });
    input.collect()
}

fn rules_and_skills(setup: &Setup, disk: &dyn Disk, layer: &Layer) -> Vec<InputFile> {
    let list = |folder: PathBuf| match disk.node(&folder).kind {
        Kind::Folder => Vec::from_iter(disk.list(&folder).iter().map(|(path, _)| path.clone())),
        _ => Vec::new(),
    };
    let beside = match (layer.kind, &setup.target) {
        (LayerKind::Project, _) => layer.folder.parent(),
        (LayerKind::User, target) if target.is_draft_home() => None,
        (LayerKind::User, _) => setup.home.as_deref(),
        _ => return Vec::new(),
    };
    let rules = list(layer.path_of(disk, "rules")).into_iter();
    let rules = rules.filter(|path| path.extension().is_some_and(|end| end == "rules"));
    let skills = |folder: PathBuf, is_copied| {
        let all = list(folder).into_iter();
        all.filter_map(move |skill| InputFile::unparsed(disk, &skill.join("SKILL.md"), is_copied))
    };
    let shared =
        beside.into_iter().flat_map(|it| skills(it.join(".agents/skills"), layer.kind == LayerKind::Project));
    rules
        .filter_map(|path| InputFile::unparsed(disk, &path, true))
        .chain(skills(layer.path_of(disk, "skills"), true))
        .chain(shared)
        .collect()
}

/// The `hooks.json` of each enabled plugin, in the last version that Codex has fetched.
fn plugin_hooks<'a>(
    setup: &'a Setup,
    disk: &'a dyn Disk,
    codex_home: &'a Path,
) -> impl Iterator<Item = PathBuf> + 'a {
    let config = &setup.config;
    let plugins =
        config.merged.table(&["plugins"]).filter(|_| config.flag(&["features", "plugins"]) != Some(false));
    plugins.into_iter().flat_map(|table| &table.entries).filter_map(move |plugin| {
        let (name, market) = plugin.key.split_once('@').filter(|_| !plugin.key.contains(['/', '\\']))?;
        let versions = disk.list(&codex_home.join("plugins/cache").join(market).join(name));
        let hooks = versions.last()?.0.join("hooks").join(HOOKS_JSON);
        (config.flag(&["plugins", &plugin.key, "enabled"]) != Some(false)).then_some(hooks)
    })
}
