//! Puts any text through the whole analysis, and panics where a promise is broken. The fuzzer runs it too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use codex_agents_lsp::internals::codex::layers::Machine;
use codex_agents_lsp::internals::codex::{Basis, Facts, recorded};
use codex_agents_lsp::internals::ide::{actions, completion, hints, hover, navigation};
use codex_agents_lsp::internals::pricing::Prices;
use codex_agents_lsp::internals::syntax::{Document, Item, Piece, Span, Table};
use codex_agents_lsp::internals::workspace::{Fixes, Inputs, Workspace};

/// Lines, and parts of lines, to build texts from.
pub static PIECES: [&str; 52] = [
    "\n",
    "\r\n",
    "\r",
    " ",
    "=",
    " = ",
    ".",
    ",",
    "[",
    "]",
    "[[",
    "]]",
    "{",
    "}",
    "\"",
    "'",
    "\"\"\"",
    "'''",
    "#",
    "\\",
    "é",
    "😀",
    "\u{feff}",
    "\u{0}",
    "1",
    "true",
    "x",
    "model",
    "agents",
    "name = \"scout\"\n",
    "name = \"other\"\n",
    "description = \"d\"\n",
    "developer_instructions = '''\nGo.\n'''\n",
    "model = \"gpt-5.6-luna\"\n",
    "model = \"gpt-5.4\"\n",
    "model = 5\n",
    "model_reasoning_effort = \"ultra\"\n",
    "reasoning_effort = \"high\"\n",
    "color = \"red\" # note\n",
    "tools = [\"a\", # b\n]\n",
    "[agents]\n",
    "[agents.scout]\n",
    "[[agents]]\n",
    "config_file = \"agents/a.toml\"\n",
    "default_subagent_model = \"gpt-6-luna\"\n",
    "agents = { max_threads = 0, a.b = 1 }\n",
    "[features]\n",
    "collab = false\n",
    "sandbox_mode = \"readonly\"\n",
    "# codex-agents-lsp: allow(unknown-key)\n",
    "[rules]\n",
    "codex_versions = [\"0.146.0\"]\n",
];

/// Our reading of a text must be that of Codex's parser, and a bad text must still give spans inside it.
pub fn check_syntax(text: &str) {
    let document = Document::parse(text);
    match toml_edit::Document::parse(text) {
        Ok(theirs) => {
            assert!(document.errors.is_empty() && is_same(&document.root, theirs.as_table()), "{document:?}")
        }
        Err(_) => assert!(!document.errors.is_empty(), "invalid TOML has no error"),
    }
    let is_inside = |span: Span| assert!(text.get(span.range()).is_some(), "{span:?} is not in the text");
    document.errors.iter().for_each(|error| is_inside(error.span));
    document.root.walk(&mut |_, entry| is_inside(entry.item.span));
    document.language.pieces(text, &mut |(Piece::Comment(span) | Piece::Value { span, .. })| is_inside(span));
}

fn is_same(ours: &Table, theirs: &dyn toml_edit::TableLike) -> bool {
    let is_same_item = |ours: &Item, theirs: &toml_edit::Item| match (ours.as_table(), theirs.as_table_like())
    {
        (Some(ours), Some(theirs)) => is_same(ours, theirs),
        (None, None) => {
            (ours.as_str() == theirs.as_str() || theirs.is_datetime())
                && ours.as_array().is_some() == (theirs.is_array() || theirs.is_array_of_tables())
        }
        _ => false,
    };
    ours.entries.len() == theirs.len()
        && ours
            .entries
            .iter()
            .all(|entry| theirs.get(&entry.key).is_some_and(|item| is_same_item(&entry.item, item)))
}

/// A byte that isn't ASCII stands for a whole piece of TOML, so that a fuzzer's short inputs go deep.
pub fn text_of(bytes: &[u8]) -> String {
    let piece = |&byte: &u8| {
        if byte.is_ascii() {
            char::from(byte).into()
        } else {
            PIECES[usize::from(byte) % PIECES.len()].to_owned()
        }
    };
    bytes.iter().map(piece).collect()
}

pub struct Exercise {
    workspace: Workspace,
    files: [PathBuf; 3],
}

impl Exercise {
    /// Its files are buffers in a folder that doesn't exist.
    pub fn new() -> Exercise {
        let facts = vec![Facts::recorded(recorded::newest(), Basis::Named)];
        let inputs = Inputs {
            machine: Machine::default(),
            facts,
            with_team: true,
            prices: Arc::new(Prices::built_in()),
        };
        let folder = std::env::temp_dir().join("codex-agents-lsp-nowhere").join(".codex");
        let files = [
            folder.join("agents").join("a.toml"),
            folder.join("config.toml"),
            folder.join("agents-lsp.toml"),
        ];
        Exercise { workspace: Workspace::new(inputs), files }
    }

    /// Reads the text as one kind of file, and asks everything at these offsets.
    pub fn run(&mut self, kind: usize, text: &str, offsets: &[usize]) {
        check_syntax(text);
        let real = self.workspace.open(&self.files[kind % 3].clone(), text.into());
        for finding in self.workspace.findings(&real, Fixes::At(Span::new(0, usize::MAX))) {
            assert!(
                text.get(finding.span.range()).is_some() && !finding.message.contains("is a bug"),
                "{}",
                finding.message
            );
        }
        for offset in offsets.iter().map(|offset| text.floor_char_boundary(offset % (text.len() + 1))) {
            self.ask(&real, text, offset);
        }
        self.workspace.close(&real);
    }

    fn ask(&mut self, real: &Path, text: &str, offset: usize) {
        let cx = self.workspace.contexts(real)[0];
        let spans = hover::hover(&self.workspace.contexts(real), offset)
            .map(|found| found.0)
            .into_iter()
            .chain(completion::complete(&cx, offset).map(|found| found.0));
        let spans = spans
            .chain(hints::lenses(&cx).into_iter().map(|found| found.0))
            .chain(navigation::links(&cx).into_iter().map(|found| found.0));
        let spans = spans.chain(hints::inlay_hints(&cx).into_iter().map(|found| Span::at(found.0)));
        for span in spans.chain(navigation::symbols(cx.root()).into_iter().map(|symbol| symbol.span)) {
            assert!(text.get(span.range()).is_some(), "{span:?} is not in the text");
        }
        navigation::definitions(&cx, offset);
        for action in actions::at(&mut self.workspace, real, Span::at(offset)) {
            for change in &action.fix.changes {
                let result = Document::parse(
                    change.result().unwrap_or_else(|| panic!("the edits of `{}` overlap", action.fix.title)),
                );
                assert!(
                    result.errors.is_empty() || !change.file.document.errors.is_empty(),
                    "`{}` breaks the file",
                    action.fix.title
                );
            }
        }
    }
}
