//! A probe: a scratch copy of what decides a set-up's spawns, and our predictions, for Codex to test.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{self, ProbedAgent};
use super::catalog::UsersCatalog;
use super::copy::{Copier, MinimalAgent};
use super::mirror::{Mirror, ScratchCopy, quoted_inside};
use super::outcome::tidied;
use super::scrub::LEFT_OUT;
use super::{Launch, Observation, ProbeResult, Spawn, SpawnOutcome, Spawned, observe, system};
use crate::codex::confirmation::Outcome;
use crate::codex::disk::{Disk, File};
use crate::codex::kinds::{CONFIG, profile_of_file};
use crate::codex::layers::{LayerKind, Target};
use crate::codex::paths::CATALOG_FILE;
use crate::codex::requirements::NEW_THREAD;
use crate::codex::spawn::TIER;
use crate::codex::{CatalogSource, Change, Os, Setup, tier};
use crate::host::Environment;
use crate::host::scratch::{Scratch, scratch_path, variables_for_shim};
use crate::syntax::{Document, Table, dotted, quoted};

/// Holds the mirror's folders and files that have no real counterpart.
const MADE_UP_ROOT: &str = "/.probe";
const TIME_LIMIT: Duration = Duration::from_secs(20);
const CATALOG: &str = "/.probe/models.json";

#[derive(Default)]
pub struct Probe {
    mirror: Mirror,
    minimal: Vec<MinimalAgent>,
    catalog: Option<UsersCatalog>,
    codex_home: PathBuf,
    cwd: PathBuf,
    profile: Option<String>,
    arguments: Vec<String>,
    knows_sandbox: bool,
    /// Why Codex won't start on the real files. The scratch copy leaves out most keys, so it would hide that.
    refusal: Option<String>,
    agents: Vec<ProbedAgent>,
    /// Whether to spawn, too, any agent that Codex offers and we didn't expect.
    spawns_unexpected: bool,
}

impl Probe {
    /// Plans a probe of `agents`, or of all if that is empty. It reads files, and runs nothing.
    pub fn new(setup: &Setup, disk: &dyn Disk, agents: &[String]) -> Result<Probe> {
        ensure!(setup.os == Os::HOST, "a probe runs Codex on this system, so it takes no other `--os`");
        let mut candidates = candidates::of(setup);
        candidates.retain(|candidate| agents.is_empty() || agents.contains(&candidate.name));
        ensure!(!candidates.is_empty(), "Codex doesn't load this agent");
        if let refusal @ Some(_) = refusal(setup) {
            return Ok(Probe { refusal, agents: candidates, ..Probe::default() });
        }
        let layer = |kind| setup.layers.iter().find(|layer| layer.kind == kind);
        let codex_home =
            layer(LayerKind::User).map_or(Path::new(MADE_UP_ROOT).join("home"), |user| user.folder.clone());
        let is_as_installed = |file: &Arc<File>| setup.target.installed_path(&file.path) == *file.path;
        let agent_files = setup.roster.definitions.iter().filter_map(|it| Some(&it.file.as_ref()?.file));
        ensure!(
            setup.config.files().chain(agent_files).all(is_as_installed),
            "a probe needs the files under their installed names: run it after `chezmoi apply`"
        );
        let profile = layer(LayerKind::Profile).map(|profile| &profile.config_path);
        let environment = Environment::detect();
        let off = environment.system.as_ref().map(|folder| system::switched_off(setup, disk, folder));
        let off = Document::parse(off.transpose()?.unwrap_or_default()).root;
        let mut copier = Copier::new(setup, disk, &off);
        let users_home = layer(LayerKind::User).map(|user| &user.folder).or(environment.codex_home.as_ref());
        let catalog = UsersCatalog::of(setup, users_home.map(PathBuf::as_path))?;
        let config = codex_home.join(CONFIG);
        copier.stand_in(&codex_home);
        let over = trust_in(setup, LayerKind::Managed).merged(&assumed_trust(setup)).merged(&off);
        copier.config(&config, &trust_in(setup, LayerKind::System), &over)?;
        // On Windows, the managed config is in the Codex home.
        let managed = layer(LayerKind::Managed).filter(|managed| managed.folder == codex_home);
        for path in profile.into_iter().chain(managed.map(|managed| &managed.config_path)) {
            copier.config(path, &Table::default(), &Table::default())?;
        }
        copier.agents(&codex_home.join("agents"))?;
        let cwd = match &setup.target {
            Target::Folder(folder) => folder.clone(),
            Target::User { .. } | Target::Home { .. } => Path::new(MADE_UP_ROOT).join("empty"),
            _ => bail!("Codex loads agents only from a `.codex` folder"),
        };
        copier.project(&cwd, &codex_home)?;
        let config = copier
            .mirror
            .copies
            .entry(disk.real(&config).to_path_buf())
            .or_insert(ScratchCopy::Toml(String::new()));
        if let (ScratchCopy::Toml(text), Some(_)) = (config, &catalog) {
            text.insert_str(0, &format!("{CATALOG_FILE} = {}\n", quoted_inside(CATALOG)));
        }
        Ok(Probe {
            mirror: copier.mirror,
            minimal: copier.minimal,
            catalog,
            codex_home,
            cwd,
            profile: profile.and_then(|path| profile_of_file(path)).map(Into::into),
            arguments: terminal_ui_flags(setup),
            knows_sandbox: !setup.permissions.has_custom_profile(),
            refusal: None,
            agents: candidates,
            spawns_unexpected: agents.is_empty(),
        })
    }

