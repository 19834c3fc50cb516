//! The documents that the editor has open. They are kept by path, and answered with the editor's own URI.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use arcstr::ArcStr;
use dashmap::DashMap;
use ropey::Rope;
use tower_lsp_server::gen_lsp_types::{Position, TextDocumentContentChangeEvent as Change, Uri};

use super::convert::Encoding;
use crate::codex::disk::{File, normalized};

#[derive(Clone)]
pub struct OpenDocument {
    pub uri: Uri,
    pub version: i32,
    pub real: Arc<Path>,
    pub(super) text: Rope,
    /// The text when it last matched the file on disk. `None` if it never has.
    pub(super) saved: Option<Rope>,
}

#[derive(Default)]
pub struct Documents {
    by_path: DashMap<PathBuf, OpenDocument>,
    /// Through links, one file may be open by several paths.
    paths_by_real: DashMap<Arc<Path>, Vec<PathBuf>>,
    /// The paths of the documents that were edited since the last `take_changed`.
    changed: Mutex<Vec<PathBuf>>,
}

/// `None` for a document that is no file, such as an old version from Git.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    Some(normalized(&uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?))
}

/// LSP follows RFC 3986, which allows fewer characters in a path than the `url` crate does.
pub fn uri_of(path: &Path) -> Option<Uri> {
    let mut uri = Uri::from_file_path(path).ok()?;
    let escape = |path: String, mark: char| path.replace(mark, &format!("%{:02X}", u32::from(mark)));
    uri.set_path(&['[', ']', '^', '|'].into_iter().fold(uri.path().to_owned(), escape));
    Some(uri)
}

impl Documents {
    pub fn open(&self, path: PathBuf, uri: Uri, version: i32, real: Arc<Path>, text: &str) {
        self.insert(path, OpenDocument { uri, version, real, text: Rope::from_str(text), saved: None });
    }

    fn insert(&self, path: PathBuf, document: OpenDocument) {
        self.remove(&path);
        self.paths_by_real.entry(document.real.clone()).or_default().push(path.clone());
        self.by_path.insert(path, document);
    }

    pub fn close(&self, uri: &Uri) -> Option<OpenDocument> {
        self.remove(&path_of(uri)?)
    }

    fn remove(&self, path: &Path) -> Option<OpenDocument> {
        let (_, document) = self.by_path.remove(path)?;
        self.paths_by_real.remove_if_mut(&document.real, |_, paths| {
            paths.retain(|other| other != path);
            paths.is_empty()
        });
        Some(document)
    }

    pub fn get(&self, uri: &Uri) -> Option<OpenDocument> {
        self.at(&path_of(uri)?)
    }

    fn at(&self, path: &Path) -> Option<OpenDocument> {
        Some(self.by_path.get(path)?.clone())
    }

    pub fn all(&self) -> Vec<(PathBuf, OpenDocument)> {
        self.by_path.iter().map(|entry| (entry.key().clone(), entry.clone())).collect()
    }

    pub fn change(&self, uri: &Uri, version: i32, changes: Vec<Change>, encoding: Encoding) {
        let Some(mut document) = path_of(uri).and_then(|path| self.by_path.get_mut(&path)) else { return };
        document.version = version;
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => {
                    document.text = Rope::from_str(&whole.text)
                }
                Change::TextDocumentContentChangePartial(part) => {
                    let [start, end] = [part.range.start, part.range.end]
                        .map(|position| index(&document.text, position, encoding));
                    document.text.remove(start.min(end)..start.max(end));
                    document.text.insert(start.min(end), &part.text);
                }
            }
        }
        self.changed.lock().unwrap_or_else(PoisonError::into_inner).push(document.key().clone());
    }

    pub fn mark_saved(&self, uri: &Uri) {
        if let Some(mut document) = path_of(uri).and_then(|path| self.by_path.get_mut(&path)) {
            document.saved = Some(document.text.clone());
        }
    }

    /// The documents that have changed since the last call.
    pub fn take_changed(&self) -> Vec<OpenDocument> {
        let mut paths = std::mem::take(&mut *self.changed.lock().unwrap_or_else(PoisonError::into_inner));
        paths.sort();
        paths.dedup();
        paths.iter().filter_map(|path| self.at(path)).collect()
    }

    pub fn showing(&self, real: &Path) -> Vec<OpenDocument> {
        let paths = self.paths_by_real.get(real);
        paths.iter().flat_map(|paths| paths.iter()).filter_map(|path| self.at(path)).collect()
    }

    /// The URI by which the editor knows a file, and its version if it is open.
    pub fn address(&self, file: &File) -> Option<(Uri, Option<i32>)> {
        match file.is_open.then(|| self.showing(&file.real).pop()).flatten() {
            Some(document) => Some((document.uri, Some(document.version))),
            None => Some((uri_of(&file.path)?, None)),
        }
    }

    /// Whether the editor shows an older text than the disk's, to which our edits don't apply.
    pub fn has_outdated(&self, file: &File) -> bool {
        !file.is_open && !self.showing(&file.real).is_empty() && file.real.exists()
    }

    /// Records that an open path now leads to another real file, as when a link changes.
    pub fn move_to(&self, path: &Path, real: &Arc<Path>) {
        if let Some(document) = self.at(path) {
            self.insert(path.to_owned(), OpenDocument { real: real.clone(), ..document });
        }
    }
}

impl OpenDocument {
    pub fn text(&self) -> ArcStr {
        String::from(&self.text).into()
    }

    pub fn is_saved(&self) -> bool {
        self.saved.as_ref() == Some(&self.text)
    }
}

fn index(text: &Rope, position: Position, encoding: Encoding) -> usize {
    let Some(line) = text.get_line(position.line as usize) else { return text.len_chars() };
    text.line_to_char(position.line as usize) + encoding.before(line.chars(), position.character).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// Worked out apart from the code under test, as an editor would.
    fn position(text: &str, offset: usize, encoding: Encoding) -> serde_json::Value {
        let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
        let line = before.rsplit('\n').next().unwrap();
        let character = [line.len(), line.encode_utf16().count(), line.chars().count()][encoding as usize];
        json!({ "line": before.matches('\n').count(), "character": character })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_run_of_edits_leaves_the_editors_text(
            encoding in prop::sample::select(&[Encoding::Utf8, Encoding::Utf16, Encoding::Utf32][..]),
            edits in prop::collection::vec((0..200_usize, 0..6_usize, "[a\r\né😀\u{2028}\u{c}\u{85}\u{feff}]{0,8}"), 1..40),
        ) {
            let path = std::env::temp_dir().join("a.toml");
            let uri = Uri::from_file_path(&path).unwrap();
            let (documents, mut text) = (Documents::default(), String::new());
            documents.open(path.clone(), uri.clone(), 0, path.into(), "");
            for (at, length, new) in edits {
                // No position lies between the two halves of a line's ending.
                let snap = |offset: usize| {
                    let offset = text.floor_char_boundary(offset);
                    offset - usize::from(text[..offset].ends_with('\r') && text[offset..].starts_with('\n'))
                };
                let start = snap(at % (text.len() + 1));
                let end = snap(start + length);
                let range = json!({ "start": position(&text, start, encoding), "end": position(&text, end, encoding) });
                documents.change(&uri, 1, vec![serde_json::from_value(json!({ "range": range, "text": new })).unwrap()], encoding);
                text.replace_range(start..end, &new);
                prop_assert_eq!(documents.get(&uri).unwrap().text(), text.as_str());
            }
        }
    }
}
