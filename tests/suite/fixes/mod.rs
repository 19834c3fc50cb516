//! Every fix that an editor offers removes its finding, and keeps the rest of the file.

mod harm;
mod intent;
mod mutations;

use codex_agents_lsp::internals::apply::{Fixer, Selection, Trials};
use codex_agents_lsp::internals::fixes::{FileEdits, Fix, Safety, default_model, swap};
use codex_agents_lsp::internals::rules::Finding;
use codex_agents_lsp::internals::scope::Bounds;
use codex_agents_lsp::internals::syntax::{Document, Span};
use codex_agents_lsp::internals::workspace::{Fixes, Workspace};

use crate::conformance::{assert_none, fixable, hold, in_parallel};
use crate::support::machine::Machine;
use crate::support::program::Outcome;

const RANDOM_SET_UPS: u64 = 60;

/// Runs `check` on the project, and with `names_home` on the user's Codex home too.
fn check(machine: &Machine, flags: &str, names_home: bool) -> Outcome {
    let home = machine.path("~/.codex");
    let words = ["check", "--codex-version", "0.177.4", "."].into_iter().chain(flags.split_whitespace());
    let outcome = machine.run(&Vec::from_iter(words.chain(home.to_str().filter(|_| names_home))));
    assert!(outcome.code < 2, "{outcome:?}");
    outcome
}

/// The fixes of each finding, and the rewrites that need no finding.
fn candidates(workspace: &Workspace) -> Vec<(Fix, Option<Finding>)> {
    let mut all = Vec::new();
    for finding in hold::findings(workspace, Fixes::At(Span::new(0, usize::MAX))) {
        all.extend(finding.fixes.iter().map(|fix| (fix.clone(), Some(finding.clone()))));
    }
    for file in workspace.files() {
        let cx = &workspace.contexts(&file.real)[0];
        let swaps = cx.model_sites().flat_map(|site| swap::rewrites(cx, site));
        all.extend(
            swaps.chain(default_model::add(cx)).chain(default_model::pin_parent(cx)).map(|fix| (fix, None)),
        );
    }
    all
}

/// Each value that no edit comes near, with its keys.
fn untouched_values<'a>(document: &'a Document, edited: &[Span]) -> Vec<(Vec<&'a str>, &'a str)> {
    let mut found = Vec::new();
    document.root.walk(&mut |path, entry| {
        let is_near = edited.iter().any(|edit| {
            edit.touches(Span::new(document.lines_of(entry.key_span).start, entry.item.span.end))
        });
        if entry.item.as_table().is_none() && entry.item.is_pair() && !entry.item.is_broken() && !is_near {
            found.push((path.to_vec(), document.slice(entry.item.span)));
        }
    });
    found
}

fn harm_done(change: &FileEdits, fix: &Fix) -> Option<&'static str> {
    let (title, written) = (&fix.title, String::from_iter(fix.changes.iter().filter_map(FileEdits::result)));
    // The comments of a key that is removed go with it.
    let is_removed = |comment: Span| {
        title.starts_with("Remove") && change.edits.iter().any(|edit| edit.span.touches(comment))
    };
    let (before, after) = (&change.file.document, change.file.document.language.parse(change.result()?));
    let line_ends = |text: &str| {
        let windows = text.matches("\r\n").count();
        (windows > 0, text.matches('\n').count() > windows)
    };
    let (had, has) = (line_ends(&before.text), line_ends(&after.text));
    let edited: Vec<Span> = change.edits.iter().map(|edit| edit.span).collect();
    let left = untouched_values(&after, &[]);
    // These change a table's name or header, and with it the keys of all that it holds.
    let moves_a_table = ["Rename", "Remove the [", "Remove the `[", "Make each one"]
        .iter()
        .any(|start| title.starts_with(start));
    let is_kept = |(path, value): &(Vec<&str>, &str)| {
        left.iter().any(|other| other.1 == *value && (moves_a_table || other.0 == *path))
    };
    let checks = [
        (after.errors.len() <= before.errors.len(), "it no longer parses"),
        (
            before
                .comments()
                .iter()
                .all(|&comment| is_removed(comment) || written.contains(before.slice(comment))),
            "a comment is lost",
        ),
        (before.first_offset() == after.first_offset(), "the BOM is lost or moved"),
        (had == (false, false) || has.0 <= had.0 && has.1 <= had.1, "it has other line ends"),
        (untouched_values(before, &edited).iter().all(is_kept), "another setting is changed"),
    ];
    checks.into_iter().find(|(is_kept, _)| !is_kept).map(|(_, harm)| harm)
}

#[test]
fn every_offered_fix_settles_its_finding_and_harms_nothing() {
    let results = in_parallel(&fixable::all(RANDOM_SET_UPS), |(name, case, release)| {
        let site = case.lay_out(release);
        let mut workspace = site.workspace_as(release);
        let tried = candidates(&workspace).into_iter().filter_map(|(fix, finding)| {
            Some((Trials::new(&mut workspace).grade_one(&fix, finding.as_ref()).ok()?, finding))
        });
        let offered: Vec<_> = tried.collect();
        let mut faults = Vec::new();
        for (fix, finding) in &offered {
            // `kind` changes which set-up is loaded, so `cli::homes` tries it.
            let is_valid = !fix.is_proven
                || fix.title.contains("`kind = ")
                || Trials::new(&mut workspace)
                    .grade_one(&Fix { is_proven: false, ..fix.clone() }, finding.as_ref())
                    .is_ok();
            let harms = fix.changes.iter().filter_map(|change| harm_done(change, fix));
            let harms = harms.chain((!is_valid).then_some("it fails its trial"));
            faults.extend(harms.map(|harm| format!("{name} on {release}, `{}`: {harm}", fix.title)));
        }
        (offered.len(), faults)
    });
    assert!(results.iter().map(|(offered, _)| offered).sum::<usize>() > 1_000);
    assert_none(results.into_iter().map(|(_, faults)| faults));
}

#[test]
fn fixing_everything_settles() {
    assert_none(in_parallel(&fixable::all(RANDOM_SET_UPS), |(name, case, release)| {
        let site = case.lay_out(release);
        let mut workspace = site.workspace_as(release);
        let mut round = || {
            let files =
                |workspace: &Workspace| workspace.files().iter().map(|file| file.real.clone()).collect();
            let mut fixer = Fixer::new(&mut workspace);
            fixer.fix_all(files, &Selection::up_to(Safety::Unsafe, Bounds::within(&site.root)));
            Vec::from_iter(fixer.finish().files.into_iter().flat_map(|file| file.titles))
        };
        let (first, second) = (round(), round());
        (first.len() > 50 || !second.is_empty())
            .then(|| format!("{name} on {release} goes on: {:?}", first.last()))
    }));
}
