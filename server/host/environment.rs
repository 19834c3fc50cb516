//! Where things are on this machine.

use std::env;
use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

use crate::codex::Os;
use crate::codex::layers::Machine;

#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    pub home: Option<PathBuf>,
    /// `$CODEX_HOME` or `~/.codex`.
    pub codex_home: Option<PathBuf>,
    /// `/etc/codex`, or `%ProgramData%\OpenAI\Codex` on Windows.
    pub system: Option<PathBuf>,
    /// Our cache folder, which may be deleted at any time.
    pub cache: Option<PathBuf>,
    /// Our data folder, for the history of fetched prices.
    pub data: Option<PathBuf>,
}

impl Environment {
    pub fn detect() -> Environment {
        let home = env::home_dir().filter(|home| home.is_absolute());
        // Codex takes the real path of `CODEX_HOME`, but not of `~/.codex`.
        let moved = variable("CODEX_HOME").map(|path| dunce::canonicalize(&path).unwrap_or(path));
        let system = match cfg!(windows) {
            true => variable("ProgramData")
                .unwrap_or_else(|| r"C:\ProgramData".into())
                .join("OpenAI")
                .join("Codex"),
            false => "/etc/codex".into(),
        };
        let usual = choose_native_strategy().ok().filter(|_| home.is_some());
        let (cache, data) = usual.map(|usual| (usual.cache_dir(), usual.data_dir())).unzip();
        let ours =
            |name: &str, usual: Option<PathBuf>| Some(variable(name).or(usual)?.join("codex-agents-lsp"));
        Environment {
            codex_home: moved.or_else(|| Some(home.as_ref()?.join(".codex"))),
            system: Some(system),
            cache: ours("XDG_CACHE_HOME", cache),
            data: ours("XDG_DATA_HOME", data),
            home,
        }
    }

    /// The folders that the analysis reads. Without `with_user`, the user's and the system's files are left out.
    pub fn machine(&self, with_user: bool, profile: Option<String>) -> Machine {
        Machine {
            home: self.home.clone(),
            codex_home: self.codex_home.clone().filter(|_| with_user),
            system: self.system.clone().filter(|_| with_user),
            not_a_project: self.codex_home.clone(),
            profile,
            named_paths: Vec::new(),
            search_path: None,
            os: Os::HOST,
        }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name).filter(|value| !value.is_empty())?).ok()
}
