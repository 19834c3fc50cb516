//! The paths and globs under `[permissions.NAME.filesystem]` that Codex refuses or ignores.

use arcstr::Substr;
use rustc_hash::FxHashMap;

use super::permissions::{flattened, profile_chain};
use super::variables::{references, starts_at_home};
use super::{Change, Os, Release};
use crate::syntax::{Entry, Table};

pub const WORKSPACE_ROOTS: &str = ":workspace_roots";
pub const SPECIAL_PATHS: [&str; 5] = [":root", ":minimal", WORKSPACE_ROOTS, ":tmpdir", ":slash_tmp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathFault {
    Relative,
    /// A Windows path on another system.
    ForeignPath,
    /// A glob for `read` or `write`, other than a last `/**`.
    GrantingGlob,
    /// A `deny` glob that would have Linux's sandbox search the whole disk.
    RootGlob,
    /// A subpath that is absolute, or has `.` or `..`.
    NotBelow,
    /// Subpaths under a special path other than `:workspace_roots`.
    NoSubpaths,
    UnknownSpecial,
    /// A variable, or a glob that has subpaths: each is taken for a file's name.
    Literal,
}

impl PathFault {
    pub fn stops_codex(self) -> bool {
        !matches!(self, PathFault::UnknownSpecial | PathFault::Literal)
    }
}

pub struct BadPath {
    /// The rule's keys, from the top of the config.
    pub keys: Vec<Substr>,
    pub fault: PathFault,
}

/// Checks a profile, and those that it extends.
pub fn check(config: &Table, profile: &str, release: &Release, os: Os) -> Vec<BadPath> {
    let chain = profile_chain(config, profile);
    // A rule belongs to the nearest profile in the chain that has it.
    let mut owners = FxHashMap::default();
    for (name, rules) in chain.iter().rev().filter_map(|(name, it)| Some((*name, it.table(&["filesystem"])?)))
    {
        rules.walk(&mut |path, _| _ = owners.insert(path.to_vec(), name));
    }
    let mut found = Vec::new();
    let mut add = |path: &[&str], fault| {
        let keys = ["permissions", owners[path], "filesystem"].into_iter().chain(path.iter().copied());
        found.push(BadPath { keys: keys.map(Substr::from).collect(), fault });
    };
    let flat = flattened(&chain);
    for rule in flat.entries_in(&["filesystem"]).iter().filter(|rule| rule.key != "glob_scan_max_depth") {
        if let Some(fault) = path_fault(rule, release, os) {
            add(&[&rule.key], fault);
            continue;
        }
        for subpath in rule.item.as_table().into_iter().flat_map(|table| &table.entries) {
            subpath_fault(subpath).into_iter().for_each(|fault| add(&[&rule.key, &subpath.key], fault));
        }
    }
    found
}

fn path_fault(rule: &Entry, release: &Release, os: Os) -> Option<PathFault> {
    let (path, subpaths) = (rule.key.as_str(), rule.item.as_table());
    let is_denied_glob = is_glob(path) && denies(rule);
    let name = path.strip_suffix("/**").unwrap_or(path);
    let is_workspace =
        name == WORKSPACE_ROOTS || name == ":project_roots" && release.has(Change::ProjectRootsAlias);
    let is_for_windows = path.starts_with('\\') || path.starts_with("~\\") || path.get(1..2) == Some(":");
    let is_absolute = path.starts_with('/') || starts_at_home(path) || is_for_windows;
    let refuses_root_globs = os == Os::Linux && release.has(Change::RootGlobRefused);
    Some(match path.starts_with(':') && !is_denied_glob {
        _ if subpaths.is_none() && rule.item.as_str().is_none() => return None,
        _ if grants_by_glob(rule) => PathFault::GrantingGlob,
        true if is_workspace => return None,
        true if !SPECIAL_PATHS.contains(&name) => PathFault::UnknownSpecial,
        true if subpaths?.entries.iter().any(|subpath| subpath.key != ".") => PathFault::NoSubpaths,
        true => return None,
        false if is_for_windows && os != Os::Windows => PathFault::ForeignPath,
        false if !is_absolute => PathFault::Relative,
        false if is_denied_glob && is_root_glob(path) && refuses_root_globs => PathFault::RootGlob,
        false if references(path).next().is_some() || subpaths.is_some() && path.contains('*') => {
            PathFault::Literal
        }
        false => return None,
    })
}

fn subpath_fault(rule: &Entry) -> Option<PathFault> {
    let path = rule.key.as_str();
    let is_below = !path.is_empty()
        && !path.starts_with('/')
        && !path.starts_with("./")
        && path.split('/').all(|step| step != "..");
    Some(match rule.item.as_str()? {
        _ if path == "." || path == "./**" && !denies(rule) => return None,
        _ if grants_by_glob(rule) => PathFault::GrantingGlob,
        _ if !is_below => PathFault::NotBelow,
        _ if references(path).next().is_some() => PathFault::Literal,
        _ => return None,
    })
}

fn is_glob(path: &str) -> bool {
    path.trim_start_matches(r"\\?\").contains(['*', '?', '[', ']'])
}

fn is_root_glob(path: &str) -> bool {
    path.strip_prefix('/').and_then(|rest| rest.split('/').next()).is_some_and(is_glob)
}

fn denies(rule: &Entry) -> bool {
    matches!(rule.item.as_str(), Some("deny" | "none"))
}

fn grants_by_glob(rule: &Entry) -> bool {
    matches!(rule.item.as_str(), Some("read" | "write"))
        && is_glob(rule.key.strip_suffix("/**").unwrap_or(&rule.key))
}
