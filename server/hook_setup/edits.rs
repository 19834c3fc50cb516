//! The text of our hook, and the edits that add and remove it. No other hook changes its text or its position,
//! so none loses its trust.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Owner, is_missing};
use crate::codex::hooks::events::{POST_TOOL_USE, PRE_TOOL_USE};
use crate::codex::hooks::own::{ARGUMENTS, PROGRAM};
use crate::codex::hooks::{COMMAND, Group, HOOKS, HooksFile};
use crate::fixes::hook_groups::{Fields, NewGroup, edited, extent, with_groups};
use crate::syntax::{Brackets, Document, Edit, Item, Language, Literal, Span};

/// A brake must see every call of a subagent. After `wait_agent`, the hook shows the notices from subagents' calls.
const MATCHERS: [(&str, &str); 2] =
    [(PRE_TOOL_USE, ".*"), (POST_TOOL_USE, "^(Bash|apply_patch)$|wait_agent$")];

/// In seconds. Codex's default would let a stuck disk hold up each call for ten minutes.
const TIMEOUT: &str = "30";

/// The fields of our hook's handler. A project's hook finds the program on each teammate's `PATH`. The user's hook has
/// the full path, since an app's `PATH` is often not the shell's.
pub fn handler(owner: Owner, program: Option<PathBuf>) -> Result<Fields> {
    let path = (owner == Owner::User).then(|| program.map_or_else(own_path, Ok)).transpose()?;
    let path =
        path.as_ref().map(|path| path.to_str().context("this program's path is not UTF-8")).transpose()?;
    let program = shlex::try_quote(path.unwrap_or(PROGRAM))?;
    let folder = path.and_then(|path| Path::new(path).parent());
    let on_path =
        folder.map_or_else(String::new, |folder| format!("set PATH={};%PATH%&& ", folder.display()));
    // Both PowerShell and `cmd` take this. Without the variable, `cmd` would look in the repository first.
    let on_windows = format!(
        "cmd /d /c \"set NoDefaultCurrentDirectoryInExePath=1&& {on_path}{PROGRAM} hook 2>nul & exit 0\""
    );
    let fields = [
        Some(("type", Literal::string(COMMAND))),
        Some((COMMAND, Literal::string(&format!("{program}{ARGUMENTS}")))),
        (cfg!(windows) || owner == Owner::Project).then(|| ("commandWindows", Literal::string(&on_windows))),
        Some(("statusMessage", Literal::string(PROGRAM))),
        Some(("timeout", Literal::Scalar(TIMEOUT.to_owned()))),
    ];
    Ok(fields.into_iter().flatten().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// A package manager's link on the `PATH` outlasts the versioned file that it leads to.
fn own_path() -> Result<PathBuf> {
    let real = dunce::canonicalize(std::env::current_exe()?)?;
    let link = which::which(PROGRAM)
        .ok()
        .filter(|link| dunce::canonicalize(link).is_ok_and(|target| target == real));
    Ok(link.unwrap_or(real))
}

/// Adds the missing parts of our hook, replaces an older entry that misses calls, and repairs a dead program path.
pub fn with_hook(document: &Document, source: Option<&HooksFile>, handler: &Fields) -> Option<Document> {
    let ours =
        || source.into_iter().flat_map(HooksFile::hooks).filter_map(|hook| Some((hook, hook.own_program()?)));
    let group = |(event, matcher): (&str, &str)| NewGroup {
        event: event.to_owned(),
        matcher: Some(Literal::string(matcher)),
        handlers: vec![handler.clone()],
    };
    if ours().any(|(hook, _)| hook.misses_calls()) {
        return with_groups(&without_hook(source?)?, &MATCHERS.map(group));
    }
    let stale = ours().filter(|(_, program)| is_missing(program)).flat_map(|(hook, _)| {
        let commands = handler.iter().filter(|(key, _)| key.starts_with(COMMAND));
        commands
            .filter_map(move |(key, value)| Some(document.replace_with(hook.field(key)?.item.span, value)))
    });
    let updates: Vec<Edit> = stale.collect();
    let missing = MATCHERS.into_iter().filter(|(event, _)| ours().all(|(hook, _)| hook.event.key != *event));
    let document = if updates.is_empty() { document.clone() } else { edited(document, &updates)? };
    with_groups(&document, &Vec::from_iter(missing.map(group)))
}

/// The reverse of `with_hook`. `None` where the file is not read in full, or another hook shares a group with ours.
pub fn without_hook(source: &HooksFile) -> Option<Document> {
    let is_ours = |group: &Group| group.hooks().any(|hook| hook.own_program().is_some());
    let mut document = source.file.document.clone();
    let ours: Vec<Group> = source.groups().filter(is_ours).collect();
    if source.file.is_malformed()
        || !source.file.is_fully_read()
        || ours.iter().flat_map(|group| group.hooks()).any(|hook| hook.own_program().is_none())
    {
        return None;
    }
    for group in ours.iter().rev() {
        let edit = removal(&document, &group.event.key, group.index)?;
        let is_all = edit.span.range() == (0..document.text.len());
        document = if is_all { Document::empty(document.language) } else { edited(&document, &[edit])? };
    }
    Some(document)
}

fn removal(document: &Document, event: &str, index: usize) -> Option<Edit> {
    let events = &document.root.get(HOOKS)?.item;
    let listed = &events.as_table()?.get(event)?.item;
    let (groups, item) = (listed.as_array()?, listed.as_array()?.get(index)?);
    // Trust goes by position, so an empty group holds the place for those that follow.
    let placeholder = (index + 1 < groups.len()).then(|| NewGroup {
        event: event.to_owned(),
        matcher: None,
        handlers: Vec::new(),
    });
    match (placeholder, item.is_pair()) {
        (Some(empty), true) => Some(document.replace_with(item.span, &empty.literal())),
        (Some(empty), false) => {
            Some(Edit::replace(extent(document, item)?, empty.sections(document.newline())))
        }
        (None, false) => {
            let own = extent(document, item)?;
            Some(Edit::delete(Span::new(document.text[..own.start].trim_end().len(), own.end)))
        }
        (None, true) => removal_in_brackets(
            document,
            item,
            [Brackets::of(listed), Brackets::of(events), Brackets::root(document)],
        ),
    }
}

/// Removes `item`, and the enclosing brackets, innermost first, that were written only to hold it.
fn removal_in_brackets(document: &Document, item: &Item, around: [Option<Brackets>; 3]) -> Option<Edit> {
    let mut edit = None;
    for brackets in around {
        let Some(brackets) = brackets else { return edit };
        let index = brackets.members.iter().position(|member| member.range().contains(&item.span.start))?;
        edit = Some(document.remove_member(&brackets, index));
        if brackets.members.len() > 1 || document.was_empty(&brackets) {
            return edit;
        }
    }
    (document.language == Language::Json).then(|| Edit::delete(Span::new(0, document.text.len())))
}
