use std::path::Path;

use crate::analysis::section::Section;
use crate::analysis::services::Service;
use crate::analysis::{Context, FileKind};
use crate::codex::commands::{CommandFault, ConfiguredCommand, Part, Surroundings};
use crate::codex::disk::{Kind, normalized, relative};
use crate::codex::variables::starts_at_home;
use crate::fixes::commands::{WrittenCommand, expanding_word, is_personal, split_words, write_out};
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Item, string_list};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "invalid-command",
    severity: "warning; error for a server with `required = true`; info for a provider that isn't chosen",
    worst: Severity::Error,
    explanation: "An MCP server, a hook, `notify` or a provider's `auth.command` names a program that can't start.

Codex starts these with no shell. So it doesn't split arguments off the program, and it expands neither `~` nor \
variables, in `cwd` either. A relative path starts at the folder that Codex is started in, not at the config. A \
failed `notify` is never reported. A hook does get a shell, so it is judged only where it is one plain command.

Files outside the project, and those that a build makes, are looked for only where your own config is read. \
`PATH` is searched only by the command line.

The fixes split the arguments off, correct the path, or run the command through `sh`.

> required MCP servers failed to initialize
> MCP startup failed: No such file or directory
> hook exited with code 127",
    bad: r#"# .codex/config.toml
[mcp_servers.docs]
command = "npx -y @acme/docs-server""#,
    good: r#"# .codex/config.toml
[mcp_servers.docs]
command = "npx"
args = ["-y", "@acme/docs-server"]"#,
    files: &[FileKind::Config, FileKind::Hooks],
    needs_release: false,
    check,
};

const SHELL_SYNTAX: [char; 8] = ['&', '|', ';', '<', '>', '`', '$', '('];
const WHERE_PATHS_START: &str = "a relative path starts at the folder that Codex is started in";

fn check(cx: &Context, report: &mut Report) {
    let around = cx.setup.surroundings(cx.disk);
    check_hooks(cx, report, &around);
    if cx.subject.kind() == FileKind::Hooks {
        return;
    }
    for server in Service::servers(cx) {
        let Some(command) = server.command() else { continue };
        let site = CommandSite { command, written: WrittenCommand::in_table(&server.section), around };
        site.check(cx, report, &server.section, |reason| server.broken(reason));
    }
    if let Some(notify) = WrittenCommand::notify(cx) {
        let section = notify.section.clone();
        CommandSite { command: notify.command, written: Some(notify), around }.check(
            cx,
            report,
            &section,
            |reason| (Severity::Warning, format!("`notify` never runs: {reason}")),
        );
    }
    for provider in Service::providers(cx) {
        let Some(written) = provider.section.section("auth").as_ref().and_then(WrittenCommand::in_table)
        else {
            continue;
        };
        // Codex resolves this `cwd` as it does a config's other paths, and a blank command is an invalid value.
        let (command, section) =
            (ConfiguredCommand { cwd: None, ..written.command }, written.section.clone());
        if !command.name().trim().is_empty() {
            let around = Surroundings { working_folder: None, ..around };
            CommandSite { command, written: Some(written), around }.check(cx, report, &section, |reason| {
                (provider.severity(), format!("requests to {} carry no token: {reason}", provider.name()))
            });
        }
    }
}

fn check_hooks(cx: &Context, report: &mut Report, around: &Surroundings) {
    let hooks = cx.hooks_file().into_iter().flat_map(|source| source.hooks());
    for hook in hooks.filter(|hook| hook.is_loaded(&cx.setup.facts) && cx.setup.hooks_turned_off().is_none())
    {
        // This tool's own hook command succeeds even if its program is missing, so the program is checked alone.
        let own = hook.own_program().and_then(|program| shlex::try_quote(&program).ok().map(String::from));
        let Some(line) = own.as_deref().or(hook.command()) else { continue };
        let Some(fault) = around.fault_in_shell(line, cx.setup.home.as_deref()) else { continue };
        let (path, reason) = match &fault {
            CommandFault::Missing(path) => (path, "doesn't exist"),
            CommandFault::WrongKind(path) => (path, "is not a file"),
            CommandFault::NotExecutable(path) => (path, "is not executable"),
            _ => continue,
        };
        let is_relative = around.working_folder.is_some_and(|folder| path.starts_with(folder));
        let note = match fault {
            _ if own.is_some() => Some("`codex-agents-lsp hook install` writes where the program is now"),
            CommandFault::Missing(_) if is_relative => Some(WHERE_PATHS_START),
            _ => None,
        };
        let message = format!("this hook fails: {} {reason}", code(&cx.setup.show(path)));
        report.add(Severity::Warning, hook.place().span, message).notes(note.map(str::to_owned));
    }
}

