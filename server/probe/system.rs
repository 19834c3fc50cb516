//! An administrator's files, which Codex reads whatever its home is. They can be overridden, but not left out.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::scrub::unelevated_sandbox;
use crate::codex::Setup;
use crate::codex::disk::{Disk, File, Kind};
use crate::codex::kinds::{CONFIG, HOOKS_JSON, MANAGED_CONFIG, REQUIREMENTS};
use crate::codex::layers::{Machine, Target};
use crate::codex::os::UNELEVATED;
use crate::codex::{AgentLoading, Change, Os, Trust};
use crate::syntax::{Item, Table, dotted};
use crate::text::code;

/// Keys that make Codex run a program, reach a server or write outside its home, whatever a higher layer says.
const ALWAYS_ACTIVE: [&str; 4] = ["hooks", "otel", "log_dir", "sqlite_home"];
/// Keys with such effects that a higher layer can turn off.
const OVERRIDABLE: [&str; 3] = ["mcp_servers", "notify", "model_provider"];
/// The features that run programs. The scratch config turns them off.
const ACTIVE_FEATURES: [&str; 2] = ["hooks", "plugins"];

/// Requirements that keep Codex from the scripted model, or have it reach a server.
const BLOCKING: [&str; 4] = ["model_provider", "allowed_model_providers", "config_server", "gateway"];

/// Fails if a file sets one of `ALWAYS_ACTIVE` or `keys`, or turns on one of `features`.
fn ensure_inert(file: &File, keys: &[&str], features: &[&str]) -> Result<()> {
    let root = &file.document.root;
    let is_set = |key: &&&str| root.get(key).is_some();
    let is_on =
        |feature: &&&str| root.find(&["features", feature]).and_then(|on| on.item.as_bool()) == Some(true);
    if let Some(key) = ALWAYS_ACTIVE.iter().chain(keys).find(is_set).or_else(|| features.iter().find(is_on)) {
        bail!("{} sets {}, which a probe can't switch off", file.path.display(), code(key));
    }
    ensure!(file.is_fully_read() || file.is_malformed(), "can't read {}", file.path.display());
    Ok(())
}

/// The lines that switch off what the files in `system` start. An error where that can't be done.
pub fn switched_off(setup: &Setup, disk: &dyn Disk, system: &Path) -> Result<String> {
    if disk.node(system).kind != Kind::Folder {
        return Ok(String::new());
    }
    if let Some(file) = disk.file(&system.join(MANAGED_CONFIG)) {
        ensure_inert(&file, &OVERRIDABLE, &ACTIVE_FEATURES)?;
    }
    if let Some(file) = disk.file(&system.join(REQUIREMENTS)) {
        ensure_inert(&file, &BLOCKING, &ACTIVE_FEATURES)?;
        if setup.os == Os::Windows && forbids_unelevated_sandbox(&file.document.root) {
            bail!("{} asks for the elevated sandbox, which a probe can't switch off", file.path.display());
        }
    }
    if disk.node(&system.join(HOOKS_JSON)).kind != Kind::Missing {
        bail!("{} has hooks, which a probe can't switch off", system.display());
    }
    if !setup.facts.release.has(Change::AgentKeysLimited) {
        let machine = Machine { system: Some(system.into()), ..Machine::default() };
        let own = Setup::load(
            disk,
            &machine,
            &setup.facts,
            &Target::User { profile: None },
            Trust::AsCodexDoes,
            AgentLoading::All(&[]),
        );
        let mut files = own.roster.definitions.iter().filter_map(|definition| definition.file.as_ref());
        files.try_for_each(|agent| ensure_inert(&agent.file, &OVERRIDABLE, &ACTIVE_FEATURES))?;
    }
    let Some(config) = disk.file(&system.join(CONFIG)) else { return Ok(String::new()) };
    ensure_inert(&config, &[], &[])?;
    let root = &config.document.root;
    let servers = root.table(&["mcp_servers"]).map_or(&[][..], |servers: &Table| &servers.entries);
    let off = servers.iter().map(|server| dotted(&["mcp_servers", &server.key, "enabled"]) + " = false\n");
    let notify = root.get("notify").map(|_| "notify = []\n".to_owned());
    Ok(off.chain(notify).chain(unelevated_sandbox(root)).collect())
}

fn forbids_unelevated_sandbox(requirements: &Table) -> bool {
    let allowed = requirements.find(&["windows", "allowed_sandbox_implementations"]);
    let allowed = allowed.and_then(|entry| entry.item.as_array());
    allowed.is_some_and(|allowed| !allowed.iter().filter_map(Item::as_str).any(|name| name == UNELEVATED))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    fn answer(files: &str) -> Result<String, String> {
        let fixture = Fixture::new(files);
        let setup = fixture.workspace.views().next().unwrap().setup();
        switched_off(setup, &fixture.workspace.disk, &fixture.path("etc")).map_err(|error| error.to_string())
    }

    #[test]
    fn what_a_system_config_starts_is_switched_off() {
        let off = answer("# etc/config.toml\nnotify = ['run']\nmcp_servers.docs.command = 'run'");
        assert_eq!(off.unwrap(), "mcp_servers.docs.enabled = false\nnotify = []\n");
        let off = answer("# etc/config.toml\nwindows.sandbox = 'elevated'");
        assert_eq!(off.unwrap(), "windows.sandbox = \"unelevated\"\n");
    }

    #[test]
    fn what_cannot_be_switched_off_stops_the_probe() {
        for files in [
            "# etc/managed_config.toml\nnotify = ['run']",
            "# etc/requirements.toml\n[hooks]",
            "# os windows\n# etc/requirements.toml\nwindows.allowed_sandbox_implementations = ['elevated']",
            "# codex 0.146.0\n# etc/agents/a.toml\nAGENT\nmcp_servers.docs.command = 'run'",
        ] {
            assert!(answer(files).unwrap_err().ends_with("which a probe can't switch off"), "{files}");
        }
    }
}
