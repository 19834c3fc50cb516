//! Ctrl-C and other signals end Codex and remove its scratch homes. They wait while files are being replaced.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::{fs, io};

use super::process;

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static STOP_SERVER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The handler takes a thread, so it is installed only once there is something for it to do.
pub(super) fn listen() {
    static HANDLER: Once = Once::new();
    let handle = || match STOP_SERVER.get() {
        Some(stop) => stop(),
        None if IS_DEFERRED.load(SeqCst) => WAS_INTERRUPTED.store(true, SeqCst),
        None => {
            let _folders = clean_up();
            std::process::exit(130)
        }
    };
    HANDLER.call_once(|| _ = ctrlc::set_handler(handle));
}

/// Makes a signal call `stop`, so that the language server shuts down in good order.
pub fn stop_server_with(stop: impl Fn() + Send + Sync + 'static) {
    STOP_SERVER.get_or_init(|| Box::new(stop));
    listen();
}

/// Ends every child, and removes every temporary folder. No new folder can be made while the result is held.
pub fn clean_up() -> impl Sized {
    let folders = folders();
    process::end_all();
    folders.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    folders
}

/// A folder that only the user can read. It is removed when this is dropped, or on an interrupt.
pub struct TemporaryFolder {
    /// With its links resolved.
    pub path: PathBuf,
}

impl TemporaryFolder {
    pub fn new() -> io::Result<TemporaryFolder> {
        listen();
        let (mut folders, mut builder) = (folders(), tempfile::Builder::new());
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let path = dunce::canonicalize(builder.prefix(env!("CARGO_PKG_NAME")).tempdir()?.keep())?;
        folders.push(path.clone());
        Ok(TemporaryFolder { path })
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
        folders().retain(|folder| *folder != self.path);
    }
}

/// While this guard lives, an interrupt is recorded and doesn't end the program.
pub struct Deferred(());

impl Deferred {
    pub fn start() -> Deferred {
        IS_DEFERRED.store(true, SeqCst);
        listen();
        Deferred(())
    }

    pub fn any_came(&self) -> bool {
        WAS_INTERRUPTED.load(SeqCst)
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        IS_DEFERRED.store(false, SeqCst);
    }
}
