//! What only `codex app-server` tells: its warnings, and its faults in agents, rules, hooks and skills.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::answer::{Answer, Remark};
use super::copies::Copies;
use super::inquiry::path_suffix;
use super::message::{entry_named, line_in, span_of};
use crate::codex::confirmation::{DeployedHook, Outcome};
use crate::codex::hooks::own::own_program;
use crate::codex::kinds::{MANAGED_CONFIG, REQUIREMENTS};
use crate::codex::layers::LayerKind;
use crate::host::Environment;
use crate::host::app_server::{OVERRIDES, elements, offline_flags, text};
use crate::syntax::{Document, Span};

/// Nothing listens on the discard port.
const NOWHERE: &str = "127.0.0.1:9";

/// Requirements that keep Codex from our provider, or have it reach a server.
const ACTIVE_REQUIREMENTS: [&str; 3] = ["allowed_model_providers", "config_server", "gateway"];

/// Whether an administrator's file beats one of the flags that keep `app-server` from running anything.
pub fn is_overruled(environment: &Environment) -> bool {
    let files =
        environment.system.iter().flat_map(|it| [REQUIREMENTS, MANAGED_CONFIG].map(|name| it.join(name)));
    let on_windows =
        environment.codex_home.iter().filter(|_| cfg!(windows)).map(|it| it.join(MANAGED_CONFIG));
    files.chain(on_windows).filter(|path| path.is_file()).any(|path| {
        let root = Document::parse(fs::read_to_string(path).unwrap_or_default()).root;
        let keys = OVERRIDES.iter().map(|(key, _)| *key).chain(ACTIVE_REQUIREMENTS);
        let mut set = keys.filter_map(|key| root.find(&Vec::from_iter(key.split('.'))));
        set.any(|entry| entry.item.as_bool() != Some(false))
    })
}

