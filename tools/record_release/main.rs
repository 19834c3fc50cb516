//! Asks real Codex releases for their keys, features and models, and records the answers in
//! `server/codex/data/`. See "The key table" in `CONTRIBUTING.md`.
//!
//!     cargo run --example record-release -- 0.178.0

mod binary;
mod catalogs;
mod configs;
mod hints;
#[expect(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../../tests/e2e/installed.rs"]
mod installed;
mod node;
mod oracle;
mod store;
mod tables;
mod values;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use codex_agents_lsp::internals::codex::Release;
use codex_agents_lsp::internals::host::scratch::Scratch;

use crate::binary::Constants;
use crate::configs::ConfigReader;
use crate::hints::Hints;
use crate::oracle::Oracle;
use crate::store::Store;
use crate::values::Explorer;

/// Records what Codex releases take in a config, and which models they ship.
#[derive(Parser)]
struct Arguments {
    /// The first is searched in full, and each later one for what is new in its binary.
    #[arg(required = true)]
    releases: Vec<Release>,
    /// Ask releases that are already recorded for their models alone, which takes a second each.
    #[arg(long)]
    models_only: bool,
}

/// What one release of a run passes on to the next.
#[derive(Default)]
struct Recorder {
    hints: Hints,
    recurring: HashSet<String>,
    /// By a key's path and its other facts.
    config_facts: HashMap<(String, Vec<String>), Vec<String>>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let is_stable = |release: &Release| !release.to_string().contains(['-', '+']);
    ensure!(arguments.releases.iter().all(is_stable), "only stable releases are recorded");
    let mut store = Store::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("server/codex/data"))?;
    let mut recorder = Recorder::default();
    for release in arguments.releases {
        ensure!(!arguments.models_only || store.has(&release), "Codex {release} has no keys recorded yet");
        recorder
            .record(&mut store, &release, arguments.models_only)
            .with_context(|| format!("can't record Codex {release}"))?;
        store.write()?;
    }
    Ok(())
}

impl Recorder {
    fn record(&mut self, store: &mut Store, release: &Release, models_only: bool) -> Result<()> {
        let codex = installed::codex(&release.to_string());
        store.record(release, store::MODELS, catalogs::bundled(&codex)?);
        store.record(release, store::PROVIDER_MODELS, catalogs::of_providers(&codex, release)?);
        if models_only { Ok(()) } else { self.record_keys(store, release, &codex) }
    }

    fn record_keys(&mut self, store: &mut Store, release: &Release, codex: &Path) -> Result<()> {
        store.files[store::KEYS].keys().for_each(|row| self.hints.add_row(row));
        let scratch = Scratch::new(codex, Duration::from_secs(1800))?;
        let mut reader = ConfigReader::start(&scratch)?;
        self.hints.begin_release(Constants::read(codex)?);
        reader.add_printed_keys(&mut self.hints)?;
        let features = configs::features(&scratch, &self.hints)?;

        let oracle = Oracle::expecting(std::mem::take(&mut self.recurring));
        let explorer =
            Explorer { oracle: &oracle, hints: &self.hints, features: &features, types: <_>::default() };
        let root = oracle.run(&scratch, explorer.root())?;
        self.recurring = oracle.recurring.take();

        let mut keys = Vec::new();
        for (table, name, mut facts) in root.rows() {
            // A name with a dot in it would be read as two.
            let key = (format!("{table}.{name}").trim_start_matches('.').to_owned(), facts.clone());
            if !self.config_facts.contains_key(&key) && !name.contains('.') {
                self.config_facts.insert(key.clone(), reader.facts(&key.0, &facts)?);
            }
            facts.extend(self.config_facts.get(&key).into_iter().flatten().cloned());
            keys.push(format!("{table}\t{name}\t{}", facts.join("; ")));
        }
        println!("{release}: {} keys, from {} probes", keys.len(), oracle.asked());
        store.record(release, store::KEYS, keys);
        store.record(release, store::PROJECT_IGNORED, reader.ignored_in_project(&root)?);
        Ok(())
    }
}
