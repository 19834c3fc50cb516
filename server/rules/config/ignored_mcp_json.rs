use crate::analysis::{Context, FileKind, Subject};
use crate::codex::discovery::StrayKind;
use crate::codex::servers::SERVERS;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "ignored-mcp-json",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "An `mcp.json` beside a config has a server that no config has, so Codex doesn't start it.

That file is other tools' format. `codex mcp add` writes a server into your own config.",
    bad: r#"# .codex/mcp.json
{"mcpServers": {"docs": {"command": "docs-server"}}}"#,
    good: r#"# .codex/config.toml
[mcp_servers.docs]
command = "docs-server""#,
    files: &[FileKind::Stray],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let is_mcp_json = matches!(cx.subject, Subject::Stray(stray) if stray.kind == StrayKind::McpJson);
    let Some(file) = is_mcp_json.then(|| cx.disk.json(&cx.file().path)).flatten() else { return };
    let mut servers = file.document.root.table(&["mcpServers"]).into_iter().flat_map(|table| &table.entries);
    if let Some(server) =
        servers.find(|server| cx.setup.config.merged.find(&[SERVERS, &server.key]).is_none())
    {
        let message =
            format!("the server {} never starts: {}", code(&server.key), StrayKind::McpJson.reason());
        report.add(Severity::Warning, cx.document().first_line(), message);
    }
}
