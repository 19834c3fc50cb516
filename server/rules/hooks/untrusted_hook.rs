use crate::analysis::{Context, FileKind};
use crate::codex::hooks::trust::{HookTrust, TrustStore};
use crate::rules::{Report, Rule, Severity};
use crate::text::{code, count};

pub const RULE: Rule = Rule {
    name: "untrusted-hook",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Codex skips a hook, because you have never trusted it or it has changed since.

Trust is recorded in your own config, by the hook's file, event and position, with a hash of its settings. \
Any edit ends it, and so does adding a hook above. `codex exec` skips such a hook without a word. Whether a \
hook has changed is asked of your Codex, which lists it in a scratch home and runs nothing. This is reported \
only where your config is read, and not for a hook that you have switched off.

There is no fix, because trusting a command is your decision: review it in Codex's `/hooks`.",
    bad: r#"# ~/.codex/hooks.json
{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}"#,
    good: r#"# ~/.codex/hooks.json
{"hooks": {}}"#,
    files: &[FileKind::Config, FileKind::Hooks],
    needs_release: true,
    check,
};

const REMEDY: &str = "start Codex and review it in `/hooks`";

fn check(cx: &Context, report: &mut Report) {
    let is_in_use =
        || cx.setup.hooks_turned_off().is_none() && cx.layer().is_some_and(|layer| layer.distrust.is_none());
    let Some(source) = cx.hooks_file().filter(|_| is_in_use()) else { return };
    let store = TrustStore::of(cx.setup, cx.disk);
    let mut never_trusted = Vec::new();
    for hook in source.hooks().filter(|hook| hook.is_loaded(&cx.setup.facts)) {
        match store.trust(&hook) {
            HookTrust::NeverTrusted => never_trusted.push(hook),
            HookTrust::Modified(record) => {
                let message = format!(
                    "Codex skips this {} hook: it has changed since you trusted it",
                    code(&hook.event.key)
                );
                report
                    .add(Severity::Warning, hook.place().span, message)
                    .note(REMEDY)
                    .related(record, "what you trusted");
            }
            _ => {}
        }
    }
    // One visit to `/hooks` settles them all.
    let Some((first, rest)) = never_trusted.split_first() else { return };
    let message = match rest.len() {
        0 => format!("Codex skips this {} hook: you have not trusted it", code(&first.event.key)),
        more => format!(
            "Codex skips this hook and {} in this file: you have not trusted them",
            count(more, "other")
        ),
    };
    let draft = report.add(Severity::Warning, first.place().span, message).note(REMEDY);
    rest.iter().fold(draft, |draft, hook| draft.related(hook.place(), "not trusted either"));
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::codex::confirmation::Confirmation;
    use crate::codex::hooks::Hook;
    use crate::codex::{Basis, Trust};
    use crate::testing::{Fixture, check};

    const HOOKS: &str = r#"# .codex/hooks.json
{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a"}, {"type": "command", "command": "b"}]}]}}"#;

    fn messages(state: &str, current_hash: Option<&str>) -> Vec<String> {
        let mut fixture = Fixture::new(&format!(
            "{HOOKS}\n# ~/.codex/config.toml\n{state}\n[projects.\"{{project}}\"]\ntrust_level = 'trusted'"
        ));
        fixture.workspace.change_inputs(|inputs| inputs.facts[0].basis = Basis::Installed);
        let confirmation = fixture.with_context(".codex/hooks.json", |cx| {
            let hash = |hook: Hook| Some((hook.file.clone(), hook.position(), current_hash?.to_owned()));
            let (digest, loaded, complaints, unparsed, deployed_hooks) = Default::default();
            let (release, hook_hashes) = (cx.release().clone(), cx.setup.hooks().filter_map(hash).collect());
            Confirmation { release, digest, loaded, complaints, unparsed, hook_hashes, deployed_hooks }
        });
        let target = fixture.workspace.views().next().unwrap().target.clone();
        fixture.workspace.set_confirmation(&target, Trust::AsCodexDoes, Some(Arc::new(confirmation)));
        fixture
            .findings()
            .into_iter()
            .filter(|found| found.rule.name == "untrusted-hook")
            .map(|found| found.message)
            .collect()
    }

    #[test]
    fn each_hook_is_judged_by_its_own_record_and_codexs_hash() {
        let state = r#"[hooks.state]
"{project}/.codex/hooks.json:stop:0:0".trusted_hash = "old"
"{project}/.codex/hooks.json:stop:0:1".enabled = false"#;
        assert_eq!(
            messages(state, Some("new")),
            ["Codex skips this `Stop` hook: it has changed since you trusted it"]
        );
        assert_eq!([messages(state, Some("old")), messages(state, None)], [[""; 0]; 2]);
        assert_eq!(
            messages("", None),
            ["Codex skips this hook and 1 other in this file: you have not trusted them"]
        );
        assert_eq!(messages("features.hooks = false", None), [""; 0]);
    }

    #[test]
    fn trust_is_not_asked_for_where_only_managed_hooks_load() {
        let managed =
            "# /etc/codex/requirements.toml\nallow_managed_hooks_only = true\n# ~/.codex/config.toml";
        let found = Fixture::new(&format!("{HOOKS}\n{managed}")).findings();
        assert!(found.iter().all(|finding| finding.rule.name != "untrusted-hook"));
    }

    #[test]
    fn without_a_users_config_there_is_nobody_to_trust_a_projects_hook() {
        check(HOOKS);
    }
}
