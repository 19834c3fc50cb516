//! Expected findings, written below the lines that they are on.
//!
//! ```text
//! model = "sonnet"
//!         ^^^^^^^^ warning[unknown-model] words of the message
//! #  fix: words of the first fix's title
//! #  note: words of a note
//! ```
//!
//! The carets mark the exact range. `^^^...` is one that goes on past its line, and `|` an empty one.
//! Info and hints count only for a rule that a marker, or an `# only RULE` line, names.

use std::path::{Path, PathBuf};

use crate::rules::Finding;

#[derive(Debug)]
pub struct Expected {
    path: PathBuf,
    /// From one.
    line: usize,
    /// As `marker` writes it.
    marker: String,
    words: String,
    fixes: Vec<String>,
    notes: Vec<String>,
}

impl Expected {
    pub fn matches(&self, finding: &Finding) -> bool {
        *finding.file.path == *self.path
            && finding.file.document.position(finding.span.start).0 == self.line
            && marker(finding) == self.marker
            && finding.message.contains(&self.words)
            && self.notes.iter().all(|words| finding.notes.iter().any(|note| note.contains(words)))
            && self.fixes.len() <= finding.fixes.len()
            && self.fixes.iter().zip(&finding.fixes).all(|(words, fix)| fix.title.contains(words))
    }
}

/// The text less the indentation of its first line.
pub fn unindented(text: &str) -> String {
    let text = text.trim_start_matches('\n').trim_end_matches([' ', '\n']);
    let indent = &text[..text.len() - text.trim_start().len()];
    Vec::from_iter(text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line))).join("\n")
}

/// Takes the markers out of a file's text.
pub fn extract(text: &str, path: &Path, expected: &mut Vec<Expected>) -> String {
    let mut kept = String::new();
    for line in text.lines() {
        let is_marker = line.trim_start().starts_with(['^', '|']);
        if let Some(at) = line.find("] ").filter(|_| is_marker) {
            let (marker, words) = (line[..=at].to_owned(), line[at + 2..].to_owned());
            let (path, line) = (path.to_owned(), kept.lines().count());
            expected.push(Expected { path, line, marker, words, fixes: vec![], notes: vec![] });
        } else if let Some(title) = line.strip_prefix("#  fix: ") {
            expected.last_mut().unwrap().fixes.push(title.into());
        } else if let Some(note) = line.strip_prefix("#  note: ") {
            expected.last_mut().unwrap().notes.push(note.into());
        } else {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

/// The carets and label that a finding has.
pub fn marker(finding: &Finding) -> String {
    let text = &finding.file.document.text;
    let before = text[..finding.span.start].rsplit('\n').next().unwrap();
    let marked = text[finding.span.start..finding.span.end].trim_end_matches('\n');
    let carets = |text: &str| "^".repeat(text.chars().count());
    let range = match marked.split_once('\n') {
        Some((first, _)) => carets(first) + "...",
        None if marked.is_empty() => "|".to_owned(),
        None => carets(marked),
    };
    format!("{}{range} {}", " ".repeat(before.chars().count()), super::label(finding))
}
