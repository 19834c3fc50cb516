//! An MCP server is a command or a URL, and each has keys of its own.

use super::Checker;
use crate::codex::keys::{Effect, Fault, FaultKind};
use crate::syntax::{Step, Table};

const COMMAND_ONLY: [&str; 4] = ["args", "cwd", "env", "env_vars"];
const URL_ONLY: [&str; 7] = [
    "auth",
    "bearer_token_env_var",
    "env_http_headers",
    "http_headers",
    "http_headers_helper",
    "oauth",
    "oauth_resource",
];

impl Checker<'_> {
    pub(super) fn servers(&mut self) {
        for (name, server) in self.tables(&["mcp_servers"]) {
            self.transport(name, server);
            self.variable_sources(name, server);
        }
    }

    fn transport(&mut self, name: &str, server: &Table) {
        let path = |key| ["mcp_servers", name, key];
        let (others, other_kind): (&[&str], _) = match (server.get("command"), server.get("url")) {
            (Some(_), Some(_)) => {
                return self.unreadable(&path("url"), "a server has `command` or `url`, not both");
            }
            (Some(_), None) => (&URL_ONLY, "url"),
            (None, Some(_)) => (&COMMAND_ONLY, "command"),
            (None, None) => {
                return self.unreadable(&["mcp_servers", name], "a server needs `command` or `url`");
            }
        };
        for entry in server.entries.iter().filter(|entry| !entry.item.is_broken()) {
            let key = entry.key.as_str();
            if key == "bearer_token" {
                let reason = "Codex takes no `bearer_token`: name a variable in `bearer_token_env_var`";
                self.unreadable(&path(key), reason);
            } else if others.contains(&key) && self.release_has_key(&path(key)) {
                self.unreadable(&path(key), format!("`{key}` is only for a server with `{other_kind}`"));
            }
        }
        let secret = ["mcp_servers", name, "oauth", "client_secret"];
        let has = |key| server.find(&["oauth", key]).is_some();
        let lacks_id = has("client_secret") && !has("client_id");
        if other_kind == "command" && lacks_id && self.release_has_key(&secret) {
            self.add(&path("oauth"), FaultKind::MissingKey { key: "client_id".into() }, Effect::Unreadable);
        }
    }

    fn variable_sources(&mut self, name: &str, server: &Table) {
        let words = ["local", "remote"];
        let variables = server.get("env_vars").and_then(|entry| entry.item.as_array()).unwrap_or_default();
        for (index, variable) in variables.iter().enumerate() {
            let source = variable.as_table().and_then(|variable| variable.string(&["source"]));
            if source.is_some_and(|source| !words.contains(&source)) && self.knows_built_ins() {
                let kind = FaultKind::WrongWord { words: words.map(Into::into).into() };
                let mut fault = Fault::at_keys(&["mcp_servers", name, "env_vars"], kind, Effect::Unreadable);
                fault.path.extend([Step::Index(index), Step::Key("source".into())]);
                self.faults.push(fault);
            }
        }
    }
}
