use crate::analysis::services::Service;
use crate::analysis::{Context, FileKind};
use crate::codex::variables::NotAName;
use crate::fixes::variables::read_token;
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Item, quoted};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "invalid-variable-name",
    severity: "error where every turn fails or a required server can't start, else warning; info for a provider that isn't chosen",
    worst: Severity::Error,
    explanation: "A key that takes the name of an environment variable holds `$NAME`, or the secret itself.

These are `env_key`, `bearer_token_env_var`, `env_vars` and `env_http_headers`. Codex looks for a variable of \
exactly that name, and finds none. The value is never shown. If a secret was committed, replace it with a new one.

The fix leaves the bare name. A variable that is merely unset is not reported.

> Missing environment variable",
    bad: r#"# .codex/config.toml
[mcp_servers.docs]
url = "https://docs.example/mcp"
bearer_token_env_var = "$DOCS_TOKEN""#,
    good: r#"# .codex/config.toml
[mcp_servers.docs]
url = "https://docs.example/mcp"
bearer_token_env_var = "DOCS_TOKEN""#,
    files: &[FileKind::Config],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for service in Service::all(cx) {
        check_token(cx, report, &service);
        check_headers(cx, report, &service);
        if service.is_server() {
            check_forwarded(cx, report, &service);
        }
    }
}

fn check_token(cx: &Context, report: &mut Report, service: &Service) {
    let Some((entry, text)) = service.section.string(service.token_variable_key()) else { return };
    let Some(fault) = NotAName::of(text) else { return };
    let reason = reason(&entry.key, fault);
    let (severity, message) =
        if fault.is_certain() { service.broken(&reason) } else { (service.severity(), reason) };
    report.add(severity, entry.item.span, message).notes(advice(fault)).fixes(|| match fault {
        NotAName::Blank => Some(keys::remove(cx, entry).manual()),
        NotAName::Decorated(name) | NotAName::WithScheme(name) => Some(keep_only_name(cx, &entry.item, name)),
        _ => None,
    });
}

fn check_headers(cx: &Context, report: &mut Report, service: &Service) {
    for (header, text) in service.section.strings_under("env_http_headers") {
        let Some(fault) = NotAName::of(text) else { continue };
        let message =
            format!("the header {} is never sent: {}", code(&header.key), reason("env_http_headers", fault));
        report.add(service.severity(), header.item.span, message).notes(advice(fault)).fixes(
            || match fault {
                NotAName::Decorated(name) => Some(keep_only_name(cx, &header.item, name)),
                NotAName::WithScheme(name) if header.key.eq_ignore_ascii_case("authorization") => {
                    read_token(cx, service, "env_http_headers", header, name)
                }
                _ => None,
            },
        );
    }
}

fn check_forwarded(cx: &Context, report: &mut Report, server: &Service) {
    let Some(list) = server.section.get("env_vars") else { return };
    for item in list.item.as_array().unwrap_or_default() {
        let name = item.as_table().and_then(|table| table.get("name")).map_or(item, |name| &name.item);
        let Some(fault) = name.as_str().and_then(NotAName::of) else { continue };
        let message = format!("{} doesn't get this variable: {}", server.name(), reason("env_vars", fault));
        report.add(server.severity(), name.span, message).notes(advice(fault)).fixes(|| match fault {
            NotAName::Decorated(bare_name) => Some(keep_only_name(cx, name, bare_name)),
            NotAName::Assignment(key, value) => {
                let set = cx
                    .document()
                    .insert(&[&server.section.path[..], &["env", key]].concat(), &quoted(value))?;
                Some(Fix::new(
                    "Set the value in `env`",
                    cx.file(),
                    [cx.document().set_string(name, key), set],
                ))
            }
            _ => None,
        });
    }
}

fn reason(key: &str, fault: NotAName) -> String {
    let found = match fault {
        NotAName::Blank => "and this is blank",
        NotAName::Decorated(_) => "with no `$`, braces or spaces",
        NotAName::WithScheme(_) => "with no `Bearer`",
        NotAName::Assignment(..) => "with no value",
        NotAName::Secret => "and this looks like the secret itself",
        NotAName::Unusual => "and no shell can export this one",
    };
    format!("{} takes the name of a variable, {found}", code(key))
}

fn advice(fault: NotAName) -> Option<String> {
    (fault == NotAName::Secret)
        .then(|| "export it under a name, and replace it if this file was ever shared".into())
}

fn keep_only_name(cx: &Context, item: &Item, name: &str) -> Fix {
    Fix::new("Keep only the variable's name", cx.file(), [cx.document().set_string(item, name)])
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, check};

    #[test]
    fn a_pasted_secret_is_in_no_message_title_or_edit() {
        let secret = "sk-made-up";
        let fixture = Fixture::new(&format!(
            "# ~/.codex/config.toml\nmodel_provider = 'a'\nmodel_providers.a = {{ name = 'A', env_key = '{secret}' }}\n\
             mcp_servers.b = {{ command = 'b', env_vars = ['{secret}'] }}\n[mcp_servers.c]\nurl = 'https://c.example'\n\
             bearer_token_env_var = '{secret}'\nenv_http_headers.X-Key = '{secret}'"
        ));
        let found = fixture.findings().into_iter().filter(|finding| finding.rule.name == super::RULE.name);
        let said = Vec::from_iter(found.map(|finding| {
            let fixes = Vec::from_iter(finding.fixes.iter().map(|fix| (&fix.title, &fix.changes[0].edits)));
            format!("{} {:?} {fixes:?}", finding.message, finding.notes)
        }));
        assert_eq!(said.len(), 4);
        assert!(
            said.iter().all(|text| text.contains("the secret itself") && !text.contains("made")),
            "{said:#?}"
        );
    }

    #[test]
    fn a_bearer_header_becomes_the_token_variable() {
        check(
            r#"
            # .codex/config.toml
            [mcp_servers.a]
            url = "https://a.example"
            env_http_headers = { Authorization = "Bearer A_TOKEN" }
                                                 ^^^^^^^^^^^^^^^^ warning[invalid-variable-name] is never sent
            #  fix: Read it with `bearer_token_env_var`
            "#,
        );
    }
}
