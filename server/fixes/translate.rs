//! Applies a row of the table of translations.

use super::{BulkEdit, Fix};
use crate::analysis::translations::{self, Conversion, Translation};
use crate::analysis::{Context, FileKind};
use crate::syntax::{Edit, Entry, Item, dotted, quoted, string_list};
use crate::text::code;

/// `None` where no translation applies to this entry, or the file already sets Codex's key.
pub fn fix<'a>(cx: &Context<'a>, path: &[&'a str], written: &'a Entry) -> Option<Fix> {
    let translation = translations::of(cx, path, written)?;
    let is_taken = cx.root().find(&translation.to).is_some_and(|other| other.key_span != written.key_span);
    if is_taken || cx.subject.kind() == FileKind::Requirements {
        return None;
    }
    let (title, edits) = edits(cx, written, &translation)?;
    let is_sole = !has_rival(cx, path, &translation);
    Some(Fix::new(title, cx.file(), edits).classed(is_sole.then_some(BulkEdit::Translation)))
}

/// Whether another key of the same table has the same translation, as `prompt` does beside `system_prompt`.
fn has_rival<'a>(cx: &Context<'a>, path: &[&'a str], translation: &Translation) -> bool {
    let Some((key, above)) = path.split_last() else { return false };
    let mut others = cx.root().table(above).unwrap_or(cx.root()).entries.iter().filter(|it| it.key != *key);
    others.any(|other| {
        translations::of(cx, &[above, &[&other.key]].concat(), other)
            .is_some_and(|it| it.to == translation.to)
    })
}

fn edits(cx: &Context, written: &Entry, translation: &Translation) -> Option<(String, Vec<Edit>)> {
    let (document, Translation { from, to, entry, conversion }) = (cx.document(), translation);
    let value = match conversion {
        Conversion::Same => None,
        Conversion::Negated => Some((!entry.item.as_bool()?).to_string()),
        Conversion::OnAs(word) => Some(quoted(word)),
        Conversion::Without(start) => {
            let path = entry.item.as_str()?.strip_prefix(start)?;
            return Some((format!("Change to {}", code(path)), vec![document.set_string(&entry.item, path)]));
        }
        Conversion::ProgramAndArgs => return split_command(cx, from, entry),
    };
    let (name, table) = to.split_last()?;
    let is_in_place = from[..from.len() - 1] == *table;
    let key = if is_in_place { (*name).to_owned() } else { dotted(to) };
    let title = match &value {
        Some(value) => format!("Change to {}", code(&format!("{key} = {value}"))),
        None => format!("Rename to {}", code(&key)),
    };
    let new_value = value.iter().map(|value| Edit::replace(entry.item.span, value));
    let edits = if is_in_place {
        document.rename(from, entry, name).into_iter().chain(new_value).collect()
    } else if from == table {
        vec![Edit::insert(entry.key_span.end, format!(".{name}"))]
    } else if entry.item.is_pair() {
        let value = value.unwrap_or_else(|| document.slice(entry.item.span).to_owned());
        document.replace_entries(&[written], vec![document.pair_at(entry, to).with_value(value)])?
    } else {
        let bare_header = written.header().map(|header| document.remove_statement(header));
        document.rename_path(from, to)?.into_iter().chain(bare_header).collect()
    };
    Some((title, edits))
}

fn split_command(cx: &Context, path: &[&str], command: &Entry) -> Option<(String, Vec<Edit>)> {
    let document = cx.document();
    let words: Vec<&str> = command.item.as_array()?.iter().filter_map(Item::as_str).collect();
    let (program, arguments) = words.split_first().filter(|(_, arguments)| !arguments.is_empty())?;
    let has_args = cx.setup.config.merged.find(&[&path[..2], &["args"]].concat()).is_some();
    if has_args || document.has_comment_in(command.item.span) {
        return None;
    }
    let args = document.insert_after(command, "args", &string_list(arguments));
    let edits = vec![Edit::replace(command.item.span, quoted(program)), args];
    Some(("Split it into `command` and `args`".to_owned(), edits))
}
