//! `[permissions.network]`, written to switch the network on.

use crate::analysis::Context;
use crate::analysis::section::header;
use crate::fixes::Fix;
use crate::syntax::{Pair, dotted, quoted};
use crate::text::code;

pub(super) const WORKSPACE_ACCESS: [&str; 2] = ["sandbox_workspace_write", "network_access"];

const WRITTEN: [&str; 2] = ["permissions", "network"];
const NEW_PROFILE: &str = "workspace";

/// Where the settings would work in this set-up.
enum Home<'a> {
    WorkspaceWrite,
    ChosenProfile(&'a str),
    /// One that extends this built-in profile.
    NewProfile(&'a str),
}

fn home<'a>(cx: &Context<'a>) -> Home<'a> {
    let merged = &cx.setup.config.merged;
    match merged.string(&["default_permissions"]) {
        Some(built_in) if built_in.starts_with(':') => Home::NewProfile(built_in),
        Some(profile) => Home::ChosenProfile(profile),
        None if merged.get("sandbox_mode").is_some() => Home::WorkspaceWrite,
        None => Home::NewProfile(":workspace"),
    }
}

pub fn shape_that_works(cx: &Context) -> String {
    match home(cx) {
        Home::WorkspaceWrite => format!(
            "with `sandbox_mode = \"workspace-write\"`, the switch is `network_access` under {}",
            header(&WORKSPACE_ACCESS[..1])
        ),
        Home::ChosenProfile(name) => {
            format!("these keys go under {}", header(&["permissions", name, "network"]))
        }
        Home::NewProfile(base) => format!(
            "set `default_permissions = \"NAME\"`, {} under `[permissions.NAME]`, and these keys under \
             `[permissions.NAME.network]`",
            code(&format!("extends = {}", quoted(base)))
        ),
    }
}

/// Manual, since it opens the network.
pub fn fix(cx: &Context) -> Option<Fix> {
    let (document, written) = (cx.document(), cx.root().find(&WRITTEN)?);
    let move_to = |profile| {
        let path = ["permissions", profile, "network"];
        cx.root().find(&path).is_none().then(|| document.rename_path(&WRITTEN, &path))?
    };
    let (title, edits) = match home(cx) {
        Home::WorkspaceWrite => {
            let [only] = &written.item.as_table()?.entries[..] else { return None };
            let is_free = only.key == "enabled" && cx.root().find(&WORKSPACE_ACCESS).is_none();
            let pairs = is_free.then(|| vec![document.pair_at(only, &WORKSPACE_ACCESS)])?;
            (
                format!("Make it {}", code(&dotted(&WORKSPACE_ACCESS))),
                document.replace_entries(&[written], pairs)?,
            )
        }
        Home::ChosenProfile(name) => {
            (format!("Move it to {}", header(&["permissions", name, "network"])), move_to(name)?)
        }
        Home::NewProfile(base) => {
            let mut edits = Vec::from_iter(document.put_string(&["default_permissions"], NEW_PROFILE));
            let is_free = cx.setup.config.merged.find(&["permissions", NEW_PROFILE]).is_none();
            edits.extend(document.add(&[Pair::new(&["permissions", NEW_PROFILE, "extends"], quoted(base))])?);
            edits.extend(move_to(NEW_PROFILE).filter(|_| is_free)?);
            (format!("Move it to a new profile that extends {}, and choose that", code(base)), edits)
        }
    };
    Some(Fix::new(title, cx.file(), edits).manual())
}
