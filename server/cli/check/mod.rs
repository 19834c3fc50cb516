//! `check`: the findings for the set-ups under some paths, and for the user's own files.

pub mod changes;
mod diff;
pub mod fix;
mod upgrade;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::args::{Common, confirm};
use super::format::{self, CheckResult, Format};
use super::terminal::{say, say_notes};
use crate::codex::Release;
use crate::core::invocation::{Invocation, Options};
use crate::core::scope::{self, CheckScope};
use crate::core::since;
use crate::rules::{self, Finding, Severity};
use crate::text::{count, nearest};
use crate::workspace::Workspace;
use upgrade::NewCodex;

#[derive(clap::Args)]
#[command(after_help = "\
Exits with 0 where there are no errors, 1 where there are, and 2 where it couldn't run.

Examples:
  codex-agents-lsp check --no-user-config --deny-warnings --format github
  codex-agents-lsp check --codex-version 0.149.0 --codex-version 0.177.4
  codex-agents-lsp check --since origin/main --format markdown
  codex-agents-lsp check --diff --unsafe-fixes
  codex-agents-lsp check --replace-model gpt-5.4=gpt-6-sol")]
pub struct Args {
    /// Projects, folders of agent files, or single files [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Only these rules, also for --fix. With --unsafe-fixes, also their removals, moves, info and hints
    #[arg(long, value_name = "RULE,…", value_delimiter = ',', value_parser = rule_name)]
    select: Vec<&'static str>,
    /// Report only what changes between your Codex and this release, or the Codex at this path
    #[arg(long, value_name = "X|PATH", value_parser = NewCodex::parse, conflicts_with_all = ["fix", "diff", "replace_model"])]
    upgrade_to: Option<NewCodex>,
    /// Report only the findings that this git revision doesn't have, and what has changed for each agent
    #[arg(long, value_name = "REV", conflicts_with_all = ["fix", "diff", "replace_model", "upgrade_to"])]
    since: Option<String>,
    /// Apply the safe fixes to the files under the paths, until none is left
    #[arg(long, help_heading = "Fixes")]
    fix: bool,
    /// Show the changes as a diff, and write nothing. Exits with 1 where there are any
    #[arg(long, conflicts_with = "format", help_heading = "Fixes")]
    diff: bool,
    /// With --fix or --diff, include respellings, recorded translations and changes of model
    #[arg(long, help_heading = "Fixes")]
    unsafe_fixes: bool,
    /// Put one model in another's place in every file
    #[arg(long, value_name = "OLD=NEW", value_parser = old_and_new, help_heading = "Fixes")]
    replace_model: Vec<(String, String)>,
    #[command(flatten)]
    common: Common,
}

impl Args {
    /// The arguments that say what is checked, and for which Codex.
    fn subject(&self) -> Vec<String> {
        let paths = self.paths.iter().map(|path| path.display().to_string());
        self.common.arguments().into_iter().chain(paths).collect()
    }
}

fn old_and_new(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(old, new)| !old.is_empty() && !new.is_empty());
    pair.map(|(old, new)| (old.to_owned(), new.to_owned())).ok_or("write it like gpt-5.4=gpt-6-sol")
}

fn rule_name(name: &str) -> Result<&'static str, String> {
    let advice = || match nearest(name, rules::names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`codex-agents-lsp explain` lists the rules".to_owned(),
    };
    rules::named(name).map(|rule| rule.name).ok_or_else(|| format!("there is no such rule: {}", advice()))
}

/// Returns whether the check passed.
pub fn run(args: &Args, out: &mut dyn Write) -> Result<bool> {
    ensure!(
        args.upgrade_to.is_none() || args.common.codex_version.len() < 2,
        "--upgrade-to starts from one release: give --codex-version once"
    );
    let paths = scope::absolute(&args.paths)?;
    let mut invocation =
        Invocation::start(&Options { typed_paths: args.paths.clone(), ..args.common.options() }, &paths)?;
    let scope = CheckScope::load(&mut invocation, &paths, !args.paths.is_empty());
    scope.log(&invocation.workspace);
    say_notes(&mut invocation.notes);
    if args.unsafe_fixes && !args.fix && !args.diff {
        say("note", "--unsafe-fixes does nothing without --fix or --diff");
    }
    let mut report = match &args.upgrade_to {
        Some(new_codex) => upgrade::compare(&mut invocation, &scope, new_codex)?,
        None if let Some(revision) = &args.since => {
            let confirmed = Some(confirm(&mut invocation));
            let comparison =
                since::compare(&mut invocation, &scope, revision).context("can't compare with a revision")?;
            CheckResult {
                findings: comparison.findings,
                changes: Some(comparison.changes),
                since: Some((revision.clone(), comparison.old_findings)),
                confirmed,
                ..coverage(&invocation.workspace, &scope)
            }
        }
        None if args.fix || args.diff || !args.replace_model.is_empty() => {
            // No fix may mend an error that Codex says is none.
            if invocation.workspace.views().any(|view| !view.setup_if_trusted().starts()) {
                let _ = confirm(&mut invocation);
            }
            let fixed = fix::in_memory(args, &mut invocation.workspace, &scope)?;
            if args.diff {
                fix::show(out, &fixed)?;
                return Ok(fixed.files.is_empty());
            }
            fix::write(&fixed, &scope)?;
            CheckResult { changes: Some(fixed.changes), ..report(&mut invocation, &scope) }
        }
        None => {
            invocation.load_history();
            report(&mut invocation, &scope)
        }
    };
    let failed_rule =
        report.findings.iter().find(|finding| finding.is_rule_failure).map(|finding| finding.rule.name);
    if !args.select.is_empty() {
        let is_selected =
            |finding: &Finding| args.select.contains(&finding.rule.name) || finding.is_incomplete();
        let others = report.findings.extract_if(.., |finding| !is_selected(finding));
        let errors = others.filter(|finding| finding.severity == Severity::Error).count();
        if errors > 0 {
            say("note", &format!("--select leaves out {} of other rules", count(errors, "error")));
        }
        report.resolved.retain(is_selected);
    }
    report.arguments = args.subject();
    say_notes(&mut invocation.notes);
    format::write(out, args.format, &report, &mut invocation.workspace)?;
    if let Some(rule) = failed_rule.filter(|rule| args.select.is_empty() || args.select.contains(rule)) {
        out.flush()?;
        bail!("the check is incomplete, because the rule `{rule}` failed");
    }
    let worst_allowed = if args.deny_warnings { Severity::Info } else { Severity::Warning };
    let has_passed = report.findings.iter().all(|finding| finding.severity >= worst_allowed);
    // The process is about to end, and freeing these piece by piece is over a twentieth of a large check.
    std::mem::forget((invocation, report));
    Ok(has_passed)
}

fn report(invocation: &mut Invocation, scope: &CheckScope) -> CheckResult {
    let (confirmed, workspace) = (Some(confirm(invocation)), &invocation.workspace);
    CheckResult { findings: scope.findings(workspace), confirmed, ..coverage(workspace, scope) }
}

/// A report that says what was checked, and has no findings yet.
fn coverage(workspace: &Workspace, scope: &CheckScope) -> CheckResult {
    let mut releases: Vec<Release> = workspace.views().flat_map(|view| view.releases().cloned()).collect();
    releases.sort();
    releases.dedup();
    CheckResult {
        files: scope.files(workspace).len(),
        releases,
        bounds: scope.bounds(workspace),
        ..CheckResult::default()
    }
}
