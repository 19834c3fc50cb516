//! The programs that Codex starts for a config. It uses no shell, so nothing is split or expanded.

use std::path::{Path, PathBuf};

use super::Os;
use super::disk::{Disk, Kind, normalized};
use super::git_ignored::is_ignored;
use super::variables::{references, starts_at_home};
use crate::syntax::{Item, Table};

const SHELLS: [&str; 10] = ["sh", "bash", "zsh", "dash", "ksh", "fish", "nu", "cmd", "pwsh", "powershell"];
const INTERPRETERS: [&str; 8] = ["node", "python", "ruby", "perl", "php", "bun", "deno", "osascript"];
const RUNNERS: [&str; 7] = ["npx", "bunx", "uv", "uvx", "docker", "env", "java"];
const SCRIPT_EXTENSIONS: [&str; 9] = ["sh", "js", "mjs", "cjs", "ts", "py", "rb", "pl", "php"];

/// Programs that expand the variables in their arguments, or hand them to a shell.
const EXPANDS_ARGUMENTS: [&str; 7] =
    ["ssh", "wsl", "mcp-remote", "envmcp", "cross-env", "dotenv", "supergateway"];

/// Folders that a build or an install fills, and a fresh checkout lacks.
const GENERATED: [&str; 10] =
    ["node_modules", ".venv", "venv", "target", "dist", "build", "out", "vendor", "bin", ".build"];

#[derive(Clone, Copy)]
pub struct ConfiguredCommand<'a> {
    pub program: &'a Item,
    pub args: &'a [Item],
    pub cwd: Option<&'a str>,
    /// The `PATH` that the command's own `env` sets.
    pub search_path: Option<&'a str>,
}

/// What is known of where a command would start.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub disk: &'a dyn Disk,
    pub os: Os,
    /// The folder that relative paths start at.
    pub working_folder: Option<&'a Path>,
    pub project: Option<&'a Path>,
    /// Whether files outside the project are those that Codex will find.
    pub is_users_machine: bool,
    pub search_path: Option<&'a [PathBuf]>,
}

/// The part of a command that keeps it from starting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Program,
    /// The first argument, which for an interpreter is its script.
    FirstArgument,
    Cwd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandFault {
    Blank,
    Url,
    /// It starts with `~`, or has a variable.
    Unexpanded,
    /// Arguments, quotes or spaces are part of the program's name, or of one argument.
    CommandLine,
    /// A Windows path in double quotes, whose `\n`, `\t` or `\r` became a control character.
    EscapeInPath,
    NotOnPath,
    /// The `PATH` in the command's `env` has an unexpanded variable, and so lacks the program.
    LostPath,
    Missing(PathBuf),
    /// A folder for a program, or a file for `cwd`.
    WrongKind(PathBuf),
    NotExecutable(PathBuf),
}

impl<'a> ConfiguredCommand<'a> {
    /// Reads a table with `command`, `args`, `cwd` and `env`.
    pub fn in_table(table: &'a Table) -> Option<ConfiguredCommand<'a>> {
        Some(ConfiguredCommand {
            program: Some(&table.get("command")?.item).filter(|program| program.as_str().is_some())?,
            args: table.get("args").and_then(|args| args.item.as_array()).unwrap_or_default(),
            cwd: table.string(&["cwd"]),
            search_path: table.string(&["env", "PATH"]),
        })
    }

    /// Reads a list that starts with the program.
    pub fn in_list(list: &'a Item) -> Option<ConfiguredCommand<'a>> {
        let (program, args) = list.as_array()?.split_first()?;
        program.as_str().map(|_| ConfiguredCommand { program, args, cwd: None, search_path: None })
    }

    pub fn name(&self) -> &'a str {
        self.program.as_str().unwrap_or_default()
    }

    /// The file that an interpreter is given to run.
    pub fn script(&self) -> Option<&'a str> {
        self.args.first()?.as_str().filter(|argument| is_script_of(self.name(), argument))
    }

    /// Whether the first argument is really several, such as `-y server` for `npx`, or a script with its arguments.
    fn has_joined_arguments(&self) -> bool {
        let Some((first, _)) = self.args.first().and_then(|arg| arg.as_str()?.split_once(' ')) else {
            return false;
        };
        let is_flag = first.starts_with('-') && first.len() == 2;
        let is_script = SCRIPT_EXTENSIONS.iter().any(|extension| first.ends_with(&format!(".{extension}")));
        let name = program_name(self.name());
        is_flag && matches!(&*name, "npx" | "bunx" | "sh" | "bash" | "zsh") || is_script && runs_code(&name)
    }

