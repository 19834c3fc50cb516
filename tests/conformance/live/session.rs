//! An interactive session on a case: through `codex app-server`, or in the terminal interface.
//!
//! Each has network, mount and process namespaces of its own, so a case may name its provider, start servers and
//! have files under `/etc`. That takes root, or `unshare --map-root-user`.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{io, thread};

use codex_agents_lsp::internals::codex::{Model, Release, recorded};
use codex_agents_lsp::internals::host::app_server::AppServer;
use codex_agents_lsp::internals::host::process::Running;
use codex_agents_lsp::internals::host::scratch::in_scratch_home;
use codex_agents_lsp::internals::probe::{Ending, Events, ExecEvent, Spawn, judge::spawn_each};

use super::model::{self, ScriptedModel};
use super::{Codex, app_server, observations, terminal};
use crate::conformance::case::{Case, Site};
use crate::conformance::observed::{Effects, Observed};

/// What would otherwise wait for a network that isn't there.
const OFFLINE: [&str; 4] = [
    "analytics.enabled=false",
    "features.plugins=false",
    "check_for_update_on_startup=false",
    "chatgpt_base_url='http://127.0.0.1:9/'",
];

/// Runs in the new namespaces, with the case's `etc/` as `$0`.
const ENTER: &str =
    r#"[ ! -d "$0" ] || mount -t overlay overlay -o "lowerdir=$0:/etc" /etc || exit; exec "$@""#;

impl Codex {
    /// What a session does with the case's files, and with its spawn if it has one.
    pub fn session(&self, name: &str, case: &Case, site: &Site) -> Observed {
        self.session_each(name, case, site, &case.spawns()).remove(0)
    }

    /// One observation for each spawn, or one with no spawn where there are none.
    pub fn session_each(&self, name: &str, case: &Case, site: &Site, spawns: &[Spawn]) -> Vec<Observed> {
        let (seen, effects) =
            self.scripted_session(case, site, |events| spawn_each(events, site.codex_home(), spawns));
        let mut seen = seen.unwrap_or_else(|error| panic!("{name} on {}: {error:#}", self.release));
        // Codex did start where its turn failed before it reached the model.
        seen.fatal.take_if(|_| effects.turn.is_some());
        observations(name, &self.release, site, &seen, spawns.len(), &effects)
    }

    /// Runs one turn, in which `script` answers for the model until Codex has exited.
    pub fn scripted_session<T: Send>(
        &self,
        case: &Case,
        site: &Site,
        script: impl FnOnce(&Events) -> T + Send,
    ) -> (T, Effects) {
        let served = model::served_catalog(case, || self.catalog());
        in_private_network(|| {
            let (sender, events) = Events::channel();
            let model = ScriptedModel::start(case, served, sender.clone());
            let _daemon = case.daemon.as_ref().map(|release| start_daemon(release, site));
            thread::scope(|scope| {
                let client = scope.spawn(move || {
                    let (ending, effects) = self.run_client(case, site);
                    let _ = sender.send(ExecEvent::Exited(ending));
                    effects
                });
                let result = script(&events);
                drop(events);
                let mut effects = client.join().unwrap();
                (effects.requests, effects.shell) = model.traffic();
                // Codex adds a folder of its own to a command's `PATH`.
                let installed_in = self.binary.canonicalize().unwrap().ancestors().nth(2).unwrap().to_owned();
                effects.shell =
                    effects.shell.map(|printed| printed.replace(installed_in.to_str().unwrap(), ""));
                effects.saw = site.marker_files();
                (result, effects)
            })
        })
    }

    /// The rows of `hooks/list`.
    pub fn listed_hooks(&self, site: &Site) -> Vec<serde_json::Value> {
        in_private_network(|| {
            let mut command = in_scratch_home(&self.binary, &site.root.join("home"));
            command.args(["-c", "features.plugins=false"]).stderr(Stdio::null());
            let mut server = AppServer::start(command, Duration::from_secs(60)).unwrap();
            let listed =
                server.request("hooks/list", serde_json::json!({"cwds": [site.cwd]})).unwrap().unwrap();
            listed["data"][0]["hooks"].as_array().unwrap().clone()
        })
    }

