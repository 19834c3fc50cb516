//! Hover, completion, hints and navigation, on byte offsets.

pub mod actions;
mod cards;
pub mod completion;
pub mod hints;
pub mod hover;
pub mod navigation;
pub mod pin;
pub mod rename;
mod silence;
mod spending;
pub mod team;

use crate::analysis::{Context, Role, Subject, required};
use crate::codex::roster::Definition;
use crate::syntax::Span;

/// What a key does, from `descriptions.txt`.
fn description(cx: &Context, path: &[&str]) -> Option<&'static str> {
    let mut steps = cx.keys().get(cx.scope(), path)?.path();
    // Every event's hooks have the same keys.
    if let ["hooks", event, _, ..] = &mut steps[..]
        && *event != "state"
    {
        *event = "*";
    }
    let key = steps.join(".");
    include_str!("descriptions.txt").lines().find_map(|line| line.strip_prefix(&key)?.strip_prefix(": "))
}

/// The role of the model that a key names, even where Codex ignores the key. `None` for any other key.
fn model_role(cx: &Context, path: &[&str]) -> Option<Role> {
    match (path, cx.subject) {
        (_, Subject::Settings(_) | Subject::Hooks(_) | Subject::Stray(_)) => None,
        (["models", "new_thread", "model"], Subject::Requirements(_)) => Some(Role::Parent),
        (_, Subject::Requirements(_)) => None,
        (["model"], Subject::Agent(..)) | (["agents", _, "model"], _) => Some(Role::Agent),
        (["model"] | ["profiles", _, "model"], _) => Some(Role::Parent),
        ([.., "default_subagent_model"], _) => Some(Role::Default),
        ([.., "review_model"] | ["memories", "extract_model" | "consolidation_model"], _) => {
            Some(Role::Other)
        }
        _ => None,
    }
}

/// The agents that a file defines, each with the place of its name there.
fn agents_in<'a>(cx: &Context<'a>) -> Vec<(&'a Definition, Span)> {
    match cx.subject {
        Subject::Agent(definition, _) => vec![(definition, required::name_span(cx))],
        _ => cx.declared().map(|(definition, table)| (definition, table.entry.key_span)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codex::keys::Key;
    use crate::testing::Fixture;

    const DESCRIBED_THROUGHOUT: [&str; 5] =
        ["agents", "mcp_servers", "model_providers", "hooks", "sandbox_workspace_write"];

    fn undescribed(cx: &Context, table: &[&str]) -> Vec<String> {
        let of_key = |key: &Key| {
            let path = [table, &[key.name()]].concat();
            let goes_deeper = DESCRIBED_THROUGHOUT.contains(&path[0]);
            let own = (description(cx, &path).is_none() && key.name() != "*").then(|| path.join("."));
            Vec::from_iter(own.into_iter().chain(if goes_deeper {
                undescribed(cx, &path)
            } else {
                Vec::new()
            }))
        };
        let named = cx.keys().get(cx.scope(), &[table, &["*"]].concat());
        cx.keys().children(cx.scope(), table).into_iter().chain(named).flat_map(of_key).collect()
    }

    #[test]
    fn every_top_level_key_and_every_key_of_the_main_tables_is_described() {
        Fixture::new("# .codex/agents/scout.toml\nAGENT")
            .with_context(".codex/agents/scout.toml", |cx| assert_eq!(undescribed(cx, &[]), [""; 0]));
    }
}
