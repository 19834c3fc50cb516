//! A set-up, cut down to what decides a spawn, with what we predict of it. Running it has Codex judge both.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::copy::{Copier, Lean};
use super::launch::PROVIDER;
use super::mirror::{Mirror, Twin, twin};
use super::outcome::tidied;
use super::scrub::LEFT_OUT;
use super::{Launch, Observation, Outcome, Prediction, Spawn, observe, shim, system};
use crate::codex::agent::AgentFile;
use crate::codex::disk::Disk;
use crate::codex::layers::{CONFIG, LayerKind, Target};
use crate::codex::paths::CATALOG_FILE;
use crate::codex::roster::Definition;
use crate::codex::{CatalogSource, Change, Setup};
use crate::host::{Environment, locate};
use crate::syntax::{Document, Table, dotted, quoted};
use crate::text::{code, nearest};

/// In the mirror, for what the set-up has no folder for.
const SPARE: &str = "/.probe";

pub struct Plan {
    mirror: Mirror,
    lean: Vec<Lean>,
    codex_home: PathBuf,
    cwd: PathBuf,
    profile: Option<String>,
    has_provider: bool,
    knows_sandbox: bool,
    starts: bool,
    agents: Vec<Candidate>,
    /// Whether to spawn, too, any agent that Codex offers and we didn't expect.
    is_open: bool,
}

#[derive(Clone, Default)]
struct Candidate {
    name: String,
    files: Vec<PathBuf>,
    predicted: Prediction,
}

