//! What a spawn call asked for, and why it was refused, in our own words: Codex's may quote the conversation.

use super::SpawnTarget;

const LONGEST_NAME: usize = 64;

/// A phrase in the output of a refused spawn, and the reason to report. The first two are from our hook.
const REASONS: [(&str, &str); 12] = [
    ("against the `[policy]` in agents-lsp.toml", "the hook denied it: it was against the policy"),
    ("in agents-lsp.toml is reached", "the hook denied it: a limit of the policy was reached"),
    ("unknown agent_type", "no agent of that name was loaded"),
    ("agent type is currently not available", "its agent file could not be applied"),
    ("thread limit", "too many agents were running"),
    ("depth limit", "agents were nested too deep"),
    ("Full-history forked agents", "a full-history fork can't take this agent or model"),
    ("No models are available", "its model is empty"),
    ("already exists", "its task name was taken"),
    ("unsupported call", "the parent could not spawn agents"),
    ("failed to parse function arguments", "the call's arguments were wrong"),
    ("aborted", "it was interrupted"),
];

/// `None` where the output is a spawned agent's, which is JSON.
pub fn refusal_reason(output: &str) -> Option<String> {
    if output.trim_start().starts_with('{') {
        return None;
    }
    let is_word = |name: &&str| is_name(name) && !name.contains(' ');
    let mut names =
        output.split('`').skip(1).step_by(2).map(|name| Some(name).filter(is_word).unwrap_or("…"));
    let mut name = || names.next().unwrap_or("…");
    Some(if output.starts_with("Unknown model") {
        format!("`{}` is not a model that can be spawned", name())
    } else if output.starts_with("Reasoning effort") {
        let effort = name();
        format!("`{}` has no `{effort}` effort", name())
    } else if output.starts_with("Service tier") {
        let tier = name();
        format!("`{}` has no `{tier}` tier", name())
    } else {
        let known = REASONS.iter().find(|(words, _)| output.contains(words));
        known.map_or("another reason, which only the rollout holds", |(_, reason)| reason).to_owned()
    })
}

/// The model writes a call's arguments, so each is kept only if it could be a name.
pub fn asked_for(arguments: &str) -> SpawnTarget {
    let arguments: serde_json::Value = serde_json::from_str(arguments).unwrap_or_default();
    let agent = match arguments["agent_type"].as_str().map(str::trim) {
        None | Some("") => "default",
        Some(name) if is_name(name) => name,
        Some(_) => "(unknown)",
    };
    let model = arguments["model"].as_str().filter(|name| is_name(name) && !name.contains(' '));
    SpawnTarget { agent: agent.to_owned(), model: model.map(str::to_owned) }
}

fn is_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME && !text.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_keeps_names_and_nothing_else() {
        let cases = [
            (
                "Unknown model `gpt-5.6-luna` for spawn_agent.",
                "`gpt-5.6-luna` is not a model that can be spawned",
            ),
            ("Unknown model `my secret plan` for spawn_agent.", "`…` is not a model that can be spawned"),
            ("Reasoning effort `ultra` is not supported for model `m`.", "`m` has no `ultra` effort"),
            ("failed to parse function arguments: \"secret\"", "the call's arguments were wrong"),
            ("a hook said secret", "another reason, which only the rollout holds"),
        ];
        for (output, expected) in cases {
            assert_eq!(refusal_reason(output).unwrap(), expected);
        }
        assert_eq!(refusal_reason(r#"{"task_name":"/root/a"}"#), None);
    }
}
