//! Fixes that move a variable to the key by which Codex does read it.

use crate::analysis::Context;
use crate::analysis::section::Section;
use crate::analysis::services::Service;
use crate::codex::variables::sole_variable;
use crate::fixes::variables::{add_setting, forward, remove_from_map};
use crate::fixes::{BulkEdit, Fix};
use crate::syntax::{Entry, Pair, dotted, quoted};
use crate::text::{code, count};

/// Replaces every `NAME = "${NAME}"` in a server's `env`.
pub fn forward_same_names(cx: &Context, server: &Section) -> Option<Fix> {
    let mut same = server.strings_under("env");
    same.retain(|(entry, value)| sole_variable(value) == Some(&entry.key));
    let mut edits = forward(cx, server, same.iter().map(|(entry, _)| entry.key.as_str()))?;
    let title = if edits.is_empty() {
        "Remove it, as the server gets it anyway"
    } else {
        "Pass it on with `env_vars`"
    };
    edits.extend(remove_from_map(cx, server, "env", same.iter().map(|(entry, _)| *entry)));
    Some(Fix::new(title, cx.file(), edits).classed(BulkEdit::RemovalOrMove))
}

/// Moves these headers from `http_headers` to `env_http_headers`, each with the variable to read it from.
pub fn read_headers(cx: &Context, service: &Service, headers: &[(&Entry, &str)]) -> Option<Fix> {
    let (section, setting) = (&service.section, "env_http_headers");
    let mut edits = if section.own.get(setting).is_some() {
        let path = section.path_to(setting);
        let pairs = headers
            .iter()
            .map(|(header, variable)| Pair::new(&[&path[..], &[&header.key]].concat(), quoted(variable)));
        cx.document().add(&Vec::from_iter(pairs))?
    } else {
        let pairs = headers
            .iter()
            .map(|(header, variable)| format!("{} = {}", dotted(&[&header.key]), quoted(variable)));
        vec![add_setting(cx, service, setting, &format!("{{ {} }}", Vec::from_iter(pairs).join(", ")))?]
    };
    edits.extend(remove_from_map(cx, section, "http_headers", headers.iter().map(|(header, _)| *header)));
    let what = if headers.len() == 1 { "it".to_owned() } else { count(headers.len(), "header") };
    Some(
        Fix::new(format!("Read {what} with {}", code(setting)), cx.file(), edits)
            .classed(BulkEdit::RemovalOrMove),
    )
}
