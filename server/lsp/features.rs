//! The requests about one document, answered from `ide`.

use tower_lsp_server::gen_lsp_types::*;

use super::convert::Ruler;
use super::state::{Server, State};
use crate::analysis::Context;
use crate::codex::roster::State as AgentState;
use crate::ide::completion::{self, Kind};
use crate::ide::navigation::{self, Symbol};
use crate::ide::{hints, hover};
use crate::syntax::{Span, Value};
use crate::text::plain;

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

impl Server {
    /// `None` for a document that isn't Codex's.
    fn about<T>(&self, uri: &Uri, answer: impl FnOnce(&State, &Context, &Ruler) -> Option<T>) -> Option<T> {
        self.catch_up();
        let document = self.documents.get(uri)?;
        self.with(|state| {
            let cx = *state.workspace.contexts(&document.real).first()?;
            answer(state, &cx, &Ruler::new(cx.file(), state.abilities.encoding))
        })?
    }

    /// A look at an agent is the cue to read its newest runs.
    pub fn want_usage(&self) {
        if self.with(|state| !std::mem::replace(&mut state.background.wants_usage, true)) == Some(true) {
            self.unsettled.notify_one();
        }
    }

    pub fn hover(&self, at: &TextDocumentPositionParams) -> Option<Hover> {
        self.want_usage();
        self.about(&at.text_document.uri, |_, cx, ruler| {
            let (span, text) = hover::hover(cx, ruler.offset(at.position))?;
            Some(Hover { contents: Contents::MarkupContent(markdown(text)), range: Some(ruler.range(span)) })
        })
    }

