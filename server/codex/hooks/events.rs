//! How Codex's hook events differ. Which events a release has is in the key table.

pub const PRE_TOOL_USE: &str = "PreToolUse";
pub const POST_TOOL_USE: &str = "PostToolUse";
pub const SESSION_END: &str = "SessionEnd";

/// What an event's matcher is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matched {
    ToolName,
    /// One of these words, or of others that a release may add.
    Word(&'static [&'static str]),
    AgentName,
    Other,
}

/// `None` where Codex ignores the matcher.
pub fn subject(event: &str) -> Option<Matched> {
    match event {
        PRE_TOOL_USE | POST_TOOL_USE | "PermissionRequest" => Some(Matched::ToolName),
        "SessionStart" => Some(Matched::Word(&["startup", "resume", "clear", "compact"])),
        "PreCompact" | "PostCompact" => Some(Matched::Word(&["manual", "auto"])),
        "SubagentStart" | "SubagentStop" => Some(Matched::AgentName),
        "Stop" | "UserPromptSubmit" | "Interrupt" | "PreModelRequest" | "PostModelRequest" => None,
        _ => Some(Matched::Other),
    }
}

/// In seconds, for the events that run while the user waits to leave.
pub fn longest_timeout(event: &str) -> Option<i64> {
    matches!(event, SESSION_END | "Interrupt").then_some(3)
}

pub fn can_block(event: &str) -> bool {
    !matches!(event, SESSION_END | "PostModelRequest")
}

/// Whether its hooks can add to the model's context.
pub fn takes_context(event: &str) -> bool {
    matches!(event, PRE_TOOL_USE | POST_TOOL_USE | "SessionStart" | "SubagentStart" | "UserPromptSubmit")
}

/// `pre_tool_use`, as the keys of `[hooks.state]` spell it.
pub fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}
