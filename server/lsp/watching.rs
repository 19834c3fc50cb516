//! Follows the files that answers depend on. Setting thousands of watches takes a while, so another thread does it.

use std::sync::Arc;

use tokio::task::spawn_blocking;
use tower_lsp_server::gen_lsp_types::MessageType;

use super::state::Server;
use crate::codex::disk::Disk;
use crate::host::watch::Watcher;

#[derive(Default)]
pub enum Watching {
    #[default]
    NotYet,
    Events(Box<Watcher>),
    Polling,
}

impl Watching {
    /// A folder or file that was replaced must be watched again before it is read, or a change could fall between.
    pub async fn renew(self, server: &Arc<Server>) -> Watching {
        match self {
            Watching::Events(_) => self.change(server, Watcher::renew).await,
            other => other,
        }
    }

    /// Watches all that has been read so far.
    pub async fn follow(self, server: &Arc<Server>) -> Watching {
        let interest = server.with(|state| {
            for source in server.codex_sources(state) {
                state.workspace.disk.node(&source);
            }
            state.workspace.disk.interest()
        });
        let (Some(interest), listener) = (interest, server.clone()) else { return self };
        let follow = move |watcher: &mut Watcher| {
            // What was read before it was watched may have changed since.
            watcher.follow(interest).map(|has_grown| _ = has_grown.then(|| listener.note_disk_change()))
        };
        self.change(server, follow).await
    }

    async fn change(
        self,
        server: &Arc<Server>,
        change: impl FnOnce(&mut Watcher) -> notify::Result<()> + Send + 'static,
    ) -> Watching {
        let watcher = match self {
            Watching::Polling => return self,
            Watching::Events(watcher) => Some(watcher),
            Watching::NotYet => None,
        };
        let listener = server.clone();
        let changed = spawn_blocking(move || {
            let start = || Watcher::new(move || listener.note_disk_change()).map(Box::new);
            let mut watcher = watcher.map_or_else(start, Ok)?;
            change(&mut watcher).map(|()| watcher)
        });
        match changed.await {
            Ok(Ok(watcher)) => return Watching::Events(watcher),
            Ok(Err(error)) => {
                let cause = notify::Error::new(error.kind);
                let message =
                    format!("Files can't be watched, so they are read again every second: {cause}.");
                server.with(|state| server.say_once(state, MessageType::Warning, &message));
            }
            Err(_panicked) => {}
        }
        Watching::Polling
    }
}