impl Plan {
    /// For these agents, or with none for all. It reads files, and runs nothing.
    pub fn new(setup: &Setup, disk: &dyn Disk, agents: &[String]) -> Result<Plan> {
        let layer = |kind| setup.layers.iter().find(|layer| layer.kind == kind);
        let codex_home =
            layer(LayerKind::User).map_or(Path::new(SPARE).join("home"), |user| user.folder.clone());
        let profile = layer(LayerKind::Profile).map(|profile| &profile.config_path);
        let environment = Environment::detect();
        let mut copier = Copier::new(setup, disk);
        let off = environment.system.as_ref().map(|folder| system::switched_off(setup, disk, folder));
        let off = Document::parse(off.transpose()?.unwrap_or_default()).root;
        copier.also.extend(off.entries.iter().map(|entry| entry.key.as_str()));
        let mut additions = String::new();
        if matches!(setup.facts.source, CatalogSource::Account(_))
            && setup.config.find(&[CATALOG_FILE]).is_none()
        {
            let home = layer(LayerKind::User).map(|user| &user.folder).or(environment.codex_home.as_ref());
            let source = home.context("there is no Codex home")?.join("models_cache.json");
            copier
                .mirror
                .0
                .insert(Path::new(SPARE).join("models.json"), Twin::Catalog { source, is_accounts: true });
            let path = super::mirror::quoted_inside(&format!("{SPARE}/models.json"));
            additions += &format!("{CATALOG_FILE} = {path}\n");
        }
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
            Target::User { .. } | Target::Home(_) => Path::new(SPARE).join("empty"),
            Target::Collection(_) => bail!("Codex loads agents only from a `.codex` folder"),
        };
        copier.project(&cwd, &codex_home)?;
        let config =
            copier.mirror.0.entry(disk.real(&config).to_path_buf()).or_insert(Twin::Toml(String::new()));
        if let Twin::Toml(text) = config {
            text.insert_str(0, &additions);
        }
        Ok(Plan {
            has_provider: !copier.also.contains("model_provider"),
            mirror: copier.mirror,
            lean: copier.lean,
            codex_home,
            cwd,
            profile: profile
                .and_then(|path| path.file_name()?.to_str()?.strip_suffix(".config.toml"))
                .map(Into::into),
            knows_sandbox: !setup.permissions.has_custom_profile(),
            starts: setup.starts(),
            agents: chosen(candidates(setup), agents)?,
            is_open: agents.is_empty(),
        })
    }

    /// Blocks for a second or so. After `host::process::end_all` it soon returns, having removed its files.
    pub fn run(&self, codex: &Path) -> Result<Vec<Outcome>> {
        let folder = tempfile::Builder::new().prefix("codex-agents-lsp").tempdir()?;
        let scratch = dunce::canonicalize(folder.path())?;
        self.mirror.write(&scratch)?;
        let launch = self.launch(codex, &scratch)?;

        // With no spawn, nothing in an agent file takes effect, so Codex can be shown all of its keys.
        let loaded = observe(&launch, &[])?;
        let mut agents = self.agents.clone();
        let unexpected = loaded.agents.iter().flatten().filter(|_| self.is_open);
        let unexpected = unexpected.filter(|name| self.agents.iter().all(|agent| agent.name != **name));
        agents.extend(unexpected.map(|name| Candidate { name: name.clone(), ..Candidate::default() }));
        let seen = if loaded.fatal.is_some() {
            loaded
        } else {
            for lean in self.lean.iter().filter(|lean| !is_refused(lean, &loaded, &scratch)) {
                lean.twin.write(&scratch, &lean.real)?;
            }
            observe(&launch, &agents.iter().map(|agent| Spawn::agent(&agent.name)).collect::<Vec<_>>())?
        };
        Ok(agents
            .into_iter()
            .enumerate()
            .map(|(index, agent)| self.outcome(agent, index, &seen, &scratch))
            .collect())
    }

    fn launch(&self, codex: &Path, scratch: &Path) -> Result<Launch> {
        let [home, temporary] = ["user", "tmp"].map(|name| twin(scratch, &Path::new(SPARE).join(name)));
        let launch = Launch::new(&locate::behind_launcher(codex), &home, &twin(scratch, &self.cwd));
        let mut launch = Launch {
            codex_home: twin(scratch, &self.codex_home),
            profile: self.profile.clone(),
            provider: if self.has_provider { PROVIDER } else { "undefined" },
            variables: ["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), temporary.clone().into())).into(),
            ..launch
        };
        // Codex runs `git`, which must not find a repository around the scratch folder.
        launch.variables.push(("GIT_CEILING_DIRECTORIES".into(), scratch.into()));
        [&home, &temporary, &launch.cwd].into_iter().try_for_each(fs::create_dir_all)?;
        shim::prepare(&mut launch)?;
        Ok(launch)
    }

    fn outcome(&self, agent: Candidate, index: usize, seen: &Observation, scratch: &Path) -> Outcome {
        let spawned = seen.spawns.get(index);
        let child = spawned.and_then(|spawned| spawned.child());
        let refusal = spawned.and_then(|spawned| spawned.refusal());
        let complaints = || seen.warnings.iter().filter(|warning| warning.contains("malformed agent"));
        let is_about = |warning: &str, agent: &Candidate| {
            let name = &agent.name;
            agent.files.iter().any(|file| names_file(warning, scratch, file))
                || [format!("role `{name}`"), format!("name `{name}`"), format!(" agents.{name}.")]
                    .iter()
                    .any(|words| warning.contains(words))
        };
        // When Codex skips a whole `[agents]` table, it names no agent.
        let nameless =
            || complaints().find(|warning| !self.agents.iter().any(|agent| is_about(warning, agent)));
        let complaint = complaints().find(|warning| is_about(warning, &agent));
        let complaint = complaint.or_else(|| nameless().filter(|_| agent.predicted.dropped));
        let is_unknown = refusal.is_some_and(|words| words.starts_with("unknown agent_type"));
        let got = Prediction {
            spawns: spawned.is_some() && refusal.is_none(),
            model: child.map(|child| child.model.clone()),
            effort: child.and_then(|child| child.chosen_effort.clone().or_else(|| child.effort.clone())),
            dropped: complaint.is_some() || is_unknown,
        };
        let has_parents_sandbox = child.zip(seen.parent.as_ref()).is_none_or(|(a, b)| a.sandbox == b.sandbox);
        let starts = seen.fatal.is_none();
        let reason = seen.fatal.as_ref().or(complaint).map(String::as_str).or(refusal);
        Outcome {
            as_predicted: starts == self.starts && got == agent.predicted && has_parents_sandbox,
            name: agent.name,
            spawns: got.spawns,
            model: got.model,
            effort: got.effort,
            tier: child.and_then(|child| child.service_tier.clone()),
            sandbox: child.and_then(|child| child.sandbox.clone()).filter(|_| self.knows_sandbox),
            dropped: got.dropped,
            reason: reason.map(|words| tidied(words, &scratch.to_string_lossy())),
            predicted: agent.predicted,
            starts,
        }
    }
}

