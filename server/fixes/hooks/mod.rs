//! Fixes that put hooks into the shape that Codex reads, in `hooks.json` and in a config alike.

pub mod intent;
#[cfg(test)]
mod tests;
pub mod write;

use write::{NewGroup, by_event, edited, extent, with_groups};

use super::Fix;
use crate::analysis::Context;
use crate::codex::hooks::HOOKS;
use crate::codex::keys::{Fault, Problem, Scope};
use crate::syntax::{Brackets, Document, Edit, Entry, Item, Language, Literal, Span, Step, difference};
use crate::text::code;

const NEST: &str = "Nest it as Codex wants";

/// The smallest change that makes Codex read what a fault hides.
pub fn for_fault(cx: &Context, fault: &Fault) -> Option<Fix> {
    let (entry, item) = cx.root().follow(&fault.path)?;
    let is_unknown = fault.problem == Problem::UnknownKey;
    match &fault.path[..] {
        [_] if is_unknown => under_hooks(cx, entry),
        [_, Step::Key(_)] if matches!(fault.problem, Problem::TwoNames { .. }) => {
            rewrite_all(cx, "Merge the two lists")
        }
        [_] if entry.key == HOOKS => rewrite_all(cx, NEST),
        [_, Step::Key(_)] if is_unknown => into_event(cx, &fault.path, entry),
        [_, Step::Key(event)] => {
            let groups = intent::groups(cx, item, intent::event(cx, event))?;
            let list = Literal::List(groups.iter().map(NewGroup::literal).collect());
            Some(Fix::new(NEST, cx.file(), [replace(cx.document(), item, &groups, &[list])?]))
        }
        [_, _, Step::Index(_), ..] => {
            one_setting(cx, fault, entry, item).or_else(|| rewrite_group(cx, &fault.path[..3]))
        }
        _ => None,
    }
}

/// Removes a key from the table that holds it.
pub fn remove(cx: &Context, holder: Option<&Item>, entry: &Entry) -> Option<Fix> {
    Some(Fix::new(format!("Remove {}", code(&entry.key)), cx.file(), removal(cx.document(), holder, entry)?))
}

fn removal(document: &Document, holder: Option<&Item>, entry: &Entry) -> Option<Vec<Edit>> {
    if document.language == Language::Toml {
        return Some(document.remove(entry));
    }
    let brackets = holder.map_or_else(|| Brackets::root(document), Brackets::of)?;
    let index = brackets.members.iter().position(|member| member.start == entry.key_span.start)?;
    Some(vec![document.remove_member(&brackets, index)])
}

/// Renames or retypes a setting that is in the right table.
fn one_setting(cx: &Context, fault: &Fault, entry: &Entry, item: &Item) -> Option<Fix> {
    let (document, key) = (cx.document(), intent::key(&entry.key));
    let (last, above) = fault.path.split_last()?;
    let holder = cx.root().follow(above)?.1.as_table()?;
    let belongs_here = cx.keys().get(Scope::Config, &[&Step::keys(above)[..], &[key]].concat()).is_some();
    if last.key().is_none() || !item.is_pair() || !belongs_here || key == HOOKS {
        return None;
    }
    let value = intent::value(cx, entry)?;
    let is_same = value == Literal::copy(item, document, document.language);
    let retype = (!is_same).then(|| document.replace_with(item.span, &value));
    if key == entry.key {
        return Some(Fix::new(format!("Write {} as Codex wants", code(key)), cx.file(), [retype?]));
    }
    let rename =
        holder.get(key).is_none().then(|| Edit::replace(entry.key_span, document.language.key(key)))?;
    Some(Fix::new(format!("Rename to {}", code(key)), cx.file(), retype.into_iter().chain([rename])))
}

fn rewrite_group(cx: &Context, path: &[Step]) -> Option<Fix> {
    let (event, item) = cx.root().follow(path)?;
    let groups = intent::groups(cx, item, intent::event(cx, &event.key))?;
    let literals: Vec<_> = groups.iter().map(NewGroup::literal).collect();
    let is_changed = literals != [Literal::copy(item, cx.document(), cx.document().language)];
    let edit = replace(cx.document(), item, &groups, &literals)?;
    (is_changed && groups.iter().all(|group| group.event == event.key))
        .then(|| Fix::new(NEST, cx.file(), [edit]))
}

fn rewrite_all(cx: &Context, title: &str) -> Option<Fix> {
    let item = &cx.root().get(HOOKS)?.item;
    let groups = intent::groups(cx, item, None)?;
    Some(Fix::new(title, cx.file(), [replace(cx.document(), item, &groups, &[by_event(&groups)])?]))
}