    /// The leading arguments that nothing will expand. The rest are code, or go to a program that expands them.
    pub fn literal_args(&self) -> &'a [Item] {
        let mut follows_interpreter = false;
        let ends_literal_part = |word: &Item| {
            let word = word.as_str().unwrap_or_default();
            let is_code_flag =
                matches!(&*word.to_ascii_lowercase(), "-e" | "-p" | "eval" | "--eval" | "-command" | "/c")
                    || word.len() <= 4 && word.starts_with('-') && word.ends_with('c');
            let ends =
                follows_interpreter && is_code_flag || EXPANDS_ARGUMENTS.contains(&&*program_name(word));
            follows_interpreter |= runs_code(word);
            ends
        };
        let end = std::iter::once(self.program).chain(self.args).position(ends_literal_part);
        &self.args[..end.map_or(self.args.len(), |at| at.saturating_sub(1))]
    }

    /// The first fault that is sure to keep the command from starting.
    pub fn fault(&self, around: &Surroundings) -> Option<(Part, CommandFault)> {
        let cwd = self.cwd.map_or(Ok(around.working_folder.map(Path::to_owned)), |cwd| {
            around.locate(cwd, around.working_folder, Kind::Folder)
        });
        let folder = cwd.as_ref().ok().and_then(Option::as_deref);
        let script = || match self.has_joined_arguments() {
            true => Some(CommandFault::CommandLine),
            false => around.locate(self.script()?, folder, Kind::File).err(),
        };
        (self.program_fault(around, folder).map(|fault| (Part::Program, fault)))
            .or_else(|| Some((Part::Cwd, cwd.clone().err()?)))
            .or_else(|| Some((Part::FirstArgument, script()?)))
    }

    fn program_fault(&self, around: &Surroundings, folder: Option<&Path>) -> Option<CommandFault> {
        let name = self.name();
        if name.starts_with("http://") || name.starts_with("https://") {
            return Some(CommandFault::Url);
        }
        if !name.contains(' ')
            && name.split(['\n', '\t', '\r']).nth(1).is_some_and(|step| step.starts_with(char::is_alphabetic))
        {
            return Some(CommandFault::EscapeInPath);
        }
        if is_command_line(around, name, folder) {
            return Some(CommandFault::CommandLine);
        }
        if !name.is_empty() && !name.contains(['/', '\\', '$', '%']) {
            return self.search_fault(around);
        }
        let mut attempts = around.program_suffixes().iter().map(|suffix| {
            match around.locate(&format!("{name}{suffix}"), folder, Kind::File) {
                Ok(Some(path)) if around.os != Os::Windows && !around.disk.is_executable(&path) => {
                    Some(CommandFault::NotExecutable(path))
                }
                found => found.err(),
            }
        });
        attempts.next()?.filter(|_| attempts.all(|fault| fault.is_some()))
    }

    fn search_fault(&self, around: &Surroundings) -> Option<CommandFault> {
        let own: Option<Vec<PathBuf>> = self.search_path.map(|path| std::env::split_paths(path).collect());
        let folders = own.as_deref().or(around.search_path).filter(|_| around.is_users_machine)?;
        let may_have_program = |folder: &PathBuf| match folder.is_absolute() {
            true => around.program_suffixes().iter().any(|suffix| {
                around.disk.node(&folder.join(format!("{}{suffix}", self.name()))).kind == Kind::File
            }),
            // A relative folder depends on where Codex is started.
            false => own.is_some() && !is_unexpanded(&folder.to_string_lossy()),
        };
        let is_lost = self.search_path.is_some_and(|path| references(path).next().is_some());
        let fault = if is_lost { CommandFault::LostPath } else { CommandFault::NotOnPath };
        (!folders.iter().any(may_have_program)).then_some(fault)
    }
}

