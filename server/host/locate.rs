//! Finds the user's Codex. One inside a project is never picked: opening a repository runs nothing of it.

use std::env;
use std::path::{Path, PathBuf};

use tracing::info;

use super::Environment;
use crate::codex::disk::resolve;
use crate::codex::layers::DOT_CODEX;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// A name to look for in place of `codex`, or the program's own path.
    pub program: Option<PathBuf>,
    /// Whether `program` was typed, and so may lie in a project. An editor's settings may come from the project.
    pub is_typed: bool,
    /// Folders that the user is working in.
    pub working_in: Vec<PathBuf>,
    /// The last resort, such as the Codex inside another editor extension.
    pub fallback: Option<PathBuf>,
}

impl Search {
    /// Every path where Codex may be, in search order.
    pub fn candidates(&self, environment: &Environment) -> Vec<PathBuf> {
        let name = self.program.as_deref().unwrap_or(Path::new("codex"));
        if name.components().count() > 1 {
            let given = resolve(&name.to_string_lossy(), Path::new(""), environment.home.as_deref());
            return Vec::from_iter(given.is_absolute().then_some(given));
        }
        let mut folders: Vec<PathBuf> = env::var_os("PATH").iter().flat_map(env::split_paths).collect();
        // An editor started from the desktop has a short PATH, and the desktop app's Codex is never on PATH.
        folders.extend(usual_folders(environment));
        let on_path =
            folders.into_iter().filter(|folder| folder.is_absolute()).map(|folder| folder.join(name));
        on_path.chain(self.fallback.clone().filter(|path| path.is_absolute())).collect()
    }

    pub fn find(&self, environment: &Environment) -> Option<PathBuf> {
        let is_named =
            self.is_typed && self.program.as_ref().is_some_and(|program| program.components().count() > 1);
        let mut programs =
            self.candidates(environment).into_iter().filter_map(|path| which::which(path).ok());
        programs.find(|program| {
            let is_safe = is_named || !self.is_in_a_project(program, environment);
            if !is_safe {
                info!(?program, "not run: it is inside the project");
            }
            is_safe
        })
    }

    pub fn log(&self, found: Option<&Path>) {
        match (found, &self.program) {
            (Some(path), Some(_)) => info!(?path, "found the Codex that is named"),
            (Some(path), None) => info!(?path, "found Codex, the first on PATH or where installers put it"),
            (None, _) => info!("found no Codex, on PATH or where installers put it"),
        }
    }

    /// Whether `program` lies in a project that the user is working in. A project is a folder with a `.git`, `.codex`
    /// or `.helix`, other than the home folder and those above it.
    pub(super) fn is_in_a_project(&self, program: &Path, environment: &Environment) -> bool {
        let real = |path: &Path| dunce::canonicalize(path).ok();
        let Some(folder) = program.parent().and_then(real) else { return true };
        let holds = |project: &Path, path: &PathBuf| real(path).is_some_and(|path| path.starts_with(project));
        let mut marked = folder.ancestors().filter(|step| {
            step.parent().is_some()
                && [".git", DOT_CODEX, ".helix"].iter().any(|mark| step.join(mark).exists())
        });
        marked.any(|project| {
            !environment.home.as_ref().is_some_and(|home| holds(project, home))
                && self.working_in.iter().any(|path| holds(project, path))
        })
    }
}

/// Where macOS's desktop app keeps Codex, under `Applications`. It was `Codex.app` before it joined ChatGPT's.
const APP_FOLDERS: [&str; 3] = [
    "ChatGPT.app/Contents/Resources",
    "ChatGPT.app/Contents/Resources/codex-cli/bin",
    "Codex.app/Contents/Resources",
];

fn usual_folders(environment: &Environment) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(home) = &environment.home {
        let own = [
            ".local/bin",
            ".npm-global/bin",
            ".volta/bin",
            ".bun/bin",
            ".local/share/pnpm",
            "Library/pnpm",
            "AppData/Roaming/npm",
        ];
        folders.extend(own.map(|folder| home.join(folder)));
        let node_versions =
            std::fs::read_dir(home.join(".nvm/versions/node")).into_iter().flatten().flatten();
        let mut node_versions: Vec<_> = node_versions.map(|version| version.path().join("bin")).collect();
        node_versions.sort_by(|a, b| b.cmp(a));
        folders.append(&mut node_versions);
    }
    folders.extend(["/opt/homebrew/bin", "/usr/local/bin"].map(PathBuf::from));
    for base in [Path::new("/")].into_iter().chain(environment.home.as_deref()) {
        folders.extend(APP_FOLDERS.map(|folder| base.join("Applications").join(folder)));
    }
    folders
}

/// The binary behind npm's `codex.js` or `codex.cmd`, which starts faster and needs no Node.js, or else `program`.
pub fn binary_to_run(program: &Path) -> PathBuf {
    dunce::canonicalize(program).ok().and_then(|real| behind_launcher(&real)).unwrap_or(program.to_owned())
}

/// False for a script or a version manager's shim, which stays the same while the Codex behind it changes.
pub fn is_codex_itself(program: &Path) -> bool {
    const LARGEST_SHIM: u64 = 20 << 20;
    dunce::canonicalize(program).is_ok_and(|real| {
        real.file_name().is_some_and(|name| name.to_string_lossy().starts_with("codex"))
            && real.metadata().is_ok_and(|file| file.len() > LARGEST_SHIM)
    })
}

fn behind_launcher(real: &Path) -> Option<PathBuf> {
    let package = match real.file_name()?.to_str()? {
        "codex.js" => real.parent()?.parent()?.to_owned(),
        name if name.eq_ignore_ascii_case("codex.cmd") => real.parent()?.join("node_modules/@openai/codex"),
        _ => return None,
    };
    let system = match env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        _ => "linux",
    };
    let platform = format!("codex-{system}-{}", if env::consts::ARCH == "aarch64" { "arm64" } else { "x64" });
    let packages = [package.join("node_modules/@openai").join(&platform), package.with_file_name(&platform)];
    let builds = packages
        .iter()
        .filter_map(|package| std::fs::read_dir(package.join("vendor")).ok())
        .flatten()
        .flatten();
    builds
        .map(|build| build.path().join("bin").join(format!("codex{}", env::consts::EXE_SUFFIX)))
        .find(|path| path.is_file())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn npms_launcher_leads_to_its_binary() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        let scope = root.join("lib/node_modules/@openai");
        fs::create_dir_all(scope.join("codex/bin")).unwrap();
        fs::write(scope.join("codex/bin/codex.js"), "").unwrap();
        for platform in ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"] {
            let folder = scope.join(format!("codex/node_modules/@openai/codex-{platform}/vendor/any/bin"));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("codex"), "").unwrap();
        }
        symlink(scope.join("codex/bin/codex.js"), root.join("codex")).unwrap();
        assert!(binary_to_run(&root.join("codex")).ends_with("vendor/any/bin/codex"));
    }
}