    /// Blocks for a second or so.
    pub fn run(&self, codex: &Path) -> Result<Vec<ProbeResult>> {
        if let Some(refusal) = &self.refusal {
            return Ok(self.stopped_by(refusal));
        }
        let home = Scratch::new(codex, TIME_LIMIT)?;
        home.ensure_home_is_used().with_context(|| format!("can't use {}", codex.display()))?;
        let scratch = home.home().join("files");
        self.mirror.write(&scratch)?;
        let (launch, originals) = (self.launch(codex, &scratch)?, self.mirror.originals(&scratch));
        if let Some(catalog) = &self.catalog {
            home.write(scratch_path(&scratch, Path::new(CATALOG)), &catalog.text(&home)?)?;
        }

        // With no spawn, nothing in an agent file takes effect, so Codex can be shown all of its keys.
        let loaded = observe(&launch, &[])?;
        if let Some(fatal) = &loaded.fatal {
            return Ok(self.stopped_by(&tidied(fatal, &originals)));
        }
        let mut agents = self.agents.clone();
        let offered: Option<FxHashSet<&String>> = loaded.agents.as_ref().map(|names| names.iter().collect());
        let expected: FxHashSet<&String> = self.agents.iter().map(|agent| &agent.name).collect();
        let unexpected =
            loaded.agents.iter().flatten().filter(|name| self.spawns_unexpected && !expected.contains(name));
        agents.extend(unexpected.map(|name| ProbedAgent { name: name.clone(), ..ProbedAgent::default() }));

        let kept = self.minimal.iter().filter(|minimal| !is_refused(minimal, &loaded, &scratch));
        let kept: FxHashMap<&Path, &MinimalAgent> = kept.map(|minimal| (&*minimal.path, minimal)).collect();
        kept.values().try_for_each(|minimal| minimal.scratch_copy.write(&scratch, &minimal.real))?;
        let firsts = candidates::first_alike(&agents, |agent| {
            let is_offered = offered.as_ref().is_none_or(|offered| offered.contains(&agent.name));
            kept.get(&*agent.files[0]).filter(|_| is_offered)?.settings()
        });
        let distinct: Vec<usize> = (0..agents.len()).filter(|&index| firsts[index] == index).collect();
        let spawns: Vec<_> = distinct.iter().map(|&index| Spawn::agent(&agents[index].name)).collect();
        let seen = observe(&launch, &spawns)?;
        let spawned = |first: usize| seen.spawns.get(distinct.binary_search(&first).ok()?);
        let outcome = |(agent, first)| self.outcome(agent, spawned(first), &seen, &scratch, &originals);
        Ok(agents.into_iter().zip(firsts).map(outcome).collect())
    }

