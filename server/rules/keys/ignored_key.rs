use crate::analysis::key_faults::{self, KeyDiagnosis, LocatedFault};
use crate::analysis::{Context, FileKind, Subject, overruled, required};
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::applies::{Applies, PERMISSION_KEYS, in_agent_file};
use crate::codex::config::V2_FEATURE;
use crate::codex::disk::relative;
use crate::codex::dotfiles::{KIND, KINDS};
use crate::codex::keys::Scope;
use crate::codex::kinds::SETTINGS;
use crate::codex::layers::LayerKind;
use crate::codex::spawn::{AGENTS_ENABLED, DEFAULT_MODEL, TIER};
use crate::codex::tier::is_fast;
use crate::fixes::{BulkEdit, Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Pair, Table, dotted, quoted};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "ignored-key",
    severity: "warning; hint where the agent inherits the same value",
    worst: Severity::Warning,
    explanation: "Codex accepts this key, and never applies it.

From Codex 0.149 an agent file sets only its instructions, model, effort, reasoning summary, verbosity and \
personality, and can switch off skills and a few features. A project's config can't set a provider, \
`notify`, `otel` or profiles. An `[agents.NAME]` table holds no settings: those go in its file. V2 has no \
`max_depth`, and a model's own `multi_agent_version` overrules the feature flags.

Both fixes are manual. A setting that moves to the agent's file starts to apply. Removing a key \
would hide that the key does nothing, and older releases may honour it.

> Ignored unsupported project-local config keys",
    bad: r#"# .codex/config.toml
[agents.scout]
description = "Reads code."
model = "gpt-6-luna""#,
    good: r#"# .codex/config.toml
[agents.scout]
description = "Reads code."
config_file = "agents/scout.toml"
# .codex/agents/scout.toml
model = "gpt-6-luna""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    match cx.subject {
        Subject::Agent(..) => check_agent(cx, report, &mut Vec::new(), cx.root()),
        Subject::Config(_) => check_config(cx, report),
        _ => {}
    }
}

fn check_agent<'a>(cx: &Context<'a>, report: &mut Report, path: &mut Vec<&'a str>, table: &'a Table) {
    for entry in table.entries.iter().filter(|entry| !entry.item.is_broken()) {
        path.push(&entry.key);
        let applies = in_agent_file(path, cx.release());
        match (applies, entry.item.as_table()) {
            (Applies::InPart, Some(inner)) => check_agent(cx, report, path, inner),
            (Applies::Yes, _) if path[..] == TIER => check_tier(cx, report, entry),
            (Applies::Yes | Applies::InPart, _) => {}
            (Applies::OnlyOff, _) if entry.item.as_bool() == Some(false) => {}
            _ if is_reported_elsewhere(cx, path) => {}
            _ => ignored_in_agent(cx, report, path, entry, applies),
        }
        path.pop();
    }
}

fn is_reported_elsewhere(cx: &Context, path: &[&str]) -> bool {
    PERMISSION_KEYS.contains(&path[0])
        || path == ["instructions"] && required::is_missing(cx, INSTRUCTIONS)
        || cx.keys().get(Scope::Agent, path).is_none()
        || key_faults::located(cx).any(|found| {
            found.path.starts_with(path)
                && (!found.is_in_ignored_table(cx) || matches!(found.diagnosis, KeyDiagnosis::Misplaced(_)))
        })
}

