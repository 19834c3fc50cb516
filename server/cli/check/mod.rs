//! `check`: the findings for the set-ups under some paths, and for the user's own files.

pub mod changes;
mod diff;
pub mod fix;
mod upgrade;

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::args::{Common, confirm};
use super::format::{self, CheckResult, FixCommands, Format};
use super::terminal::{self, say, say_notes};
use crate::codex::Release;
use crate::codex::disk::MOST_BYTES;
use crate::codex::layers::Target;
use crate::host::Buffer;
use crate::review::since;
use crate::rules::{self, Finding, Severity};
use crate::scope::invocation::{Invocation, Options};
use crate::scope::{self, CheckScope, PathKind};
use crate::text::{count, list, nearest};
use crate::workspace::Workspace;
use upgrade::NewCodex;

/// The name of the file that standard input stands for, in the current folder.
const STANDARD_INPUT: &str = "<stdin>";

#[derive(clap::Args)]
#[command(after_help = "\
Exits with 0 where there are no errors, 1 where there are, and 2 where it couldn't run.

Examples:
  codex-agents-lsp check --no-user-config --deny-warnings --format github
  codex-agents-lsp check --codex-version 0.149.0 --codex-version 0.177.4
  my-generator | codex-agents-lsp check --as config --codex-version 0.160.. -
  codex-agents-lsp check --since origin/main --format markdown
  codex-agents-lsp check --diff --unsafe-fixes
  codex-agents-lsp check --replace-model gpt-5.4=gpt-6-sol")]
pub struct Args {
    /// Projects, Codex homes, folders of agent files, single files, or `-` [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What the paths are, whatever their places and names
    #[arg(long = "as", value_name = "KIND", value_parser = path_kind())]
    path_kind: Option<PathKind>,
    /// Name a path in which nothing can be checked, but don't exit with 2 for it
    #[arg(long)]
    ignore_unknown: bool,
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
    /// The flags that say what the paths are, and for which Codex they are checked.
    fn flags(&self) -> Vec<String> {
        let word = PathKind::WORDS
            .iter()
            .find(|(_, path_kind)| Some(*path_kind) == self.path_kind)
            .map(|(word, _)| ["--as", word]);
        self.common.arguments().into_iter().chain(word.into_iter().flatten().map(str::to_owned)).collect()
    }

    fn reads_input(&self) -> bool {
        self.paths.iter().any(|path| path.as_os_str() == "-")
    }

    fn load(&self) -> Result<(Invocation, CheckScope)> {
        let (paths, input) = match (self.reads_input(), self.path_kind) {
            (false, _) => (scope::absolute(&self.paths)?, None),
            (true, Some(PathKind::File(_))) if self.paths.len() == 1 && !self.fix && self.since.is_none() => {
                let text = io::read_to_string(io::stdin().take(MOST_BYTES + 1))
                    .context("can't read standard input")?;
                ensure!(!text.trim().is_empty(), "standard input is empty");
                (vec![scope::absolute(&[])?[0].join(STANDARD_INPUT)], Some(text))
            }
            _ => bail!(
                "`-` stands alone, with `--as config`, `agent`, `hooks` or `requirements`, and no `--fix` or `--since`"
            ),
        };
        let typed_paths = if input.is_some() { Vec::new() } else { self.paths.clone() };
        let mut invocation = Invocation::start(&Options { typed_paths, ..self.common.options() }, &paths)?;
        if let Some(text) = input {
            invocation
                .workspace
                .disk
                .set_buffer(&paths[0].as_path().into(), Some(Buffer { text: text.into(), is_open: false }));
        }
        let scope = match self.path_kind {
            Some(path_kind) => CheckScope::load_as(&mut invocation, &paths, path_kind)?,
            None => CheckScope::load(&mut invocation, &paths, !self.paths.is_empty()),
        };
        Ok((invocation, scope))
    }
}

