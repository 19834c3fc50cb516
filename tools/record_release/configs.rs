//! What only a config can show: the keys that Codex prints back, old names, and what a project may not set.

use std::collections::BTreeMap;
use std::fs::{self, File};

use anyhow::{Context, Result, ensure};
use codex_agents_lsp::internals::host::app_server::AppServer;
use codex_agents_lsp::internals::host::scratch::{OFFLINE, Scratch};
use codex_agents_lsp::internals::syntax::quoted;
use serde_json::{Value, json};

use crate::hints::Hints;
use crate::node::{DUMMY, Node};
use crate::tables::NEVER_VALID;

/// A server that reads its config again for each request. It starts no session, so it runs nothing.
pub struct ConfigReader<'a> {
    scratch: &'a Scratch,
    server: AppServer,
}

impl<'a> ConfigReader<'a> {
    pub fn start(scratch: &'a Scratch) -> Result<Self> {
        Ok(ConfigReader { scratch, server: scratch.serve(scratch.command())? })
    }

    fn read(&mut self, config: &str, params: Value) -> Result<Option<Value>> {
        self.scratch.write_config(&format!("{OFFLINE}{config}"))?;
        let answer = self.server.request("config/read", params);
        self.scratch.write_config(OFFLINE)?;
        Ok(answer?.ok())
    }

    /// Codex prints all the keys of each table that a config opens.
    pub fn add_printed_keys(&mut self, hints: &mut Hints) -> Result<()> {
        let plain = self.read("", json!({}))?.context("config/read failed")?;
        let names = plain["config"].as_object().context("config/read gave no config")?.keys();
        let opened: Vec<String> = names.map(|name| format!("{name}={{}}\n")).collect();
        let taken = self.scratch.refusals(&opened)?;
        let is_free = |line: &str| !OFFLINE.contains(&line.replace("={}\n", "."));
        let config: String = opened
            .into_iter()
            .zip(taken)
            .filter(|(line, no)| no.is_none() && is_free(line))
            .map(|(line, _)| line)
            .collect();
        hints.add_printed("", "", &self.read(&config, json!({}))?.context("config/read failed")?["config"]);
        Ok(())
    }

    /// The facts of a key that an agent file doesn't show.
    pub fn facts(&mut self, path: &str, known: &[String]) -> Result<Vec<String>> {
        let mut facts = Vec::new();
        if path.contains(['[', '=']) || known.iter().any(|fact| fact == "any") {
            return Ok(facts);
        }
        let steps: Vec<&str> = path.split('.').map(|step| if step == "*" { DUMMY } else { step }).collect();
        let mut read = |value: &str| self.read(&format!("{} = {value}", steps.join(".")), json!({}));
        let words = known.iter().find_map(|fact| fact.strip_prefix("words ")).unwrap_or_default();
        let mut old = Vec::new();
        for word in words.split_whitespace() {
            // An old word is printed back as today's.
            let answer = read(&format!("'{word}'"))?.unwrap_or_default();
            let printed = steps.iter().fold(&answer["config"], |value, step| &value[step]);
            if printed != word && words.split(' ').any(|other| printed == other) {
                old.push(word);
            }
        }
        facts.extend((!old.is_empty()).then(|| format!("old-words {}", old.join(" "))));
        facts.extend(read(NEVER_VALID)?.map(|_| "lenient".to_owned()));
        Ok(facts)
    }

