//! What every command starts from: this machine, its Codex, and a workspace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tracing::info;

use crate::codex::disk::normalized;
use crate::codex::kinds::CONFIG;
use crate::codex::layers::{Machine, Target};
use crate::codex::{Basis, CatalogSource, Doubt, Facts, Os, Release, recorded};
use crate::host::locate::Search;
use crate::host::{self, Environment, Installed};
use crate::reports::caveats;
use crate::scope::subject;
use crate::usage;
use crate::workspace::{Inputs, View, Workspace};

/// Which Codex to answer for, and with which of the user's files.
#[derive(Clone, Default)]
pub struct Options {
    pub codex: Option<PathBuf>,
    /// The releases to answer as, without running Codex.
    pub releases: Vec<Release>,
    pub profile: Option<String>,
    pub no_user_config: bool,
    /// Whether to answer for a folder's dotfiles or collection, where it has no project.
    pub finds_dotfiles: bool,
    /// The paths that the command is about, as they were typed.
    pub typed_paths: Vec<PathBuf>,
    pub os: Os,
    /// Have Codex fetch the account's models first.
    pub refresh: bool,
    pub no_confirm: bool,
}

pub struct Invocation {
    pub environment: Environment,
    pub workspace: Workspace,
    /// `None` with `--codex-version`, or where there is no Codex.
    pub codex: Option<Installed>,
    pub reason_not_to_ask: Option<&'static str>,
    /// What the user should know about the answer, until the front end takes it.
    pub notes: Vec<String>,
}

impl Invocation {
    /// `folders` are the ones that the command is about: no Codex is picked from inside their projects.
    pub fn start(options: &Options, folders: &[PathBuf]) -> Result<Invocation> {
        let environment = Environment::detect();
        let (mut codex, mut notes) = (None, Vec::new());
        let mut facts: Vec<Facts> =
            options.releases.iter().map(|release| named(release, &mut notes)).collect();
        if !facts.is_empty() {
            info!("no Codex is run, since a release is named");
        } else {
            codex = installed(options, folders, &environment, &mut notes)?;
            facts.extend(codex.as_ref().and_then(Installed::facts));
        }
        if facts.is_empty() {
            facts.push(Facts::recorded(recorded::newest(), Basis::Assumed));
        }
        notes.extend(facts.iter().filter_map(Facts::too_old));
        let mut machine = Machine {
            os: options.os,
            ..environment.machine(!options.no_user_config, options.profile.clone())
        };
        // On Windows the current folder keeps the name that it was entered by, such as a mapped drive's.
        let current = (Os::HOST == Os::Windows).then(|| PathBuf::from("."));
        machine.named_paths = through_links(&[&options.typed_paths[..], current.as_slice()].concat());
        machine.search_path = std::env::var_os("PATH").map(|path| std::env::split_paths(&path).collect());
        if let (Some(home), Some(name)) = (&machine.codex_home, &machine.profile)
            && !home.join(format!("{name}.{CONFIG}")).exists()
        {
            notes.push(format!("there is no {name}.{CONFIG} in {}", home.display()));
        }
        let prices = Arc::new(host::prices::load_or_say(&environment, |note| notes.push(note)));
        Ok(Invocation {
            workspace: Workspace::new(Inputs { machine, facts, with_team: true, prices }),
            environment,
            codex,
            reason_not_to_ask: match options.releases[..] {
                [] => options.no_confirm.then_some("`--no-confirm` was given"),
                _ => Some("`--codex-version` runs no Codex"),
            },
            notes,
        })
    }

    /// For a command about one folder, which is the current one if none is given.
    pub fn in_folder(options: &Options, folder: Option<&Path>) -> Result<Invocation> {
        let is_named = folder.is_some();
        let options = &Options { typed_paths: Vec::from_iter(folder.map(Into::into)), ..options.clone() };
        let folder = existing(folder.unwrap_or(Path::new(".")))?;
        if !folder.is_dir() {
            bail!("{} is not a folder", folder.display());
        }
        let mut invocation = Invocation::start(options, std::slice::from_ref(&folder))?;
        if let [first, _, ..] = &options.releases[..] {
            invocation.notes.push(format!("only `check` compares releases, so this is for Codex {first}"));
        }
        let other = options.finds_dotfiles.then(|| {
            subject::other_than_folder(&invocation.workspace, &folder, is_named, &mut invocation.notes)
        });
        invocation.load(other.flatten().into_iter().chain([Target::Folder(folder)]));
        caveats::require_configs(invocation.view())?;
        invocation.notes.extend(caveats::of(invocation.view()));
        Ok(invocation)
    }

