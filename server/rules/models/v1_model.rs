use super::model_not_spawnable;
use crate::analysis::{Context, FileKind, Role};
use crate::codex::{Change, Runtime};
use crate::fixes::{choice, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "v1-model",
    severity: "info",
    explanation:
        "A subagent of a V2 parent runs on a model whose `multi_agent_version` is `v1`, or that has none.

It does run on that model: Codex never falls back to another. From Codex 0.147 it can't spawn agents of \
its own. Before that, such a model works in an agent file, but not as `default_subagent_model` or in a \
spawn call.

The fixes swap it for the newest Terra or for its successor. They are never applied in bulk.",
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
    if cx.setup.session.runtime != Runtime::V2 {
        return;
    }
    for site in cx.model_sites().filter(|site| matches!(site.role, Role::Default | Role::Agent)) {
        let Some(model) = cx.catalog().get(site.name) else { continue };
        let what = match model.multi_agent_version {
            Some(Runtime::V1) => "is a v1 model",
            None => "has no `multi_agent_version`",
            Some(_) => continue,
        };
        if model_not_spawnable::holds(cx, site) {
            continue;
        }
        let meaning = match cx.has(Change::SpawnsV1Models) {
            true => "it runs under your V2 parent, but can't spawn agents itself".to_owned(),
            false => format!(
                "it runs from an agent file, but Codex {} turns it down as the default or in a spawn call",
                cx.release()
            ),
        };
        report
            .add(Severity::Info, site.entry.item.span, format!("{} {what}: {meaning}", code(site.name)))
            .fixes(|| {
                let successor = choice::successor(cx, site.role, site.name);
                let settles_it = successor.filter(|model| model.multi_agent_version == Some(Runtime::V2));
                swap::options(cx, site, [choice::newest_terra(cx, site.role), settles_it])
            });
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
            #  fix: Swap gpt-5.6-luna for gpt-6-luna (0.5× the price, needs Codex 0.156.1, can spawn agents)
            #  fix: Swap gpt-5.6-luna for gpt-6.1-terra (5× the price, needs Codex 0.165, can spawn agents)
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
