//! An editor in tmux: keys go in, and the screen is read back.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::{SERVER, isolated, output_of};
use crate::support::machine::Machine;

/// No test waits this long unless it is about to fail.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Terminal {
    socket: PathBuf,
}

impl Terminal {
    /// With the server on the PATH, as `cargo install` leaves it.
    pub fn start(machine: &Machine, editor: &Path, file: &str, variables: &[(&str, &OsStr)]) -> Terminal {
        std::os::unix::fs::symlink(SERVER, machine.root.join("bin/codex-agents-lsp")).unwrap();
        let socket = machine.root.join("tmux");
        let mut tmux = isolated(machine, "tmux");
        tmux.envs(variables.iter().copied()).args(["-u", "-f", "/dev/null", "-S"]).arg(&socket);
        tmux.args(["new-session", "-d", "-x", "150", "-y", "36"]);
        // Neovim's own server can outlive its terminal, but not its process namespace.
        output_of(tmux.args(["unshare", "--pid", "--kill-child"]).arg(editor).arg(file));
        let terminal = Terminal { socket };
        terminal.sees(&[file]);
        terminal
    }

    fn tmux(&self) -> Command {
        let mut command = Command::new("tmux");
        command.args(["-u", "-S"]).arg(&self.socket);
        command
    }

    /// Each is text, or tmux's name for a key.
    pub fn press(&self, keys: &[&str]) {
        output_of(self.tmux().arg("send-keys").args(keys));
    }

    pub fn command(&self, line: &str) {
        self.press(&[&format!(":{line}"), "Enter"]);
    }

    /// Empty once the editor has quit. With `-e`, it has the escapes that colour it.
    pub fn screen(&self, flags: &[&str]) -> String {
        String::from_utf8(self.tmux().args(["capture-pane", "-p"]).args(flags).output().unwrap().stdout)
            .unwrap()
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = self.screen(&[]);
            if holds(&screen) {
                // `--nocapture` shows what the user would have seen.
                println!("{what}:\n{}", self.screen(&["-e"]));
                return screen;
            }
            assert!(Instant::now() < deadline, "waited in vain for {what}:\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn sees(&self, words: &[&str]) -> String {
        self.until(&format!("{words:?}"), |screen| words.iter().all(|words| screen.contains(words)))
    }

    #[track_caller]
    pub fn stops_seeing(&self, words: &str) {
        self.until(&format!("no {words:?}"), |screen| !screen.contains(words));
    }

    /// An editor reads a key that follows Escape at once as Alt, so this waits for the mode to change.
    #[track_caller]
    pub fn escape_from(&self, sign: &str) {
        self.press(&["Escape"]);
        self.stops_seeing(sign);
    }

    /// Both editors spell this alike.
    #[track_caller]
    pub fn save_and_quit(self) {
        self.command("wqa");
        self.until("the editor to quit", str::is_empty);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").output();
    }
}