fn ignored_in_agent(cx: &Context, report: &mut Report, path: &[&str], entry: &Entry, applies: Applies) {
    let name = code(&dotted(path));
    let message = match applies {
        Applies::NoLonger(change) => {
            format!("{name} does nothing in an agent file, from Codex {}", change.since().short())
        }
        Applies::OnlyOff => format!("{name} does nothing: an agent file can only switch it off"),
        _ => format!("{name} does nothing in an agent file"),
    };
    let inherited = cx.setup.config.merged.find(path);
    let is_harmless = match inherited {
        Some(parents) => parents.item.same_as(&entry.item),
        None => path == TIER && entry.item.as_str() == Some("default"),
    };
    let note = match path {
        _ if is_harmless => "the agent inherits the same value",
        _ if path == DEFAULT_MODEL => {
            "this agent's own model is `model`, and the default goes in `config.toml`"
        }
        _ => "the agent gets the parent's, which `config.toml` sets",
    };
    report
        .add(if is_harmless { Severity::Hint } else { Severity::Warning }, entry.key_span, message)
        .caused_by("an agent file", name)
        .note(note)
        .related(cx.setup.config.place(path), "the parent's")
        .fixes(|| {
            let as_model = (path == DEFAULT_MODEL).then(|| keys::relocate(cx, entry, &["model"])).flatten();
            let as_model =
                as_model.map(|fix| Fix { title: "Make it this agent's `model`".to_owned(), ..fix });
            as_model.into_iter().chain([keys::remove(cx, entry)])
        });
}

/// On releases that apply an agent's tier, it can only raise the parent's.
fn check_tier(cx: &Context, report: &mut Report, entry: &Entry) {
    let parent = &cx.setup.session.parent;
    if parent.is_fast() && entry.item.as_str().is_some_and(|tier| !is_fast(tier)) {
        report
            .add(
                Severity::Warning,
                entry.key_span,
                "`service_tier` does nothing here: the agent keeps the parent's fast tier, and its price",
            )
            .related(parent.tier.as_ref().and_then(|tier| tier.place.clone()), "the parent's");
    }
}

fn check_config(cx: &Context, report: &mut Report) {
    let remove = |entry| [keys::remove(cx, entry)];
    if cx.layer().is_some_and(|layer| layer.kind == LayerKind::Project) {
        for path in cx.keys().ignored_in_project() {
            if let Some(entry) = cx.root().find(path) {
                let message = format!(
                    "{} does nothing in a project's config: only your own can set it",
                    code(&dotted(path))
                );
                report
                    .add(Severity::Warning, entry.key_span, message)
                    .note("if this folder is a copy of a Codex home, put `kind = \"home\"` in an `agents-lsp.toml` here")
                    .fixes(|| remove(entry).into_iter().chain(declare_home(cx)));
            }
        }
    }
    for found in key_faults::located(cx) {
        let KeyDiagnosis::InDeclaration(key) = found.diagnosis else { continue };
        let message = format!(
            "{} does nothing in this table: an agent's settings go in its `config_file`",
            code(&found.entry.key)
        );
        report.add(Severity::Warning, found.entry.key_span, message).fixes(|| {
            let removal = keys::remove(cx, found.entry).manual();
            move_setting(cx, &found, key).into_iter().chain([removal])
        });
    }
    for path in overruled::SWITCHES {
        if let Some((entry, reason)) = cx.root().find(path).zip(overruled::reason(cx, path)) {
            let message = format!("{} does nothing: {reason}", code(&dotted(path)));
            let is_old_switch = path[0] == "features" && path != V2_FEATURE && !cx.setup.session.forces_v2;
            let switch_off = || {
                let replaced = Vec::from_iter(cx.root().find(&AGENTS_ENABLED).into_iter().chain([entry]));
                let edits =
                    cx.document().replace_entries(&replaced, vec![Pair::new(&AGENTS_ENABLED, "false")])?;
                Some(Fix::new("Turn subagents off with `agents.enabled = false`", cx.file(), edits))
            };
            report
                .add(Severity::Warning, entry.key_span, message)
                .fixes(|| is_old_switch.then(switch_off).flatten().into_iter().chain(remove(entry)));
        }
    }
}

/// Marks this folder as a Codex home. That moves the file to another set-up, which a trial can't judge, so the fix
/// skips the trial.
fn declare_home(cx: &Context) -> Option<Fix> {
    let path = cx.file().folder().join(SETTINGS);
    let file = cx.disk.file(&path).unwrap_or_else(|| cx.disk.blank(&path));
    let edit = file.document.put_string(&[KIND], KINDS[0]).filter(|_| !file.is_malformed())?;
    Some(Fix {
        is_proven: true,
        ..Fix::new("Check this folder as a Codex home: `kind = \"home\"`", &file, [edit])
    })
}

