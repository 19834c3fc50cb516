//! What can be told from the text of a shell command or a patch. Nothing here runs or expands it.

use std::path::{Path, PathBuf};

use crate::codex::disk::{normalized, resolve};
use crate::codex::kinds::{NAMED, may_be_checked};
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

/// Whether a shell command gives Codex's `apply_patch` a patch. From about 0.177 Codex sends an event of its own for
/// a command that is nothing else, but on no release for one such as `timeout 5 apply_patch < file`.
pub fn applies_patch(script: &str) -> bool {
    let holds_patch = || script.lines().any(|line| line.trim() == "*** Begin Patch");
    PATCH_PROGRAMS.iter().any(|name| script.contains(name))
        && (holds_patch() || runs_patch_program(script, MOST_NESTED_SHELLS))
}

fn runs_patch_program(script: &str, depth: usize) -> bool {
    let is_among =
        |names: &[&str], word: &String| names.contains(&word.rsplit('/').next().unwrap_or_default());
    let is_prefix = |word: &String| is_among(&PREFIXES, word) || word.starts_with('-') || word.contains('=');
    let mut is_piped = false;
    simple_commands(script).any(|command| {
        let words =
            Vec::from_iter(shlex::Shlex::new(command.trim_end_matches(ends_command)).skip_while(is_prefix));
        let is_output = |word: &String| word.trim_start_matches(['1', '2']).starts_with('>');
        let has_input = std::mem::replace(&mut is_piped, command.ends_with('|'))
            || command.ends_with(['<', '`'])
            || words.get(1).is_some_and(|word| !is_output(word));
        match &words[..] {
            [.., last] if command.ends_with('<') && is_among(&PATCH_PROGRAMS, last) => true,
            [first, ..] if is_among(&PATCH_PROGRAMS, first) => has_input,
            [first, rest @ ..] if is_among(&SHELLS, first) && depth > 0 => {
                rest.iter().any(|word| runs_patch_program(word, depth - 1))
            }
            _ => false,
        }
    })
}

fn ends_command(letter: char) -> bool {
    "\n;&|()`<".contains(letter)
}

/// The parts up to each operator, redirection or line break that is in no quote or comment.
fn simple_commands(script: &str) -> impl Iterator<Item = &str> {
    let (mut closing, mut is_escaped, mut previous) = (None, false, ' ');
    script.split_inclusive(move |letter| {
        let is_literal = std::mem::replace(&mut is_escaped, false);
        let starts_word = std::mem::replace(&mut previous, letter).is_whitespace();
        match (closing, letter) {
            _ if is_literal => {}
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => closing = Some(letter),
            (None, '#') if starts_word => closing = Some('\n'),
            (Some(end), _) if end == letter => {
                closing = None;
                return letter == '\n';
            }
            (None, _) => return ends_command(letter),
            _ => {}
        }
        false
    })
}

/// The file names in a command that may be Codex's files, without their folders.
pub fn named_files(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split(|letter: char| letter.is_whitespace() || "/\\'\"<>=;".contains(letter));
    words.filter(|word| may_be_checked(word.as_ref()))
}

/// Whether a command mentions one of Codex's files, and so may write it.
pub fn names_codex_file(command: &str) -> bool {
    [DOT_CODEX, ".toml"].into_iter().chain(NAMED.map(|(_, name, _)| name)).any(|part| command.contains(part))
}

/// The folders whose `.codex` a command names, other than those that the session loads anyway.
pub fn other_projects(command: &str, cwd: &Path, session: &Path, environment: &Environment) -> Vec<PathBuf> {
    let is_loaded = |folder: &Path| normalized(session).starts_with(folder);
    let mut folders =
        Vec::from_iter((!is_loaded(&normalized(cwd)) && command.contains(DOT_CODEX)).then(|| cwd.to_owned()));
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
            !is_loaded(folder)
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
            "timeout 5 apply_patch < p",
            "# don't wait\nnice -n 5 apply_patch <p",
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
            "command -v apply_patch >/dev/null && echo yes",
            "ls # then; apply_patch < p",
            "git log | grep apply_patch",
        ] {
            assert!(!applies_patch(script), "{script}");
        }
    }
}
