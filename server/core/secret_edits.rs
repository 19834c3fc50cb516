//! Tells an edit that copies a secret, such as one that moves a key, from one that can be printed.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::secrets::{Comments, redacted};
use crate::codex::disk::File;
use crate::fixes::Fix;

/// A shorter word is hidden somewhere in most files.
const SHORTEST_WORD: usize = 3;

/// By real path, the words that masking hides wherever they are in that file.
#[derive(Default)]
pub struct HiddenWords(FxHashMap<Arc<Path>, FxHashSet<String>>);

impl HiddenWords {
    /// Whether a fix writes a word that is hidden in one of its files, or in the file of its finding.
    pub fn are_copied_by(&mut self, fix: &Fix, flagged: &Arc<File>) -> bool {
        let edits = fix.changes.iter().flat_map(|change| &change.edits);
        // The title is printed anyway, and most fixes write nothing else.
        let is_not_in_title = |word: &&str| words(&fix.title).all(|in_title| in_title != *word);
        let written: Vec<&str> = edits.flat_map(|edit| words(&edit.text)).filter(is_not_in_title).collect();
        let mut files = fix.changes.iter().map(|change| &change.file).chain([flagged]);
        !written.is_empty()
            && files.any(|file| {
                let hidden = self.0.entry(file.real.clone()).or_insert_with(|| hidden_in(file));
                written.iter().any(|&word| hidden.contains(word))
            })
    }
}

fn hidden_in(file: &File) -> FxHashSet<String> {
    let masked = redacted(&file.document, Comments::Shown);
    let shown: FxHashSet<&str> = words(&masked).collect();
    words(&file.document.text).filter(|word| !shown.contains(word)).map(str::to_owned).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.len() >= SHORTEST_WORD)
}
