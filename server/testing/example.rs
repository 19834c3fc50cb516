//! Several files in one text, as the rules' examples are written.
//!
//! `# .codex/config.toml` starts a file in the project, `# ~/.codex/config.toml` one in the home folder,
//! `# /etc/codex/config.toml` an administrator's, and `# PATH -> TARGET` is a symlink. A line `# codex 0.146.0`
//! names the release, and `# os windows` the system, which is otherwise Linux.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;

use crate::codex::disk::Disk;
use crate::codex::{Os, Release, recorded};
use crate::host::Environment;
use crate::workspace::Workspace;

pub enum MemoryEntry {
    File(Vec<u8>),
    Link(PathBuf),
    Folder,
}

impl Environment {
    /// A machine that is wholly inside one folder: `home/` and `etc/codex/`.
    pub fn under(root: &Path) -> Environment {
        let home = root.join("home");
        Environment {
            codex_home: Some(home.join(".codex")),
            system: Some(root.join("etc").join("codex")),
            cache: Some(root.join("cache")),
            data: Some(root.join("data")),
            home: Some(home),
        }
    }
}

impl Workspace {
    /// Opens a document with all its neighbours read, and returns its real path.
    pub fn open(&mut self, path: &Path, text: ArcStr) -> Arc<Path> {
        self.open_quickly(path, text);
        self.read_neighbours();
        self.disk.real(path)
    }
}

pub struct Example {
    pub release: Release,
    pub os: Os,
    pub files: Vec<ExampleFile>,
}

pub struct ExampleFile {
    pub name: String,
    pub link: Option<String>,
    pub text: String,
}

impl ExampleFile {
    /// Its place under a root that has `home/`, `etc/` and `project/`.
    pub fn path(&self, root: &Path) -> PathBuf {
        let in_folder = |(start, base)| Some((base, self.name.strip_prefix(start)?));
        let (base, rest) = [("~/", "home"), ("/etc/", "etc")]
            .into_iter()
            .find_map(in_folder)
            .unwrap_or(("project", &self.name));
        rest.split('/').fold(root.join(base), |path, step| path.join(step))
    }
}

impl Example {
    pub fn parse(text: &str) -> Example {
        let mut example = Example { release: recorded::newest(), os: Os::Linux, files: Vec::new() };
        for line in text.lines() {
            let comment = line.strip_prefix("# ").unwrap_or_default();
            let (name, link) = comment
                .split_once(" -> ")
                .map_or((comment, None), |(name, link)| (name, Some(link.to_owned())));
            if let Some(Ok(release)) = comment.strip_prefix("codex ").map(str::parse) {
                example.release = release;
            } else if let Some(Ok(os)) = comment.strip_prefix("os ").map(str::parse) {
                example.os = os;
            } else if name.contains('/') && !name.contains(' ') {
                example.files.push(ExampleFile { name: name.to_owned(), link, text: String::new() });
            } else if let Some(file) = example.files.last_mut() {
                file.text.extend([line, "\n"]);
            }
        }
        example
    }

    /// The files, in a Git project. A user's config trusts the project, unless it has `{project}` in it.
    pub fn entries(&self, root: &Path) -> Vec<(PathBuf, MemoryEntry)> {
        let project = root.join("project");
        let written = project.to_string_lossy().replace('\\', r"\\");
        let entry = |file: &ExampleFile| {
            let mut text = file.text.clone();
            if file.name == "~/.codex/config.toml" && !text.contains("{project}") {
                text += "\n[projects.\"{project}\"]\ntrust_level = \"trusted\"\n";
            }
            let text = MemoryEntry::File(text.replace("{project}", &written).into());
            (file.path(root), file.link.as_ref().map_or(text, |target| MemoryEntry::Link(target.into())))
        };
        let head = (project.join(".git").join("HEAD"), MemoryEntry::File("ref: refs/heads/main\n".into()));
        self.files.iter().map(entry).chain([head]).collect()
    }

    pub fn write(&self, root: &Path) -> io::Result<()> {
        self.entries(root).into_iter().try_for_each(|(path, entry)| {
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            match entry {
                MemoryEntry::File(bytes) => fs::write(path, bytes),
                MemoryEntry::Link(target) => symlink(&target.to_string_lossy(), &path),
                MemoryEntry::Folder => fs::create_dir_all(path),
            }
        })
    }
}

/// The target is written with `/`, and is a file if it has an extension.
pub fn symlink(target: &str, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    match Path::new(target).extension() {
        Some(_) => std::os::windows::fs::symlink_file(target.replace('/', "\\"), path),
        None => std::os::windows::fs::symlink_dir(target.replace('/', "\\"), path),
    }
}
