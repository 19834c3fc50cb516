//! The files in `server/codex/data/`: sorted rows, each ending in the releases that it holds for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use codex_agents_lsp::codex::Release;

pub const FILES: [&str; 3] = ["keys.tsv", "models.tsv", "project-ignored.tsv"];

type Rows = BTreeMap<String, BTreeSet<Release>>;

pub struct Store {
    folder: PathBuf,
    releases: BTreeSet<Release>,
    /// In the order of `FILES`.
    pub files: Vec<Rows>,
}

fn release(text: &str) -> Result<Release> {
    text.parse().map_err(anyhow::Error::msg)
}

impl Store {
    pub fn read(folder: &Path) -> Result<Store> {
        let listed = fs::read_to_string(folder.join("releases.txt"))?;
        let releases: BTreeSet<Release> = listed.lines().map(release).collect::<Result<_>>()?;
        let mut files = Vec::new();
        for name in FILES {
            let mut rows = Rows::new();
            for line in fs::read_to_string(folder.join(name))?.lines() {
                let (row, range) = line.rsplit_once('\t').context("a row has no releases")?;
                let (first, last) = range.split_once("..").context("a row has no range")?;
                let last = if last.is_empty() { None } else { Some(release(last)?) };
                let from_first = releases.range(release(first)?..);
                let holding = from_first.take_while(|at| last.as_ref().is_none_or(|last| *at <= last));
                rows.entry(row.to_owned()).or_default().extend(holding.cloned());
            }
            files.push(rows);
        }
        Ok(Store { folder: folder.to_owned(), releases, files })
    }

    /// Replaces what is recorded of one release.
    pub fn record(&mut self, release: &Release, found: [Vec<String>; 3]) {
        self.releases.insert(release.clone());
        for (rows, found) in self.files.iter_mut().zip(found) {
            for releases in rows.values_mut() {
                releases.remove(release);
            }
            for row in found {
                rows.entry(row).or_default().insert(release.clone());
            }
        }
    }

    pub fn write(&self) -> Result<()> {
        let all: Vec<&Release> = self.releases.iter().collect();
        let listed: String = all.iter().map(|release| format!("{release}\n")).collect();
        fs::write(self.folder.join("releases.txt"), listed)?;
        for (name, rows) in FILES.iter().zip(&self.files) {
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