    fn run_client(&self, case: &Case, site: &Site) -> (Ending, Effects) {
        let (temporary, log) = (site.root.join("tmp"), site.root.join("stderr"));
        fs::create_dir_all(&temporary).unwrap();
        let mut command = in_scratch_home(Path::new("unshare"), &site.root.join("home"));
        command.args(["--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", ENTER]);
        command.arg(site.root.join("etc")).current_dir(&site.cwd).stderr(File::create(&log).unwrap());
        command.env("CODEX_HOME", site.codex_home()).env("TMPDIR", temporary).env("PATH", "/usr/bin:/bin");
        command.envs([("MY_TOKEN", "real-value"), ("AWS_EC2_METADATA_DISABLED", "true")]).envs(&case.env);
        let mut words = vec![self.binary.to_str().unwrap().to_owned()];
        words
            .extend(settings(case, &self.release).into_iter().flat_map(|setting| ["-c".to_owned(), setting]));
        let (mut ending, effects) = match case.needs_terminal() {
            true => terminal::run(command, words, case, site, &log),
            false => app_server::run(command, words, case, site),
        };
        if effects.turn.is_none() && ending.errors.is_empty() {
            ending.errors = fs::read_to_string(log).unwrap();
        }
        (ending, effects)
    }
}

fn settings(case: &Case, release: &Release) -> Vec<String> {
    // Any would keep the terminal interface from the daemon.
    if case.daemon.is_some() {
        return Vec::new();
    }
    let mut settings = Vec::from(OFFLINE.map(String::from));
    if !case.own_provider {
        settings.push("model_provider='scripted'".into());
        let url = format!("http://127.0.0.1:{}/v1", model::PORT);
        settings.push(format!("model_providers.scripted={{name='scripted',base_url='{url}'}}"));
    }
    if case.needs_terminal() {
        settings.push("tui.animations=false".into());
        // As if the user had chosen to stay on each model that has an upgrade, so that it doesn't ask.
        let declined = |model: &Model| Some(format!("'{}'='{}'", model.slug, model.upgrade.as_ref()?.model));
        let declined: Vec<_> = recorded::catalog(release).models.iter().filter_map(declined).collect();
        settings.push(format!("notice.model_migrations={{{}}}", declined.join(",")));
    }
    if case.shell.is_none() {
        // It starts a login shell for every agent.
        settings.push("features.shell_snapshot=false".into());
    }
    settings
}

/// A server on the Codex home's own socket, as `codex app-server daemon start` leaves it.
fn start_daemon(release: &str, site: &Site) -> Running {
    let mut command = in_scratch_home(&crate::installed::codex(release), &site.root.join("home"));
    command.args(["app-server", "--listen", "unix://"]).env("CODEX_HOME", site.codex_home());
    let mut daemon = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null())).unwrap();
    while !site.codex_home().join("app-server-control/app-server-control.sock").exists() {
        assert_eq!(daemon.0.try_wait().unwrap(), None, "the daemon has exited");
        thread::sleep(Duration::from_millis(20));
    }
    daemon
}

/// On a thread whose sockets, threads and processes have only a loopback of their own.
pub fn in_private_network<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let isolated = || {
        // SAFETY: the call takes no pointer, and changes only the network that this thread sees.
        let failed = unsafe { libc::unshare(libc::CLONE_NEWNET) } != 0;
        assert!(!failed, "run this under `unshare --map-root-user`: {}", io::Error::last_os_error());
        assert!(Command::new("ip").args(["link", "set", "lo", "up"]).status().unwrap().success());
        work()
    };
    thread::scope(|scope| scope.spawn(isolated).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
