use crate::analysis::section::header;
use crate::analysis::{Context, FileKind, Subject, overruled};
use crate::codex::Change;
use crate::codex::keys::{Key, Scope};
use crate::codex::kinds::CONFIG;
use crate::fixes::{BulkEdit, keys, profiles, translate};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, dotted};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "deprecated-setting",
    severity: "warning; hint for a feature that is gone",
    worst: Severity::Warning,
    explanation: "A feature has an old name or is on its way out, or a profile is written the old way.

Codex no longer reads `[profiles.NAME]`: a profile is a file, `NAME.config.toml`, beside `config.toml`.

Giving a feature its new name is safe, since Codex reads both alike. Replacing `web_search_request` by \
`web_search` is unsafe. Moving a profile to its file is manual, and so is removing a feature, which older releases honour.

> is deprecated",
    bad: r#"# .codex/config.toml
[features]
codex_hooks = true"#,
    good: r#"# .codex/config.toml
[features]
hooks = true"#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Subject::Config(config) = cx.subject else { return };
    let entries = |table: &str| config.kept.table(&[table]).map_or(&[][..], |table| &table.entries);
    for entry in entries("features").iter().filter(|entry| entry.item.as_bool().is_some()) {
        check_feature(cx, report, entry);
    }
    let selected = cx
        .setup
        .legacy_profile()
        .filter(|(file, _)| file.is_at(&cx.file().real))
        .map(|(_, profile)| profile.key_span);
    for profile in entries("profiles").iter().filter(|profile| Some(profile.key_span) != selected) {
        let (table, file) = (header(&["profiles", &profile.key]), code(&format!("{}.{CONFIG}", profile.key)));
        report
            .add(
                Severity::Warning,
                profile.key_span,
                format!("Codex no longer reads {table}: a profile is now a file, {file}"),
            )
            .fixes(|| profiles::move_to_file(cx, profile));
    }
}

fn check_feature(cx: &Context, report: &mut Report, entry: &Entry) {
    let path = ["features", entry.key.as_str()];
    let Some(key) = cx.keys().get(Scope::Config, &path).filter(|_| overruled::reason(cx, &path).is_none())
    else {
        return;
    };
    let name = code(&dotted(&path));
    let is_deprecated = |key: &Key| {
        key.stage() == Some("deprecated")
            || key.name() == "multi_agent" && cx.has(Change::MultiAgentFeatureDeprecated)
    };
    let successor = key.new_name().and_then(|name| cx.keys().get(Scope::Config, &["features", name]));
    let remove = || keys::remove(cx, entry);
    match successor {
        Some(new) if !is_deprecated(new) => {
            let message = format!("{name} is an old name for {}", code(new.name()));
            let is_free = cx.root().find(&["features", new.name()]).is_none();
            let rename = || keys::rename(cx, &path, entry, new.name()).classed(BulkEdit::CurrentName);
            report
                .add(Severity::Warning, entry.key_span, message)
                .fixes(|| [if is_free { rename() } else { remove() }]);
        }
        _ if is_deprecated(successor.unwrap_or(key)) => {
            let advice = advice(successor.unwrap_or(key).name());
            report
                .add(Severity::Warning, entry.key_span, format!("{name} is deprecated"))
                .notes(advice)
                .fixes(|| translate::fix(cx, &path, entry).into_iter().chain([remove()]));
        }
        _ if key.stage() == Some("removed") => {
            report
                .add(Severity::Hint, entry.key_span, format!("{name} is no longer a switch"))
                .fixes(|| [remove()]);
        }
        _ => {}
    }
}

fn advice(feature: &str) -> Option<String> {
    match feature {
        "multi_agent" => {
            Some("subagents are on by default, and `agents.enabled = false` turns them off".to_owned())
        }
        "web_search_request" | "web_search_cached" => Some("set `web_search` at the top level".to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_advice_follows_the_release() {
        let collab = "# .codex/config.toml\nfeatures.collab = true";
        check(&format!(
            "# codex 0.160.0\n{collab}\n         ^^^^^^ warning[deprecated-setting] old name\n#  fix: Rename to `multi_agent`"
        ));
        check(&format!(
            "{collab}\n         ^^^^^^ warning[deprecated-setting] is deprecated\n#  fix: Remove"
        ));
    }

    #[test]
    fn a_profile_moves_to_its_own_file() {
        check(
            r#"
            # ~/.codex/config.toml
            [profiles.cheap]
                      ^^^^^ warning[deprecated-setting] no longer reads `[profiles.cheap]`
            #  fix: Move it to ~/.codex/cheap.config.toml
            model = "gpt-6-luna"
            "#,
        );
    }
}