    /// The first set-up that was loaded.
    pub fn view(&self) -> &View {
        self.workspace.views().next().expect("a command loads a target first")
    }

    /// Loads set-ups, and waits for what a Codex newer than our tables has to say about them.
    pub fn load(&mut self, targets: impl IntoIterator<Item = Target>) {
        for target in targets {
            self.workspace.add(target);
        }
        self.ask_questions();
        if self.workspace.views().any(|view| view.setup().facts.source == CatalogSource::Unknown) {
            self.notes
                .push(format!("models and efforts are not checked: {}", Doubt::ProviderListMissing.reason()));
        }
        let unread = self.workspace.views().take(1).flat_map(|view| &view.setup().config.unread);
        self.notes.extend(unread.map(|source| source.notice()));
        if self.workspace.views().any(|view| view.setup().facts.basis == Basis::Assumed) {
            self.notes.push(format!(
                "no Codex answered, so this is for Codex {}, the newest known",
                recorded::newest()
            ));
        }
    }

    pub fn ask_questions(&mut self) {
        let questions = self.workspace.questions();
        let Some(codex) = self.codex.as_mut().filter(|_| !questions.is_empty()) else { return };
        if let Err(error) = codex.learn(&questions) {
            let assumed = Doubt::NewerRelease.reason();
            self.notes
                .push(format!("Codex could not be asked about its keys, so this is {assumed}: {error:#}"));
        }
        self.workspace.change_inputs(|inputs| inputs.facts = Vec::from_iter(codex.facts()));
    }

    pub fn load_history(&mut self) {
        if self.workspace.inputs().machine.codex_home.is_none() {
            return;
        }
        // Only editors show a plan's limit beside the agents.
        let (queries, with_limits) = (self.workspace.views().map(View::history_query).collect(), false);
        for (target, history) in usage::recent(&self.environment, queries, with_limits) {
            self.workspace.set_history(&target, history);
        }
    }
}

/// The recorded facts for a release that a flag names.
pub fn named(release: &Release, notes: &mut Vec<String>) -> Facts {
    let newest = recorded::newest();
    if *release > newest {
        notes.push(format!(
            "Codex {release} is newer than {newest}, the newest known, so it is taken to be the same, and what \
             may be new in it is a warning"
        ));
    }
    Facts::recorded(release.clone(), Basis::Named)
}

/// The paths that lead through a link, made absolute.
pub fn through_links(paths: &[PathBuf]) -> Vec<PathBuf> {
    let absolute = paths.iter().filter_map(|path| Some(normalized(&std::path::absolute(path).ok()?)));
    absolute.filter(|path| existing(path).is_ok_and(|real| real != *path)).collect()
}

pub fn existing(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("can't read {}", path.display()))
}

/// A bare name is looked for on the PATH. Any other path starts at the current folder.
pub fn program(given: PathBuf) -> PathBuf {
    std::path::absolute(&given).ok().filter(|_| given.components().count() > 1).unwrap_or(given)
}

fn installed(
    options: &Options,
    folders: &[PathBuf],
    environment: &Environment,
    notes: &mut Vec<String>,
) -> Result<Option<Installed>> {
    let program = options.codex.clone().map(program);
    let working_in = folders.iter().cloned().chain(std::env::current_dir()).collect();
    let search = Search { program, is_typed: true, working_in, ..Search::default() };
    let found = search.find(environment);
    search.log(found.as_deref());
    let Some(path) = found else {
        return match &options.codex {
            Some(given) => bail!("there is no program at {}", given.display()),
            None => Ok(None),
        };
    };
    let mut codex = Installed::at(path, environment);
    codex.retries_hangs = options.refresh;
    // The daemon is the user's own, and takes no profile.
    codex.follow_daemon(!options.no_user_config && options.profile.is_none());
    let outcome = codex
        .update()
        .and_then(|()| if options.refresh && codex.is_stale() { codex.refresh() } else { Ok(()) });
    if let Err(error) = outcome {
        notes.push(format!("asking {} failed: {error:#}", codex.path.display()));
    }
    notes.extend(codex.daemon_notice());
    notes.extend(codex.identity().and_then(|(release, _)| recorded::assumption_about(&release)));
    Ok(Some(codex))
}
