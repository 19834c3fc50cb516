//! What can be told from the text of a shell command or a patch. Nothing here runs or expands it.

use std::path::{Path, PathBuf};

use crate::codex::disk::{normalized, resolve};
use crate::codex::kinds::HOOKS_JSON;
use crate::codex::layers::DOT_CODEX;
use crate::host::Environment;

const PATCH_PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];

/// Words that run the command which follows them.
const PREFIXES: [&str; 15] = [
    "command", "env", "exec", "sudo", "time", "nohup", "xargs", "if", "then", "else", "elif", "do", "while",
    "!", "{",
];

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "pwsh", "powershell", "eval"];

const MOST_NESTED_SHELLS: usize = 4;
const MOST_OTHER_PROJECTS: usize = 8;

/// Whether a shell command runs Codex's `apply_patch`. One that only searches for that name doesn't.
pub fn applies_patch(script: &str) -> bool {
    let holds_patch = || script.lines().any(|line| line.trim() == "*** Begin Patch");
    PATCH_PROGRAMS.iter().any(|name| script.contains(name))
        && (holds_patch() || runs_patch_program(script, MOST_NESTED_SHELLS))
}

fn runs_patch_program(script: &str, depth: usize) -> bool {
    simple_commands(script).any(|command| {
        let is_prefix =
            |word: &String| PREFIXES.contains(&word.as_str()) || word.starts_with('-') || word.contains('=');
        let mut words = shlex::Shlex::new(command).skip_while(is_prefix);
        let first = words.next().unwrap_or_default();
        let program = first.rsplit('/').next().unwrap_or_default();
        PATCH_PROGRAMS.contains(&program)
            || SHELLS.contains(&program)
                && depth > 0
                && words.any(|word| runs_patch_program(&word, depth - 1))
    })
}

/// The parts between operators, redirections and line breaks that are not in quotes.
fn simple_commands(script: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut is_escaped) = (None, false);
    script.split(move |letter| {
        let is_literal = std::mem::replace(&mut is_escaped, false);
        match (quote, letter) {
            _ if is_literal => {}
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            (None, _) => return "\n;&|()`<".contains(letter),
            _ => {}
        }
        false
    })
}

/// Whether it may well write one of Codex's files.
pub fn names_codex_file(command: &str) -> bool {
    [DOT_CODEX, ".toml", HOOKS_JSON].iter().any(|part| command.contains(part))
}

/// The folders whose `.codex` it names, other than those that a session in `cwd` loads anyway.
pub fn other_projects(command: &str, cwd: &Path, environment: &Environment) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mentions = command.match_indices(DOT_CODEX).filter(|&(at, _)| command[..at].ends_with(['/', '\\']));
    for (at, _) in mentions.take(10 * MOST_OTHER_PROJECTS) {
        let before = &command[..at];
        // A path has spaces only in quotes, or in a patch's `*** Add File: `.
        let starts = [
            before.rfind([' ', '\n', '"', '\'', '>', '=']),
            before.rfind(['"', '\'', '\n']),
            before.rfind(": ").map(|colon| colon + 1),
        ];
        let written = starts.into_iter().map(|start| &before[start.map_or(0, |start| start + 1)..]);
        let folder = written
            .map(|written| resolve(written, cwd, environment.home.as_deref()))
            .find(|folder| folder.is_dir());
        let is_other = |folder: &PathBuf| {
            !normalized(cwd).starts_with(folder)
                && environment.codex_home != Some(folder.join(DOT_CODEX))
                && !folders.contains(folder)
        };
        folders.extend(folder.filter(is_other));
    }
    folders.truncate(MOST_OTHER_PROJECTS);
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_told_from_a_mention_of_one() {
        for script in [
            "apply_patch <<'E'\n*** Begin Patch\n*** End Patch\nE",
            "cd src && applypatch<p.txt",
            "cat p.txt | /tmp/bin/apply_patch",
            "env A=1 apply_patch \"$(cat p.txt)\"",
            "bash -lc 'cd x; apply_patch < p.txt'",
            "if true; then 'apply_patch' < p; fi",
            "cat <<E\ndon't\nE\napply_patch <<E\n*** Begin Patch\nE",
        ] {
            assert!(applies_patch(script), "{script}");
        }
        for script in [
            "rg apply_patch src",
            "rg 'Begin Patch|apply_patch' .",
            "grep -e \"a; apply_patch\" -e '*** Begin Patch' x",
            "bash -c 'git log -S apply_patch'",
            "cat src/apply_patch.rs | head",
            "which apply_patch",
        ] {
            assert!(!applies_patch(script), "{script}");
        }
    }
}
