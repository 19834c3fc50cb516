//! Runs Codex with limits on time and output, and leaves nothing running.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

/// The largest thing that Codex prints, its catalog, is about 1 MB.
pub const MOST_OUTPUT: u64 = 32 << 20;

/// A child process. Dropping it ends the process and all that it started.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Running> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(command, 0x0800_0000); // no console window
        command.spawn().map(Running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // npm's launcher is a script, and the real Codex is its child.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        #[cfg(windows)]
        if let (Ok(None), Some(windows)) = (self.0.try_wait(), std::env::var_os("SystemRoot")) {
            let taskkill = Path::new(&windows).join("System32").join("taskkill.exe");
            let _ = Command::new(taskkill).args(["/T", "/F", "/PID", &self.0.id().to_string()]).output();
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Codex in a scratch home, with none of the user's environment but what it needs to start.
pub fn in_scratch_home(codex: &Path, home: &Path) -> Command {
    let mut command = Command::new(codex);
    command.env_clear().current_dir(home).stdin(Stdio::null());
    for name in ["PATH", "PATHEXT", "SystemRoot", "ComSpec"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command.env("HOME", home).env("USERPROFILE", home);
    command
}

/// Runs a command to its end, and gives its output to `read` as it comes. Its stderr, which may show
/// part of a key, is never kept.
pub fn read_output<T: Send + 'static>(
    command: &mut Command,
    limit: Duration,
    read: impl FnOnce(&mut dyn Read) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let deadline = Instant::now() + limit;
    let command = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut running = Running::start(command).context("it could not be started")?;
    let mut stdout = running.0.stdout.take().context("it has no output")?.take(MOST_OUTPUT);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send((read(&mut stdout), stdout.limit() == 0)));
    let timed_out = || format!("it did not answer in {} seconds", limit.as_secs());
    let (result, flooded) = receiver.recv_timeout(limit).ok().with_context(timed_out)?;
    if flooded {
        bail!("it printed more than {} MiB", MOST_OUTPUT >> 20);
    }
    loop {
        match running.0.try_wait()? {
            Some(status) if status.success() => return result,
            Some(status) if result.is_ok() || status.code().is_some() => bail!("it failed ({status})"),
            Some(_) => return result,
            None if Instant::now() > deadline => bail!(timed_out()),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}
