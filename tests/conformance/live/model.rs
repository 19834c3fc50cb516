//! The server at a session's fixed address. It answers what the case scripts, and passes on the rest.

use std::collections::BTreeSet;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use codex_agents_lsp::internals::pricing::Tokens;
use codex_agents_lsp::internals::probe::{Exchange, ExecEvent, Listener, loopback::HttpRequest, message};
use serde_json::{Value, json};

use crate::conformance::case::Case;

pub const PORT: u16 = 18080;
const SHELL_CALL: &str = "shell";

pub struct ScriptedModel {
    state: Arc<Mutex<State>>,
    _listener: Listener,
}

struct State {
    catalog: Option<Value>,
    /// Each is taken once it has been answered.
    shell: Option<String>,
    tokens: Option<u64>,
    events: Sender<ExecEvent>,
    posts: BTreeSet<String>,
    shell_output: Option<String>,
}

/// The case's `served_models`, each a copy of one that Codex ships.
pub fn served_catalog(case: &Case, bundled: impl FnOnce() -> Value) -> Option<Value> {
    let template = (!case.served_models.is_empty()).then(bundled)?["models"][1].take();
    let models = case.served_models.iter().enumerate().map(|(rank, slug)| {
        let mut model = template.clone();
        (model["slug"], model["priority"]) = (json!(slug), json!(rank));
        model
    });
    Some(json!({"models": models.collect::<Vec<_>>()}))
}

impl ScriptedModel {
    pub fn start(case: &Case, catalog: Option<Value>, events: Sender<ExecEvent>) -> ScriptedModel {
        let (shell, tokens) = (case.shell.clone(), case.tokens);
        let state = State { catalog, shell, tokens, events, posts: BTreeSet::new(), shell_output: None };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        let listener = Listener::start(PORT, move |request| shared.lock().unwrap().serve(request)).unwrap();
        ScriptedModel { state, _listener: listener }
    }

    /// Each POST's path and authorization, and what the case's shell command printed.
    pub fn traffic(self) -> (BTreeSet<String>, Option<String>) {
        let state = self.state.lock().unwrap();
        (state.posts.clone(), state.shell_output.clone())
    }
}

impl State {
    fn serve(&mut self, request: HttpRequest) {
        if !request.body.is_empty() {
            let line = format!("{} {}", request.path, request.header("authorization").unwrap_or_default());
            self.posts.insert(line.trim_end().to_owned());
        }
        match (request.path.as_str(), &self.catalog) {
            (path, Some(catalog)) if path.starts_with("/v1/models") => {
                request.respond(200, &catalog.to_string())
            }
            ("/v1/responses", _) => request.into_exchange().into_iter().for_each(|asked| self.answer(asked)),
            _ => request.respond(404, ""),
        }
    }

    fn answer(&mut self, exchange: Exchange) {
        if let Some(output) = exchange.request.output_of(SHELL_CALL) {
            self.shell_output = output.rsplit("Output:").next().map(|printed| printed.trim().to_owned());
        }
        // The terminal interface asks for a title, on a thread of its own.
        if !exchange.request.body["text"]["format"].is_null() {
            exchange.reply(&[message("done")], Tokens::default());
        } else if let Some(input) = self.tokens.take() {
            exchange.reply(&[message("done")], Tokens { input, ..Tokens::default() });
        } else if let Some(command) = self.shell.take() {
            let arguments = json!({"cmd": command, "login": false}).to_string();
            let call = json!({
                "type": "function_call", "call_id": SHELL_CALL, "name": "exec_command", "arguments": arguments,
            });
            exchange.reply(&[call], Tokens::default());
        } else {
            let _ = self.events.send(ExecEvent::Request(exchange));
        }
    }
}
