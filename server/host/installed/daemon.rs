//! Codex's background server. The terminal interface runs its sessions there, and it outlives an upgrade.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tracing::info;

use super::{Installed, Stamp, TIME_LIMIT};
use crate::codex::Release;
use crate::host::{cache, process};

pub(super) const SOCKET: &str = "app-server-control/app-server-control.sock";

/// What `codex app-server daemon version` prints.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Daemon {
    pub app_server_version: Release,
    cli_version: Release,
    managed_codex_path: Option<PathBuf>,
    managed_codex_version: Option<Release>,
}

impl Daemon {
    /// A binary of the daemon's release, unless an upgrade has replaced it.
    pub fn program(&self) -> Option<&Path> {
        let is_current = self.managed_codex_version.as_ref() == Some(&self.app_server_version);
        self.managed_codex_path.as_deref().filter(|_| is_current)
    }
}

impl Installed {
    /// Sets whether, from the next `update` on, a running daemon of another release answers in Codex's place.
    pub fn follow_daemon(&mut self, follows: bool) {
        if std::mem::replace(&mut self.follows_daemon, follows) != follows {
            self.look_again();
        }
    }

    /// A notice for the user, if the facts are a daemon's and not the installed Codex's.
    pub fn daemon_notice(&self) -> Option<String> {
        let Daemon { app_server_version: running, cli_version: installed, .. } = self.daemon.as_ref()?;
        Some(format!(
            "Codex {installed} is installed, but a daemon of {running} runs your sessions, so this is for Codex \
             {running}: `codex app-server daemon update` replaces it"
        ))
    }

    /// With no daemon, this costs one `stat`. With one, Codex is asked once each time that the daemon starts.
    pub(super) fn daemon_of_another_release(&self) -> Option<Daemon> {
        let socket = self.in_home(SOCKET);
        let stamps = [Stamp::of(&socket), Stamp::of(&self.own_binary)];
        if !self.follows_daemon || !stamps[0].exists() || !may_be_listening(&socket) {
            return None;
        }
        let name = format!("daemon-{:016x}.json", rustc_hash::FxBuildHasher.hash_one((&socket, &self.path)));
        let cached: Option<([Stamp; 2], Daemon)> = cache::read(&self.environment, &name);
        let daemon = match cached.filter(|(seen, _)| cfg!(unix) && *seen == stamps) {
            Some((_, daemon)) => daemon,
            None => {
                let daemon =
                    self.ask_daemon().inspect_err(|error| info!("the daemon is left out: {error:#}")).ok()?;
                let _ = cache::write(&self.environment, &name, &(stamps, &daemon));
                daemon
            }
        };
        info!(release = %daemon.app_server_version, "a daemon runs this user's sessions");
        (daemon.app_server_version != daemon.cli_version).then_some(daemon)
    }

    fn ask_daemon(&self) -> anyhow::Result<Daemon> {
        let installed = Installed { daemon: None, ..self.clone() };
        let mut command = installed.in_users_home(&["app-server", "daemon", "version"]);
        process::read_output(&mut command, TIME_LIMIT, |output| Ok(serde_json::from_reader(output)?))
    }
}

/// A daemon that was killed leaves its socket behind. On Windows, only Codex can tell.
fn may_be_listening(socket: &Path) -> bool {
    #[cfg(unix)]
    // The path is a symlink, since a socket's real path must be short.
    return socket.canonicalize().and_then(std::os::unix::net::UnixStream::connect).is_ok();
    #[cfg(not(unix))]
    socket.exists()
}