    fn stopped_by(&self, reason: &str) -> Vec<ProbeResult> {
        let result = |agent: &ProbedAgent| ProbeResult {
            name: agent.name.clone(),
            reason: Some(reason.to_owned()),
            predicted: agent.predicted.clone(),
            ..ProbeResult::default()
        };
        self.agents.iter().map(result).collect()
    }

    fn launch(&self, codex: &Path, scratch: &Path) -> Result<Launch> {
        let [home, temporary] =
            ["user", "tmp"].map(|name| scratch_path(scratch, &Path::new(MADE_UP_ROOT).join(name)));
        let launch = Launch::new(codex, &home, &scratch_path(scratch, &self.cwd));
        let mut launch = Launch {
            codex_home: scratch_path(scratch, &self.codex_home),
            profile: self.profile.clone(),
            arguments: self.arguments.clone(),
            variables: variables_for_shim(codex).collect(),
            ..launch
        };
        launch
            .variables
            .extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), temporary.clone().into())));
        // Codex runs `git`, which must not find a repository around the scratch folder.
        launch.variables.push(("GIT_CEILING_DIRECTORIES".into(), scratch.into()));
        [&home, &temporary, &launch.cwd].into_iter().try_for_each(fs::create_dir_all)?;
        Ok(launch)
    }

    fn outcome(
        &self,
        agent: ProbedAgent,
        spawned: Option<&Spawned>,
        seen: &Observation,
        scratch: &Path,
        originals: &[(String, String)],
    ) -> ProbeResult {
        let child = spawned.and_then(|spawned| spawned.child());
        let refusal = spawned.and_then(|spawned| spawned.refusal());
        let complaints = || seen.warnings.iter().filter(|warning| warning.contains("malformed agent"));
        let has_any =
            |warning: &str, mentions: &[String]| mentions.iter().any(|words| warning.contains(words));
        let own_mentions = mentions_of(&agent, scratch);
        let complaint = complaints().find(|warning| has_any(warning, &own_mentions));
        // When Codex skips a whole `[agents]` table, it names no agent.
        let nameless = || {
            let all = Vec::from_iter(self.agents.iter().flat_map(|agent| mentions_of(agent, scratch)));
            complaints().find(|warning| !has_any(warning, &all))
        };
        let complaint = complaint.or_else(|| agent.predicted.dropped.then(nameless).flatten());
        let is_unknown = refusal.is_some_and(|words| words.starts_with("unknown agent_type"));
        let observed = SpawnOutcome {
            spawns: spawned.is_some() && refusal.is_none(),
            model: child.map(|child| child.model.clone()),
            effort: child.and_then(|child| child.chosen_effort.clone().or_else(|| child.effort.clone())),
            tier: child.and_then(|child| child.service_tier.clone()),
            sandbox: child.and_then(|child| child.sandbox.clone()).filter(|_| self.knows_sandbox),
            dropped: complaint.is_some() || is_unknown,
        };
        let sandbox = observed.sandbox.clone().filter(|_| agent.predicted.sandbox.is_some());
        let is_as_predicted = SpawnOutcome { sandbox, ..observed.clone() } == agent.predicted;
        let has_parents_sandbox = child.zip(seen.parent.as_ref()).is_none_or(|(a, b)| a.sandbox == b.sandbox);
        let starts = seen.fatal.is_none();
        let reason = seen.fatal.as_ref().or(complaint).map(String::as_str).or(refusal);
        ProbeResult {
            as_predicted: starts && is_as_predicted && has_parents_sandbox,
            name: agent.name,
            observed,
            reason: reason.map(|words| tidied(words, originals)),
            predicted: agent.predicted,
            starts,
        }
    }
}

