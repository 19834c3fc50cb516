mod edits;

use rustc_hash::FxHashSet;

use self::edits::{forward_same_names, read_headers};
use super::MOST_WITH_SHARED_FIX;
use crate::analysis::section::Section;
use crate::analysis::services::Service;
use crate::analysis::{Context, FileKind};
use crate::codex::commands::{CommandFault, ConfiguredCommand};
use crate::codex::paths::{NEEDED_FILES, written_paths};
use crate::codex::urls::UrlFault;
use crate::codex::variables::{ReferenceMeaning, references, sole_variable, starts_at_home};
use crate::fixes::commands::{WrittenCommand, write_out};
use crate::fixes::variables::read_token;
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Item};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "unexpanded-variable",
    severity: "warning; error where a required server can't start; info for a provider that isn't chosen",
    worst: Severity::Error,
    explanation: "A value holds `$NAME` or `${NAME}`, which Codex passes on as it is written.

Codex expands no variable, in any key. An MCP server gets the text `${TOKEN}`, a header is sent with it, and \
`PATH = \"/opt/bin:$PATH\"` leaves commands with one folder. Nor is `~` expanded in a program's arguments. Code for a \
shell, as in `sh -c`, is not reported.

The fixes use the key that does read the environment: `env_vars`, `env_http_headers`, `bearer_token_env_var` or \
`env_key`. Where there is none, they run the command through `sh`.",
    bad: r#"# .codex/config.toml
[mcp_servers.docs]
command = "docs-server"
env = { DOCS_TOKEN = "${DOCS_TOKEN}" }"#,
    good: r#"# .codex/config.toml
[mcp_servers.docs]
command = "docs-server"
env_vars = ["DOCS_TOKEN"]"#,
    files: &[FileKind::Config],
    needs_release: false,
    check,
};

/// Suffixes of variables that hold a template or a command, which the program that reads them expands.
const TEMPLATES: [&str; 11] =
    ["PS1", "PS2", "PS4", "PROMPT", "COMMAND", "CMD", "OPTS", "FORMAT", "TEMPLATE", "BASH_ENV", "RPATH"];

fn check(cx: &Context, report: &mut Report) {
    for service in Service::all(cx) {
        check_requests(cx, report, &service);
        if let Some(command) = service.command() {
            check_server(cx, report, &service, &command);
        }
    }
    if let Some(notify) = WrittenCommand::notify(cx) {
        check_arguments(cx, report, "the program", &notify.command, Some(&notify));
    }
    let root = Section::root(cx);
    check_shell_environment(cx, report, &root);
    check_paths(cx, report, &root);
    for exporter in root.sections_under("otel") {
        let transports = ["otlp-http", "otlp-grpc"].into_iter().filter_map(|key| exporter.section(key));
        for (header, value) in transports.flat_map(|transport| transport.strings_under("headers")) {
            if let Some(message) = unexpanded_message("the collector gets", value) {
                report.add(Severity::Warning, header.item.span, message);
            }
        }
    }
}

/// The message for a text with a variable in it. A bare `$NAME` is not quoted, as a password may look like one.
fn unexpanded_message(who_gets: &str, text: &str) -> Option<String> {
    let reference = references(text).next()?;
    let shown = match reference.meaning {
        ReferenceMeaning::Variable(name) if text[reference.range].contains('{') => {
            code(&format!("${{{name}}}"))
        }
        ReferenceMeaning::Variable(name @ ("PATH" | "HOME")) => format!("`${name}`"),
        _ => "the variable".to_owned(),
    };
    Some(format!("Codex doesn't expand {shown}: {who_gets} it as it is written"))
}

fn is_template(entry: &Entry, value: &str) -> bool {
    TEMPLATES.iter().any(|end| entry.key.ends_with(end)) || value.contains("$ORIGIN")
}

fn check_server(cx: &Context, report: &mut Report, server: &Service, command: &ConfiguredCommand) {
    let section = &server.section;
    let written = WrittenCommand::in_table(section);
    if section.get("args").is_some() {
        check_arguments(cx, report, &server.name(), command, written.as_ref());
    }
    let who_gets = format!("{} gets", server.name());
    let values = section.strings_under("env").into_iter().filter(|(entry, value)| !is_template(entry, value));
    let unexpanded =
        values.filter_map(|(entry, value)| Some((entry, value, unexpanded_message(&who_gets, value)?)));
    for (index, (entry, value, message)) in unexpanded.enumerate() {
        let fault = (entry.key == "PATH").then(|| command.fault(&cx.setup.surroundings(cx.disk))).flatten();
        let (severity, message) = match fault {
            Some((_, CommandFault::LostPath)) => {
                server.broken("Codex doesn't expand variables in this `PATH`, so the program is not on it")
            }
            _ => (Severity::Warning, message),
        };
        let note = "`env_vars` passes a variable on under its own name";
        report.add(severity, entry.item.span, message).note(note).fixes(|| {
            let fixes = match sole_variable(value) == Some(&entry.key) {
                _ if index >= MOST_WITH_SHARED_FIX => [None, None],
                true => [forward_same_names(cx, section), None],
                false => [
                    write_out(cx, &entry.item, false),
                    written.as_ref().and_then(|it| it.expand_in_shell(cx)),
                ],
            };
            fixes.into_iter().flatten()
        });
    }
}