    pub fn complete(&self, at: &TextDocumentPositionParams) -> Option<CompletionResponse> {
        self.about(&at.text_document.uri, |state, cx, ruler| {
            let (word, found) = completion::complete(cx, ruler.offset(at.position))?;
            let range = ruler.range(word);
            let items = found.into_iter().enumerate().map(|(rank, found)| {
                let snippet = found.snippet.filter(|_| state.abilities.takes_snippets);
                CompletionItem {
                    label: found.label,
                    kind: Some(match found.kind {
                        Kind::Key => CompletionItemKind::Property,
                        Kind::Table => CompletionItemKind::Module,
                        Kind::Value => CompletionItemKind::Value,
                        Kind::File => CompletionItemKind::File,
                        Kind::Folder => CompletionItemKind::Folder,
                        Kind::Snippet => CompletionItemKind::Snippet,
                    }),
                    label_details: found
                        .detail
                        .clone()
                        .map(|detail| CompletionItemLabelDetails { detail: None, description: Some(detail) }),
                    detail: found.detail,
                    documentation: found.about.map(|about| Documentation::MarkupContent(markdown(about))),
                    sort_text: Some(format!("{rank:04}")),
                    insert_text_format: snippet.is_some().then_some(InsertTextFormat::Snippet),
                    text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit {
                        range,
                        new_text: snippet.unwrap_or(found.text),
                    })),
                    ..CompletionItem::default()
                }
            });
            Some(CompletionResponse::CompletionItemList(items.collect()))
        })
    }

    pub fn inlay_hints(&self, uri: &Uri, range: Range) -> Option<Vec<InlayHint>> {
        self.about(uri, |state, cx, ruler| {
            let shown = cx.document().lines_of(ruler.span(range));
            let found = if state.config.inlay_hints { hints::inlay_hints(cx) } else { Vec::new() };
            let hints = found.into_iter().filter(|&(offset, _)| shown.touches(Span::at(offset))).map(
                |(offset, text)| InlayHint {
                    position: ruler.position(offset),
                    label: Label::String(text),
                    padding_left: Some(true),
                    kind: None,
                    text_edits: None,
                    tooltip: None,
                    padding_right: None,
                    data: None,
                },
            );
            Some(hints.collect())
        })
    }

    pub fn lenses(&self, uri: &Uri) -> Option<Vec<CodeLens>> {
        self.want_usage();
        self.about(uri, |state, cx, ruler| {
            let found = if state.config.code_lens { hints::lenses(cx) } else { Vec::new() };
            // With no command, a lens is plain text.
            let text = |title| Command { title, tooltip: None, command: String::new(), arguments: None };
            Some(
                found
                    .into_iter()
                    .map(|(span, title)| CodeLens {
                        range: ruler.range(span),
                        command: Some(text(title)),
                        data: None,
                    })
                    .collect(),
            )
        })
    }

    pub fn definitions(&self, at: &TextDocumentPositionParams) -> Option<DefinitionResponse> {
        self.about(&at.text_document.uri, |state, cx, ruler| {
            let places = navigation::definitions(cx, ruler.offset(at.position));
            let locations: Vec<_> =
                places.iter().filter_map(|place| self.location(place, state.abilities.encoding)).collect();
            (!locations.is_empty())
                .then_some(DefinitionResponse::Definition(Definition::LocationList(locations)))
        })
    }

    pub fn links(&self, uri: &Uri) -> Option<Vec<DocumentLink>> {
        self.about(uri, |_, cx, ruler| {
            let link = |(span, path)| DocumentLink {
                range: ruler.range(span),
                target: Uri::from_file_path(path).ok(),
                tooltip: None,
                data: None,
            };
            Some(navigation::links(cx).into_iter().map(link).collect())
        })
    }

    pub fn symbols(&self, uri: &Uri) -> Option<DocumentSymbolResponse> {
        self.about(uri, |_, cx, ruler| {
            Some(DocumentSymbolResponse::DocumentSymbolList(outline(navigation::symbols(cx.root()), ruler)))
        })
    }

    pub fn find_agents(&self, query: &str) -> Option<WorkspaceSymbolResponse> {
        self.catch_up();
        self.with(|state| {
            self.load_editors_folders(state);
            let query = query.to_lowercase();
            let mut seen = rustc_hash::FxHashSet::default();
            let mut symbols = Vec::new();
            for setup in state.workspace.views().map(|view| view.setup_if_trusted()) {
                for definition in setup
                    .roster
                    .definitions
                    .iter()
                    .filter(|definition| is_abbreviation(&query, &definition.name))
                {
                    let place = definition.place();
                    let state_or_model = match definition.state {
                        AgentState::Active | AgentState::Replaced => {
                            plain(&setup.spawn(Some(definition)).model.value)
                        }
                        _ => "dropped".to_owned(),
                    };
                    let base = BaseSymbolInformation {
                        name: label(&definition.name),
                        kind: SymbolKind::Class,
                        tags: None,
                        container_name: Some(state_or_model),
                    };
                    let location = self
                        .location(&place, state.abilities.encoding)
                        .filter(|_| seen.insert((place.file.real.clone(), place.span)));
                    #[expect(deprecated, reason = "the field has no default")]
                    symbols.extend(location.map(|location| SymbolInformation {
                        location,
                        base_symbol_information: base,
                        deprecated: None,
                    }));
                }
            }
            WorkspaceSymbolResponse::SymbolInformationList(symbols)
        })
    }
}

fn is_abbreviation(lower_case: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    lower_case.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

/// Editors refuse a symbol whose name is blank.
fn label(name: &str) -> String {
    if name.trim().is_empty() { "\"\"".to_owned() } else { plain(name) }
}

fn outline(symbols: Vec<Symbol>, ruler: &Ruler) -> Vec<DocumentSymbol> {
    #[expect(deprecated, reason = "the field has no default")]
    let convert = |Symbol { entry, span, children }| DocumentSymbol {
        name: label(&entry.key),
        kind: match entry.item.value {
            Value::Table(_) => SymbolKind::Object,
            Value::Array(_) => SymbolKind::Array,
            _ => SymbolKind::Property,
        },
        range: ruler.range(span),
        selection_range: ruler.range(entry.key_span),
        children: Some(outline(children, ruler)).filter(|children| !children.is_empty()),
        detail: None,
        tags: None,
        deprecated: None,
    };
    symbols.into_iter().map(convert).collect()
}
