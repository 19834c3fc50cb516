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
pub mod team;

use crate::analysis::{Context, Role, Subject, required};
use crate::codex::roster::{Definition, State};
use crate::codex::spawn::Thread;
use crate::syntax::Span;

/// What a key does, in our own words.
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

/// What the model at a path is for, wherever one is named, even where Codex ignores it.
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

/// Why a spawn of this agent doesn't work, in a few words. A built-in agent has no definition.
fn obstacle<'a>(
    cx: &Context,
    definition: impl Into<Option<&'a Definition>>,
    thread: &Thread,
) -> Option<String> {
    let definition = definition.into();
    let is_untrusted =
        definition.is_some_and(|definition| cx.setup.layers[definition.layer].distrust.is_some());
    Some(match definition.map_or(State::Active, |definition| definition.state) {
        _ if is_untrusted => "not loaded: the project is not trusted".to_owned(),
        State::Malformed | State::Duplicate(_) => "dropped by Codex".to_owned(),
        State::Replaced => "replaced by a higher layer's agent".to_owned(),
        State::Active if !cx.setup.starts() => "won't spawn: Codex won't start".to_owned(),
        State::Active => format!("won't spawn: {}", thread.failures.first()?.reason()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn every_top_level_key_and_every_key_of_agents_is_described() {
        Fixture::new("# .codex/agents/scout.toml\nAGENT").with_context(".codex/agents/scout.toml", |cx| {
            let keys = [&[][..], &["agents"], &["agents", "x"]].into_iter().flat_map(|table| {
                cx.keys()
                    .children(cx.scope(), table)
                    .into_iter()
                    .map(move |key| [table, &[key.name()]].concat())
            });
            let undescribed: Vec<_> = keys.filter(|path| description(cx, path).is_none()).collect();
            assert!(undescribed.is_empty(), "{undescribed:?}");
        });
    }
}
