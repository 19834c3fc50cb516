//! Codex homes that are kept in a repository: the layouts that Stow and chezmoi define, and `kind = "home"`.

use std::path::{Path, PathBuf};

use super::disk::{Disk, Kind};
use super::kinds::{CONFIG, SETTINGS};
use super::layers::{DOT_CODEX, Machine, Target};

/// The key in `agents-lsp.toml` that says what its folder is, and the values that it takes.
pub const KIND: &str = "kind";
pub const KINDS: [&str; 2] = ["home", "project"];

/// `.codex` as chezmoi writes it, and as `stow --dotfiles` does.
const IN_CHEZMOI: &str = "dot_codex";
const IN_STOW: &str = "dot-codex";
const TEMPLATE: &str = ".tmpl";

/// chezmoi's prefixes, in the order in which they may stand. Some have a reason why such an entry can't be checked.
const PREFIXES: [(&str, Option<&str>); 12] = [
    ("create_", None),
    ("modify_", Some("a script of chezmoi's")),
    ("remove_", Some("removed by chezmoi")),
    ("run_", Some("a script of chezmoi's")),
    ("symlink_", Some("a link of chezmoi's")),
    ("external_", None),
    ("exact_", None),
    ("encrypted_", Some("encrypted")),
    ("private_", None),
    ("readonly_", None),
    ("empty_", None),
    ("executable_", None),
];

/// A name in chezmoi's source state without its prefixes (`dot_` stays), and any reason why it can't be checked.
fn without_prefixes(mut name: &str) -> (&str, Option<&'static str>) {
    let mut reason = None;
    for (prefix, meaning) in PREFIXES {
        if let Some(rest) = name.strip_prefix(prefix) {
            (name, reason) = (rest, reason.or(meaning));
        }
    }
    (name.strip_prefix("literal_").unwrap_or(name), reason)
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_chezmoi_home(folder: &Path) -> bool {
    let name = name_of(folder);
    name.ends_with(IN_CHEZMOI) && without_prefixes(name) == (IN_CHEZMOI, None)
}

fn chezmoi_home_of(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| is_chezmoi_home(folder))
}

/// The name that Codex will see.
pub fn installed_name(path: &Path) -> &str {
    let name = name_of(path);
    Some(without_prefixes(name).0)
        .filter(|bare| *bare != name && chezmoi_home_of(path).is_some())
        .unwrap_or(name)
}

/// The path with the names that Codex will see, inside the same home.
pub fn installed_path(path: &Path) -> PathBuf {
    match path.parent().filter(|_| chezmoi_home_of(path).is_some()) {
        Some(parent) => installed_path(parent).join(installed_name(path)),
        None => path.to_owned(),
    }
}

/// The inverse of `installed_path`: where the repository keeps the file that Codex will find at a path.
pub fn source_path(disk: &(impl Disk + ?Sized), path: PathBuf) -> PathBuf {
    let Some(parent) = path.parent().filter(|_| chezmoi_home_of(&path).is_some()) else { return path };
    let (folder, name) = (source_path(disk, parent.to_owned()), name_of(&path));
    let is_source = |entry: &Path| without_prefixes(name_of(entry)) == (name, None);
    let found =
        disk.list(&folder).iter().find(|(entry, _)| is_source(entry)).map(|(entry, _)| entry.to_path_buf());
    found.unwrap_or_else(|| folder.join(name))
}

/// For a template, script or other source of a file: the path of the file that it makes, and what kind of source it is.
pub fn made_from(path: &Path) -> Option<(PathBuf, &'static str)> {
    let name = name_of(path);
    let prefixed = without_prefixes(name).1.filter(|_| chezmoi_home_of(path).is_some());
    let reason = prefixed.or(name.ends_with(TEMPLATE).then_some("a template"))?;
    let bare =
        [".age", ".asc", TEMPLATE].iter().fold(installed_name(path), |name, end| name.trim_end_matches(end));
    Some((path.with_file_name(bare), reason))
}

/// Whether a missing file will be made from a template or other source beside it.
pub fn will_be_made(disk: &dyn Disk, path: &Path) -> bool {
    let beside = disk.list(path.parent().unwrap_or(path));
    beside.iter().any(|(entry, _)| made_from(entry).is_some_and(|(made, _)| made == path))
}

/// Whether a folder is named `.codex`, in any tool's spelling.
pub fn is_named_as_layer(folder: &Path) -> bool {
    [DOT_CODEX, IN_STOW].contains(&name_of(folder)) || is_chezmoi_home(folder)
}

/// The set-up that a folder is the layer of, by its place or by `kind`. `None` for the Codex home that is in use.
pub fn target_of(disk: &dyn Disk, machine: &Machine, folder: &Path) -> Option<Target> {
    let settings = disk.file(&source_path(disk, folder.join(SETTINGS)));
    let declared_kind =
        settings.as_ref().and_then(|file| file.document.root.string(&[KIND])).filter(|it| KINDS.contains(it));
    let own_home = machine.not_a_project.as_deref();
    let is_in_use = || {
        own_home.is_some_and(|home| {
            home == folder || machine.codex_home.is_some() && disk.real(home) == disk.real(folder)
        })
    };
    if !is_named_as_layer(folder) && declared_kind != Some(KINDS[0]) || is_in_use() {
        return None;
    }
    let parent = disk.real(folder.parent()?);
    let folder = parent.join(folder.file_name()?);
    let is_linked_to = |home: &Path| disk.real(&home.join(CONFIG)).starts_with(disk.real(&folder));
    let is_home = !folder.ends_with(DOT_CODEX)
        || declared_kind.map_or_else(
            || is_stow_package(disk, &parent) || own_home.is_some_and(is_linked_to),
            |it| it == KINDS[0],
        );
    Some(if is_home { Target::Home { folder, profile: None } } else { Target::Folder(parent.to_path_buf()) })
}

/// Whether a folder has Stow's ignore file, or holds only dotfiles and is named `codex` or lies in a Stow folder.
fn is_stow_package(disk: &dyn Disk, folder: &Path) -> bool {
    let has = |folder: &Path, name: &str| disk.node(&folder.join(name)).kind != Kind::Missing;
    let is_dotfile = |path: &Path| name_of(path).starts_with('.');
    // A `.stowrc` in the user's home folder says nothing of the repositories there.
    let is_in_stow_folder =
        || folder.parent().is_some_and(|above| has(above, ".stow") || has(above, ".stowrc"));
    has(folder, ".stow-local-ignore")
        || !has(folder, ".git")
            && (name_of(folder) == "codex" || is_in_stow_folder())
            && disk.list(folder).iter().all(|(path, _)| is_dotfile(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chezmois_names_count_only_in_its_source_state() {
        let installed = |path: &str| installed_path(Path::new(path));
        assert_eq!(
            installed("/private_dot_codex/exact_agents/create_private_a.toml"),
            Path::new("/private_dot_codex/agents/a.toml")
        );
        assert_eq!(installed("/dot_codex/literal_run_tests.toml"), Path::new("/dot_codex/run_tests.toml"));
        assert_eq!(installed("/.codex/private_a.toml"), Path::new("/.codex/private_a.toml"));
        let made = |path: &str| made_from(Path::new(path)).map(|(made, _)| name_of(&made).to_owned());
        for path in [
            "/dot_codex/modify_config.toml",
            "/dot_codex/encrypted_private_config.toml.age",
            "/a/config.toml.tmpl",
        ] {
            assert_eq!(made(path).as_deref(), Some(CONFIG), "{path}");
        }
        assert_eq!(made("/.codex/agents/run_tests.toml"), None);
    }
}
