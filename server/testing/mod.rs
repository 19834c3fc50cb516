//! Helpers for tests that hold several files in one string, in the format of `example.rs`, on an in-memory disk.
//!
//! `AGENT` stands for the three keys of a valid agent named `scout`, and `$0` for the cursor. `check` takes the
//! expected findings from marker lines, which `markers` describes.

mod markers;
mod memory;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use crate::analysis::Context;
use crate::codex::disk::Disk;
use crate::codex::layers::{Machine, Target};
use crate::codex::{Basis, Facts};
use crate::example::Example;
use crate::example::MemoryEntry;
use crate::fixes::Fix;
use crate::host::Environment;
use crate::pricing::Prices;
use crate::rules::{Finding, Severity};
use crate::syntax::Span;
use crate::workspace::{Fixes, Inputs, Workspace};
use markers::Expected;
use memory::MemoryFiles;

pub const AGENT: &str =
    "name = \"scout\"\ndescription = \"Reads code.\"\ndeveloper_instructions = \"Find it.\"";

pub struct Fixture {
    pub workspace: Workspace,
    /// Where `$0` stood.
    pub cursor: Option<(Arc<Path>, usize)>,
    expected: Vec<Expected>,
    root: PathBuf,
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        Fixture::with_bytes(text, &[])
    }

    /// With more files in the project, which need not be UTF-8.
    pub fn with_bytes(text: &str, files: &[(&str, &[u8])]) -> Fixture {
        let root = std::path::absolute("/machine").unwrap();
        let mut example = Example::parse(&markers::unindented(text).replace("AGENT", AGENT));
        let (mut expected, mut cursor) = (Vec::new(), None);
        for file in &mut example.files {
            let path = file.path(&root);
            let kept = markers::extract(&file.text, &path, &mut expected);
            cursor = cursor.or(kept.find("$0").map(|offset| (path.into(), offset)));
            file.text = kept.replace("$0", "");
        }
        let inputs = Inputs {
            machine: Machine { os: example.os, ..Environment::under(&root).machine(true, None) },
            facts: vec![Facts::recorded(example.release.clone(), Basis::Named)],
            with_team: true,
            prices: Arc::new(Prices::built_in()),
        };
        let mut entries = example.entries(&root);
        entries.extend(
            files
                .iter()
                .map(|&(name, bytes)| (root.join("project").join(name), MemoryEntry::File(bytes.into()))),
        );
        let mut workspace = Workspace::reading(MemoryFiles::new(entries, Timestamp::now()), inputs);
        workspace.add(Target::Folder(root.join("project")));
        Fixture { workspace, cursor, expected, root }
    }

    pub fn path(&self, name: &str) -> Arc<Path> {
        self.workspace.disk.real(&self.root.join("project").join(name))
    }

    pub fn with_context<T>(&self, name: &str, look: impl FnOnce(&Context) -> T) -> T {
        look(&self.workspace.contexts(&self.path(name))[0])
    }

    /// Looks at the file with the `$0`, at that offset.
    pub fn at_cursor<T>(&self, look: impl FnOnce(&Context, usize) -> T) -> T {
        let (path, offset) = self.cursor.as_ref().expect("a `$0`");
        look(&self.workspace.contexts(path)[0], *offset)
    }

    pub fn findings(&self) -> Vec<Finding> {
        let everywhere = Fixes::At(Span::new(0, usize::MAX));
        self.workspace
            .files()
            .iter()
            .flat_map(|file| self.workspace.findings(&file.real, everywhere))
            .collect()
    }

    /// Every fix must parse. In a file that parses, the best one must also settle its finding and bring no error.
    pub fn assert_fixes_keep_their_promises(&mut self, finding: &Finding) {
        for fix in &finding.fixes {
            for change in &fix.changes {
                let errors = change
                    .file
                    .document
                    .language
                    .parse(change.result().expect("edits that fit together"))
                    .errors;
                assert!(
                    errors.len() <= change.file.document.errors.len(),
                    "`{}` leaves {errors:?}",
                    fix.title
                );
            }
        }
        let is_due = finding.rule.is_about_syntax() || !finding.file.is_malformed();
        if let Some(fix) = finding.fixes.first().filter(|_| is_due) {
            let on_trial = Fix { is_proven: false, ..fix.clone() };
            let graded = crate::apply::Trials::new(&mut self.workspace).grade_one(&on_trial, Some(finding));
            assert_eq!(graded.err(), None, "`{}` fails its trial", fix.title);
        }
    }
}

pub fn label(finding: &Finding) -> String {
    format!("{}[{}]", finding.severity.name(), finding.rule.name)
}

#[track_caller]
pub fn check(text: &str) {
    let mut fixture = Fixture::new(text);
    let mut found = fixture.findings();
    let is_named =
        |rule: &str| text.contains(&format!("[{rule}]")) || text.contains(&format!("# only {rule}"));
    found.retain(|finding| finding.severity <= Severity::Warning || is_named(finding.rule.name));
    let show = |found: &[Finding]| {
        let one = |finding: &Finding| {
            let line = finding.file.document.position(finding.span.start).0;
            let source = finding.file.document.text.lines().nth(line - 1).unwrap_or_default();
            let titles = Vec::from_iter(finding.fixes.iter().map(|fix| &fix.title));
            format!(
                "\n{source}\n{} {} {:?} {titles:?}",
                markers::marker(finding),
                finding.message,
                finding.notes
            )
        };
        found.iter().map(one).collect::<String>()
    };
    for expected in std::mem::take(&mut fixture.expected) {
        let Some(place) = found.iter().position(|finding| expected.matches(finding)) else {
            panic!("no {expected:?} among:{}", show(&found));
        };
        fixture.assert_fixes_keep_their_promises(&found.remove(place));
    }
    assert!(found.is_empty(), "unexpected:{}", show(&found));
}

/// The text of the file that the first fix with these words in its title changes.
#[track_caller]
pub fn fixed(text: &str, words: &str) -> String {
    let mut fixture = Fixture::new(text);
    let mut found = fixture.findings();
    found.sort_by_key(|finding| finding.severity);
    let has_words = |fix: &&Fix| fix.title.contains(words);
    let finding = found
        .iter()
        .find(|finding| finding.fixes.iter().any(|fix| has_words(&fix)))
        .expect("a fix with those words");
    fixture.assert_fixes_keep_their_promises(finding);
    finding.fixes.iter().find(has_words).unwrap().changes[0].result().unwrap()
}
