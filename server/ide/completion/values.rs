//! The values that work for a key here.

use super::{Completion, CompletionKind};
use crate::analysis::{Context, Role, Subject};
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::disk::Kind;
use crate::codex::hooks::events::{self, Matched};
use crate::codex::hooks::matcher::{PATCH_TOOL, SHELL_TOOL, SPAWN_TOOL};
use crate::codex::keys::{Key, Scope, Shape};
use crate::codex::kinds::{CONFIG, SETTINGS, profile_of_file};
use crate::codex::spawn::{DEFAULT_EFFORT, TIER};
use crate::codex::{Change, Model, paths, recorded};
use crate::fixes::choice;
use crate::ide::{cards, model_role};
use crate::settings;
use crate::syntax::{Cursor, Slot, Span, quoted};

/// For a model that the catalog lacks.
const COMMON_EFFORTS: [&str; 4] = ["low", "medium", "high", "xhigh"];

/// Right after the `=` of a key that takes only a list, an item needs its brackets.
pub fn fit_to_list(value: Completion, cx: &Context, path: &[&str], cursor: &Cursor) -> Option<Completion> {
    let is_list = match cx.subject {
        Subject::Settings(_) => settings::takes_list(path),
        _ => cx.keys().get(cx.scope(), path).is_some_and(|key| {
            key.takes(Shape::List)
                && ![Shape::Text, Shape::Word, Shape::Boolean].iter().any(|&it| key.takes(it))
        }),
    };
    let before = cx.document().text[..cursor.word.start].trim_end_matches(['"', '\'', ' ', '\t']);
    match cursor.slot {
        _ if !is_list || !before.ends_with('=') => Some(value),
        Slot::Value { quoted: true, .. } => None,
        _ => Some(Completion { text: format!("[{}]", value.text), ..value }),
    }
}

pub fn fit_to_quotes(
    mut value: Completion,
    in_quotes: bool,
    closed: bool,
    cx: &Context,
    word: Span,
) -> Option<Completion> {
    let is_string = value.text.starts_with('"');
    if !in_quotes {
        return Some(value);
    }
    let quote = &cx.document().text[word.start - 1..word.start];
    let inner = if quote == "'" { &value.label } else { value.text.get(1..value.text.len() - 1)? };
    value.text =
        format!("{inner}{}", if closed || value.kind == CompletionKind::Folder { "" } else { quote });
    is_string.then_some(value)
}

fn string(value: &str) -> Completion {
    Completion { text: quoted(value), ..Completion::new(value, CompletionKind::Value) }
}

pub fn values(cx: &Context, path: &[&str], typed: &str) -> Vec<Completion> {
    let strings = |values: &[&str]| values.iter().map(|value| string(value)).collect();
    match (path, cx.subject) {
        (["kind"], Subject::Settings(_)) => strings(&crate::codex::dotfiles::KINDS),
        (["sign_in"], Subject::Settings(_)) => strings(&settings::SIGN_INS),
        (["rules", _], Subject::Settings(_)) => strings(&settings::LEVELS),
        (["codex_versions"], Subject::Settings(_)) => {
            recorded::releases().iter().rev().map(|release| string(&release.to_string())).collect()
        }
        (["policy", "subagent_models"], Subject::Settings(_)) => models(cx, Role::Agent),
        (["policy", "network"], Subject::Settings(_)) => {
            vec![Completion::new("false", CompletionKind::Value)]
        }
        (["policy", key], Subject::Settings(_)) => strings(&settings::policy::words(key)),
        (_, Subject::Settings(_)) => Vec::new(),
        _ if let Some(role) = model_role(cx, path) => models(cx, role),
        _ if path.last().is_some_and(|key| key.ends_with("reasoning_effort")) => efforts(cx, path),
        _ if paths::is_path_key(path) => files(cx, path, typed),
        _ if path == TIER => strings(&["default", "fast", "flex"]),
        (["hooks", event, "matcher"], _) => match events::subject(event) {
            Some(Matched::ToolName) => {
                strings(&[SHELL_TOOL, PATCH_TOOL, &format!("{SPAWN_TOOL}$"), "^mcp__", ".*"])
            }
            Some(Matched::Word(words)) => strings(words),
            Some(Matched::AgentName) => cx.setup.agents().iter().map(|agent| string(agent.name)).collect(),
            Some(Matched::Other) | None => Vec::new(),
        },
        // Codex reads the other types, and never runs them.
        (["hooks", events::SESSION_END, "hooks", "type"], _) => strings(&["command"]),
        (["hooks", _, "hooks", "type"], _) => {
            let all = cx.keys().get(cx.scope(), path).map(Key::words).unwrap_or_default();
            all.into_iter().filter(|word| !["prompt", "agent"].contains(word)).map(string).collect()
        }
        (["model_provider"], _) => {
            let defined = cx.setup.config.merged.table(&["model_providers"]).into_iter();
            let names = defined.flat_map(|table| &table.entries).map(|entry| entry.key.as_str());
            ["openai", "ollama", "lmstudio"].into_iter().chain(names).map(string).collect()
        }
        _ => cx.keys().get(cx.scope(), path).map(|key| words(cx, path, key)).unwrap_or_default(),
    }
}

