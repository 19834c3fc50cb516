//! What `-v` says of a set-up: its layers, its catalog, and each file that Codex leaves out.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use tracing::field::debug;
use tracing::{Level, debug, info};

use super::Setup;
use super::agent::{AgentFile, INSTRUCTIONS, is_blank, nickname_flaws};
use super::disk::Unreadable;
use super::keys::{Effect, Problem};
use super::layers::LayerKind;
use super::roster::{Definition, State};
use crate::syntax::Table;

impl Setup {
    pub fn log(&self) {
        if !tracing::enabled!(Level::INFO) {
            return;
        }
        let root = self.root.as_ref().map(debug);
        info!(release = %self.facts.release, basis = ?self.facts.basis, root, "set-up");
        for layer in &self.layers {
            info!(kind = ?layer.kind, config = ?layer.config_path, exists = layer.config.is_some(), "layer");
        }
        if self.layers.iter().all(|layer| layer.kind != LayerKind::User) {
            info!("your own files are left out, with their agents");
        }
        for layer in &self.skipped {
            let reason = layer.distrust.map(|distrust| distrust.reason());
            info!(folder = ?layer.folder, "layer skipped, with its agents: {}", reason.unwrap_or_default());
        }
        if let Some(requirements) = &self.config.requirements {
            info!(path = ?requirements.file.path, "requirements");
        }
        info!("catalog: {}", self.facts.describe_catalog(Timestamp::now()));
        if !self.starts() {
            info!("every agent skipped: Codex won't start with these files");
        }
        for definition in &self.roster.definitions {
            let path = path_of(definition);
            match definition.state {
                State::Active => debug!(?path, "agent loaded"),
                State::Replaced => info!(?path, "agent skipped: a higher layer has one of its name"),
                State::Malformed => info!(?path, "agent skipped: {}", why_malformed(definition)),
                State::Duplicate(first) => {
                    let first = path_of(&self.roster.definitions[first]);
                    info!(?path, ?first, "agent skipped: an earlier one in its layer has its name");
                }
            }
        }
        for stray in &self.roster.strays {
            info!(path = ?stray.file.path, "file skipped: {}", stray.kind.reason());
        }
    }
}

/// Its own file, or the config that declares it.
fn path_of(definition: &Definition) -> Arc<Path> {
    definition.file.as_ref().map_or_else(|| definition.place().file, |agent| agent.file.clone()).path.clone()
}

fn why_malformed(definition: &Definition) -> String {
    let in_table = definition.declaration.as_ref().filter(|table| !table.is_valid).map(|table| {
        let has_no_file = table.path.is_some() && definition.file.is_none();
        let reason = has_no_file
            .then_some("its `config_file` leads to no file")
            .or_else(|| table.entry.item.as_table().and_then(invalid_detail))
            .unwrap_or("its config has an error under `[agents]`");
        format!(
            "{reason} (its table is on line {})",
            table.config.document.position(table.entry.key_span.start).0
        )
    });
    let is_declared = definition.declaration.is_some();
    in_table
        .or_else(|| why_invalid(definition.file.as_ref()?, is_declared))
        .unwrap_or_else(|| "it has no `description`".to_owned())
}

/// Gives a line and not a key, since a mistyped key may be a pasted secret.
fn why_invalid(agent: &AgentFile, is_declared: bool) -> Option<String> {
    let (document, root) = (&agent.file.document, agent.root());
    let line = |offset| document.position(offset).0;
    match agent.file.unreadable {
        Some(Unreadable::NotUtf8(_)) => return Some("it is not UTF-8".to_owned()),
        Some(Unreadable::NotAFile | Unreadable::Failed(_)) => return Some("it can't be read".to_owned()),
        Some(Unreadable::TooLarge) | None => {}
    }
    if let Some(error) = document.errors.first() {
        return Some(format!("line {} is not valid TOML", line(error.span.start)));
    }
    if let Some(fault) = agent.faults.iter().find(|fault| fault.effect == Effect::Unreadable) {
        let what = if fault.problem == Problem::UnknownKey { "an unknown key" } else { "an invalid value" };
        return Some(match root.follow(&fault.path) {
            Some((entry, _)) => format!("line {} has {what}", line(entry.key_span.start)),
            None => format!("it has {what}"),
        });
    }
    let lacks_instructions = is_blank(root, INSTRUCTIONS) || !is_declared && root.get(INSTRUCTIONS).is_none();
    let reason = invalid_detail(root)
        .or((!is_declared && agent.name().is_none()).then_some("it has no `name`"))
        .or(lacks_instructions.then_some("it has no `developer_instructions`"));
    reason.map(str::to_owned)
}

fn invalid_detail(table: &Table) -> Option<&'static str> {
    let nicknames = || nickname_flaws(table).first().map(|&(_, reason)| reason);
    is_blank(table, "description").then_some("its `description` is blank").or_else(nicknames)
}
