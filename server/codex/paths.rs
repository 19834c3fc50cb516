//! The keys whose values are paths.

use std::path::{Path, PathBuf};

use super::disk::{Disk, Kind};
use crate::syntax::{Entry, Item, Table};

pub const CATALOG_FILE: &str = "model_catalog_json";

/// Files that Codex reads when it builds a session.
pub const NEEDED_FILES: [&str; 3] =
    ["model_instructions_file", "experimental_compact_prompt_file", CATALOG_FILE];

/// Codex resolves these against the folder of the file that they are in.
const PATH_KEYS: [&[&str]; 8] = [
    &["agents", "*", "config_file"],
    &[NEEDED_FILES[0]],
    &[NEEDED_FILES[1]],
    &[NEEDED_FILES[2]],
    &["log_dir"],
    &["sqlite_home"],
    &["sandbox_workspace_write", "writable_roots"],
    &["skills", "config", "path"],
];

pub fn is_path_key(path: &[&str]) -> bool {
    PATH_KEYS.iter().any(|known| matches(known, path))
}

/// Whether a path fits a pattern, in which `*` stands for any one name.
pub fn matches(pattern: &[&str], path: &[&str]) -> bool {
    pattern.len() == path.len() && pattern.iter().zip(path).all(|(step, key)| *step == "*" || step == key)
}

/// Every path that a document holds, with its keys.
pub fn written_paths(root: &Table) -> Vec<(Vec<&str>, &Item)> {
    let mut found = Vec::new();
    PATH_KEYS.iter().for_each(|pattern| gather(root, pattern, &[], &mut found));
    found
}

fn gather<'a>(
    table: &'a Table,
    pattern: &[&str],
    above: &[&'a str],
    found: &mut Vec<(Vec<&'a str>, &'a Item)>,
) {
    let Some((step, rest)) = pattern.split_first() else { return };
    for entry in table.entries.iter().filter(|entry| *step == "*" || entry.key == *step) {
        let path = [above, &[&entry.key]].concat();
        for item in entry.item.one_or_many() {
            match item.as_table() {
                Some(inner) => gather(inner, rest, &path, found),
                None => {
                    found.extend((rest.is_empty() && item.as_str().is_some()).then(|| (path.clone(), item)))
                }
            }
        }
    }
}

/// A file that a session needs, and can't use.
#[derive(Clone, Debug)]
pub struct BadFile {
    pub entry: Entry,
    pub path: PathBuf,
    /// What is wrong with the file, such as "is empty". `None` where it is missing.
    pub fault: Option<String>,
}

pub fn bad_files(disk: &dyn Disk, root: &Table, folder: &Path, home: Option<&Path>) -> Vec<BadFile> {
    let check = |key: &&str| {
        let entry = root.get(key)?;
        let path = disk.resolve(entry.item.as_str()?, folder, home);
        let fault = match disk.node(&path).kind {
            Kind::Missing => None,
            Kind::Folder => Some("is a folder".to_owned()),
            Kind::Special => return None,
            Kind::File if *key == CATALOG_FILE => Some(disk.catalog(&path).err()?),
            Kind::File => Some(disk.text(&path)?.trim().is_empty().then(|| "is empty".to_owned())?),
        };
        Some(BadFile { entry: entry.clone(), path, fault })
    };
    NEEDED_FILES.iter().filter_map(check).collect()
}