fn names_file(warning: &str, scratch: &Path, file: &Path) -> bool {
    warning.contains(&*twin(scratch, file).to_string_lossy())
}

/// A stand-in is no word of a list that we don't know of, so that refusal says nothing of the real file.
fn is_refused(lean: &Lean, loaded: &Observation, scratch: &Path) -> bool {
    let blames_stand_in = |warning: &str| warning.contains(&format!("{}`", &LEFT_OUT[1..]));
    let mut about_it = loaded.warnings.iter().filter(|warning| names_file(warning, scratch, &lean.path));
    about_it.any(|warning| warning.contains("malformed") && !(lean.seems_sound && blames_stand_in(warning)))
}

/// Every agent that Codex should offer, and then those that it should drop.
fn candidates(setup: &Setup) -> Vec<Candidate> {
    let starts = setup.starts();
    let offered = setup.agents().into_iter().map(|agent| {
        let thread = Some(&agent.thread).filter(|thread| starts && thread.failures.is_empty());
        let predicted = Prediction {
            spawns: thread.is_some(),
            model: thread.map(|thread| thread.model.value.to_string()),
            effort: thread.and_then(|thread| thread.effort()).map(str::to_owned),
            dropped: false,
        };
        Candidate { name: agent.name.to_owned(), files: Vec::new(), predicted }
    });
    let mut all: Vec<Candidate> = offered.collect();
    for definition in &setup.roster.definitions {
        let place = all.iter().position(|agent| agent.name == *definition.name).unwrap_or_else(|| {
            all.push(Candidate { name: definition.name.to_string(), ..Candidate::default() });
            all.len() - 1
        });
        // Under a profile, a file can load as declared and be dropped as discovered, under another name.
        let is_own = |agent: &&Arc<AgentFile>| {
            let others_drop = |other: &Definition| other.is_dropped() && other.name != definition.name;
            definition.is_dropped() || !setup.roster.in_file(&agent.file.real).any(others_drop)
        };
        all[place]
            .files
            .extend(definition.file.iter().filter(is_own).map(|agent| agent.file.path.to_path_buf()));
        all[place].predicted.dropped |= starts && definition.is_dropped();
    }
    all
}

fn chosen(mut all: Vec<Candidate>, names: &[String]) -> Result<Vec<Candidate>> {
    if let Some(name) = names.iter().find(|name| all.iter().all(|agent| agent.name != **name)) {
        let meant = nearest(name, all.iter().map(|agent| &*agent.name));
        let hint = meant.map(|meant| format!(": did you mean {}?", code(meant))).unwrap_or_default();
        bail!("there is no agent {} here{hint}", code(name));
    }
    all.retain(|agent| names.is_empty() || names.contains(&agent.name));
    Ok(all)
}

/// An administrator's trust entries name real folders, so the scratch config repeats them for their twins.
fn trust_in(setup: &Setup, kind: LayerKind) -> Table {
    let counts = kind != LayerKind::Managed || setup.facts.release.has(Change::ManagedConfigTrusts);
    let parts = setup.config.parts.iter().filter(|part| counts && setup.layers[part.layer].kind == kind);
    Table {
        entries: parts.filter_map(|part| part.kept.get("projects").cloned()).collect(),
        ..Table::default()
    }
}

/// Trust for the layers that the set-up loads unasked, as it does where there is no user config.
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
