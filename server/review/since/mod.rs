//! `--since`: compares the work tree with a git revision. Nothing is stored, and no work tree is touched.

mod checks;
mod gate;
mod renames;
mod scripts;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use crate::codex::disk::{Disk, File};
use crate::codex::kinds::may_be_checked;
use crate::compare::findings::{Renames, difference};
use crate::compare::{Changes, Resolved};
use crate::host::git::Git;
use crate::host::paths;
use crate::host::source::Revision;
use crate::rules::{self, Finding};
use crate::scope::invocation::Invocation;
use crate::scope::{CheckScope, confirming, repository_of};
use crate::workspace::Workspace;

pub struct Comparison {
    /// The findings that the revision doesn't have.
    pub findings: Vec<Finding>,
    /// How many of today's findings the revision has too.
    pub old_findings: usize,
    pub changes: Changes,
}

/// Reads a revision, and loads the set-ups that git tracks inside ignored folders.
pub fn read(invocation: &mut Invocation, scope: &CheckScope, revision: &str) -> Result<Revision> {
    let git = Git::find(&invocation.environment, &repository(&invocation.workspace, &scope.paths)?)?;
    scope.add_layers_of(invocation, &git.tracked_in_layers()?);
    Revision::read(git, revision)
}

pub fn compare(invocation: &mut Invocation, scope: &CheckScope, mut source: Revision) -> Result<Comparison> {
    let codex = invocation.codex_to_ask().ok().cloned();
    let now = &mut invocation.workspace;
    let files = scope.files(now);
    let findings: Vec<Vec<Finding>> =
        files.iter().map(|file| now.findings_with(&file.real, &|_| false)).collect();
    let submodules = BTreeSet::from_iter(files.iter().filter_map(|file| source.submodule_of(&file.real)));
    let note = |path| {
        format!("{} is a submodule, so nothing in it counts as new: check it there", paths::shown(path))
    };
    invocation.notes.extend(submodules.into_iter().map(note));

    let deleted = prepare(&mut source, now)?;
    let mut then = now.twin_reading(source);
    scope.load_earlier(now, &mut then, &deleted);
    // Where Codex can't be asked about the revision, all of its complaints count as new.
    let _ = codex.map(|codex| confirming::ask(&codex, &mut then, &mut Vec::new(), &|_| {}));
    let old_files = then.files();
    let renames = renames::find(&old_files, &now.files());
    let old_paths: FxHashMap<&Path, &Path> = renames.iter().map(|(old, new)| (&**new, &**old)).collect();

    let mut comparison = Comparison {
        findings: Vec::new(),
        old_findings: 0,
        changes: Changes::between(&Resolved::of(&then), &Resolved::of(now)),
    };
    comparison.changes.checks = checks::changes(&old_files, &now.files(), &renames);
    for (file, found) in files.iter().zip(findings).filter(|(_, found)| !found.is_empty()) {
        let old_path = old_paths.get(&*file.real).copied().unwrap_or(&file.real);
        comparison.add(&then.findings_with(old_path, &|_| false), &found, &renames);
    }
    comparison.changes.settings.extend(scripts::changes(&then, now));
    let missed = gate::findings(&then, now, scope, &renames, &comparison.findings);
    comparison.old_findings = comparison.old_findings.saturating_sub(missed.len());
    comparison.findings.extend(missed);
    comparison.findings.sort_by(|a, b| (&a.file.path, a.span.start).cmp(&(&b.file.path, b.span.start)));
    Ok(comparison)
}

impl Comparison {
    /// Adds one file's new findings, and counts its old ones.
    fn add(&mut self, before: &[Finding], after: &[Finding], renames: &Renames) {
        // An "incomplete" finding always counts as new, since the unchecked part may have changed.
        let checked = Vec::from_iter(before.iter().filter(|finding| !finding.is_incomplete()).cloned());
        let mut new =
            Vec::from_iter(difference(&checked, after, renames).without_milder().new.into_iter().cloned());
        self.old_findings += after.len() - new.len();
        rules::finish(&mut new);
        self.findings.append(&mut new);
    }
}

fn repository(workspace: &Workspace, given: &[PathBuf]) -> Result<PathBuf> {
    let root_of = |path: &PathBuf| {
        // A link that is named belongs to the repository that holds it.
        let folder = workspace.disk.real(path.parent().filter(|_| !path.is_dir()).unwrap_or(path));
        let root = repository_of(&workspace.disk, &folder).map(Path::to_owned);
        root.with_context(|| format!("{} is not in a git repository", path.display()))
    };
    let mut roots: BTreeSet<PathBuf> = given.iter().map(root_of).collect::<Result<_>>()?;
    ensure!(roots.len() < 2, "the paths are in different git repositories");
    roots.pop_first().context("there is no path")
}

/// Fetches what the revision's set-ups are likely to read. Returns its TOML and hooks files that are gone now.
fn prepare(source: &mut Revision, now: &Workspace) -> Result<Vec<PathBuf>> {
    // Look the scripts up, so that `files_seen` includes them.
    now.views().for_each(|view| _ = scripts::files_of(view.setup_if_trusted(), &now.disk));
    source.keep_ignored(now.disk.files_seen().iter().map(|real| &**real))?;
    let gone = source.files().filter(|path| may_be_checked(path) && !now.disk.is_on_disk(path));
    let mut deleted: Vec<PathBuf> = gone.map(Path::to_owned).collect();
    deleted.sort();
    let read = now.disk.files_read();
    source.reuse_unchanged(read.iter().filter_map(|real| Some((&**real, now.disk.text(real)?))))?;
    source.prefetch(read.iter().map(|real| &**real).chain(deleted.iter().map(PathBuf::as_path)))?;
    Ok(deleted)
}

type Files<'a> = &'a [Arc<File>];
