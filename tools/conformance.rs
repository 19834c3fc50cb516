//! Runs real Codex on the conformance cases and on random set-ups: `cargo run --example conformance -- --help`.

#[path = "../tests/conformance/mod.rs"]
mod conformance;
#[path = "../tests/e2e/installed.rs"]
mod installed;
#[path = "../tests/conformance/live.rs"]
mod live;

use std::process::ExitCode;
use std::{collections::BTreeMap, fs};

use clap::Parser;
use codex_agents_lsp::host::Installed;
use conformance::case::{self, Case};
use conformance::{hold, in_parallel, observed, random};
use live::Codex;

const OBSERVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/observed.jsonl");

#[derive(Parser)]
enum Command {
    /// Add to observed.jsonl each observation that it lacks on these releases
    Record {
        #[command(flatten)]
        cases: Cases,
        /// Replace the observations that it has, too
        #[arg(long)]
        again: bool,
    },
    /// Hold the product to these releases, which it need not know, and change nothing
    Compare(Cases),
    /// Have Codex judge random set-ups, on the three tested releases in turn
    Random {
        #[arg(long, default_value_t = 0)]
        from: u64,
        #[arg(long, default_value_t = 500)]
        runs: u64,
    },
    /// Print a random set-up as a case
    Show { seed: u64 },
}

#[derive(clap::Args)]
struct Cases {
    #[arg(required = true)]
    releases: Vec<String>,
    /// Only the cases with this in their names
    #[arg(long, default_value = "")]
    only: String,
}

fn main() -> ExitCode {
    let results = match Command::parse() {
        Command::Record { cases, again } => return record(&cases, again),
        Command::Compare(cases) => {
            cases.releases.iter().flat_map(|release| compare(release, &cases.only)).collect()
        }
        Command::Random { from, runs } => in_parallel(&Vec::from_iter(from..from + runs), |&seed| {
            told(Codex::installed(installed::release_for(seed)).judge_random(seed))
        }),
        Command::Show { seed } => {
            let case = random::case(seed, &installed::release_for(seed).parse().unwrap());
            print!("{}", toml::to_string(&BTreeMap::from([(format!("seed-{seed}"), case)])).unwrap());
            return ExitCode::SUCCESS;
        }
    };
    let agreed = results.iter().filter(|agrees| **agrees).count();
    println!("{agreed} of {} agree", results.len());
    ExitCode::from(u8::from(agreed < results.len() || agreed == 0))
}

fn told(faults: Vec<String>) -> bool {
    faults.iter().for_each(|fault| println!("{fault}"));
    faults.is_empty()
}

fn named(only: &str) -> Vec<(String, Case)> {
    case::all().into_iter().filter(|(name, _)| name.contains(only)).collect()
}

fn record(wanted: &Cases, again: bool) -> ExitCode {
    for codex in wanted.releases.iter().map(|release| Codex::installed(release)) {
        let mut rows = observed::parse(&fs::read_to_string(OBSERVED).unwrap());
        rows.retain(|row| !(again && row.codex == codex.release && row.case.contains(&wanted.only)));
        let mut cases = named(&wanted.only);
        cases.retain(|(name, _)| !rows.iter().any(|row| row.case == *name && row.codex == codex.release));
        rows.extend(in_parallel(&cases, |(name, case)| codex.observe(name, case, &codex.lay_out(case))));
        let known = case::all();
        rows.retain(|row| known.contains_key(&row.case));
        rows.sort_by(|a, b| (&a.case, &a.codex).cmp(&(&b.case, &b.codex)));
        fs::write(
            OBSERVED,
            rows.iter().map(|row| serde_json::to_string(row).unwrap() + "\n").collect::<String>(),
        )
        .unwrap();
        println!("recorded {} on {}", cases.len(), codex.release);
    }
    ExitCode::SUCCESS
}

/// The product asks this Codex for its catalog and keys, as it would a user's.
fn compare(release: &str, only: &str) -> Vec<bool> {
    let (codex, cache) = (Codex::installed(release), tempfile::tempdir().unwrap());
    let environment = codex_agents_lsp::host::Environment::under(cache.path());
    Installed::at(codex.binary.clone(), &environment).update().unwrap();
    let mut cases = named(only);
    cases.retain(|(_, case)| case.is_decided_by_files());
    in_parallel(&cases, |(name, case)| {
        let (site, mut asked) = (codex.lay_out(case), Installed::at(codex.binary.clone(), &environment));
        asked.learn(&site.workspace(asked.facts().unwrap()).questions()).unwrap();
        let workspace = site.workspace(asked.facts().unwrap());
        told(hold::disagreements(&workspace, case, &codex.observe(name, case, &site)))
    })
}