pub fn ask(copies: &Copies, environment: &Environment) -> Result<Answer> {
    let mut answer = Answer { is_partial: is_overruled(environment), ..Answer::default() };
    if answer.is_partial {
        return Ok(answer);
    }
    let (inquiry, mut command) = (copies.inquiry, copies.command());
    command.args(offline_flags(NOWHERE, copies.scratch.home()));
    command.envs(["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].map(|name| (name, format!("http://{NOWHERE}"))));
    let mut server = copies.scratch.serve(command)?;
    let plugins = inquiry.trusted.iter().filter(|folder| !inquiry.cwd.starts_with(folder));
    let folders =
        Vec::from_iter([&inquiry.cwd].into_iter().chain(plugins).map(|folder| copies.copy_path(folder)));
    // An old release lacks one of these methods, and its error may quote a config.
    let hooks = server.request("hooks/list", json!({ "cwds": folders }))?.unwrap_or_default();
    let skills = server.request("skills/list", json!({ "cwds": folders[..1] }))?.unwrap_or_default();

    for warning in server.notified("configWarning") {
        let summary = text(&warning["summary"]);
        ensure!(
            !summary.starts_with("Invalid configuration"),
            "its server refuses what `features list` loads"
        );
        // One warning lists every key that Codex ignores, each on a line with its file.
        let items = Vec::from_iter(summary.lines().skip(1).filter(|line| line.ends_with(" is ignored.")));
        let whole = format!("{summary}\n{}", text(&warning["details"]));
        let messages = if items.is_empty() { vec![&*whole] } else { items };
        answer.remarks.extend(messages.into_iter().filter_map(|message| to_remark(copies, message, true)));
    }
    for listed in elements(&hooks["data"]) {
        answer
            .remarks
            .extend(elements(&listed["warnings"]).filter_map(|it| to_remark(copies, text(it), false)));
        elements(&listed["hooks"]).for_each(|hook| add_hook(copies, hook, &mut answer));
    }
    for error in elements(&skills["data"]).flat_map(|listed| elements(&listed["errors"])) {
        let message = format!("it doesn't load this skill: {}", text(&error["message"]));
        let file = copies.named_in(text(&error["path"])).pop();
        answer.remarks.extend(file.map(|(file, _)| copies.remark(file, None, &message, Outcome::Warns)));
    }
    answer.remarks.sort_by(|a, b| (a.file, &a.words).cmp(&(b.file, &b.words)));
    answer.remarks.dedup();
    Ok(answer)
}

/// Places a warning in a file. `None` where it is about this machine, or one of our own rules reports its cause.
/// `may_name_key` is false for a warning about a hook.
fn to_remark(copies: &Copies, message: &str, may_name_key: bool) -> Option<Remark> {
    let inquiry = copies.inquiry;
    let is_of_agent = message.starts_with("Ignoring malformed agent role");
    let in_files = inquiry.files.iter().any(|file| message.contains(&path_suffix(&file.path)));
    let is_known = match is_of_agent {
        true if !in_files && inquiry.loses_declared_agents => true,
        true => inquiry.dropped.iter().any(|agent| !in_files || message.contains(agent)),
        false => inquiry.breaks_requirements && message.starts_with("Configured value"),
    };
    if is_known || message.contains("bubblewrap") {
        return None;
    }
    let (mut named, words) = (copies.named_in(message), copies.words(message));
    if named.is_empty() {
        named = (0..inquiry.layers.len()).rev().map(|layer| (layer, String::new())).collect();
    } else if inquiry.layers.get(named[0].0) == Some(&LayerKind::User) {
        named.extend(
            inquiry.layers.iter().position(|&kind| kind == LayerKind::Profile).map(|it| (it, String::new())),
        );
    }
    let places = named.iter().map(|(index, path)| {
        let input = &inquiry.files[*index];
        // The configs are written anew, so their lines are not the user's.
        let line = line_in(message, path).filter(|_| *index >= inquiry.layers.len() && !path.is_empty());
        let document = input.file.as_ref().map(|file| &file.document).filter(|_| may_name_key);
        let entry = document.and_then(|document| entry_named(document, &[], &words, line));
        let span = entry.map(|(_, entry)| if is_of_agent { span_of(entry) } else { entry.key_span });
        (entry.map(|(score, _)| score), *index, span.or_else(|| whole_line(&input.text, line?)))
    });
    let (score, file, span) = places.rev().max_by_key(|(score, ..)| *score)?;
    // Codex says this of its own defaults too, where requirements rule them out.
    if score.is_none() && message.starts_with("Configured value") {
        return None;
    }
    Some(copies.remark(file, span, message, if is_of_agent { Outcome::DropsAgent } else { Outcome::Warns }))
}

fn whole_line(text: &str, number: usize) -> Option<Span> {
    let line = text.lines().nth(number.checked_sub(1)?)?;
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    Some(Span::new(start, start + line.len()))
}

fn add_hook(copies: &Copies, hook: &Value, answer: &mut Answer) {
    let (key, inquiry) = (text(&hook["key"]), copies.inquiry);
    let file = copies.named_in(text(&hook["sourcePath"])).pop().map(|(index, _)| index);
    let is_managed = hook["isManaged"] == true;
    let is_plugins = file.is_some_and(|index| inquiry.files[index].file.is_none());
    let is_in_layer =
        file.is_some_and(|index| !inquiry.files[index].path.ends_with(REQUIREMENTS)) && !is_plugins;
    if let Some((index, (colon, _))) = file.filter(|_| is_in_layer).zip(key.rmatch_indices(':').nth(2)) {
        // The user's config is copied with the profile merged in, so a hook listed in it may be the profile's.
        if inquiry.layers.get(index) != Some(&LayerKind::User)
            || !inquiry.layers.contains(&LayerKind::Profile)
        {
            answer.hook_hashes.push((
                index,
                key[colon + 1..].to_owned(),
                text(&hook["currentHash"]).to_owned(),
            ));
        }
    } else if (is_managed || is_plugins) && own_program(text(&hook["command"])).is_some() {
        let deployed = DeployedHook { event: event_name(text(&hook["eventName"])), is_managed };
        answer.deployed_hooks.extend(Some(deployed).filter(|it| !answer.deployed_hooks.contains(it)));
    }
}

/// `PreToolUse` for the server's `preToolUse`.
pub fn event_name(listed: &str) -> String {
    listed.chars().take(1).flat_map(char::to_uppercase).chain(listed.chars().skip(1)).collect()
}
