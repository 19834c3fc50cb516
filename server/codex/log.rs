//! What `-v` says of a set-up: its layers, its catalog, and each file that Codex leaves out.

use jiff::Timestamp;
use tracing::{Level, debug, info};

use super::Setup;
use super::roster::State;

impl Setup {
    pub fn log(&self) {
        if !tracing::enabled!(Level::INFO) {
            return;
        }
        info!(release = %self.facts.release, basis = ?self.facts.basis, root = ?self.root, "set-up");
        for layer in &self.layers {
            info!(kind = ?layer.kind, config = ?layer.config_path, exists = layer.config.is_some(), "layer");
        }
        for layer in &self.skipped {
            let reason = layer.distrust.map(|distrust| distrust.reason());
            info!(folder = ?layer.folder, "layer skipped, with its agents: {}", reason.unwrap_or_default());
        }
        if let Some(requirements) = &self.config.requirements {
            info!(path = ?requirements.file.path, "requirements");
        }
        info!("catalog: {}", self.facts.describe_catalog(Timestamp::now()));
        for definition in &self.roster.definitions {
            let path = definition.place().file.path.clone();
            match definition.state {
                State::Active => debug!(?path, "agent loaded"),
                State::Replaced => info!(?path, "agent skipped: a higher layer has one of its name"),
                State::Malformed => info!(?path, "agent skipped: it has an error, or no description"),
                State::Duplicate(first) => {
                    let first = self.roster.definitions[first].place().file.path.clone();
                    info!(?path, ?first, "agent skipped: an earlier one in its layer has its name");
                }
            }
        }
        for stray in &self.roster.strays {
            info!(path = ?stray.file.path, "file skipped: {}", stray.kind.reason());
        }
    }
}
