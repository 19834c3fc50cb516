//! The fields that an agent can't do without.

use crate::analysis::{Context, Subject};
use crate::codex::agent::INSTRUCTIONS;
use crate::syntax::Span;

pub const FIELDS: [&str; 3] = ["name", "description", INSTRUCTIONS];

/// Whether Codex drops this agent file because it lacks the field.
pub fn is_missing(cx: &Context, field: &str) -> bool {
    let Subject::Agent(definition, _) = cx.subject else { return false };
    match field {
        _ if !FIELDS.contains(&field) || !cx.file().is_fully_read() || cx.root().get(field).is_some() => {
            false
        }
        "description" => !definition.is_described,
        _ => definition.declaration.is_none(),
    }
}

/// Where a finding about a whole agent file goes: at its `name`, or else on its first line.
pub fn name_span(cx: &Context) -> Span {
    cx.root().get("name").map_or_else(|| cx.document().first_line(), |name| name.item.span)
}
