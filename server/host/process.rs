//! Runs Codex with limits on time and output, and leaves nothing running.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

/// The largest thing that Codex prints, its catalog, is about 1 MB.
pub const MOST_OUTPUT: u64 = 32 << 20;

#[derive(Debug)]
pub struct TimedOut(pub Duration);

impl std::fmt::Display for TimedOut {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "it did not answer in {} seconds", self.0.as_secs())
    }
}

impl std::error::Error for TimedOut {}

/// A child process. Dropping it ends the process and all that it started.
pub struct Running(pub Child);

/// The ids of the running children. `None` once this program is on its way out.
static CHILDREN: Mutex<Option<Vec<u32>>> = Mutex::new(Some(Vec::new()));

fn children() -> MutexGuard<'static, Option<Vec<u32>>> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Running> {
        super::interrupt::listen();
        let mut children = children();
        let children = children.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let child = start_apart(command)?;
        children.push(child.id());
        Ok(Running(child))
    }
}

/// Starts a process in its own group, so that our signals don't reach it. `end_all` doesn't end it.
pub fn start_apart(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x0800_0000); // no console window
    command.spawn()
}

/// Ends every running child, and lets no more start.
pub fn end_all() {
    children().take().into_iter().flatten().for_each(end_tree);
}

/// Ends a process and its children: a launcher may be a script, and the real Codex its child.
fn end_tree(id: u32) {
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(id as i32) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    #[cfg(windows)]
    if let Some(windows) = std::env::var_os("SystemRoot") {
        let taskkill = std::path::Path::new(&windows).join("System32").join("taskkill.exe");
        let _ = Command::new(taskkill).args(["/T", "/F", "/PID", &id.to_string()]).output();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        children().iter_mut().for_each(|children| children.retain(|&id| id != self.0.id()));
        if cfg!(unix) || matches!(self.0.try_wait(), Ok(None)) {
            end_tree(self.0.id());
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs a command to its end, and gives its output to `read` as it comes. Its stderr, which may show
/// part of a key, is never kept.
pub fn read_output<T: Send + 'static>(
    command: &mut Command,
    limit: Duration,
    read: impl FnOnce(&mut dyn Read) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    match run(command.stderr(Stdio::null()), limit, read)? {
        (status, result) if status.success() => result,
        (status, _) => bail!("it failed ({status})"),
    }
}

/// Like `read_output`, but returns any exit status, and leaves stderr as the caller set it.
pub fn run<T: Send + 'static>(
    command: &mut Command,
    limit: Duration,
    read: impl FnOnce(&mut dyn Read) -> T + Send + 'static,
) -> anyhow::Result<(ExitStatus, T)> {
    let command = command.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut running = Running::start(command).context("it could not be started")?;
    let stdout = running.0.stdout.take().context("it has no output")?;
    read_at_most(running, stdout, limit, MOST_OUTPUT, read)
}

/// Gives one of a process's streams to `read`, and waits for both to finish.
pub fn read_at_most<T: Send + 'static>(
    mut running: Running,
    stream: impl Read + Send + 'static,
    limit: Duration,
    most_bytes: u64,
    read: impl FnOnce(&mut dyn Read) -> T + Send + 'static,
) -> anyhow::Result<(ExitStatus, T)> {
    let deadline = Instant::now() + limit;
    let mut stream = stream.take(most_bytes);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let result = read(&mut stream);
        // Drain the pipe: closing it early would fail the process, and hide why we stopped reading.
        let _ = io::copy(&mut stream, &mut io::sink());
        sender.send((result, stream.limit() == 0))
    });
    let (result, flooded) = receiver.recv_timeout(limit).map_err(|_| TimedOut(limit))?;
    if flooded {
        bail!("it printed more than {} MiB", most_bytes >> 20);
    }
    loop {
        match running.0.try_wait()? {
            Some(status) => return Ok((status, result)),
            None if Instant::now() > deadline => bail!(TimedOut(limit)),
            None => std::thread::sleep(Duration::from_micros(200)),
        }
    }
}
