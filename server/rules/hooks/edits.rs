//! Fixes that the hook rules share, in `hooks.json` and in a config alike.

use crate::analysis::Context;
use crate::analysis::intended_key::fits_but_for_spelling;
use crate::codex::hooks::{COMMAND, HOOKS, MATCHER, STATE};
use crate::codex::keys::{Fault, Scope};
use crate::fixes::hook_groups::{Fields, NewGroup, extent};
use crate::fixes::{BulkEdit, Fix, keys};
use crate::syntax::{Brackets, Edit, Entry, Item, Language, Literal, Step};
use crate::text::{code, only_near};

pub fn events<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let keys = cx.keys().children(Scope::Config, &[HOOKS]);
    keys.into_iter().map(|key| key.name()).filter(|&name| name != STATE)
}

/// Renames an unknown event or setting to the only key with a near spelling, unless its table has that key.
pub fn respell(cx: &Context, fault: &Fault, entry: &Entry) -> Option<Fix> {
    let (path, above) = (Step::keys(&fault.path), &fault.path[..fault.path.len() - 1]);
    let mut siblings = cx.keys().children(Scope::Config, &path[..path.len() - 1]);
    siblings.retain(|key| fits_but_for_spelling(key, &entry.item));
    let name = only_near(&entry.key, siblings.iter().map(|key| key.name()))?;
    let holder = cx.root().follow(above).and_then(|(_, item)| item.as_table()).unwrap_or(cx.root());
    holder.get(name).is_none().then(|| keys::rename(cx, &path, entry, name).classed(BulkEdit::Respelling))
}

/// Removes a key from `holder`, or from the top level where `holder` is `None`.
pub fn remove(cx: &Context, holder: Option<&Item>, entry: &Entry) -> Option<Fix> {
    let document = cx.document();
    if document.language == Language::Toml {
        return Some(keys::remove(cx, entry));
    }
    let brackets = holder.map_or_else(|| Brackets::root(document), Brackets::of)?;
    let index = brackets.members.iter().position(|member| member.start == entry.key_span.start)?;
    let edit = document.remove_member(&brackets, index);
    Some(Fix::new(format!("Remove {}", code(&entry.key)), cx.file(), [edit]).classed(BulkEdit::RemovalOrMove))
}

/// For a group that has a `command` itself: moves its keys into a handler under `hooks`. Its `matcher` stays.
pub fn nest(cx: &Context, group: &[Step]) -> Option<Fix> {
    let (document, (event, item)) = (cx.document(), cx.root().follow(group)?);
    let table = item.as_table().filter(|table| table.get(HOOKS).is_none())?;
    let copy = |entry: &Entry| Literal::copy(&entry.item, document);
    let own = table.entries.iter().filter(|entry| entry.key != MATCHER);
    let kind = table.get("type").is_none().then(|| ("type".to_owned(), Literal::string(COMMAND)));
    let fields: Fields =
        kind.into_iter().chain(own.map(|entry| (entry.key.to_string(), copy(entry)))).collect();
    let matcher = table.get(MATCHER).map(copy);
    let nested = NewGroup { event: event.key.to_string(), matcher, handlers: vec![fields] };
    let edit = match item.is_pair() {
        true => document.replace_with(item.span, &nested.literal()),
        false => Edit::replace(extent(document, item)?, nested.sections(document.newline())),
    };
    let loses_comment = document.language == Language::Toml && document.has_comment_in(edit.span);
    let fix = Fix::new("Nest it as Codex wants", cx.file(), [edit]);
    (!loses_comment).then(|| fix.classed(BulkEdit::RemovalOrMove))
}