/// For a key under `hooks` that is no event.
fn into_event(cx: &Context, path: &[Step], entry: &Entry) -> Option<Fix> {
    let (document, event) = (cx.document(), intent::event(cx, &entry.key));
    let groups = intent::groups(cx, &entry.item, event)?;
    let name = &groups[0].event;
    let as_written = Literal::copy(&entry.item, document, document.language);
    let is_well_formed = as_written == Literal::List(groups.iter().map(NewGroup::literal).collect());
    if is_well_formed && cx.root().find(&[HOOKS, name]).is_none() {
        let edits = match document.language {
            Language::Toml => document.rename(&Step::keys(path), entry, name),
            Language::Json => vec![Edit::replace(entry.key_span, document.language.key(name))],
        };
        return Some(Fix::new(format!("Rename to {}", code(name)), cx.file(), edits));
    }
    let edits = match entry.item.is_pair() {
        true => moved(document, cx.root().get(HOOKS).map(|hooks| &hooks.item), entry, &groups)?,
        false => vec![replace(document, &entry.item, &groups, &[])?],
    };
    Some(Fix::new(format!("Make it a {} hook", code(name)), cx.file(), edits))
}

/// For a key at the top of `hooks.json`.
fn under_hooks(cx: &Context, entry: &Entry) -> Option<Fix> {
    let document = cx.document();
    let is_event = |entry: &&Entry| intent::event(cx, &entry.key).is_some();
    if cx.root().get(HOOKS).is_none() && intent::key(&entry.key) == HOOKS {
        return Some(Fix::new("Rename to `hooks`", cx.file(), [Edit::replace(entry.key_span, "\"hooks\"")]));
    }
    if !is_event(&entry) {
        let is_scalar = entry.item.as_table().is_none() && entry.item.as_array().is_none();
        return remove(cx, None, entry).filter(|_| is_scalar && !intent::is_action(&entry.key));
    }
    let edits = if cx.root().get(HOOKS).is_some() {
        moved(document, None, entry, &intent::groups(cx, &entry.item, intent::event(cx, &entry.key))?)?
    } else {
        let copy =
            |entry: &Entry| (entry.key.to_string(), Literal::copy(&entry.item, document, Language::Json));
        let (events, rest): (Vec<_>, Vec<_>) = cx.root().entries.iter().partition(is_event);
        let hooks = (HOOKS.to_owned(), Literal::Table(events.into_iter().map(copy).collect()));
        let whole = Literal::Table(rest.into_iter().map(copy).chain([hooks]).collect());
        vec![document.replace_with(Brackets::root(document)?.span, &whole)]
    };
    Some(Fix::new("Move the events under `hooks`", cx.file(), edits))
}

/// Takes an entry away, and adds the groups that it stood for.
fn moved(
    document: &Document,
    holder: Option<&Item>,
    entry: &Entry,
    groups: &[NewGroup],
) -> Option<Vec<Edit>> {
    let added = with_groups(document, groups)?;
    // The groups come after the entry or in another table, so it is found again by its path.
    let holder = holder.and_then(|_| added.root.get(HOOKS)).map(|hooks| &hooks.item);
    let entry = holder.map_or(Some(&added.root), Item::as_table)?.get(&entry.key)?;
    let has_comment = !comments_in(&added, added.lines_of(entry.item.span)).is_empty();
    let result = edited(&added, &removal(&added, holder, entry)?).filter(|_| !has_comment)?;
    Some(difference(&document.text, &result.text))
}

/// Replaces an item: under headers by the groups, with its comments above them, and otherwise by `inline`.
fn replace(document: &Document, item: &Item, groups: &[NewGroup], inline: &[Literal]) -> Option<Edit> {
    let newline = document.newline();
    if item.is_pair() {
        let values: Vec<_> = inline.iter().map(|value| document.write(value, item.span.start)).collect();
        return comments_in(document, item.span)
            .is_empty()
            .then(|| Edit::replace(item.span, values.join(", ")));
    }
    let extent = extent(document, item)?;
    let comments = comments_in(document, extent).into_iter().map(|comment| format!("{comment}{newline}"));
    let sections: Vec<_> = groups.iter().map(|group| group.sections(newline)).collect();
    Some(Edit::replace(extent, comments.collect::<String>() + &sections.join(&newline.repeat(2))))
}

fn comments_in(document: &Document, span: Span) -> Vec<&str> {
    let all = if document.language == Language::Toml { document.comments() } else { Vec::new() };
    all.into_iter()
        .filter(|comment| span.range().contains(&comment.start))
        .map(|comment| document.slice(comment))
        .collect()
}
