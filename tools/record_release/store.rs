//! The files in `server/codex/data/`: sorted rows, each ending in the releases that it holds for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use codex_agents_lsp::internals::codex::Release;

pub const KEYS: &str = "keys.tsv";
pub const PROJECT_IGNORED: &str = "project-ignored.tsv";
pub const MODELS: &str = "models.tsv";
pub const PROVIDER_MODELS: &str = "provider-models.tsv";

type Rows = BTreeMap<String, BTreeSet<Release>>;

pub struct Store {
    folder: PathBuf,
    releases: BTreeSet<Release>,
    /// By name.
    pub files: BTreeMap<&'static str, Rows>,
}

fn release(text: &str) -> Result<Release> {
    text.parse().map_err(anyhow::Error::msg)
}

impl Store {
    pub fn read(folder: &Path) -> Result<Store> {
        let listed = fs::read_to_string(folder.join("releases.txt"))?;
        let releases: BTreeSet<Release> = listed.lines().map(release).collect::<Result<_>>()?;
        let mut files = BTreeMap::new();
        for name in [KEYS, PROJECT_IGNORED, MODELS, PROVIDER_MODELS] {
            let mut rows = Rows::new();
            for line in fs::read_to_string(folder.join(name))?.lines() {
                let (row, range) = line.rsplit_once('\t').context("a row has no releases")?;
                let (first, last) = range.split_once("..").context("a row has no range")?;
                let last = if last.is_empty() { None } else { Some(release(last)?) };
                let from_first = releases.range(release(first)?..);
                let holding = from_first.take_while(|at| last.as_ref().is_none_or(|last| *at <= last));
                rows.entry(row.to_owned()).or_default().extend(holding.cloned());
            }
            files.insert(name, rows);
        }
        Ok(Store { folder: folder.to_owned(), releases, files })
    }

    pub fn has(&self, release: &Release) -> bool {
        self.releases.contains(release)
    }

    /// Replaces what one file has of one release.
    pub fn record(&mut self, release: &Release, file: &'static str, found: Vec<String>) {
        self.releases.insert(release.clone());
        let rows = self.files.entry(file).or_default();
        for releases in rows.values_mut() {
            releases.remove(release);
        }
        for row in found {
            rows.entry(row).or_default().insert(release.clone());
        }
    }

    pub fn write(&self) -> Result<()> {
        let all: Vec<&Release> = self.releases.iter().collect();
        let listed: String = all.iter().map(|release| format!("{release}\n")).collect();
        fs::write(self.folder.join("releases.txt"), listed)?;
        for (name, rows) in &self.files {
            let mut text = String::new();
            for (row, holding) in rows {
                for run in all.split(|release| !holding.contains(release)).filter(|run| !run.is_empty()) {
                    // An open range needs no edit when the next release has the row too.
                    let last = run.last().filter(|_| run.last() != all.last());
                    text += &format!(
                        "{row}\t{}..{}\n",
                        run[0],
                        last.map(ToString::to_string).unwrap_or_default()
                    );
                }
            }
            fs::write(self.folder.join(name), text)?;
        }
        Ok(())
    }
}