/// One finding for a command, as one fix corrects all its arguments. `invalid-command` reports a script's path.
fn check_arguments(
    cx: &Context,
    report: &mut Report,
    who: &str,
    command: &ConfiguredCommand,
    written: Option<&WrittenCommand>,
) {
    let expands_home =
        command.args.iter().filter_map(Item::as_str).any(|arg| arg.contains("server-filesystem"));
    let message = |arg: &str| match starts_at_home(arg) && !expands_home {
        true => Some(format!("Codex doesn't expand `~`: {who} gets it as it is written")),
        false => unexpanded_message(&format!("{who} gets"), arg),
    };
    let args = command.literal_args().iter().skip(usize::from(command.script().is_some()));
    let mut unexpanded = args.filter_map(|arg| Some((arg, message(arg.as_str()?)?)));
    let Some((arg, message)) = unexpanded.next() else { return };
    report.add(Severity::Warning, arg.span, message).fixes(|| {
        let in_place = write_out(cx, arg, command.cwd.is_none()).filter(|_| unexpanded.next().is_none());
        in_place.into_iter().chain(written.and_then(|written| written.expand_in_shell(cx)))
    });
}

fn check_requests(cx: &Context, report: &mut Report, service: &Service) {
    let section = &service.section;
    let who_gets = format!("{} gets", service.name());
    // `invalid-url` reports a variable in the place of the host.
    let url = section.string(service.url_key()).filter(|(_, url)| UrlFault::of(url).is_none());
    for (entry, value) in url.into_iter().chain(section.strings_under("query_params")) {
        if let Some(message) = unexpanded_message(&who_gets, value) {
            let note =
                format!("a secret can come from `{}` or `env_http_headers`", service.token_variable_key());
            report.add(service.severity(), entry.item.span, message).note(note);
        }
    }
    check_headers(cx, report, service, &who_gets);
    if let Some((entry, value)) = section.string("experimental_bearer_token")
        && let Some(message) = unexpanded_message(&who_gets, value)
    {
        report.add(service.severity(), entry.item.span, message).fixes(|| {
            let name = cx.document().set_string(&entry.item, sole_variable(value)?);
            let rename = keys::rename(cx, &section.path_to(&entry.key), entry, "env_key");
            Some(Fix { title: "Read it with `env_key`".to_owned(), ..rename.and(cx.file(), [name]) })
        });
    }
}

fn check_headers(cx: &Context, report: &mut Report, service: &Service, who_gets: &str) {
    let headers = service.section.strings_under("http_headers");
    let read_already =
        service.section.own.table(&["env_http_headers"]).into_iter().flat_map(|map| &map.entries);
    let read_already = FxHashSet::from_iter(read_already.map(|header| &header.key));
    let to_move = |&(header, value): &(&Entry, &str)| {
        !read_already.contains(&header.key) && sole_variable(value).is_some()
    };
    let mut movable_seen = 0;
    for &(header, value) in &headers {
        let Some(message) = unexpanded_message(who_gets, value) else { continue };
        let token =
            value.strip_prefix("Bearer ").filter(|_| header.key.eq_ignore_ascii_case("authorization"));
        let draft = report.add(service.severity(), header.item.span, message);
        if let Some(variable) = token.and_then(sole_variable) {
            draft.fixes(|| read_token(cx, service, "http_headers", header, variable));
        } else if sole_variable(value).is_none() {
            draft.note("`env_http_headers` reads a header's whole value from a variable");
        } else if to_move(&(header, value)) && movable_seen < MOST_WITH_SHARED_FIX {
            movable_seen += 1;
            let movable = headers.iter().copied().filter(to_move);
            let with_variables = movable.filter_map(|(header, value)| Some((header, sole_variable(value)?)));
            draft.fixes(|| read_headers(cx, service, &Vec::from_iter(with_variables)));
        }
    }
}

fn check_shell_environment(cx: &Context, report: &mut Report, root: &Section) {
    let Some(policy) = root.section("shell_environment_policy") else { return };
    let inherits_all =
        policy.merged.entries.iter().all(|entry| entry.key == "set" || entry.item.as_str() == Some("all"));
    for (entry, value) in policy.strings_under("set") {
        let Some(message) = unexpanded_message("commands get", value).filter(|_| !is_template(entry, value))
        else {
            continue;
        };
        let note = "write the value out, or export it in the shell that starts Codex";
        report.add(Severity::Warning, entry.item.span, message).note(note).fixes(|| {
            let inherit =
                Fix::new("Remove it, as commands inherit it", cx.file(), cx.document().remove(entry));
            let is_inherited = inherits_all && sole_variable(value) == Some(&entry.key);
            if is_inherited { Some(inherit) } else { write_out(cx, &entry.item, false) }
        });
    }
}