/// A command to check, and where it would be started.
struct CommandSite<'a> {
    command: ConfiguredCommand<'a>,
    /// `None` where another layer names the program.
    written: Option<WrittenCommand<'a>>,
    around: Surroundings<'a>,
}

impl<'a> CommandSite<'a> {
    fn check(
        &self,
        cx: &Context,
        report: &mut Report,
        section: &Section<'a>,
        outcome: impl Fn(&str) -> (Severity, String),
    ) {
        let Some((part, fault)) = self.command.fault(&self.around) else { return };
        let Some((item, reason)) = self.own_item(section, part).zip(reason(cx, &self.command, part, &fault))
        else {
            return;
        };
        let (mut severity, mut message) = outcome(&reason);
        if let Some(folder) = package_that_lacks(cx, &fault) {
            // The package may be a template, which gets its files when it is copied.
            severity = severity.max(Severity::Warning);
            message = format!(
                "can't tell whether this starts: {reason}, which counts if Codex is started in {folder}"
            );
        }
        report
            .add(severity, item.span, message)
            .notes(self.note(cx, item, part, &fault))
            .fixes(|| self.fixes(cx, item, part, &fault).into_iter().flatten());
    }

    /// The item that holds a part of the command, if this file sets that part.
    fn own_item(&self, section: &Section<'a>, part: Part) -> Option<&'a Item> {
        match part {
            Part::Program => self.written.as_ref().map(|_| self.command.program),
            Part::FirstArgument if section.path.is_empty() || section.get("args").is_some() => {
                self.command.args.first()
            }
            Part::FirstArgument => None,
            Part::Cwd => Some(&section.get("cwd")?.item),
        }
    }

    fn note(&self, cx: &Context, item: &Item, part: Part, fault: &CommandFault) -> Option<String> {
        let is_relative =
            item.as_str().is_some_and(|path| Path::new(path).is_relative() && !path.contains(':'));
        Some(match fault {
            CommandFault::Missing(_) if is_relative && part != Part::Cwd && self.command.cwd.is_some() => {
                "a relative path starts at `cwd`".to_owned()
            }
            CommandFault::Missing(_) if is_relative => WHERE_PATHS_START.to_owned(),
            CommandFault::NotOnPath => "install it, or give its full path".to_owned(),
            CommandFault::NotExecutable(path) => {
                format!("run {}", code(&format!("chmod +x {}", cx.setup.show(path))))
            }
            CommandFault::Url => {
                "a server that is reached over HTTP has `url` in place of `command`".to_owned()
            }
            CommandFault::Unexpanded if part == Part::Cwd => "write the folder's full path".to_owned(),
            _ => return None,
        })
    }

    fn fixes(&self, cx: &Context, item: &Item, part: Part, fault: &CommandFault) -> [Option<Fix>; 2] {
        let written = self.written.as_ref();
        match fault {
            CommandFault::Url => {
                [written.map(|it| keys::rename(cx, &it.section.path_to("command"), it.entry, "url")), None]
            }
            CommandFault::EscapeInPath => [restore_backslashes(cx, item), None],
            CommandFault::CommandLine if part != Part::Program => [split_argument(cx, item), None],
            CommandFault::CommandLine => [written.and_then(|written| split_command_line(cx, written)), None],
            CommandFault::Unexpanded => [
                write_out(cx, item, part == Part::Cwd || self.command.cwd.is_none()),
                written.filter(|_| part != Part::Cwd).and_then(|written| written.expand_in_shell(cx)),
            ],
            CommandFault::Missing(_) | CommandFault::NotOnPath => [self.correct_path(cx, item, part), None],
            _ => [None, None],
        }
    }

    /// Looks for the file from the project's root and from the config's folder, where its author may have started the
    /// path.
    fn correct_path(&self, cx: &Context, item: &Item, part: Part) -> Option<Fix> {
        let (path, start) = (item.as_str()?, self.around.working_folder?);
        let folder = normalized(&start.join(self.command.cwd.filter(|_| part != Part::Cwd).unwrap_or(".")));
        let wanted = if part == Part::Cwd { Kind::Folder } else { Kind::File };
        let bases =
            [Some(&*folder), cx.setup.root.as_deref(), cx.file().folder().parent(), Some(cx.file().folder())];
        let base = bases
            .into_iter()
            .flatten()
            .find(|base| cx.disk.node(&normalized(&base.join(path))).kind == wanted)?;
        // No one relative path is right for every folder of the project.
        if !is_personal(cx) && cx.file().folder().parent() != Some(start) {
            let is_at_root =
                Some(base) == cx.setup.root.as_deref() && self.command.cwd.is_none() && path.contains('/');
            return start_at_root(cx, self.written.as_ref().filter(|_| is_at_root)?);
        }
        Some(point_at(cx, item, &normalized(&base.join(path)), &folder))
    }
}

/// The package that a missing file should be in, if this config is that package's and not the project root's.
fn package_that_lacks(cx: &Context, fault: &CommandFault) -> Option<String> {
    let folder = cx.layer().filter(|layer| layer.is_shared())?.folder.parent()?;
    let lacks = matches!(fault, CommandFault::Missing(path) if path.starts_with(folder));
    (lacks && Some(folder) != cx.setup.root.as_deref()).then(|| code(&cx.setup.show(folder)))
}

/// Moves the arguments out of the program's name.
fn split_command_line(cx: &Context, written: &WrittenCommand) -> Option<Fix> {
    let line = written.command.name();
    let mut words = split_words(line)?;
    if let Some(home) = cx.setup.home.as_ref().and_then(|home| home.to_str()).filter(|_| is_personal(cx)) {
        words.iter_mut().filter(|word| starts_at_home(word)).for_each(|word| word.replace_range(..1, home));
    }
    let (program, leading) = words.split_first()?;
    if line.contains(SHELL_SYNTAX) || program.contains('=') || words.iter().any(|word| starts_at_home(word)) {
        return written.in_shell(cx, line.trim().to_owned());
    }
    let document = cx.document();
    let title = if leading.is_empty() { "Keep only the program's path" } else { "Split off the arguments" };
    if written.is_list() {
        return Some(Fix::new(title, cx.file(), [document.splice(written.command.program, &words)]));
    }
    let mut edits = vec![document.set_string(written.command.program, program)];
    if !leading.is_empty() {
        edits.push(match written.own_args()? {
            Some(args) => document.prepend_strings(args, leading)?,
            None => document.insert_after(written.entry, "args", &string_list(leading)),
        });
    }
    Some(Fix::new(title, cx.file(), edits))
}

/// Starts the command at the repository's root, so that its relative path holds wherever Codex is started.
fn start_at_root(cx: &Context, written: &WrittenCommand) -> Option<Fix> {
    let program = expanding_word(written.command.name())?;
    let fix = written.in_shell(cx, format!("cd \"$(git rev-parse --show-toplevel)\" && exec {program}"))?;
    Some(Fix { title: "Start it at the repository's root, through `sh`".to_owned(), ..fix })
}

/// For a Windows path in double quotes, whose `\n`, `\t` or `\r` TOML took for an escape.
fn restore_backslashes(cx: &Context, path: &Item) -> Option<Fix> {
    let edit = cx.document().set_string(path, &keys::path_as_typed(path.as_str()?));
    Some(Fix::new("Escape the backslashes", cx.file(), [edit]))
}

/// Splits one argument into several. What follows `-c` is code, and stays whole.
fn split_argument(cx: &Context, item: &Item) -> Option<Fix> {
    let words = match item.as_str()?.strip_prefix("-c ") {
        Some(code) => vec!["-c".to_owned(), code.to_owned()],
        None => split_words(item.as_str()?)?,
    };
    Some(Fix::new("Split it into several arguments", cx.file(), [cx.document().splice(item, &words)]))
}

/// Changes a path to lead to `file`: relative to `folder` in a config that others use too, or else absolute.
fn point_at(cx: &Context, item: &Item, file: &Path, folder: &Path) -> Fix {
    let path = match relative(file, folder) {
        _ if is_personal(cx) => file.to_string_lossy().into_owned(),
        path if path.starts_with("..") => path,
        path => format!("./{path}"),
    };
    keys::change_to(cx, item, &path)
}

/// Only a path or a bare name is quoted: the rest of a command line may hold a secret.
fn reason(cx: &Context, command: &ConfiguredCommand, part: Part, fault: &CommandFault) -> Option<String> {
    let (what, text) = match part {
        Part::Program => ("the program", command.name()),
        Part::FirstArgument => ("the script's path", command.args.first()?.as_str()?),
        Part::Cwd => ("`cwd`", command.cwd?),
    };
    let is_plain = !text.contains([' ', '=', '@', '?']) && (part != Part::Cwd || text.contains('/'));
    let shown = |path| if is_plain { code(&cx.setup.show(path)) } else { what.to_owned() };
    Some(match fault {
        CommandFault::Blank => format!("{what} is blank"),
        CommandFault::EscapeInPath => {
            r"in double quotes, the `\n`, `\t` or `\r` of this path is an escape".to_owned()
        }
        CommandFault::Url => "a URL is not a program".to_owned(),
        CommandFault::Unexpanded if starts_at_home(text) => format!("Codex doesn't expand `~` in {what}"),
        CommandFault::Unexpanded => format!("Codex doesn't expand variables in {what}"),
        CommandFault::CommandLine if part != Part::Program => "Codex passes this as one argument".to_owned(),
        CommandFault::CommandLine => "Codex takes this whole string for the program's name".to_owned(),
        CommandFault::NotOnPath if command.search_path.is_some() => {
            format!("{} is not on the `PATH` that `env` sets", shown(Path::new(text)))
        }
        CommandFault::NotOnPath => format!("{} is not on your `PATH`", shown(Path::new(text))),
        // `unexpanded-variable` reports this at the `PATH`, which is the place to edit.
        CommandFault::LostPath => return None,
        CommandFault::Missing(path) => format!("{} doesn't exist", shown(path)),
        CommandFault::WrongKind(path) if part == Part::Cwd => format!("{} is not a folder", shown(path)),
        CommandFault::WrongKind(path) => format!("{} is not a file", shown(path)),
        CommandFault::NotExecutable(path) => format!("{} is not executable", shown(path)),
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, check, fixed};

    const SERVER: &str = "# .codex/config.toml\n[mcp_servers.a]";

    #[test]
    fn a_hook_is_judged_where_it_is_one_plain_command() {
        let hook = |command: &str| {
            let os = crate::codex::Os::HOST.name();
            format!(
                "# os {os}\n# ~/.codex/config.toml\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = '{command}'"
            )
        };
        let is_flagged = |command: &str| {
            let found = Fixture::new(&format!("{}\n# tools/a.py", hook(command))).findings();
            found.iter().any(|finding| finding.rule.name == super::RULE.name)
        };
        for command in
            ["./gone.sh", "/Users/other/a.sh -q", "python3 \"$HOME/a.py\"", "sh ~/a", "python3 a.py"]
        {
            assert_eq!(is_flagged(command), cfg!(unix), "{command}");
        }
        for command in
            ["python3 tools/a.py", "./gone.sh || true", "$ROOT/a.sh", "A=./b c", "jq .", "./a-*.sh"]
        {
            assert!(!is_flagged(command), "{command}");
        }
    }

    #[test]
    fn a_windows_path_that_holds_escapes_gets_its_backslashes_back() {
        let command = |value: &str| format!("[mcp_servers.a]\ncommand = {value}\n");
        let files = format!("# .codex/config.toml\n{}", command(r#""C:\new\tools""#));
        assert_eq!(fixed(&files, ""), command(r#""C:\\new\\tools""#));
    }

    #[test]
    fn arguments_are_split_off_ahead_of_those_that_are_there() {
        assert_eq!(
            fixed(&format!("{SERVER}\ncommand = 'npx -y \"a b\"' # ours\nargs = ['c']"), "Split"),
            "[mcp_servers.a]\ncommand = 'npx' # ours\nargs = [\"-y\", \"a b\", 'c']\n"
        );
        assert_eq!(
            fixed("# .codex/config.toml\nmcp_servers.a.command = 'uvx a'", "Split"),
            "mcp_servers.a.command = 'uvx'\nmcp_servers.a.args = [\"a\"]\n"
        );
    }

    #[test]
    fn a_shared_file_gets_no_path_of_this_machine() {
        assert_eq!(
            fixed(&format!("{SERVER}\ncommand = '~/bin/a'\nargs = ['b c']"), "`sh`"),
            "[mcp_servers.a]\ncommand = 'sh'\nargs = [\"-c\", \"exec \\\"$HOME/bin/a\\\" 'b c'\"]\n"
        );
    }

    #[test]
    fn a_path_from_the_config_is_corrected_and_a_required_server_is_an_error() {
        check(
            r#"
            # .codex/config.toml
            [mcp_servers.a]
            command = "node"
            args = ["tools/a.js"]
                    ^^^^^^^^^^^^ error[invalid-command] it requires the MCP server `a`: `tools/a.js` doesn't exist
            #  fix: Change to `./.codex/tools/a.js`
            required = true
            # .codex/tools/a.js
            "#,
        );
    }

    #[test]
    fn what_depends_on_this_machine_needs_the_users_config() {
        for command in ["/opt/a", "./node_modules/.bin/a", r"C:\Program Files\a.exe", "/opt/My Tools/a"] {
            let project = format!("{SERVER}\ncommand = '{command}'");
            check(&project);
            let marker =
                format!("{:10}{} warning[invalid-command] doesn't exist", "", "^".repeat(command.len() + 2));
            let os = crate::codex::Os::HOST.name();
            check(&format!("# os {os}\n# ~/.codex/config.toml\n{project}\n{marker}"));
        }
    }

    #[test]
    fn a_value_that_a_higher_layer_replaces_or_disables_is_not_judged() {
        for project in ["enabled = false", "command = 'npx'"] {
            check(&format!("# ~/.codex/config.toml\nmcp_servers.a.command = 'npx a'\n{SERVER}\n{project}"));
        }
    }
}
