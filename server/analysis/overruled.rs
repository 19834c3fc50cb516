//! Multi-agent switches that do nothing, because the parent's model or the V2 feature overrules them.

use crate::analysis::Context;
use crate::analysis::section::entry_in_force;
use crate::codex::Runtime;
use crate::codex::config::V2_FEATURE;
use crate::codex::spawn::{AGENTS_ENABLED, MAX_DEPTH};
use crate::text::code;

pub const SWITCHES: [&[&str]; 5] =
    [&MAX_DEPTH, &AGENTS_ENABLED, &V2_FEATURE, &["features", "multi_agent"], &["features", "collab"]];

/// Why one of the `SWITCHES` in this config does nothing.
pub fn reason(cx: &Context, path: &[&str]) -> Option<String> {
    let session = &cx.setup.session;
    let item = &entry_in_force(cx, path)?.item;
    let is_off = item.as_bool() == Some(false);
    let cause = match session.forces_v2 {
        true => "`features.multi_agent_v2` is on".to_owned(),
        false => format!("{} is a {} model", code(&session.parent.model.value), session.runtime.name()),
    };
    match path {
        _ if path == MAX_DEPTH && session.runtime == Runtime::V2 && item.as_integer().is_some() => {
            Some(format!("{cause}, and V2 has no depth limit"))
        }
        _ if path == V2_FEATURE && is_off && session.runtime == Runtime::V2 => {
            Some(format!("{cause}, so the parent runs V2"))
        }
        ["agents", "enabled"] | ["features", "multi_agent" | "collab"]
            if is_off && session.runtime != Runtime::Disabled =>
        {
            let is_only_old_name =
                path[1] == "collab" && cx.setup.config.flag(&["features", "multi_agent"]).is_some();
            (!is_only_old_name).then(|| format!("{cause}, so subagents stay on"))
        }
        _ => None,
    }
}