/// `missing-file` reports the path of a file that must exist.
fn check_paths(cx: &Context, report: &mut Report, root: &Section) {
    for (path, item) in written_paths(root.own) {
        let is_judged = !NEEDED_FILES.contains(&path[0]) && path[0] != "agents";
        let Some(text) = item.as_str().filter(|_| is_judged) else { continue };
        let Some(first) = references(text).next() else { continue };
        let message = "Codex doesn't expand variables: it takes this for a folder's name";
        report.add(Severity::Warning, item.span, message).note("a path here may start with `~`").fixes(
            || {
                let from_home = format!("~{}", &text[first.range.end..]);
                (first.range.start == 0
                    && matches!(first.meaning, ReferenceMeaning::Variable("HOME" | "USERPROFILE")))
                .then(|| {
                    Fix::new("Start it with `~`", cx.file(), [cx.document().set_string(item, &from_home)])
                })
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    const SERVER: &str = "# .codex/config.toml\n[mcp_servers.a]";

    #[test]
    fn variables_under_their_own_names_are_forwarded_together() {
        let config = format!("{SERVER}\ncommand = 'a'\nenv = {{ A_B = '$A_B', C = '${{C}}', D = '1' }}");
        assert_eq!(
            fixed(&config, "env_vars"),
            "[mcp_servers.a]\ncommand = 'a'\nenv_vars = [\"A_B\", \"C\"]\nenv = { D = '1' }\n"
        );
    }

    #[test]
    fn a_renamed_variable_and_an_argument_need_a_shell() {
        let config = format!(
            "{SERVER}\ncommand = 'a'\nargs = ['--k=$A_KEY', '$5']\n[mcp_servers.a.env]\nB = '${{C}}'"
        );
        let script = r#"export B=\"${C}\"; exec a \"--k=${A_KEY}\" '$5'"#;
        assert_eq!(
            fixed(&config, "`sh`"),
            format!(
                "[mcp_servers.a]\ncommand = 'sh'\nargs = [\"-c\", \"{script}\"]\nenv_vars = [\"A_KEY\", \"C\"]\n"
            )
        );
    }

    #[test]
    fn arguments_that_something_expands_are_left_alone() {
        for (program, args) in [
            ("/bin/bash", "'-lc', 'a $A_B'"),
            ("cmd.exe", "'/C', 'a', '%A_B%'"),
            ("docker", "'run', '-e', 'A_B', 'image', 'sh', '-c', 'a $A_B'"),
            ("npx", "'mcp-remote@latest', '--header', 'A: ${A_B}'"),
            ("ssh", "'host', '~/a', '$A_B'"),
            ("npx", "'@modelcontextprotocol/server-filesystem', '~/notes'"),
        ] {
            check(&format!("{SERVER}\ncommand = '{program}'\nargs = [{args}]"));
        }
    }

    #[test]
    fn a_header_moves_to_the_key_that_reads_it() {
        check(
            r#"
            # .codex/config.toml
            [mcp_servers.a]
            url = "https://a.example"
            [mcp_servers.a.http_headers]
            Authorization = "Bearer ${A}"
                            ^^^^^^^^^^^^^ warning[unexpanded-variable] Codex doesn't expand `${A}`: `a` gets it as
            #  fix: Read it with `bearer_token_env_var`
            X-Team = "$A_TEAM"
                     ^^^^^^^^^ warning[unexpanded-variable] Codex doesn't expand the variable
            #  fix: Read it with `env_http_headers`
            "#,
        );
    }

    #[test]
    fn one_fix_moves_all_of_a_servers_headers() {
        let headers =
            "url = 'https://a.example'\nhttp_headers = { A = '${A}', K = 'kept', B = '${B}', C = '${C}' }";
        assert_eq!(
            fixed(&format!("{SERVER}\n{headers}\nenv_http_headers = {{ C = 'OWN' }}"), "Read 2 headers"),
            "[mcp_servers.a]\nurl = 'https://a.example'\nhttp_headers = { K = 'kept', C = '${C}' }\n\
             env_http_headers = { C = 'OWN', A = \"A\", B = \"B\" }\n"
        );
    }

    #[test]
    fn a_variable_that_is_forwarded_already_is_not_listed_twice() {
        let config = format!("{SERVER}\ncommand = 'a'\nenv_vars = ['A_B']\nenv = {{ A_B = '$A_B' }}");
        assert_eq!(fixed(&config, "gets it anyway"), "[mcp_servers.a]\ncommand = 'a'\nenv_vars = ['A_B']\n");
    }
}
