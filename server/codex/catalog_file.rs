//! What Codex needs of a `model_catalog_json` file. It refuses the whole file for one bad field, and won't start.
//! The table is written by hand, and `tests/e2e/catalog_file.rs` holds it to real releases.

use std::sync::Arc;

use super::disk::File;
use super::{Change, Release, recorded};
use crate::syntax::{Document, Item, Span, Table, Value};

#[derive(Clone, Copy)]
enum Type {
    Text,
    Integer,
    Boolean,
    Words(&'static [&'static str]),
    List(&'static Type),
    Object(&'static [Field]),
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    /// Required until this change, and not looked at since.
    RequiredUntil(Change),
    /// It may be left out, but not be `null`.
    Optional,
    Nullable,
}

type Field = (&'static str, Presence, Type);

use Presence::{Nullable, Optional, Required, RequiredUntil};
use Type::{Boolean, Integer, List, Object, Text, Words};

const LEVEL: Type = Object(&[("effort", Required, Text), ("description", Required, Text)]);
const TIER: Type =
    Object(&[("id", Required, Text), ("name", Required, Text), ("description", Required, Text)]);

const MODEL: &[Field] = &[
    ("slug", Required, Text),
    ("display_name", Required, Text),
    ("supported_reasoning_levels", Required, List(&LEVEL)),
    ("shell_type", Required, Words(&["default", "local", "shell_command", "unified_exec", "disabled"])),
    ("visibility", Required, Words(&["list", "hide", "none"])),
    ("supported_in_api", Required, Boolean),
    ("priority", Required, Integer),
    ("support_verbosity", Required, Boolean),
    (
        "truncation_policy",
        Required,
        Object(&[("mode", Required, Words(&["bytes", "tokens"])), ("limit", Required, Integer)]),
    ),
    ("experimental_supported_tools", Required, List(&Text)),
    ("supports_parallel_tool_calls", RequiredUntil(Change::CatalogDropsParallelCalls), Boolean),
    ("additional_speed_tiers", Optional, List(&Text)),
    ("default_reasoning_summary", Optional, Words(&["auto", "concise", "detailed", "none"])),
    ("effective_context_window_percent", Optional, Integer),
    ("include_skills_usage_instructions", Optional, Boolean),
    ("input_modalities", Optional, List(&Words(&["text", "image", "audio"]))),
    ("service_tiers", Optional, List(&TIER)),
    ("supports_image_detail_original", Optional, Boolean),
    ("supports_reasoning_summary_parameter", Optional, Boolean),
    ("supports_search_tool", Optional, Boolean),
    ("use_responses_lite", Optional, Boolean),
    ("web_search_tool_type", Optional, Words(&["text", "text_and_image"])),
    ("apply_patch_tool_type", Nullable, Words(&["freeform"])),
    ("auto_compact_token_limit", Nullable, Integer),
    ("auto_review_model_override", Nullable, Text),
    ("availability_nux", Nullable, Object(&[("message", Required, Text)])),
    (INSTRUCTIONS, Nullable, Text),
    ("comp_hash", Nullable, Text),
    ("context_window", Nullable, Integer),
    ("default_reasoning_level", Nullable, Text),
    ("default_service_tier", Nullable, Text),
    ("default_verbosity", Nullable, Words(&["low", "medium", "high"])),
    ("description", Nullable, Text),
    ("max_context_window", Nullable, Integer),
    ("model_messages", Nullable, Object(&[])),
    ("multi_agent_version", Nullable, Text),
    ("tool_mode", Nullable, Text),
    ("upgrade", Nullable, Object(&[("model", Required, Text), ("migration_markdown", Required, Text)])),
];

const INSTRUCTIONS: &str = "base_instructions";

#[derive(Clone, Debug, PartialEq)]
pub struct CatalogFault {
    /// In the catalog file.
    pub span: Span,
    /// The slug of the entry that has the fault.
    pub model: Option<String>,
    pub kind: CatalogFaultKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CatalogFaultKind {
    /// The parser's message, which quotes none of the file.
    Syntax(String),
    /// No list of entries under `models`.
    NoModels,
    /// The object at the span lacks these fields. It is a model's entry, or that entry's field named by `within`.
    Missing {
        within: Option<&'static str>,
        fields: Vec<&'static str>,
    },
    Repeated(&'static str),
    WrongType {
        field: &'static str,
        expected: &'static str,
    },
    WrongWord {
        field: &'static str,
        words: &'static [&'static str],
    },
}

pub struct CatalogFile {
    pub file: Arc<File>,
    /// In the order of the entries.
    pub faults: Vec<CatalogFault>,
}

impl CatalogFile {
    pub fn check(file: Arc<File>, release: &Release) -> CatalogFile {
        let faults = if file.unreadable.is_none() { faults(&file.document, release) } else { Vec::new() };
        CatalogFile { file, faults }
    }
}

pub fn faults(document: &Document, release: &Release) -> Vec<CatalogFault> {
    let in_file = |span, kind| vec![CatalogFault { span, model: None, kind }];
    if let Some(error) = document.errors.first() {
        return in_file(error.span, CatalogFaultKind::Syntax(error.message.clone()));
    }
    let models = document.root.get("models").map(|models| &models.item);
    let Some(entries) = models.and_then(Item::as_array).filter(|entries| !entries.is_empty()) else {
        return in_file(models.map_or(Span::at(0), |models| models.span), CatalogFaultKind::NoModels);
    };
    let mut reader = CatalogReader {
        release,
        is_recorded: *release <= recorded::newest(),
        model: None,
        faults: Vec::new(),
    };
    for entry in entries {
        reader.model = entry.as_table().and_then(|model| model.string(&["slug"]));
        reader.value("models", entry, Object(MODEL));
    }
    reader.faults
}

struct CatalogReader<'a> {
    release: &'a Release,
    /// A newer release may need fewer fields, and know more words.
    is_recorded: bool,
    model: Option<&'a str>,
    faults: Vec<CatalogFault>,
}

impl CatalogReader<'_> {
    fn add(&mut self, span: Span, kind: CatalogFaultKind) {
        self.faults.push(CatalogFault { span, model: self.model.map(str::to_owned), kind });
    }

    fn value(&mut self, field: &'static str, item: &Item, wanted: Type) {
        let expected = match (wanted, &item.value) {
            (Text, Value::String(_)) | (Integer, Value::Integer(_)) | (Boolean, Value::Boolean(_)) => return,
            (Words(words), Value::String(word)) => {
                if self.is_recorded && !words.contains(&word.as_str()) {
                    self.add(item.span, CatalogFaultKind::WrongWord { field, words });
                }
                return;
            }
            (List(inner), Value::Array(items)) => {
                return items.iter().for_each(|item| self.value(field, item, *inner));
            }
            (Object(fields), Value::Table(table)) => return self.object(field, item.span, table, fields),
            (Text | Words(_), _) => "a string",
            (Integer, _) => "an integer",
            (Boolean, _) => "a boolean",
            (List(_), _) => "a list",
            (Object(_), _) => "an object",
        };
        self.add(item.span, CatalogFaultKind::WrongType { field, expected });
    }

    fn object(&mut self, name: &'static str, span: Span, table: &Table, fields: &[Field]) {
        let mut missing = Vec::new();
        for &(field, presence, wanted) in fields {
            if matches!(presence, RequiredUntil(change) if self.release.has(change)) {
                continue;
            }
            let mut written = table.entries.iter().filter(|entry| entry.key == field);
            match written.next() {
                None if matches!(presence, Required | RequiredUntil(_)) => missing.push(field),
                Some(entry) if presence != Nullable || entry.item.value != Value::Null => {
                    self.value(field, &entry.item, wanted);
                }
                _ => {}
            }
            if let Some(again) = written.next().filter(|_| field != INSTRUCTIONS) {
                self.add(again.key_span, CatalogFaultKind::Repeated(field));
            }
        }
        let within = (name != "models").then_some(name);
        if within.is_none() && !self.has_instructions(table) {
            missing.push(INSTRUCTIONS);
        }
        if self.is_recorded && !missing.is_empty() {
            self.add(span, CatalogFaultKind::Missing { within, fields: missing });
        }
    }

    fn has_instructions(&self, model: &Table) -> bool {
        let has = |path: &[&str]| model.find(path).is_some_and(|entry| entry.item.value != Value::Null);
        has(&[INSTRUCTIONS])
            || self.release.has(Change::CatalogTemplateSuffices)
                && has(&["model_messages", "instructions_template"])
    }
}
