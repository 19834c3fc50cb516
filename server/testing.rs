//! Helpers for tests that hold several files in one string, in the format of `crate::example`.
//!
//! `AGENT` stands for the three keys of a sound agent named `scout`. Below a line, `#^ error[rule] words` expects
//! a finding on it, and `#  fix: words` and `#  note: words` expect that finding's first fixes, and a note.
//! Info and hints count only for a rule that an expectation, or an `# only RULE` line, names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::codex::disk::Disk;
use crate::codex::layers::Target;
use crate::codex::{Basis, Facts};
use crate::context::Context;
use crate::example::Example;
use crate::fixes::Fix;
use crate::host::Environment;
use crate::pricing::Prices;
use crate::rules::{Finding, Severity};
use crate::syntax::{Document, Span};
use crate::workspace::{Fixes, Inputs, Workspace};

pub const AGENT: &str =
    "name = \"scout\"\ndescription = \"Reads code.\"\ndeveloper_instructions = \"Find it.\"";

pub struct Fixture {
    pub workspace: Workspace,
    /// Where `$0` stood.
    pub cursor: Option<(Arc<Path>, usize)>,
    expected: Vec<Expected>,
    root: PathBuf,
    _folder: tempfile::TempDir,
}

struct Expected {
    path: PathBuf,
    line: usize,
    label: String,
    words: String,
    fixes: Vec<String>,
    notes: Vec<String>,
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let lines: Vec<&str> =
            text.trim_start().trim_end_matches([' ', '\n']).lines().map(str::trim_start).collect();
        let mut example = Example::parse(&lines.join("\n").replace("AGENT", AGENT));
        let (mut expected, mut cursor) = (Vec::<Expected>::new(), None);
        for file in &mut example.files {
            let (path, mut kept) = (file.path(&root), String::new());
            for line in file.text.lines() {
                if let Some((label, words)) = line.strip_prefix("#^ ").and_then(|rest| rest.split_once(' ')) {
                    let (line, label, words) = (kept.lines().count(), label.into(), words.into());
                    expected.push(Expected {
                        path: path.clone(),
                        line,
                        label,
                        words,
                        fixes: vec![],
                        notes: vec![],
                    });
                } else if let Some(title) = line.strip_prefix("#  fix: ") {
                    expected.last_mut().unwrap().fixes.push(title.into());
                } else if let Some(note) = line.strip_prefix("#  note: ") {
                    expected.last_mut().unwrap().notes.push(note.into());
                } else {
                    kept.extend([line, "\n"]);
                }
            }
            cursor = cursor.or(kept.find("$0").map(|offset| (path.into(), offset)));
            file.text = kept.replace("$0", "");
        }
        example.write(&root).unwrap();
        let mut workspace = Workspace::new(Inputs {
            machine: Environment::under(&root).machine(true, None),
            facts: vec![Facts::recorded(example.release, Basis::Named)],
            with_team: true,
            prices: Arc::new(Prices::built_in()),
        });
        workspace.add(Target::Folder(root.join("project")));
        Fixture { workspace, cursor, expected, root, _folder: folder }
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

    /// Every fix must parse, settle its finding and bring no error.
    pub fn assert_fixes_keep_their_promises(&mut self, finding: &Finding) {
        for fix in &finding.fixes {
            for change in &fix.changes {
                let errors = Document::parse(change.result().expect("edits that fit together")).errors;
                assert!(
                    errors.len() <= change.file.document.errors.len(),
                    "`{}` leaves {errors:?}",
                    fix.title
                );
            }
            let on_trial = Fix { is_proven: false, ..fix.clone() };
            assert!(self.workspace.vetted(&on_trial, finding).is_some(), "`{}` fails its trial", fix.title);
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
    let line = |finding: &Finding| finding.file.document.position(finding.span.start).0;
    let show = |found: &[Finding]| {
        let titles =
            |finding: &Finding| finding.fixes.iter().map(|fix| fix.title.clone()).collect::<Vec<_>>();
        let one =
            |f: &Finding| format!("\n{}: {} {} {:?} {:?}", line(f), label(f), f.message, f.notes, titles(f));
        found.iter().map(one).collect::<String>()
    };
    for expected in std::mem::take(&mut fixture.expected) {
        let matches = |finding: &Finding| {
            (*finding.file.path == *expected.path
                && line(finding) == expected.line
                && label(finding) == expected.label)
                && finding.message.contains(&expected.words)
                && expected.notes.iter().all(|words| finding.notes.iter().any(|note| note.contains(words)))
                && expected.fixes.len() <= finding.fixes.len()
                && expected.fixes.iter().zip(&finding.fixes).all(|(words, fix)| fix.title.contains(words))
        };
        let Some(place) = found.iter().position(matches) else {
            panic!(
                "no {} `{}` on line {}, among:{}",
                expected.label,
                expected.words,
                expected.line,
                show(&found)
            );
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