fn words(cx: &Context, path: &[&str], key: &Key) -> Vec<Completion> {
    let is_refused = |word: &&str| {
        path == ["approval_policy"] && *word == "untrusted" && cx.has(Change::UntrustedPolicyRemoved)
    };
    let only_off = cx.scope() == Scope::Agent && in_agent_file(path, cx.release()) == Applies::OnlyOff;
    let flags =
        ["true", "false"].into_iter().filter(|_| key.takes(Shape::Boolean)).skip(usize::from(only_off));
    key.words()
        .into_iter()
        .filter(|word| !is_refused(word))
        .map(string)
        .chain(flags.map(|flag| Completion::new(flag, CompletionKind::Value)))
        .collect()
}

/// Current models before those that have an upgrade. For a subagent, the cheapest first.
fn models(cx: &Context, role: Role) -> Vec<Completion> {
    let works = |model: &&Model| {
        model.is_listed() && (role != Role::Default || cx.setup.session.takes_as_default(model, cx.release()))
    };
    let mut models: Vec<&Model> = cx.catalog().models.iter().filter(works).collect();
    let price_rank =
        |model: &Model| cx.prices.current(&model.slug).map_or(u64::MAX, |price| (price.input * 1e4) as u64);
    models.sort_by_key(|model| {
        (model.upgrade.is_some(), if role == Role::Parent { 0 } else { price_rank(model) }, model.priority)
    });
    let completion = |model: &Model| Completion {
        detail: Some(cards::short_model(cx, &model.slug, role)),
        about: Some(cards::model(cx, &model.slug, role)),
        ..string(&model.slug)
    };
    models.into_iter().map(completion).collect()
}

fn efforts(cx: &Context, path: &[&str]) -> Vec<Completion> {
    let (session, facts) = (&cx.setup.session, &cx.setup.facts);
    let name = match cx.subject {
        Subject::Agent(_, agent) => session.spawn(facts, Some(agent)).model.value,
        _ if path == DEFAULT_EFFORT => session.default_child(facts).model.value,
        _ => session.parent.model.value.clone(),
    };
    let Some(model) = cx.catalog().lookup(&name) else {
        return COMMON_EFFORTS.map(string).into();
    };
    let completion = |effort: &str| {
        let is_default = Some(effort) == model.default_reasoning_level.as_deref();
        Completion { detail: is_default.then(|| format!("the default of {}", model.slug)), ..string(effort) }
    };
    model.efforts().filter(|effort| choice::has_effort(cx, &name, effort)).map(completion).collect()
}

/// The entries of the folder that is typed so far. For a `config_file`, also the TOML files one folder down.
fn files(cx: &Context, path: &[&str], typed: &str) -> Vec<Completion> {
    const MOST_ENTRIES: usize = 2_000;
    let only_toml = path.last() == Some(&"config_file");
    let typed_folder = &typed[..typed.rfind('/').map_or(0, |at| at + 1)];
    let mut pending = vec![typed_folder.to_owned()];
    let mut found = Vec::new();
    while let Some(prefix) = pending.pop() {
        let folder = cx.disk.resolve(&prefix, cx.file().folder(), cx.setup.home.as_deref());
        for (path, node) in cx.disk.list(&folder).iter().take(MOST_ENTRIES) {
            let Some(entry) = path.file_name().and_then(|name| name.to_str()) else { continue };
            let is_config = entry == CONFIG || profile_of_file(path).is_some();
            if node.kind == Kind::Folder {
                let folder = format!("{prefix}{entry}/");
                found.push(Completion { kind: CompletionKind::Folder, ..string(&folder) });
                if only_toml && prefix == typed_folder && ["agents", "roles"].contains(&entry) {
                    pending.push(folder);
                }
            } else if !is_config && entry != SETTINGS && (!only_toml || entry.ends_with(".toml")) {
                found.push(Completion { kind: CompletionKind::File, ..string(&format!("{prefix}{entry}")) });
            }
        }
    }
    found.sort_by(|a, b| {
        (a.kind == CompletionKind::Folder, &a.label).cmp(&(b.kind == CompletionKind::Folder, &b.label))
    });
    found
}
