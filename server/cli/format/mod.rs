//! The output formats of `check`, one in each file.

mod commands;
mod concise;
mod github;
pub mod groups;
mod json;
mod markdown;
mod sarif;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::check::changes;
use super::terminal;
use crate::codex::disk::{Disk, File};
use crate::codex::{Release, recorded};
use crate::compare::Changes;
use crate::rules::{Finding, Severity};
use crate::scope::confirming::Confirmed;
use crate::scope::{Bounds, LeftOut, repository_of};
use crate::syntax::Span;
use crate::text::{code, count, list, printable};
use crate::workspace::Workspace;
pub use commands::FixCommands;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// With source excerpts, and each cause shown once
    #[default]
    Text,
    /// One line a finding
    Concise,
    /// For scripts
    Json,
    /// For a job summary, or a comment on a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(Default)]
pub struct CheckResult {
    /// Grouped by file.
    pub findings: Vec<Finding>,
    pub files: usize,
    /// The releases that were checked for. For an upgrade, the old and then the new.
    pub releases: Vec<Release>,
    pub is_upgrade: bool,
    pub confirmed: Option<Confirmed>,
    /// The revision that was compared with, and how many findings are left out because it has them too.
    pub since: Option<(String, usize)>,
    /// What the fixes, the upgrade or the commits change.
    pub changes: Option<Changes>,
    /// The findings that the upgrade settles.
    pub resolved: Vec<Finding>,
    /// Where `--fix` would write.
    pub bounds: Bounds,
    /// `None` where no command can apply a fix.
    pub commands: Option<FixCommands>,
    /// The folders that were taken for a Codex home.
    pub homes: BTreeSet<String>,
    pub left_out: Vec<LeftOut>,
}

pub fn write(
    out: &mut dyn Write,
    format: Format,
    result: &CheckResult,
    workspace: &mut Workspace,
) -> io::Result<()> {
    match format {
        Format::Text => text::write(out, result, workspace)?,
        Format::Concise => concise::write(out, &result.findings, "")?,
        Format::Github => github::write(out, result, &workspace.disk)?,
        Format::Json => return json::write(out, result, workspace),
        Format::Markdown => return markdown::write(out, result),
        Format::Sarif => sarif::write(out, result, &workspace.disk)?,
    }
    if matches!(format, Format::Github | Format::Sarif) {
        // Standard output holds that format alone.
        let _ = out.flush().and_then(|()| result.write_ending(&mut anstream::stderr()));
        return Ok(());
    }
    result.write_ending(out)
}

impl CheckResult {
    /// The root of the Git repository that the command runs in, or else of the one that it checks.
    fn repository(&self, disk: &dyn Disk) -> Option<PathBuf> {
        let root_of = |path: &Path| repository_of(disk, path).map(Path::to_owned);
        let here = dunce::canonicalize(".").ok();
        let mut files = self.findings.iter().map(|finding| &*finding.file.path);
        here.as_deref().and_then(root_of).or_else(|| files.find_map(root_of)).or(here)
    }

    fn write_ending(&self, out: &mut dyn Write) -> io::Result<()> {
        concise::write(out, &self.resolved, "No longer: ")?;
        self.changes.iter().try_for_each(|changes| changes::write(out, changes))?;
        self.coverage().iter().try_for_each(|sentence| writeln!(out, "{}", printable(sentence)))?;
        writeln!(out, "{}", terminal::styled(terminal::BOLD, printable(&self.summary())))
    }

    fn summary(&self) -> String {
        let confirmed = self.confirmed.as_ref().filter(|_| self.files > 0).map(confirmation);
        Vec::from_iter([self.headline()].into_iter().chain(confirmed)).join(" ")
    }

    /// Sentences that name the folders taken for a Codex home, and the files left out.
    pub fn coverage(&self) -> Vec<String> {
        const MOST_NAMED: usize = 10;
        let named = |names: Vec<String>| {
            let more = (names.len() > MOST_NAMED).then(|| format!("{} more", names.len() - MOST_NAMED));
            list(names.into_iter().take(MOST_NAMED).chain(more), "and")
        };
        let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        self.left_out.iter().for_each(|it| by_reason.entry(it.reason).or_default().push(code(&it.file)));
        let homes = Vec::from_iter(self.homes.iter().map(|home| code(home)));
        let homes = (!homes.is_empty()).then(|| format!("Taken for a Codex home: {}.", named(homes)));
        let left_out =
            by_reason.into_iter().map(|(reason, files)| format!("Left out: {} ({reason}).", named(files)));
        homes.into_iter().chain(left_out).collect()
    }

    /// How many findings have these severities: `2 errors and 1 warning`. `None` if none has.
    pub fn counts_of(&self, severities: &[Severity]) -> Option<String> {
        let counts = severities.iter().filter_map(|&severity| {
            match self.findings.iter().filter(|finding| finding.severity == severity).count() {
                0 => None,
                found if severity == Severity::Info => Some(format!("{found} info")),
                found => Some(count(found, severity.name())),
            }
        });
        Some(list(counts, "and")).filter(|counts| !counts.is_empty())
    }

    fn headline(&self) -> String {
        let counts = self.counts_of(&Severity::ALL);
        let releases = match self.is_upgrade {
            true => list(self.releases.iter().map(Release::to_string), "to"),
            false => recorded::in_words(&self.releases),
        };
        let files = count(self.files, "file");
        if let Some((revision, old)) = self.since.as_ref().filter(|_| self.files > 0) {
            let new = counts.unwrap_or_else(|| "no findings".to_owned());
            let old = if *old > 0 {
                format!(" Not shown: {}.", count(*old, "older finding"))
            } else {
                String::new()
            };
            return format!("New since {}: {new} in {files}, for Codex {releases}.{old}", code(revision));
        }
        match (counts, self.is_upgrade) {
            _ if self.files == 0 => "Nothing to check: no Codex config or agent was found.".to_owned(),
            (Some(counts), true) => {
                format!("From Codex {releases}, new in {files}: {counts}.")
            }
            (None, true) => format!("From Codex {releases}: no new errors or warnings in {files}."),
            (Some(counts), false) => format!("Found {counts} in {files}, for Codex {releases}."),
            (None, false) => format!("No findings in {files}, for Codex {releases}."),
        }
    }
}

pub fn confirmation(confirmed: &Confirmed) -> String {
    confirmed
        .as_ref()
        .map_or_else(|reason| format!("Not confirmed: {reason}."), |()| "Confirmed by Codex.".to_owned())
}

/// A span as it is printed: lines and columns from one, the end just past the last character.
#[derive(serde::Serialize)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

impl Position {
    pub fn of(file: &File, span: Span) -> Position {
        let [(line, column), (end_line, end_column)] =
            [span.start, span.end].map(|at| file.document.position(at));
        Position { file: terminal::path(&file.path), line, column, end_line, end_column }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn a_git_folder_without_a_head_is_no_repository() {
        let fixture = Fixture::new("# .codex/.git/leftover\n# .codex/config.toml\nfoo = 1");
        let result = CheckResult { findings: fixture.findings(), ..CheckResult::default() };
        assert_eq!(result.repository(&fixture.workspace.disk).as_deref(), fixture.path(".codex").parent());
    }
}
