//! Runs the built program on a machine that is wholly inside one folder.

use std::path::Path;
use std::process::Command;

use codex_agents_lsp::internals::host::Environment;

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// With the home of `Environment::under(root)`, its cache and data below that one's, and no Codex or proxy.
pub fn command_under(root: &Path, cwd: &Path, arguments: &[&str]) -> Command {
    let Environment { home, cache, data, .. } = Environment::under(root);
    let folders =
        [("HOME", home.clone()), ("USERPROFILE", home), ("XDG_CACHE_HOME", cache), ("XDG_DATA_HOME", data)];
    let mut command = Command::new(env!("CARGO_BIN_EXE_codex-agents-lsp"));
    command.args(arguments).current_dir(cwd).env_clear();
    command.envs(folders.map(|(name, folder)| (name, folder.unwrap())));
    // Windows opens no socket without it.
    command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
    command
}

pub fn outcome_of(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn run_under(root: &Path, cwd: &Path, arguments: &[&str]) -> Outcome {
    outcome_of(&mut command_under(root, cwd, arguments))
}
