//! Runs real Codex on the conformance cases and on random set-ups: `cargo run --example conformance -- --help`.

#[path = "../tests/conformance/mod.rs"]
mod conformance;
#[path = "../tests/e2e/installed.rs"]
mod installed;
#[path = "../tests/conformance/live/mod.rs"]
mod live;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use codex_agents_lsp::internals::codex::Os;
use codex_agents_lsp::internals::host::Installed;
use conformance::case::{Case, Site};
use conformance::observed::Observed;
use conformance::suites::Suite;
use conformance::{hold, in_parallel, random};
use live::Codex;

#[derive(Parser)]
enum Command {
    /// Add each observation that the suites lack on these releases
    Record {
        #[command(flatten)]
        cases: Cases,
        /// Replace the observations that it has, too
        #[arg(long)]
        again: bool,
    },
    /// Compare the product with these releases, which it need not know, and change nothing
    Compare {
        #[command(flatten)]
        cases: Cases,
        /// Run only the cases for `codex exec`, and each in a session
        #[arg(long)]
        in_session: bool,
    },
    /// Print what a session does with each case of a file, and keep nothing
    Try {
        file: PathBuf,
        #[command(flatten)]
        cases: Cases,
    },
    /// Have Codex judge random set-ups, on the three tested releases in turn
    #[cfg(target_os = "linux")]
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
    /// Only the cases with one of these in their names
    #[arg(long, default_value = "", value_delimiter = ',')]
    only: Vec<String>,
}

impl Cases {
    fn of(&self, suite: &Suite) -> Vec<(String, Case)> {
        let wanted = suite.cases().into_iter().filter(|(name, _)| self.has(name));
        wanted.map(|(name, case)| (name, Case { os: Os::HOST, ..case })).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.only.iter().any(|part| name.contains(part))
    }

    fn codexes(&self) -> impl Iterator<Item = Codex> {
        self.releases.iter().map(|release| Codex::installed(release))
    }
}

fn main() -> ExitCode {
    let results: Vec<bool> = match Command::parse() {
        Command::Record { cases, again } => return record(&cases, again),
        Command::Try { file, cases } => return print_observations(&Suite::session(file), &cases),
        Command::Compare { cases, in_session } => {
            cases.codexes().flat_map(|codex| compare(&codex, &cases, in_session)).collect()
        }
        #[cfg(target_os = "linux")]
        Command::Random { from, runs } => in_parallel(&Vec::from_iter(from..from + runs), |&seed| {
            report(Codex::installed(installed::release_for(seed)).judge_random(seed))
        }),
        Command::Show { seed } => {
            let case = random::session_case(seed, &installed::release_for(seed).parse().unwrap());
            print!("{}", toml::to_string(&BTreeMap::from([(format!("seed-{seed}"), case)])).unwrap());
            return ExitCode::SUCCESS;
        }
    };
    let agreed = results.iter().filter(|agrees| **agrees).count();
    println!("{agreed} of {} agree", results.len());
    ExitCode::from(u8::from(agreed < results.len() || agreed == 0))
}

/// Prints each fault, and is true if there are none.
fn report(faults: Vec<String>) -> bool {
    faults.iter().for_each(|fault| println!("{fault}"));
    faults.is_empty()
}

fn observe(codex: &Codex, in_session: bool, name: &str, case: &Case, site: &Site) -> Observed {
    match in_session {
        false => codex.observe(name, case, site),
        #[cfg(target_os = "linux")]
        true => codex.session(name, case, site),
        #[cfg(not(target_os = "linux"))]
        true => panic!("sessions are judged on Linux alone"),
    }
}

fn observe_all(codex: &Codex, suite: &Suite, cases: &[(String, Case)]) -> Vec<Observed> {
    in_parallel(cases, |(name, case)| observe(codex, suite.is_session, name, case, &codex.lay_out(case)))
}

fn print_observations(suite: &Suite, wanted: &Cases) -> ExitCode {
    for row in wanted.codexes().flat_map(|codex| observe_all(&codex, suite, &wanted.of(suite))) {
        println!("{}", serde_json::to_string(&row).unwrap());
    }
    ExitCode::SUCCESS
}

fn record(wanted: &Cases, again: bool) -> ExitCode {
    for codex in wanted.codexes() {
        let mut recorded = 0;
        for suite in Suite::all().into_iter().filter(|suite| suite.os == Os::HOST) {
            let (mut cases, mut rows) = (wanted.of(&suite), suite.observations());
            rows.retain(|row| !(again && row.codex == codex.release && wanted.has(&row.case)));
            cases.retain(|(name, _)| !rows.iter().any(|row| row.case == *name && row.codex == codex.release));
            if !cases.is_empty() {
                rows.extend(observe_all(&codex, &suite, &cases));
                suite.save(rows);
                recorded += cases.len();
            }
        }
        println!("recorded {recorded} on {}", codex.release);
    }
    ExitCode::SUCCESS
}

/// The product asks this Codex for its catalog and keys, as it would a user's.
fn compare(codex: &Codex, wanted: &Cases, exec_in_session: bool) -> Vec<bool> {
    let cache = tempfile::tempdir().unwrap();
    let environment = codex_agents_lsp::internals::host::Environment::under(cache.path());
    Installed::at(codex.binary.clone(), &environment).update().unwrap();
    let of_suite = |suite: &Suite| {
        let mut cases = wanted.of(suite);
        cases.retain(|(_, case)| case.is_decided_by_files());
        in_parallel(&cases, |(name, case)| {
            let (site, mut asked) = (codex.lay_out(case), Installed::at(codex.binary.clone(), &environment));
            asked.learn(&site.workspace(asked.facts().unwrap()).questions()).unwrap();
            let mut workspace = site.workspace(asked.facts().unwrap());
            // Codex would read this machine's `/etc`, and not the case's.
            if !case.has_system_files() {
                let _ = codex_agents_lsp::internals::scope::confirming::ask(
                    &asked,
                    &mut workspace,
                    &mut Vec::new(),
                    &|_| {},
                );
            }
            let in_session = suite.is_session || exec_in_session;
            let seen = observe(codex, in_session, name, case, &site);
            if in_session && site.was_trusted_unasked(case) {
                let trusted = site.workspace(asked.facts().unwrap());
                return report(hold::predictions(&trusted, case, case.agent(), &seen));
            }
            report(hold::disagreements(&workspace, case, &seen))
        })
    };
    let suites = if exec_in_session { vec![Suite::exec()] } else { Suite::all() };
    suites.iter().flat_map(of_suite).collect()
}
