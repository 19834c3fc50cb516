//! Matchers: `*` or nothing for all, exact names separated by `|`, or else a regular expression.

/// The names under which hooks see a shell command and a patch.
pub const SHELL_TOOL: &str = "Bash";
pub const PATCH_TOOL: &str = "apply_patch";
/// V1's name for the spawn tool. V2 puts its namespace in front, as in `collaborationspawn_agent`.
pub const SPAWN_TOOL: &str = "spawn_agent";

pub fn matches_all(pattern: &str) -> bool {
    matches!(pattern, "" | "*" | ".*")
}

pub fn is_exact(pattern: &str) -> bool {
    pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_|".contains(&byte))
}

/// Why Codex can't compile a matcher. The message never quotes the matcher.
pub fn syntax_error(pattern: &str) -> Option<String> {
    if matches_all(pattern) || is_exact(pattern) {
        return None;
    }
    match regex_syntax::parse(pattern).err()? {
        regex_syntax::Error::Parse(error) => Some(error.kind().to_string()),
        regex_syntax::Error::Translate(error) => Some(error.kind().to_string()),
        _ => None,
    }
}
