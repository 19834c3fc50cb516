//! The steps that would save most, each with a command to paste.

use std::path::Path;

use serde::Serialize;

use super::Args;
use crate::cli::{set, terminal};
use crate::codex::disk::relative;
use crate::savings::{SavingStep, UnusedAgents};
use crate::scope::invocation::existing;
use crate::text::{code, count, list, printable};
use crate::usage::rounded;

const PROGRAM: &str = env!("CARGO_PKG_NAME");
/// More files than this are piped, so that the command stays short.
const MOST_FILES_NAMED: usize = 3;
/// A saving below this share of the projected cost is not shown.
const SMALLEST_SHARE: f64 = 0.001;

#[derive(Serialize)]
pub struct Saving {
    /// `agent`, `parent`, `default`, `tier` or `unused`.
    kind: &'static str,
    pub title: String,
    /// The agents that the step moves or removes.
    agents: Vec<String>,
    pub saving_usd: f64,
    /// The percentage points saved in the current window of `limit`.
    pub saving_points: Option<f64>,
    pub limit: Option<String>,
    pub command: String,
}

/// Best first. `unused` comes with the root of its repository.
pub fn ranked(
    args: &Args,
    steps: Vec<SavingStep>,
    unused: Option<(UnusedAgents, &Path)>,
    total: f64,
) -> Vec<Saving> {
    let steps = steps.into_iter().filter_map(|step| of_step(args, step));
    let mut savings: Vec<Saving> =
        steps.chain(unused.and_then(|(unused, root)| of_unused(args, unused, root))).collect();
    savings.retain(|saving| saving.saving_usd > total * SMALLEST_SHARE);
    savings.sort_by(|a, b| b.saving_usd.total_cmp(&a.saving_usd));
    savings
}

fn of_step(args: &Args, SavingStep { folder, request, from, saving, points }: SavingStep) -> Option<Saving> {
    let elsewhere = (!is_current(&folder)).then(|| ["--dir".to_owned(), terminal::path(&folder)]);
    let flags = elsewhere.into_iter().flatten().chain(args.common.arguments()).collect();
    let command = shell_line(PROGRAM, &set::arguments(&request, flags))?;
    let from = code(&from);
    let (kind, title) = match (&request.agents[..], &request.model) {
        (_, None) => ("tier", format!("Leave the {from} tier for the standard one, which is slower")),
        (_, Some(model)) if request.is_for_parent => (
            "parent",
            format!("Move the parent, with the agents that follow it, from {from} to {}", code(model)),
        ),
        ([], Some(model)) => {
            ("default", format!("Move the agents that pin no model from {from} to {}", code(model)))
        }
        (names, Some(model)) => (
            "agent",
            format!(
                "Move {} from {from} to {}",
                list(names.iter().map(|name| code(name)), "and"),
                code(model)
            ),
        ),
    };
    let (saving_points, limit) = points.unzip();
    Some(Saving { kind, title, agents: request.agents, saving_usd: saving, saving_points, limit, command })
}

/// The step that removes unused agents. It uses `git rm`, which refuses a file that git couldn't bring back.
fn of_unused(args: &Args, unused: UnusedAgents, root: &Path) -> Option<Saving> {
    let elsewhere = (!is_current(root)).then(|| terminal::path(root));
    let mut remove = Vec::from_iter(elsewhere.iter().flat_map(|root| ["-C".to_owned(), root.clone()]));
    let files: Vec<String> = unused.files.iter().map(|file| relative(file, root)).collect();
    let has_pattern = files.iter().any(|file| file.contains(['*', '?', '[']));
    remove.extend(has_pattern.then(|| "--literal-pathspecs".to_owned()));
    remove.push("rm".to_owned());
    let (who, command) = if files.len() <= MOST_FILES_NAMED {
        remove.extend(files);
        (list(unused.names.iter().map(|name| code(name)), "and"), shell_line("git", &remove)?)
    } else {
        let period = [("--since", args.since), ("--until", args.until)].into_iter();
        let period = period.filter_map(|(flag, day)| Some([flag.to_owned(), day?.to_string()])).flatten();
        let words = ["usage", "--unused"].map(str::to_owned).into_iter();
        let folder = args.dir.iter().map(|folder| folder.to_string_lossy().into_owned());
        let listing = shell_line(
            PROGRAM,
            &Vec::from_iter(words.chain(folder).chain(period).chain(args.common.arguments())),
        )?;
        (
            count(files.len(), "agent"),
            format!("{listing} | {} --pathspec-from-file=-", shell_line("git", &remove)?),
        )
    };
    let title = format!("Remove {who}, listed in every request and never run by you: ask your team first");
    Some(Saving {
        kind: "unused",
        title,
        agents: unused.names,
        saving_usd: rounded(unused.saving),
        saving_points: None,
        limit: None,
        command,
    })
}

fn is_current(folder: &Path) -> bool {
    existing(Path::new(".")).is_ok_and(|current| current == folder)
}

/// A quoted command line. `None` if it has characters that can't be printed, and so can't be pasted.
fn shell_line(program: &str, words: &[String]) -> Option<String> {
    let line = format!("{program} {}", shlex::try_join(words.iter().map(String::as_str)).ok()?);
    (printable(&line) == line).then_some(line)
}