fn refusal(setup: &Setup) -> Option<String> {
    let said = setup.complaints().iter().find(|complaint| complaint.outcome == Outcome::DoesNotStart);
    let said = said.map(|complaint| format!("{}: {}", setup.show(&complaint.file.path), complaint.words));
    (!setup.starts()).then(|| said.unwrap_or("a config has an error".to_owned()))
}

/// The ways in which Codex's warnings name an agent.
fn mentions_of(agent: &ProbedAgent, scratch: &Path) -> Vec<String> {
    let name = &agent.name;
    let files = agent.files.iter().map(|file| scratch_path(scratch, file).to_string_lossy().into_owned());
    files.chain([format!("role `{name}`"), format!("name `{name}`"), format!(" agents.{name}.")]).collect()
}

/// Whether Codex dropped an agent file. A complaint about our placeholder doesn't count: it says nothing of the real
/// file.
fn is_refused(minimal: &MinimalAgent, loaded: &Observation, scratch: &Path) -> bool {
    let blames_stand_in = |warning: &str| warning.contains(&format!("{}`", &LEFT_OUT[1..]));
    let path = scratch_path(scratch, &minimal.path).to_string_lossy().into_owned();
    let mut about_it = loaded.warnings.iter().filter(|warning| warning.contains(&path));
    about_it
        .any(|warning| warning.contains("malformed") && !(minimal.seems_valid && blames_stand_in(warning)))
}

/// `-c` flags for the settings that Codex's terminal interface adds to a thread, and `codex exec` doesn't.
fn terminal_ui_flags(setup: &Setup) -> Vec<String> {
    let tier = setup.session.parent.tier.as_ref().filter(|tier| tier.place.is_none());
    let flag = |(key, value): (&str, &str)| ["-c".to_owned(), format!("{key}={}", quoted(value))];
    let required = NEW_THREAD
        .into_iter()
        .flatten()
        .filter_map(|key| Some((*key, setup.config.find_required(&[key])?.1.item.as_str()?)));
    // Codex drops a tier that Bedrock's models lack, but would send it to the scripted provider.
    let is_dropped =
        matches!(setup.facts.source, CatalogSource::BuiltInFor(_)) && setup.session.parent.tier.is_none();
    let tier = tier.map(|tier| tier.value.as_str()).or(is_dropped.then_some(tier::STANDARD));
    required.chain(tier.map(|tier| (TIER[0], tier))).flat_map(flag).collect()
}

/// An administrator's trust entries name real folders, so the scratch config repeats them for their scratch copies.
fn trust_in(setup: &Setup, kind: LayerKind) -> Table {
    let counts = kind != LayerKind::Managed || setup.facts.release.has(Change::ManagedConfigTrusts);
    let parts = setup.config.parts.iter().filter(|part| counts && setup.layers[part.layer].kind == kind);
    Table {
        entries: parts.filter_map(|part| part.kept.get("projects").cloned()).collect(),
        ..Table::default()
    }
}

/// Trust entries for the project layers that the set-up assumes to be trusted, as with no user config.
fn assumed_trust(setup: &Setup) -> Table {
    let is_users = |kind| matches!(kind, LayerKind::User | LayerKind::Profile);
    let has_config = setup.layers.iter().any(|layer| is_users(layer.kind) && layer.config.is_some());
    let projects = setup.layers.iter().filter(|layer| layer.kind == LayerKind::Project);
    let folders = projects.filter(|layer| !has_config || layer.distrust.is_some());
    let line =
        |folder: &str| format!("{} = {}\n", dotted(&["projects", folder, "trust_level"]), quoted("trusted"));
    Document::parse(folders.filter_map(|layer| layer.folder.parent()?.to_str()).map(line).collect::<String>())
        .root
}
