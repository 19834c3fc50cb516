use crate::analysis::services::Service;
use crate::analysis::{Context, FileKind};
use crate::codex::servers::{McpServer, SERVERS, is_name_letter, name_marks};
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::text::{code, list};

pub const RULE: Rule = Rule {
    name: "invalid-server-name",
    severity: "warning; error for a server with `required = true`",
    worst: Severity::Error,
    explanation: "Codex reads this MCP server's table, and rejects its name when it comes to start it.

A name has ASCII letters, digits, `_` and `-`. From Codex 0.152 it may also have `.`, `:`, `@` and `/`.

The fix renames the server, which also renames its tools.

> Invalid MCP server name",
    bad: r#"# .codex/config.toml
[mcp_servers."team docs"]
command = "docs-server""#,
    good: r#"# .codex/config.toml
[mcp_servers.team-docs]
command = "docs-server""#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for server in Service::servers(cx) {
        let section = &server.section;
        if (McpServer { name: section.name(), table: section.merged }).has_valid_name(cx.release()) {
            continue;
        }
        let marks = name_marks(cx.release()).chars().map(|mark| code(&mark.to_string()));
        let (severity, message) =
            server.broken(&format!("a name has only ASCII letters, digits, {}", list(marks, "and")));
        report.add(severity, section.key_span, message).fixes(|| rename(cx, &section.path));
    }
}

fn rename(cx: &Context, path: &[&str]) -> Option<Fix> {
    let words = path[1].split(|letter| !is_name_letter(letter, cx.release())).filter(|word| !word.is_empty());
    let stem =
        Some(Vec::from_iter(words).join("-")).filter(|stem| !stem.is_empty()).unwrap_or("server".into());
    let mut names = [stem.clone()].into_iter().chain((2..10).map(|number| format!("{stem}-{number}")));
    let name = names.find(|name| cx.setup.config.merged.find(&[SERVERS, name]).is_none())?;
    Some(keys::rename(cx, path, cx.root().find(path)?, &name))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_scoped_name_needs_a_newer_release() {
        let config = "# .codex/config.toml\nmcp_servers.'@acme/docs'.command = 'a'";
        check(config);
        check(&format!(
            "# codex 0.151.0\n{config}\n            ^^^^^^^^^^^^ warning[invalid-server-name] `_` and `-`\n\
             #  fix: Rename to `acme-docs`"
        ));
    }
}
