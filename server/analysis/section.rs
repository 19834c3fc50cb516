//! A table of one config, paired with the same table after all layers are merged, so that a rule judges only the values
//! in force.

use rustc_hash::FxHashMap;

use super::{Context, Subject};
use crate::syntax::{Entry, Span, Table, dotted};
use crate::text::code;

/// This file's entry at a path, if Codex uses it and not another layer's.
pub fn entry_in_force<'a>(cx: &Context<'a>, path: &[&str]) -> Option<&'a Entry> {
    cx.root().find(path).filter(|_| cx.setup.config.is_in_force(cx.file(), path))
}

/// `` `[mcp_servers.docs]` ``, for a message.
pub fn header(path: &[&str]) -> String {
    code(&format!("[{}]", dotted(path)))
}

#[derive(Clone)]
pub struct Section<'a> {
    pub path: Vec<&'a str>,
    pub key_span: Span,
    /// The table as this file has it.
    pub own: &'a Table,
    pub merged: &'a Table,
}

impl<'a> Section<'a> {
    /// The file's top level. An agent file is not merged with anything.
    pub fn root(cx: &Context<'a>) -> Section<'a> {
        let (own, merged) = match cx.subject {
            Subject::Config(config) => (&config.kept, &cx.setup.config.merged),
            _ => (cx.root(), cx.root()),
        };
        Section { path: Vec::new(), key_span: Span::at(0), own, merged }
    }

    pub fn name(&self) -> &'a str {
        self.path.last().copied().unwrap_or_default()
    }

    pub fn path_to(&self, key: &'a str) -> Vec<&'a str> {
        [&self.path[..], &[key]].concat()
    }

    /// This file's entry for a key, unless a higher layer changes it.
    pub fn get(&self, key: &str) -> Option<&'a Entry> {
        self.own.get(key).filter(|own| self.merged.get(key) == Some(own))
    }

    pub fn string(&self, key: &str) -> Option<(&'a Entry, &'a str)> {
        self.get(key).and_then(|entry| Some((entry, entry.item.as_str()?)))
    }

    /// The strings in force in the map under a key.
    pub fn strings_under(&self, key: &str) -> Vec<(&'a Entry, &'a str)> {
        let entries = self.section(key).into_iter().flat_map(|map| map.own_and_merged());
        entries
            .filter(|(own, merged)| own == merged)
            .filter_map(|(own, _)| Some((own, own.item.as_str()?)))
            .collect()
    }

    pub fn section(&self, key: &str) -> Option<Section<'a>> {
        self.child(self.own.get(key)?, self.merged.get(key)?)
    }

    /// The tables in the map under a key.
    pub fn sections_under(&self, key: &str) -> Vec<Section<'a>> {
        let Some(map) = self.section(key) else { return Vec::new() };
        map.own_and_merged().filter_map(|(own, merged)| map.child(own, merged)).collect()
    }

    fn child(&self, own: &'a Entry, merged: &'a Entry) -> Option<Section<'a>> {
        let (path, key_span) = (self.path_to(&own.key), own.key_span);
        Some(Section { path, key_span, own: own.item.as_table()?, merged: merged.item.as_table()? })
    }

    /// Each of this file's entries, with the merged entry of the same key.
    fn own_and_merged(&self) -> impl Iterator<Item = (&'a Entry, &'a Entry)> + use<'a> {
        let merged: FxHashMap<&str, &Entry> =
            self.merged.entries.iter().map(|entry| (entry.key.as_str(), entry)).collect();
        self.own.entries.iter().filter_map(move |own| Some((own, *merged.get(own.key.as_str())?)))
    }
}
