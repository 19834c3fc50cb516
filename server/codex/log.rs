//! What `-v` says of a set-up: its layers, its catalog, and each file that Codex leaves out.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use tracing::field::debug;
use tracing::{Level, debug, info};

use super::layers::LayerKind;
use super::roster::Definition;
use super::{Obstacle, Setup};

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
            match self.agent_of(definition).obstacle {
                Some(it @ (Obstacle::Dropped(_) | Obstacle::Replaced)) => {
                    info!(?path, "agent skipped: {}", it.reason())
                }
                _ => debug!(?path, "agent loaded"),
            }
        }
        for stray in &self.roster.strays {
            info!(path = ?stray.file.path, "file skipped: {}", stray.kind.reason());
        }
    }
}

/// The agent's own file, or else the config that declares it.
fn path_of(definition: &Definition) -> Arc<Path> {
    definition.file.as_ref().map_or_else(|| definition.place().file, |agent| agent.file.clone()).path.clone()
}
