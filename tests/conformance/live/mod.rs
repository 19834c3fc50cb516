//! Real Codex on a case.

#![allow(dead_code, reason = "the end-to-end tests and the `conformance` tool each use a part")]

#[cfg(target_os = "linux")]
mod app_server;
#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
pub mod session;
#[cfg(target_os = "linux")]
mod terminal;

use std::path::{Path, PathBuf};
use std::time::Duration;

use codex_agents_lsp::internals::codex::Release;
use codex_agents_lsp::internals::host::scratch::Scratch;
use codex_agents_lsp::internals::probe::{Launch, Observation, Spawn, Spawned, observe};
use codex_agents_lsp::internals::rules::{Finding, Severity};
use codex_agents_lsp::internals::workspace::{Fixes, Workspace};
use serde_json::{Value, json};

use crate::conformance::case::{Case, Site};
use crate::conformance::hold;
use crate::conformance::observed::{self, Effects, Observed};

pub struct Codex {
    pub release: Release,
    pub binary: PathBuf,
}

impl Codex {
    pub fn installed(release: &str) -> Codex {
        Codex { release: release.parse().unwrap(), binary: crate::installed::codex(release) }
    }

    /// All of the catalog that it ships.
    pub fn catalog(&self) -> Value {
        let scratch = Scratch::new(&self.binary, Duration::from_secs(60)).unwrap();
        serde_json::from_str(&scratch.output(&["debug", "models", "--bundled"]).unwrap()).unwrap()
    }

    pub fn lay_out(&self, case: &Case) -> Site {
        case.lay_out_with(|| self.catalog())
    }

    /// Under `codex exec`, with the case's own spawn.
    pub fn observe(&self, name: &str, case: &Case, site: &Site) -> Observed {
        self.observe_each(name, case, site, &case.spawns()).remove(0)
    }

    /// One observation for each spawn, or one with no spawn where there are none.
    pub fn observe_each(&self, name: &str, case: &Case, site: &Site, spawns: &[Spawn]) -> Vec<Observed> {
        let codex = match case.has_system_files() {
            true => with_system_files(&self.binary, &site.root),
            false => self.binary.clone(),
        };
        let launch = Launch {
            codex_home: site.codex_home().into(),
            profile: site.profile.clone(),
            arguments: if site.profile.is_some() { Vec::new() } else { case.args.clone() },
            ..Launch::new(&codex, &site.root.join("home"), &site.cwd)
        };
        let seen =
            observe(&launch, spawns).unwrap_or_else(|error| panic!("{name} on {}: {error:#}", self.release));
        observations(name, &self.release, site, &seen, spawns.len(), &Effects::default())
    }

    /// Spawns every agent that a generated set-up may have, and gives each disagreement.
    #[cfg(target_os = "linux")]
    pub fn judge_random(&self, seed: u64) -> Vec<String> {
        let case = crate::conformance::random::session_case(seed, &self.release);
        let site = self.lay_out(&case);
        let names = agent_names(&site.workspace_as(&self.release));
        let spawns: Vec<_> = names.iter().map(|name| Spawn::agent(name)).collect();
        let before = site.workspace_as(&self.release);
        let rows = self.session_each(&format!("seed {seed}"), &case, &site, &spawns);
        let workspace = match case.served_models.is_empty() && !site.was_trusted_unasked(&case) {
            true => before,
            // A gateway's list is known only once Codex has fetched it.
            false => site.workspace_as(&self.release),
        };
        let each = || names.iter().map(String::as_str).zip(&rows);
        let mut faults: Vec<_> =
            each().flat_map(|(name, row)| hold::predictions(&workspace, &case, Some(name), row)).collect();
        faults.extend(misplaced_errors(&workspace, &case, &site, &each().collect::<Vec<_>>()));
        faults.sort();
        faults.dedup();
        if !faults.is_empty() {
            let said =
                rows.iter().flat_map(|row| row.fatal.iter().chain(row.drops()).chain(&row.spawn_error));
            faults.push(format!("Codex said {:?}", said.collect::<std::collections::BTreeSet<_>>()));
        }
        faults.iter().map(|fault| format!("seed {seed} on {}: {fault}", self.release)).collect()
    }
}

