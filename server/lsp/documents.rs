//! The documents that the editor has open. They are kept by path, and answered with the editor's own URI.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use dashmap::DashMap;
use ropey::Rope;
use tower_lsp_server::gen_lsp_types::{Position, TextDocumentContentChangeEvent as Change, Uri};

use super::convert::Encoding;
use crate::codex::disk::{File, normalized};

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub real: Arc<Path>,
    text: Rope,
    /// It has changed since the analysis last took it in.
    is_ahead: bool,
}

pub struct Documents(DashMap<PathBuf, Document>);

/// `None` for a document that is no file, such as an old version from Git.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    Some(normalized(&uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?))
}

impl Documents {
    pub fn new() -> Documents {
        Documents(DashMap::with_shard_amount(2))
    }

    pub fn open(&self, path: PathBuf, uri: Uri, version: i32, real: Arc<Path>, text: &str) {
        self.0.insert(path, Document { uri, version, real, text: Rope::from_str(text), is_ahead: false });
    }

    /// Another document of the same file, opened by another path, takes the closed one's place.
    pub fn close(&self, uri: &Uri) -> Option<(Document, Option<ArcStr>)> {
        let (_, closed) = self.0.remove(&path_of(uri)?)?;
        let twin = self.showing(&closed.real).first().map(Document::text);
        Some((closed, twin))
    }

    pub fn get(&self, uri: &Uri) -> Option<Document> {
        Some(self.0.get(&path_of(uri)?)?.clone())
    }

    pub fn change(&self, uri: &Uri, version: i32, changes: Vec<Change>, encoding: Encoding) {
        let Some(mut document) = path_of(uri).and_then(|path| self.0.get_mut(&path)) else { return };
        (document.version, document.is_ahead) = (version, true);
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
    }

    /// The documents that have changed since the last call.
    pub fn take_changed(&self) -> Vec<Document> {
        self.0
            .iter_mut()
            .filter_map(|mut document| std::mem::take(&mut document.is_ahead).then(|| document.clone()))
            .collect()
    }

    pub fn showing(&self, real: &Path) -> Vec<Document> {
        self.0.iter().filter(|document| *document.real == *real).map(|document| document.clone()).collect()
    }

    /// The URI by which the editor knows a file, and its version if it is open.
    pub fn address(&self, file: &File) -> Option<(Uri, Option<i32>)> {
        match file.is_open.then(|| self.showing(&file.real).pop()).flatten() {
            Some(document) => Some((document.uri, Some(document.version))),
            None => Some((Uri::from_file_path(&file.path).ok()?, None)),
        }
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.iter().map(|document| document.key().clone()).collect()
    }

    /// Follows a document whose path has come to lead to another file. Returns the old real path and the text.
    pub fn move_to(&self, path: &Path, real: &Arc<Path>) -> Option<(Arc<Path>, ArcStr)> {
        let mut document = self.0.get_mut(path).filter(|document| document.real != *real)?;
        Some((std::mem::replace(&mut document.real, real.clone()), document.text()))
    }
}

impl Document {
    pub fn text(&self) -> ArcStr {
        if self.text.len_bytes() == 0 {
            return ArcStr::new();
        }
        ArcStr::init_with(self.text.len_bytes(), |bytes| {
            // The room is exactly enough.
            let _ = self.text.write_to(bytes);
        })
        .expect("a rope holds UTF-8")
    }
}

fn index(text: &Rope, position: Position, encoding: Encoding) -> usize {
    match text.get_line(position.line as usize) {
        Some(line) => {
            text.line_to_char(position.line as usize)
                + encoding.before(line.chars(), position.character).count()
        }
        None => text.len_chars(),
    }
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
            let (documents, mut text) = (Documents::new(), String::new());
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
