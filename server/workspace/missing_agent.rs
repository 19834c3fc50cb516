//! Why a name that the user typed is not one of the agents that Codex offers.

use std::path::Path;

use super::View;
use crate::codex::Obstacle;
use crate::codex::roster::Definition;
use crate::text::{code, nearest, printable};

pub fn reason(view: &View, name: &str) -> String {
    let (setup, shown) = (view.setup_if_trusted(), code(name));
    let definitions = || setup.roster.definitions.iter();
    let is_in_file =
        |definition: &&Definition| definition.file.as_ref().is_some_and(|agent| agent.file.stem() == name);
    let definition = definitions().rfind(|definition| definition.name == name);
    if let Some(definition) = definition.or_else(|| definitions().rfind(is_in_file)) {
        return why_unloaded(view, definition).unwrap_or_else(|| {
            let place = setup.show_place(&definition.place());
            format!("there is no agent {shown}: the one in {place} is named {}", code(&definition.name))
        });
    }
    let has_stem = |path: &Path| path.file_prefix().is_some_and(|stem| stem == name);
    if let Some(stray) = setup.roster.strays.iter().find(|stray| has_stem(&stray.file.path)) {
        return format!(
            "Codex doesn't load {} as an agent: {}",
            setup.show(&stray.file.path),
            stray.kind.reason()
        );
    }
    let agents = setup.agents();
    match nearest(name, agents.iter().map(|agent| agent.name)) {
        Some(meant) => format!("there is no agent {shown} here: did you mean {}?", code(meant)),
        None => format!("there is no agent {shown} here: `codex-agents-lsp agents` lists them"),
    }
}

/// A sentence for each definition of the name that Codex drops or doesn't trust, whether or not another runs instead.
pub fn unloaded(view: &View, name: &str) -> Vec<String> {
    let definitions = view.setup_if_trusted().roster.namesakes(name);
    let reasons = definitions.filter_map(|definition| why_unloaded(view, definition));
    reasons.map(|reason| printable(&reason).into_owned()).collect()
}

fn why_unloaded(view: &View, definition: &Definition) -> Option<String> {
    let (setup, name) = (view.setup_if_trusted(), code(&definition.name));
    let (agent, place) = (setup.agent_of(definition), setup.show_place(&definition.place()));
    match (agent.distrust, agent.obstacle) {
        (Some(distrust), _) => {
            Some(format!("Codex loads nothing from the project of {name} ({place}): {}", distrust.reason()))
        }
        (None, Some(Obstacle::Dropped(cause))) => Some(format!("Codex drops {name} ({place}): {cause}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    fn reason(files: &str, name: &str) -> String {
        super::reason(Fixture::new(files).workspace.views().next().unwrap(), name)
    }

    #[test]
    fn it_says_what_keeps_codex_from_offering_the_name() {
        let untrusted = "# ~/.codex/config.toml\n#{project}\n# .codex/agents/a.toml\nAGENT";
        assert_eq!(
            reason(untrusted, "scout"),
            "Codex loads nothing from the project of `scout` (.codex/agents/a.toml:1): your config has no trust entry for it"
        );
        let valid = "# .codex/agents/a.toml\nAGENT";
        for (files, name, start) in [
            (
                "# .codex/agents/a.toml\nAGENT\ncolor = 1",
                "scout",
                "Codex drops `scout` (.codex/agents/a.toml:1)",
            ),
            (
                "# .codex/agents/a.toml.txt\nAGENT",
                "a",
                "Codex doesn't load .codex/agents/a.toml.txt as an agent",
            ),
            (valid, "a", "there is no agent `a`: the one in .codex/agents/a.toml:1 is named `scout`"),
            (valid, "scuot", "there is no agent `scuot` here: did you mean `scout`?"),
        ] {
            assert!(reason(files, name).starts_with(start), "{}", reason(files, name));
        }
    }
}