    /// The paths that are gone from a trusted project's layer when Codex prints it back.
    pub fn ignored_in_project(&mut self, root: &Node) -> Result<Vec<String>> {
        let project = self.scratch.home().join("project");
        let trust = format!("projects.{}.trust_level = 'trusted'", quoted(&project.to_string_lossy()));
        self.scratch.write("project/.git/HEAD", "ref: refs/heads/main\n")?;
        let mut ignored = Vec::new();
        let lines = settings(root, "");
        // A group that Codex refuses is halved, until the settings that can't stand are alone.
        let mut groups = vec![&lines[..]];
        while let Some(group) = groups.pop() {
            let text = group.join("\n");
            self.scratch.write("project/.codex/config.toml", &text)?;
            if let Some(answer) = self.read(&trust, json!({"cwd": project, "includeLayers": true}))? {
                let mut layers = answer["layers"].as_array().into_iter().flatten();
                let layer =
                    layers.find(|layer| layer["name"]["type"] == "project").context("no project layer")?;
                add_missing(&toml::from_str(&text)?, &layer["config"], "", &mut ignored);
            } else if group.len() > 1 {
                groups.extend(group.chunks(group.len().div_ceil(2)));
            }
        }
        ensure!(!ignored.is_empty(), "a project's config lost no key");
        Ok(ignored)
    }
}

/// One line of a config for each named key, at every depth.
fn settings(table: &Node, prefix: &str) -> Vec<String> {
    let is_named =
        |(name, node): &(&String, &Node)| !name.contains(['*', '[']) && node.fact("renamed").is_none();
    let lines = |(name, node): (&String, &Node)| {
        let is_plain = matches!(node.fact("table"), Some("open" | "closed" | "map"));
        let inner = if is_plain { settings(node, &format!("{prefix}{name}.")) } else { Vec::new() };
        let own = node.sample.iter().map(|sample| format!("{prefix}{name} = {sample}"));
        if inner.is_empty() { own.collect() } else { inner }
    };
    table.children.iter().filter(is_named).flat_map(lines).collect()
}

fn add_missing(written: &Value, printed: &Value, prefix: &str, missing: &mut Vec<String>) {
    for (name, value) in written.as_object().into_iter().flatten() {
        match printed.get(name) {
            Some(printed) => add_missing(value, printed, &format!("{prefix}{name}."), missing),
            None => missing.push(format!("{prefix}{name}")),
        }
    }
}

/// Every name that `[features]` knows, with its `stage` or `renamed` fact. Only Codex's log names the old ones.
pub fn features(scratch: &Scratch, hints: &Hints) -> Result<BTreeMap<String, String>> {
    let mut features: BTreeMap<_, _> =
        scratch.features()?.into_iter().map(|(name, stage)| (name, format!("stage {stage}"))).collect();
    let mut names = hints.possible_keys("old features");
    names.retain(|name| !features.contains_key(*name) && !name.contains('.'));
    let line = |name: &str| format!("features.{name} = false\n");
    // Some names take only a table, and one of them would stop Codex.
    let likely: Vec<String> = hints.likely_keys("features").into_iter().collect();
    let refusals = scratch.refusals(&likely.iter().map(|name| line(name)).collect::<Vec<_>>())?;
    for (name, _) in likely.iter().zip(refusals).filter(|(_, refusal)| refusal.is_some()) {
        names.remove(name.as_str());
    }

    let log_path = scratch.home().join("log");
    let mut command = scratch.command();
    command.env("RUST_LOG", "codex_features=info").env("NO_COLOR", "1").stderr(File::create(&log_path)?);
    scratch.write_config(&(OFFLINE.to_owned() + &names.iter().map(|name| line(name)).collect::<String>()))?;
    let served =
        scratch.serve(command).and_then(|mut server| server.request("experimentalFeature/list", json!({})));
    scratch.write_config(OFFLINE)?;
    served?.map_err(anyhow::Error::msg)?;

    let count = names.len();
    for entry in fs::read_to_string(log_path)?.lines() {
        if let Some((_, name)) = entry.split_once("unknown feature key in config: ") {
            names.remove(name);
        } else if let Some((old, new)) =
            entry.split_once(" alias=").and_then(|(_, rest)| rest.split_once(" canonical="))
        {
            features.insert(old.to_owned(), format!("renamed {}", new.trim_matches('"')));
        }
    }
    ensure!(names.len() < count / 2, "Codex's log no longer names unknown features");
    for name in names {
        features.entry(name.to_owned()).or_default();
    }
    Ok(features)
}
