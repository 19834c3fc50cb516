use crate::analysis::model_verdict::{ModelVerdict, verdicts};
use crate::analysis::{Context, FileKind};
use crate::codex::{Change, Runtime};
use crate::fixes::{choice, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "v1-model",
    severity: "info",
    worst: Severity::Info,
    explanation:
        "A subagent of a V2 parent runs on a model whose `multi_agent_version` is `v1`, or that has none.

It does run on that model: Codex never falls back to another. From Codex 0.147 it can't spawn agents of \
its own. Before that, such a model works in an agent file, but not as `default_subagent_model` or in a \
spawn call.

The fixes swap it for the newest Terra or for its successor. They are unsafe.",
    bad: r#"# .codex/config.toml
[agents]
default_subagent_model = "gpt-5.6-luna""#,
    good: r#"# .codex/config.toml
[agents]
default_subagent_model = "gpt-6-luna""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for (site, verdict) in verdicts(cx) {
        let ModelVerdict::V1(model) = verdict else { continue };
        let what = match model.multi_agent_version {
            Some(_) => "is a v1 model",
            None => "has no `multi_agent_version`",
        };
        let meaning = match cx.has(Change::SpawnsV1Models) {
            true => "it runs under your V2 parent, but can't spawn agents itself".to_owned(),
            false => format!(
                "it runs from an agent file, but Codex {} rejects it as the default or in a spawn call",
                cx.release()
            ),
        };
        let successor = choice::successor(cx, site.role, site.name)
            .filter(|model| model.multi_agent_version == Some(Runtime::V2));
        let targets = [choice::newest_terra(cx, site.role), successor];
        report
            .add(Severity::Info, site.entry.item.span, format!("{} {what}: {meaning}", code(site.name)))
            .notes(choice::release_note(cx, targets))
            .fixes(|| swap::options(cx, site, choice::cheaper_first(cx, site.role, targets)));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_cheaper_swap_comes_first_and_another_does_every_file() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-5.6-luna"
                    ^^^^^^^^^^^^^^ info[v1-model] can't spawn agents itself
            #  note: `gpt-6.1-terra` needs Codex 0.165
            #  fix: Swap gpt-5.6-luna for gpt-6-luna (0.5× the price, can spawn agents)
            #  fix: Swap gpt-5.6-luna for gpt-6.1-terra (5× the price, can spawn agents)
            #  fix: for gpt-6-luna in all 2 files
            #  fix: for gpt-6.1-terra in all 2 files
            # .codex/config.toml
            review_model = "gpt-5.6-luna"
            "#,
        );
    }

    #[test]
    fn a_fix_holds_on_every_release_of_the_team() {
        check(
            r#"
            # only newer-model
            # .codex/agents-lsp.toml
            codex_versions = ["0.149.0"]
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-5.6-luna"
                    ^^^^^^^^^^^^^^ info[v1-model] v1 model
            #  fix: Swap gpt-5.6-luna for gpt-5.6-terra (10× the price, can spawn agents)
            "#,
        );
    }
}