fn path_kind() -> impl TypedValueParser<Value = PathKind> {
    let named = |word: String| {
        PathKind::WORDS
            .iter()
            .find(|(own, _)| *own == word)
            .map_or(PathKind::Home, |(_, path_kind)| *path_kind)
    };
    PossibleValuesParser::new(PathKind::WORDS.map(|(word, _)| word)).map(named)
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
        args.upgrade_to.is_none() || args.common.options().releases.len() < 2,
        "--upgrade-to starts from one release: give --codex-version once"
    );
    ensure!(
        args.replace_model.is_empty() || args.diff || !args.reads_input(),
        "standard input can't be written: add `--diff`"
    );
    let (mut invocation, scope) = args.load()?;
    scope.log(&invocation.workspace);
    say_notes(&mut invocation.notes);
    if args.unsafe_fixes && !args.fix && !args.diff {
        say("note", "--unsafe-fixes does nothing without --fix or --diff");
    }
    let mut report = match &args.upgrade_to {
        Some(new_codex) => upgrade::compare(&mut invocation, &scope, new_codex)?,
        None if let Some(revision) = &args.since => {
            const FAILED: &str = "can't compare with a revision";
            let source = since::read(&mut invocation, &scope, revision).context(FAILED)?;
            let confirmed = Some(confirm(&mut invocation));
            let comparison = since::compare(&mut invocation, &scope, source).context(FAILED)?;
            CheckResult {
                findings: comparison.findings,
                changes: Some(comparison.changes),
                since: Some((abbreviated(revision), comparison.old_findings)),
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
                ensure_each_is_checked(args, &scope)?;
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
    let may_fix = !args.reads_input() && args.upgrade_to.is_none();
    report.commands =
        may_fix.then(|| FixCommands::new(&invocation.workspace, &scope, args.flags(), &args.paths));
    say_notes(&mut invocation.notes);
    format::write(out, args.format, &report, &mut invocation.workspace)?;
    if let Some(rule) = failed_rule.filter(|rule| args.select.is_empty() || args.select.contains(rule)) {
        out.flush()?;
        bail!("the check is incomplete, because the rule `{rule}` failed");
    }
    out.flush()?;
    // A change may have deleted all that there was.
    if report.since.is_none()
        || report.changes.as_ref().is_none_or(|it| it.agents.is_empty()) && report.files == 0
    {
        ensure_each_is_checked(args, &scope)?;
    }
    let worst_allowed = if args.deny_warnings { Severity::Info } else { Severity::Warning };
    let has_passed = report.findings.iter().all(|finding| finding.severity >= worst_allowed);
    // The process is about to end, and freeing these piece by piece is over a twentieth of a large check.
    std::mem::forget((invocation, report));
    Ok(has_passed)
}

/// A whole commit id would be masked as a token.
fn abbreviated(revision: &str) -> String {
    let is_commit_id = revision.len() >= 20 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit_id { revision[..12].to_owned() } else { revision.to_owned() }
}

fn ensure_each_is_checked(args: &Args, scope: &CheckScope) -> Result<()> {
    let names = list(scope.unchecked.iter().map(|path| terminal::path(path)), "and");
    // `check . ~/.codex` is right in any folder.
    let is_only_here = scope.paths.len() > 1 && scope.unchecked == scope::absolute(&[])?;
    match (&scope.unchecked[..], args.paths.is_empty() || args.ignore_unknown || is_only_here) {
        ([], _) => {}
        (_, true) => say("note", &format!("nothing to check in {names}")),
        (_, false) => bail!(
            "nothing to check in {names}: `--as` says what a path is (home, project, agents, config, agent, hooks or \
             requirements)"
        ),
    }
    Ok(())
}

pub fn report(invocation: &mut Invocation, scope: &CheckScope) -> CheckResult {
    let (confirmed, workspace) = (Some(confirm(invocation)), &invocation.workspace);
    CheckResult { findings: scope.findings(workspace), confirmed, ..coverage(workspace, scope) }
}

/// A report that says what was checked, and has no findings yet.
fn coverage(workspace: &Workspace, scope: &CheckScope) -> CheckResult {
    let mut releases: Vec<Release> = workspace.views().flat_map(|view| view.releases().cloned()).collect();
    releases.sort();
    releases.dedup();
    let homes =
        workspace.views().map(|view| &view.target).filter(|target| matches!(target, Target::Home { .. }));
    CheckResult {
        files: scope.files(workspace).len(),
        releases,
        bounds: scope.bounds(workspace),
        homes: BTreeSet::from_iter(homes.filter_map(|target| target.folder().map(terminal::path))),
        left_out: scope.left_out.clone(),
        ..CheckResult::default()
    }
}
