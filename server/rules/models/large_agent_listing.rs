use std::cmp::Reverse;
use std::sync::Arc;

use crate::analysis::{Context, FileKind};
use crate::codex::disk::File;
use crate::codex::layers::Target;
use crate::codex::{Setup, listing};
use crate::rules::{Report, Rule, Severity};
use crate::text::{about, code, count, list};

pub const RULE: Rule = Rule {
    name: "large-agent-listing",
    severity: "info",
    worst: Severity::Info,
    explanation: "The list of agents adds 3,000 tokens or more to each of the parent's requests.

Codex sends every agent's name, description and pinned model with each request, whether or not any is \
spawned. That fills the context window, and is paid for as input, mostly at the cached rate. \
`codex-agents-lsp agents` gives the figure for any set-up.

There is no fix. Remove the agents that never run, which `codex-agents-lsp usage` names, and shorten the \
longest descriptions.",
    bad: "",
    good: "",
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

/// In tokens. About a fifth of what Codex sends before the user has said anything.
const LARGE_LISTING: usize = 3_000;

fn check(cx: &Context, report: &mut Report) {
    // A collection is there to pick from, and no Codex loads it whole.
    if matches!(cx.setup.target, Target::Collection(_))
        || file_to_report_in(cx.setup).is_none_or(|file| !file.is_at(&cx.file().real))
    {
        return;
    }
    let mut agents = Vec::from_iter(listing::entries(cx.setup));
    let tokens = listing::as_tokens(cx.setup, agents.iter().map(|(_, bytes)| bytes).sum());
    if tokens < LARGE_LISTING {
        return;
    }
    agents.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let longest = list(agents.iter().take(3).map(|(agent, _)| code(&agent.name)), "and");
    let message = format!(
        "the list of {} adds {} tokens to each of the parent's requests",
        count(agents.len(), "agent"),
        about(tokens)
    );
    report
        .add(Severity::Info, cx.document().first_line(), message)
        .note(format!("the most come from {longest}"))
        .note("`codex-agents-lsp usage` names the agents that never ran");
}

/// The config of the highest layer that has agents, or else one of its agent files.
fn file_to_report_in(setup: &Setup) -> Option<&Arc<File>> {
    let last = setup.roster.definitions.last()?;
    setup.layers[last.layer].config.as_ref().or(last.file.as_ref().map(|agent| &agent.file))
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    fn messages(agents: usize, config: &str) -> Vec<String> {
        let description = "Does one job well. ".repeat(20);
        let agent = |number| {
            format!(
                "# .codex/agents/{number}.toml\nname = 'a{number}'\ndescription = '{description}'\n\
                 developer_instructions = 'Go.'\n"
            )
        };
        let found = Fixture::new(&((0..agents).map(agent).collect::<String>() + config)).findings();
        let ours = found.into_iter().filter(|finding| finding.rule.name == super::RULE.name);
        ours.map(|finding| format!("{}: {}", finding.file.stem(), finding.message)).collect()
    }

    #[test]
    fn a_large_listing_is_reported_once() {
        let said = "the list of 40 agents adds about 3,600 tokens to each of the parent's requests";
        assert_eq!(messages(40, ""), [format!("9: {said}")]);
        assert_eq!(messages(40, "# .codex/config.toml\nmodel = 'gpt-6.2-sol'"), [format!("config: {said}")]);
    }

    #[test]
    fn a_listing_that_is_small_or_not_sent_is_not() {
        assert_eq!(messages(30, ""), [""; 0]);
        assert_eq!(messages(40, "# .codex/config.toml\nagents.enabled = false"), [""; 0]);
        assert_eq!(messages(40, "# .codex/config.toml\nmodel = 'gpt-5.6-luna'"), [""; 0]);
    }
}