impl Surroundings<'_> {
    /// The fault in a line that a shell runs, such as a hook's. Only a single plain command is judged.
    pub fn fault_in_shell(&self, line: &str, home: Option<&Path>) -> Option<CommandFault> {
        let is_plain = self.os != Os::Windows && !line.contains([';', '|', '&', '`', '(', '\n']);
        let words = shlex::split(line).filter(|_| is_plain)?;
        let program = words.first().filter(|program| !program.contains('='))?;
        let locate = |word: &str| {
            let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start));
            let path =
                in_home.zip(home).map_or(word.into(), |(rest, home)| home.join(rest).display().to_string());
            match path.contains(['$', '~', '%', '*', '?', '[', '{']) {
                true => Ok(None),
                false => self.locate(&path, self.working_folder, Kind::File),
            }
        };
        match program.contains('/').then(|| locate(program)) {
            Some(Err(fault)) => Some(fault),
            Some(Ok(Some(path))) if !self.disk.is_executable(&path) => {
                Some(CommandFault::NotExecutable(path))
            }
            _ => locate(words.get(1).filter(|argument| is_script_of(program, argument))?).err(),
        }
    }

    fn program_suffixes(&self) -> &'static [&'static str] {
        if self.os == Os::Windows { &["", ".exe", ".cmd", ".bat", ".com"] } else { &[""] }
    }

    /// Where a written path leads. `Ok(None)` where that can't be told from here.
    fn locate(
        &self,
        written: &str,
        from: Option<&Path>,
        wanted: Kind,
    ) -> Result<Option<PathBuf>, CommandFault> {
        if written.trim().is_empty() {
            return Err(CommandFault::Blank);
        }
        if is_unexpanded(written) {
            return Err(CommandFault::Unexpanded);
        }
        let path = Path::new(written);
        // It may be right on the system that it was written for.
        if written.contains('\\') && !self.is_users_machine {
            return Ok(None);
        }
        if Os::HOST != Os::Windows && written.get(1..2) == Some(":") {
            return if self.is_users_machine { Err(CommandFault::Missing(path.into())) } else { Ok(None) };
        }
        let Some(path) = from.map(|from| from.join(path)).or(path.has_root().then(|| path.into())) else {
            return Ok(None);
        };
        let shown = normalized(&path);
        if !self.is_users_machine && !self.is_checked_in(&shown) {
            return Ok(None);
        }
        match self.disk.node(&path).kind {
            Kind::Missing if !self.is_users_machine && is_ignored(self.disk, &shown) => Ok(None),
            Kind::Missing => Err(CommandFault::Missing(shown)),
            kind if kind == wanted => Ok(Some(shown)),
            _ => Err(CommandFault::WrongKind(shown)),
        }
    }

    /// Whether a path is inside the project and not generated, so that every checkout should have it.
    fn is_checked_in(&self, path: &Path) -> bool {
        let inside = self.project.and_then(|project| path.strip_prefix(project).ok());
        inside.is_some_and(|inside| inside.iter().all(|step| !GENERATED.iter().any(|name| step == *name)))
    }
}

fn is_script_of(program: &str, argument: &str) -> bool {
    let has_extension =
        argument.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension));
    // Node finds a script without its extension.
    let is_exact_path = argument.contains('/') && matches!(&*program_name(program), "sh" | "bash" | "python");
    runs_code(program)
        && (has_extension || is_exact_path)
        && !argument.starts_with('-')
        && !argument.contains("://")
}

pub fn is_unexpanded(path: &str) -> bool {
    starts_at_home(path) || references(path).next().is_some()
}

/// Whether a program's name is really a whole command line. A space alone doesn't prove it, since paths have spaces.
fn is_command_line(around: &Surroundings, text: &str, folder: Option<&Path>) -> bool {
    let mut words = text.split_whitespace();
    let Some(first) = words.next() else { return false };
    if first == text {
        return text.starts_with(['"', '\'']);
    }
    let is_file = |path: &str| matches!(around.locate(path, folder, Kind::File), Ok(Some(_)));
    let is_option = |word: &str| word.starts_with('-') && word.len() > 1;
    !is_file(text)
        && (text.trim() != text
            || text.starts_with(['"', '\''])
            || !first.contains(['/', '\\'])
            || runs_code(first)
            || RUNNERS.contains(&&*program_name(first))
            || is_file(first)
            || words.any(is_option))
}

/// `python` for `/usr/bin/python3.12`, and `mcp-remote` for `mcp-remote@latest`.
fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let name = name.split('@').next().unwrap_or_default().trim_end_matches(".exe");
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.').to_owned()
}

fn runs_code(word: &str) -> bool {
    let name = program_name(word);
    SHELLS.contains(&&*name) || INTERPRETERS.contains(&&*name)
}
