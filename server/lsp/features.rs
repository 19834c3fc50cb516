//! The requests about one document, answered from `ide`.

use tower_lsp_server::gen_lsp_types::*;

use super::convert::Ruler;
use super::documents::uri_of;
use super::state::{Server, ServerState};
use crate::analysis::Context;
use crate::codex::roster::State;
use crate::ide::completion::{self, CompletionKind};
use crate::ide::navigation::{self, Symbol};
use crate::ide::{hints, hover};
use crate::syntax::{Span, Value};
use crate::text::{is_abbreviation, plain};

fn markup(markdown: String, is_rendered: bool) -> MarkupContent {
    if is_rendered {
        return MarkupContent { kind: MarkupKind::Markdown, value: markdown };
    }
    // Our Markdown has only lists, fences, code spans and bold. Users' text is in the spans, and stays as it is.
    let plain_line = |line: &str| -> String {
        let parts = line.split('`').enumerate();
        parts
            .map(|(index, part)| if index % 2 == 0 { part.replace("**", "") } else { part.to_owned() })
            .collect()
    };
    let lines: Vec<_> = markdown.lines().filter(|line| !line.starts_with("```")).map(plain_line).collect();
    MarkupContent { kind: MarkupKind::PlainText, value: lines.join("\n") }
}