/// Moves a setting from the table to the agent's file, as `key`. The file is made if the agent has none.
fn move_setting(cx: &Context, found: &LocatedFault, key: &str) -> Option<Fix> {
    let (definition, table) = cx.declared().find(|(_, table)| table.entry.key == found.path[1])?;
    let (name, document) = (table.entry.key.as_str(), cx.document());
    if in_agent_file(&[key], cx.release()) != Applies::Yes || !found.item.is_pair() {
        return None;
    }
    let (file, edits) = match (&definition.file, &table.path) {
        (Some(agent), _) => (agent.file.clone(), document.remove(found.entry)),
        (None, Some(_)) => return None,
        (None, None) => {
            let is_file_name = name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            let path = cx.file().folder().join("agents").join(format!("{name}.toml"));
            if !is_file_name || definition.replaces.is_some() || cx.disk.file(&path).is_some() {
                return None;
            }
            let pointer =
                Pair::new(&["agents", name, "config_file"], quoted(&relative(&path, cx.file().folder())));
            (cx.disk.blank(&path), document.replace_entries(&[found.entry], vec![pointer])?)
        }
    };
    let is_free = file.document.root.get(key).is_none();
    let added = file.document.add(&[document.pair_at(found.entry, &[key])]).filter(|_| is_free)?;
    let renamed = if key == found.entry.key { String::new() } else { format!(", as {}", code(key)) };
    let title = format!("Move {} to {}{renamed}", code(&found.entry.key), cx.setup.show(&file.path));
    let fix = Fix::new(title, cx.file(), edits).and(&file, added).classed(BulkEdit::RemovalOrMove);
    let other = cx.setup.roster.in_file(&file.real).find(|other| other.name != definition.name);
    Some(match other {
        Some(other) => fix.manual_because(format!("{} has the same file", code(&other.name))),
        None => fix,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    const OWN_SERVER: &str = "# .codex/agents/scout.toml\nAGENT\n[mcp_servers.docs]";

    #[test]
    fn an_agents_own_server_works_until_0_149() {
        check(&format!("# codex 0.148.0\n{OWN_SERVER}\ncommand = \"docs\""));
        check(&format!(
            "{OWN_SERVER}\n ^^^^^^^^^^^ warning[ignored-key] from Codex 0.149\n#  fix: Comment out\ncommand = \"docs\""
        ));
    }

    #[test]
    fn a_feature_can_only_be_switched_off() {
        check(
            r#"
            # .codex/config.toml
            web_search = "live"
            # .codex/agents/scout.toml
            AGENT
            web_search = "live"
            ^^^^^^^^^^ hint[ignored-key] `web_search` does nothing
            [features]
            shell_tool = false
            apps = true
            ^^^^ warning[ignored-key] can only switch it off
            "#,
        );
    }

    #[test]
    fn v2_overrules_depth_and_the_old_switch() {
        check(
            r#"
            # .codex/config.toml
            agents.max_depth = 1
                   ^^^^^^^^^ warning[ignored-key] `gpt-6.3-astra` is a v2 model, and V2 has no depth limit
            features.multi_agent = false
                     ^^^^^^^^^^^ warning[ignored-key] subagents stay on
            #  fix: Turn subagents off with `agents.enabled = false`
            "#,
        );
    }

    #[test]
    fn a_setting_in_a_table_moves_to_a_new_file() {
        check(
            r#"
            # .codex/config.toml
            [agents.scout]
            description = "d"
            model = "gpt-6-luna"
            ^^^^^ warning[ignored-key] go in its `config_file`
            #  fix: Move `model` to .codex/agents/scout.toml
            "#,
        );
    }
}