/// One for each spawn, or one with no spawn where there are none. Paths start at the site's root.
fn observations(
    name: &str,
    release: &Release,
    site: &Site,
    seen: &Observation,
    spawns: usize,
    effects: &Effects,
) -> Vec<Observed> {
    let row = |spawned: Option<&Spawned>| {
        let row = json!({
            "case": name, "codex": release,
            "warnings": seen.warnings, "fatal": seen.fatal, "parent": seen.parent, "agents": seen.agents,
            "child": spawned.and_then(Spawned::child),
            "child_used_another_provider": (spawned == Some(&Spawned::Unseen)).then_some(true),
            "spawn_error": spawned.and_then(Spawned::refusal),
            "session": effects,
        });
        let root = site.root.join("").to_string_lossy().replace('\\', r"\\");
        observed::parse(&row.to_string().replace(&root, "")).remove(0)
    };
    (0..spawns.max(1)).map(|index| row(seen.spawns.get(index))).collect()
}

/// `default`, and every name that a file gives, whether or not Codex loads it.
pub fn agent_names(workspace: &Workspace) -> Vec<String> {
    let definitions = &workspace.views().next().unwrap().setup_if_trusted().roster.definitions;
    let mut names: Vec<_> = definitions.iter().map(|definition| definition.name.to_string()).collect();
    names.push("default".into());
    names.sort();
    names.dedup();
    names
}

/// Each refusal must have an error, and each error in a file that Codex reads must have a refusal.
fn misplaced_errors(
    workspace: &Workspace,
    case: &Case,
    site: &Site,
    rows: &[(&str, &Observed)],
) -> Vec<String> {
    let setup = workspace.views().next().unwrap().setup();
    let mut errors = hold::findings(workspace, Fixes::None);
    errors.retain(|error| {
        error.severity == Severity::Error
            && !setup.skipped.iter().any(|layer| error.file.path.starts_with(&layer.folder))
    });
    let (seen, is_refusal) = (rows[0].1, rows.iter().any(|(_, row)| row.is_refusal()));
    if errors.is_empty() && is_refusal {
        return vec!["Codex refuses this, and there is no error".into()];
    }
    // Codex says nothing of what it doesn't get to, and the terminal interface's warnings aren't read.
    if seen.fatal.is_some() || case.needs_terminal() {
        return Vec::new();
    }
    let names = |warning: &str, path: &Path| {
        warning.contains(path.strip_prefix(&site.root).unwrap().to_str().unwrap())
    };
    let is_borne_out = |error: &Finding| {
        let mut defined = setup.roster.in_file(&error.file.real).filter(|definition| {
            definition.file.as_ref().is_some_and(|agent| agent.file.real == error.file.real)
        });
        let Some(name) = defined.next().map(|definition| &definition.name) else { return is_refusal };
        seen.drops().any(|warning| names(warning, &error.file.path) || warning.contains(name.as_str()))
            || rows.iter().any(|(spawned, row)| name == spawned && row.fails_spawn())
    };
    let false_errors = errors.iter().filter(|error| !is_borne_out(error));
    let false_errors =
        false_errors.map(|error| format!("Codex accepts this, and there is {}", hold::describe(error)));
    let files = workspace.files();
    let missed = files.iter().filter(|file| {
        seen.drops().any(|warning| names(warning, &file.path))
            && errors.iter().all(|error| error.file.real != file.real)
    });
    false_errors
        .chain(missed.map(|file| format!("Codex drops {}, which has no error", setup.show(&file.path))))
        .collect()
}

/// A launcher that shows Codex the case's `etc/` over `/etc`, read-only and in a mount namespace of its own.
pub fn with_system_files(program: &Path, root: &Path) -> PathBuf {
    let (launcher, etc) = (root.join("launcher"), root.join("etc"));
    let inner = r#"mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@""#;
    let (etc, program) = (etc.display(), program.display());
    write_script(
        &launcher,
        &format!("exec unshare --map-root-user --mount sh -c '{inner}' '{etc}' '{program}' \"$@\""),
    );
    launcher
}

/// Another process writes it: a thread that forks while we held it open would make it busy.
pub fn write_script(path: &Path, body: &str) {
    let mut writer = std::process::Command::new("sh");
    writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#]).arg(path).arg(body);
    assert!(writer.status().unwrap().success());
}
