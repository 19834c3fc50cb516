//! Definitions, links and symbols.

use std::path::PathBuf;

use super::agents_in;
use crate::analysis::{Context, Subject};
use crate::codex::disk::{Kind, Place};
use crate::codex::paths::written_paths;
use crate::codex::roster::State;
use crate::codex::spawn::Stage;
use crate::syntax::{Entry, Span, Table};

/// The targets of "Go to Definition". A declaration or a path leads to its file. An agent leads to the one that it
/// replaces and the settings that it inherits. A key leads to the same key in other layers.
pub fn definitions(cx: &Context, offset: usize) -> Vec<Place> {
    let at = Span::at(offset);
    if let Some((_, path)) = links(cx).into_iter().find(|(span, _)| span.touches(at)) {
        return vec![Place::new(&cx.disk.blank(&path), Span::at(0))];
    }
    let Some((path, entry)) = cx.root().entry_at(offset) else { return Vec::new() };
    let named =
        agents_in(cx).into_iter().find(|(_, name)| *name == entry.key_span || *name == entry.item.span);
    match (named, cx.subject) {
        (Some((definition, _)), Subject::Config(_)) if let Some(agent) = &definition.file => {
            vec![Place::new(&agent.file, Span::at(0))]
        }
        (Some((definition, _)), _) => {
            let other = match definition.state {
                State::Duplicate(first) => Some(first),
                _ => definition.replaces,
            };
            let thread = cx.setup.spawn(Some(definition));
            let inherited = [Some(thread.model), thread.effort, thread.tier]
                .into_iter()
                .flatten()
                .filter(|setting| setting.step != Stage::Agent);
            let table = definition.declaration.as_ref().filter(|table| table.config.real != cx.file().real);
            let mut places = Vec::from_iter(other.map(|other| cx.setup.roster.definitions[other].place()));
            places.extend(inherited.filter_map(|setting| setting.place));
            places.extend(table.map(|table| Place::new(&table.config, table.entry.key_span)));
            places
        }
        (None, _) => {
            let others = cx.setup.config.parts.iter().rev().filter(|part| !part.file.is_at(&cx.file().real));
            others.filter_map(|part| Some(Place::new(&part.file, part.kept.find(&path)?.key_span))).collect()
        }
    }
}

/// Each written path that names an existing file, with its span inside the quotes.
pub fn links(cx: &Context) -> Vec<(Span, PathBuf)> {
    let link = |item: &crate::syntax::Item| {
        let path = cx.disk.resolve(item.as_str()?, cx.file().folder(), cx.setup.home.as_deref());
        (cx.disk.node(&path).kind == Kind::File)
            .then(|| (Span::new(item.span.start + 1, item.span.end - 1), path))
    };
    written_paths(cx.root()).into_iter().filter_map(|(_, item)| link(item)).collect()
}

pub struct Symbol<'a> {
    pub entry: &'a Entry,
    /// Covers the entry's key and value, and its children.
    pub span: Span,
    pub children: Vec<Symbol<'a>>,
}

pub fn symbols(table: &Table) -> Vec<Symbol<'_>> {
    // Nobody reads an outline of thousands of `[projects]`.
    table.entries.iter().take(1_000).map(symbol).collect()
}

fn symbol(entry: &Entry) -> Symbol<'_> {
    let children = entry.item.as_table().map(symbols).unwrap_or_default();
    let spans = children.iter().map(|child| child.span).chain([entry.item.span]);
    let span =
        spans.fold(entry.key_span, |all, span| Span::new(all.start.min(span.start), all.end.max(span.end)));
    Symbol { entry, span, children }
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    fn targets(files: &str) -> Vec<String> {
        Fixture::new(files).at_cursor(|cx, offset| {
            super::definitions(cx, offset).iter().map(|place| cx.setup.show_place(place)).collect()
        })
    }

    #[test]
    fn a_declaration_leads_to_its_file() {
        for table in ["[agents.$0a]\nconfig_file = \"b.toml\"", "[agents.a]\nconfig_file = \"b$0.toml\""] {
            assert_eq!(
                targets(&format!("# .codex/config.toml\n{table}\n# .codex/b.toml\nAGENT")),
                [".codex/b.toml:1"]
            );
        }
    }

    #[test]
    fn an_agent_leads_to_what_it_replaces_and_inherits() {
        let files = "# ~/.codex/config.toml\n\nmodel = \"gpt-6-sol\"\n# ~/.codex/agents/a.toml\nAGENT\n\
                     # .codex/agents/b.toml\nname = \"$0scout\"\ndeveloper_instructions = \"i\"";
        assert_eq!(targets(files), ["~/.codex/agents/a.toml:1", "~/.codex/config.toml:2"]);
    }
}
