use crate::analysis::key_faults::{self, LocatedFault};
use crate::analysis::{Context, FileKind};
use crate::codex::keys::FaultKind;
use crate::fixes::{Fix, keys, profiles};
use crate::rules::{Report, Rule, Severity};
use crate::secrets::Policy;
use crate::syntax::dotted;
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "removed-setting",
    severity: "error",
    worst: Severity::Error,
    explanation: "Codex knows this setting only to refuse it.

These are `profile`, `wire_api = \"chat\"`, from 0.149 `approval_policy = \"untrusted\"`, and a \
`[profiles.NAME]` table when `--profile NAME` is given.

The fixes replace or remove it. They are manual: without `profile`, Codex runs without that profile's model, \
provider and sandbox.

> is no longer supported",
    bad: r#"# .codex/config.toml
approval_policy = "untrusted""#,
    good: r#"# .codex/config.toml
approval_policy = "on-request""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for found in key_faults::located(cx) {
        let FaultKind::Removed { replacement } = found.fault.kind else { continue };
        let key = dotted(&found.path);
        let is_shown = |text: &&str| Policy::CONFIG.shown_part(&found.path, text) == Some(text);
        let (span, what) = match found.item.as_str().filter(|text| key != "profile" && is_shown(text)) {
            Some(word) => (found.item.span, format!("{key} = \"{word}\"")),
            None => (found.entry.key_span, key.clone()),
        };
        let advice = (key == "profile")
            .then(|| "a profile is now a file, `NAME.config.toml`, chosen with `--profile NAME`".to_owned());
        report
            .key_fault(&found, span, &format!("{} is no longer supported", code(&what)))
            .notes(advice)
            .fixes(|| fixes(cx, &found, replacement));
    }
    if let Some((_, profile)) = cx.setup.legacy_profile().filter(|(file, _)| file.is_at(&cx.file().real)) {
        let name = &profile.key;
        report
            .refusal(
                profile.key_span,
                format!(
                    "`--profile` can't be used beside a table of its name, {}",
                    code(&format!("[profiles.{name}]"))
                ),
            )
            .fixes(|| profiles::move_to_file(cx, profile));
    }
}

fn fixes(cx: &Context, found: &LocatedFault, replacement: Option<&str>) -> Vec<Fix> {
    let replaced = replacement.map(|word| keys::change_to(cx, found.item, word));
    let is_profile = |name| {
        cx.root().find(&["profiles", name]).is_some()
            || profiles::file_of(cx, name).is_some_and(|path| cx.disk.file(&path).is_some())
    };
    let is_manual =
        replaced.is_some() || found.path == ["profile"] && found.item.as_str().is_some_and(is_profile);
    let removal = keys::remove(cx, found.entry);
    replaced.into_iter().chain([if is_manual { removal.manual() } else { removal }]).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, check};

    #[test]
    fn it_is_an_error_only_where_codex_looks() {
        check(
            "# ~/.codex/config.toml\nprofile = \"x\"\n^^^^^^^ error[removed-setting] `profile` is no longer\n#  fix: Comment out",
        );
        check("# .codex/config.toml\nprofile = \"x\"\n^^^^^^^ warning[ignored-key] in a project");
        check("# codex 0.148.0\n# .codex/config.toml\napproval_policy = \"untrusted\"");
    }

    #[test]
    fn a_selected_profiles_table_is_moved_however_its_name_is_quoted() {
        let mut fixture = Fixture::new("# ~/.codex/config.toml\n[profiles.\"x\"]\nmodel = 'gpt-6-luna'");
        fixture.workspace.change_inputs(|inputs| inputs.machine.profile = Some("x".to_owned()));
        let error =
            fixture.findings().into_iter().find(|found| found.rule.name == "removed-setting").unwrap();
        assert!(error.message.ends_with("`[profiles.x]`"), "{}", error.message);
        assert_eq!(error.fixes[0].title, "Move it to ~/.codex/x.config.toml");
    }
}
