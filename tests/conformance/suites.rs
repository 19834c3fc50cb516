//! The files of cases, each beside the file of what Codex did with them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use codex_agents_lsp::internals::codex::Os;

use super::case::Case;
use super::observed::{self, Observed};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance");

pub struct Suite {
    /// Whether its cases run in an interactive session, and not under `codex exec`.
    pub is_session: bool,
    /// The system that its cases are observed on.
    pub os: Os,
    cases: PathBuf,
    observations: PathBuf,
}

impl Suite {
    pub fn exec() -> Suite {
        let [cases, observations] = ["cases.toml", "observed.jsonl"].map(|name| Path::new(FOLDER).join(name));
        Suite { is_session: false, os: Os::Linux, cases, observations }
    }

    pub fn windows() -> Suite {
        Suite { is_session: false, os: Os::Windows, ..Suite::session(Path::new(FOLDER).join("windows.toml")) }
    }

    /// Each `sessions/NAME.toml`, with `sessions/NAME.jsonl`.
    pub fn sessions() -> Vec<Suite> {
        let files =
            fs::read_dir(Path::new(FOLDER).join("sessions")).unwrap().map(|file| file.unwrap().path());
        let mut files: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|end| end == "toml")).collect();
        files.sort();
        files.into_iter().map(Suite::session).collect()
    }

    /// `sessions/NAME.toml`.
    pub fn named(name: &str) -> Suite {
        Suite::session(Path::new(FOLDER).join(format!("sessions/{name}.toml")))
    }

    pub fn session(cases: PathBuf) -> Suite {
        Suite { is_session: true, os: Os::Linux, observations: cases.with_extension("jsonl"), cases }
    }

    /// Those that this system's Codex can judge.
    pub fn all() -> Vec<Suite> {
        let own = if Os::HOST == Os::Windows { vec![Suite::windows()] } else { Suite::sessions() };
        std::iter::once(Suite::exec()).chain(own).collect()
    }

    /// The cases that this system can lay out.
    pub fn cases(&self) -> BTreeMap<String, Case> {
        let mut cases: BTreeMap<String, Case> = toml::from_str(&fs::read_to_string(&self.cases).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", self.cases.display()));
        for case in cases.values_mut().filter(|case| case.spawn.is_null()) {
            case.spawn = if self.is_session { false.into() } else { serde_json::json!({}) };
        }
        cases.values_mut().for_each(|case| case.os = self.os);
        // The others were observed on Linux, and rest on its paths.
        cases.retain(|_, case| {
            cfg!(unix) || !self.is_session && case.links.is_empty() && !case.has_system_files()
        });
        cases
    }

    pub fn observations(&self) -> Vec<Observed> {
        observed::parse(&fs::read_to_string(&self.observations).unwrap_or_default())
    }

    pub fn save(&self, mut rows: Vec<Observed>) {
        let cases = self.cases();
        rows.retain(|row| cases.contains_key(&row.case));
        rows.sort_by(|a, b| (&a.case, &a.codex).cmp(&(&b.case, &b.codex)));
        let lines = rows.iter().map(|row| serde_json::to_string(row).unwrap() + "\n");
        fs::write(&self.observations, lines.collect::<String>()).unwrap();
    }
}
