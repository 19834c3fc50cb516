//! Why a name that the user typed is not one of the agents that Codex offers.

use std::path::Path;

use super::{Fixes, View, Workspace};
use crate::codex::roster::Definition;
use crate::rules::{Finding, Severity};
use crate::text::{code, nearest, printable};

const SEE_CHECK: &str = "`codex-agents-lsp check` says why";

pub fn reason(view: &View, name: &str) -> String {
    let (setup, shown) = (view.setup_if_trusted(), code(name));
    let definitions = || setup.roster.definitions.iter();
    let is_in_file =
        |definition: &&Definition| definition.file.as_ref().is_some_and(|agent| agent.file.stem() == name);
    let definition = definitions().rfind(|definition| definition.name == name);
    if let Some(definition) = definition.or_else(|| definitions().rfind(is_in_file)) {
        let place = setup.show_place(&definition.place());
        return match setup.layers[definition.layer].distrust {
            Some(distrust) => {
                format!("Codex loads nothing from the project of {shown} ({place}): {}", distrust.reason())
            }
            None if definition.is_dropped() => format!("Codex drops {shown} ({place}): {SEE_CHECK}"),
            None => {
                format!("there is no agent {shown}: the one in {place} is named {}", code(&definition.name))
            }
        };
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
pub fn unloaded(workspace: &Workspace, view: &View, name: &str) -> Vec<String> {
    let (setup, if_trusted) = (view.setup(), view.setup_if_trusted());
    let dropped =
        setup.roster.namesakes(name).filter(|definition| definition.is_dropped()).map(|definition| {
            let error = first_error(workspace, definition);
            let cause = error
                .as_ref()
                .and_then(|error| error.message.split_once(": "))
                .map_or(SEE_CHECK, |(_, cause)| cause);
            format!("Codex drops {} ({}): {cause}", code(name), setup.show_place(&definition.place()))
        });
    let highest = if_trusted.roster.namesakes(name).last();
    let untrusted = highest.filter(|definition| if_trusted.layers[definition.layer].distrust.is_some());
    dropped
        .chain(untrusted.map(|_| reason(view, name)))
        .map(|sentence| printable(&sentence).into_owned())
        .collect()
}

fn first_error(workspace: &Workspace, definition: &Definition) -> Option<Finding> {
    let in_table = definition.declaration.iter().flat_map(|table| {
        let is_its_own = |finding: &Finding| {
            let found = table.config.document.root.entry_at(finding.span.start);
            found.is_some_and(|(path, _)| path.starts_with(&["agents", &table.entry.key]))
        };
        workspace.findings(&table.config.real, Fixes::None).into_iter().filter(is_its_own)
    });
    let in_file = definition.file.iter().flat_map(|agent| workspace.findings(&agent.file.real, Fixes::None));
    in_table.chain(in_file).find(|finding| finding.severity == Severity::Error)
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
