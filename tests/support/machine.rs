//! A scratch machine with a home and a project, written from one text as the rules' examples are.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use codex_agents_lsp::internals::example::Example;
use serde_json::Value;

use super::program::{Outcome, command_under, outcome_of};

pub const AGENT: &str =
    "name = \"scout\"\ndescription = \"Reads code.\"\ndeveloper_instructions = \"Find it.\"\n";

pub struct Machine {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Machine {
    /// Indentation is dropped, and `AGENT` stands for a valid agent named `scout`.
    pub fn new(files: &str) -> Machine {
        Machine::named(".tmp", files)
    }

    /// In a folder whose name starts with this.
    pub fn named(prefix: &str, files: &str) -> Machine {
        let folder = tempfile::TempDir::with_prefix(prefix).unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let lines: Vec<&str> = files.trim().lines().map(str::trim_start).collect();
        Example::parse(&lines.join("\n").replace("AGENT", AGENT.trim_end())).write(&root).unwrap();
        for folder in ["home", "bin"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        Machine { root, _folder: folder }
    }

    /// In the project, or with `~/` in the home folder.
    pub fn path(&self, name: &str) -> PathBuf {
        let (base, rest) = name.strip_prefix("~/").map_or(("project", name), |rest| ("home", rest));
        rest.split('/')
            .filter(|step| !step.is_empty())
            .fold(self.root.join(base), |path, step| path.join(step))
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// The program, started in the project, with only this machine's `bin/` on the PATH.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command_under(&self.root, &self.path(""), arguments);
        command.env("PATH", self.root.join("bin"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        outcome_of(&mut self.command(arguments))
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let outcome = self.run(&[arguments, &["--format", "json"]].concat());
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"))
    }

    /// Makes `bin/codex` a link to a program, in one step, as an upgrade does.
    #[cfg(unix)]
    pub fn link_codex(&self, program: &std::path::Path) {
        std::os::unix::fs::symlink(program, self.root.join("bin/next")).unwrap();
        fs::rename(self.root.join("bin/next"), self.root.join("bin/codex")).unwrap();
    }
}

/// A shell script, ready to run. A shell writes it, so that no other test's fork holds it open.
#[cfg(unix)]
pub fn write_script(path: &std::path::Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let write = r#"printf '#!/bin/sh\nPATH=/usr/bin:/bin\n%s\n' "$2" >"$1.new" && chmod +x "$1.new" && mv "$1.new" "$1""#;
    assert!(Command::new("sh").args(["-c", write, "sh"]).arg(path).arg(body).status().unwrap().success());
}
