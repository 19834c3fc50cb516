use super::ignored_key;
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::Change;
use crate::codex::keys::Scope;
use crate::codex::layers::{CONFIG, LayerKind, is_profile_name};
use crate::fixes::{Fix, Safety, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Edit, Entry, dotted};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "deprecated-setting",
    severity: "warning; hint for a feature that is gone",
    explanation: "A feature has an old name or is on its way out, or a profile is written the old way.

Codex no longer reads `[profiles.NAME]`: a profile is a file, `NAME.config.toml`, beside `config.toml`.

The fixes rename or remove a feature, and move a profile to its file. A key that older releases honour \
is never removed in bulk.",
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
    let selected =
        cx.setup.legacy_profile().filter(|place| place.file.real == cx.file().real).map(|place| place.span);
    for profile in entries("profiles").iter().filter(|profile| Some(profile.key_span) != selected) {
        let (table, file) =
            (format!("[{}]", dotted(&["profiles", &profile.key])), format!("{}.{CONFIG}", profile.key));
        report
            .add(
                Severity::Warning,
                profile.key_span,
                format!("Codex no longer reads {}: a profile is now a file, {}", code(&table), code(&file)),
            )
            .fixes(|| move_profile(cx, profile));
    }
}

fn check_feature(cx: &Context, report: &mut Report, entry: &Entry) {
    let path = ["features", entry.key.as_str()];
    let Some(key) =
        cx.keys().get(Scope::Config, &path).filter(|_| ignored_key::overruled(cx, &path).is_none())
    else {
        return;
    };
    let name = code(&dotted(&path));
    let is_going = |key: &crate::codex::keys::Key| {
        key.stage() == Some("deprecated")
            || key.name() == "multi_agent" && cx.has(Change::MultiAgentFeatureDeprecated)
    };
    let successor = key.new_name().and_then(|name| cx.keys().get(Scope::Config, &["features", name]));
    let remove = || keys::remove(cx, &path, entry).manual();
    match successor {
        Some(new) if !is_going(new) => {
            let message = format!("{name} is an old name for {}", code(new.name()));
            let is_free = cx.root().find(&["features", new.name()]).is_none();
            let rename = || Fix { safety: Safety::Safe, ..keys::rename(cx, &path, entry, new.name()) };
            report
                .add(Severity::Warning, entry.key_span, message)
                .fixes(|| [if is_free { rename() } else { remove() }]);
        }
        _ if is_going(successor.unwrap_or(key)) => {
            let advice = advice(successor.unwrap_or(key).name());
            report
                .add(Severity::Warning, entry.key_span, format!("{name} is deprecated"))
                .notes(advice)
                .fixes(|| [remove()]);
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

pub fn move_profile(cx: &Context, profile: &Entry) -> Option<Fix> {
    let layer = cx.layer().filter(|layer| layer.kind == LayerKind::User)?;
    let path = layer.folder.join(format!("{}.{CONFIG}", profile.key));
    let document = cx.document();
    let line = |entry: &Entry| {
        let line =
            format!("{} = {}{}", dotted(&[&entry.key]), document.slice(entry.item.span), document.newline());
        entry.item.is_pair().then_some(line)
    };
    let text: String = profile.item.as_table()?.entries.iter().map(line).collect::<Option<_>>()?;
    (is_profile_name(&profile.key) && cx.disk.toml(&path).is_none()).then(|| {
        Fix::new(format!("Move it to {}", cx.setup.show(&path)), cx.file(), document.remove(profile))
            .and(&cx.disk.blank(&path), [Edit::insert(0, text)])
    })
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