impl Server {
    /// Calls `answer` with a document's up-to-date context. `None` for a document that isn't Codex's.
    pub fn with_document<T>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&ServerState, &Context, &Ruler) -> Option<T>,
    ) -> Option<T> {
        let real = self.catch_up_on(uri)?;
        self.with(|state| {
            let cx = *state.workspace.contexts(&real).first()?;
            answer(state, &cx, &Ruler::new(cx.file(), state.abilities.encoding))
        })?
    }

    /// Asks the background task to read new rollouts, because the user is looking at agents.
    pub fn want_usage(&self) {
        if self.with(|state| !std::mem::replace(&mut state.background.wants_usage, true)) == Some(true) {
            self.background_work.notify_one();
        }
    }

    pub fn hover(&self, at: &TextDocumentPositionParams) -> Option<Hover> {
        self.want_usage();
        self.with_document(&at.text_document.uri, |state, cx, ruler| {
            let (span, text) =
                hover::hover(&state.workspace.contexts(&cx.file().real), ruler.offset(at.position))?;
            let contents = Contents::MarkupContent(markup(text, state.abilities.markdown_in_hovers));
            Some(Hover { contents, range: Some(ruler.range(span)) })
        })
    }

    /// Typing a space brings a list only after `=`.
    pub fn complete(&self, at: &TextDocumentPositionParams, typed_space: bool) -> Option<CompletionResponse> {
        self.with_document(&at.text_document.uri, |state, cx, ruler| {
            let offset = ruler.offset(at.position);
            if typed_space && !cx.document().text[..offset].ends_with("= ") {
                return None;
            }
            let (word, found) = completion::complete(cx, offset)?;
            let (range, abilities) = (ruler.range(word), state.abilities);
            let written = cx.document().slice(word);
            // Editors hide whatever doesn't match the word.
            let filter_text = completion::replaces_value(written, &found).then(|| written.to_owned());
            let items =
                found.into_iter().enumerate().map(|(rank, found)| {
                    let snippet = found.snippet.filter(|_| abilities.takes_snippets);
                    CompletionItem {
                        label: found.label,
                        kind: Some(match found.kind {
                            CompletionKind::Key => CompletionItemKind::Property,
                            CompletionKind::Table => CompletionItemKind::Module,
                            CompletionKind::Value => CompletionItemKind::Value,
                            CompletionKind::Folder if abilities.has_folder_completions => {
                                CompletionItemKind::Folder
                            }
                            CompletionKind::File | CompletionKind::Folder => CompletionItemKind::File,
                            CompletionKind::Snippet => CompletionItemKind::Snippet,
                        }),
                        label_details: found.detail.clone().filter(|_| abilities.shows_label_details).map(
                            |detail| CompletionItemLabelDetails { detail: None, description: Some(detail) },
                        ),
                        detail: found.detail,
                        documentation: found.about.map(|about| match abilities.markdown_in_completions {
                            true => markup(about, true).into(),
                            false => markup(about, false).value.into(),
                        }),
                        filter_text: filter_text.clone(),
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
        self.with_document(uri, |state, cx, ruler| {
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
        self.with_document(uri, |state, cx, ruler| {
            let found = if state.config.code_lens { hints::lenses(cx) } else { Vec::new() };
            // With no command, a lens is plain text.
            let text = |title| Command { title, tooltip: None, command: String::new(), arguments: None };
            let lens =
                |(span, title)| CodeLens { range: ruler.range(span), command: Some(text(title)), data: None };
            Some(found.into_iter().map(lens).collect())
        })
    }

    pub fn definitions(&self, at: &TextDocumentPositionParams) -> Option<DefinitionResponse> {
        self.with_document(&at.text_document.uri, |state, cx, ruler| {
            let places = navigation::definitions(cx, ruler.offset(at.position));
            let locations: Vec<_> =
                places.iter().filter_map(|place| self.location(place, state.abilities.encoding)).collect();
            (!locations.is_empty())
                .then_some(DefinitionResponse::Definition(Definition::LocationList(locations)))
        })
    }

    pub fn links(&self, uri: &Uri) -> Option<Vec<DocumentLink>> {
        self.with_document(uri, |_, cx, ruler| {
            let link = |(span, path): (_, std::path::PathBuf)| DocumentLink {
                range: ruler.range(span),
                target: uri_of(&path),
                tooltip: None,
                data: None,
            };
            Some(navigation::links(cx).into_iter().map(link).collect())
        })
    }

    pub fn symbols(&self, uri: &Uri) -> Option<DocumentSymbolResponse> {
        self.with_document(uri, |state, cx, ruler| {
            let outline = outline(navigation::symbols(cx.root()), ruler);
            Some(if state.abilities.nests_symbols {
                outline.into()
            } else {
                flattened(outline, None, uri).into()
            })
        })
    }

    pub fn find_agents(&self, query: &str) -> Option<WorkspaceSymbolResponse> {
        self.catch_up();
        self.with(|state| {
            state.load_top_projects();
            self.background_work.notify_one();
            let mut seen = rustc_hash::FxHashSet::default();
            let mut symbols = Vec::new();
            for setup in state.workspace.views().map(|view| view.setup_if_trusted()) {
                for definition in
                    setup.roster.definitions.iter().filter(|it| is_abbreviation(query, &it.name))
                {
                    let place = definition.place();
                    if !seen.insert((place.file.real.clone(), place.span))
                        || state.projects.excludes(&place.file.path)
                    {
                        continue;
                    }
                    let state_or_model = match definition.state {
                        State::Active | State::Replaced => plain(&setup.spawn(Some(definition)).model.value),
                        _ => "dropped".to_owned(),
                    };
                    let base = BaseSymbolInformation {
                        name: label(&definition.name),
                        kind: SymbolKind::Class,
                        tags: None,
                        container_name: Some(state_or_model),
                    };
                    let location = self.location(&place, state.abilities.encoding);
                    symbols.extend(location.map(|location| symbol_at(location, base)));
                }
            }
            WorkspaceSymbolResponse::SymbolInformationList(symbols)
        })
    }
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
            Value::Table(_) => SymbolKind::Namespace,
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

fn flattened(outline: Vec<DocumentSymbol>, container: Option<&str>, uri: &Uri) -> Vec<SymbolInformation> {
    let flatten = |DocumentSymbol { name, kind, range, children, .. }| {
        let below = flattened(children.unwrap_or_default(), Some(&name), uri);
        let base =
            BaseSymbolInformation { name, kind, tags: None, container_name: container.map(str::to_owned) };
        std::iter::once(symbol_at(Location { uri: uri.clone(), range }, base)).chain(below)
    };
    outline.into_iter().flat_map(flatten).collect()
}

#[expect(deprecated, reason = "the field has no default")]
fn symbol_at(location: Location, base_symbol_information: BaseSymbolInformation) -> SymbolInformation {
    SymbolInformation { location, base_symbol_information, deprecated: None }
}
