//! An editor, as far as the server can tell.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use url::Url;

/// No test waits this long unless it is about to fail.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client {
    pub process: Child,
    incoming: Receiver<Value>,
    last_id: i64,
    pub capabilities: Value,
    /// The last that were published, by URI.
    pub diagnostics: HashMap<String, Vec<Value>>,
    /// Every notification, and every answer to no request of ours, in order.
    pub log: Vec<Value>,
    /// The server's own requests.
    pub requests: Vec<Value>,
}

/// Those of an editor that counts in UTF-16, shows Markdown and can create files.
pub fn usual_capabilities() -> Value {
    json!({
        "workspace": { "applyEdit": true, "workspaceEdit": { "resourceOperations": ["create"] } },
        "window": { "workDoneProgress": true },
        "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "publishDiagnostics": { "relatedInformation": true },
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } }, "isPreferredSupport": true },
        },
    })
}

pub fn uri(path: &Path) -> String {
    Url::from_file_path(path).unwrap().into()
}

pub fn folder_list(folders: &[PathBuf]) -> Value {
    folders.iter().map(|folder| json!({ "uri": uri(folder), "name": "folder" })).collect()
}

/// The UTF-16 position of the first place where a text has these words.
pub fn position_of(text: &str, words: &str) -> Value {
    let before = &text[..text.find(words).unwrap_or_else(|| panic!("no `{words}` in {text}"))];
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() })
}

/// A text after LSP edits with UTF-16 positions.
pub fn edited(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let start: usize =
            text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize).map(str::len).sum();
        let units: Vec<u16> =
            text[start..].encode_utf16().take(position["character"].as_u64().unwrap() as usize).collect();
        start + String::from_utf16(&units).unwrap().len()
    };
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
    }
    result
}

impl Client {
    pub fn start(command: Command, settings: Value) -> Client {
        Client::start_as(command, settings, usual_capabilities())
    }

    pub fn start_as(command: Command, settings: Value, capabilities: Value) -> Client {
        Client::initialize(
            command,
            json!({ "capabilities": capabilities, "initializationOptions": settings }),
        )
    }

    pub fn initialize(mut command: Command, params: Value) -> Client {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|message| sender.send(message))
        });
        let (diagnostics, log, requests) = Default::default();
        let mut client =
            Client { process, incoming, last_id: 0, capabilities: Value::Null, diagnostics, log, requests };
        client.capabilities = client.request("initialize", params)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.process.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(if params.is_null() {
            json!({ "method": method })
        } else {
            json!({ "method": method, "params": params })
        });
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).unwrap_or_else(|error| panic!("{method} failed: {error}"))
    }

    #[track_caller]
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let id = self.last_id;
        self.send(if params.is_null() {
            json!({ "id": id, "method": method })
        } else {
            json!({ "id": id, "method": method, "params": params })
        });
        loop {
            let mut message =
                self.incoming.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no answer to {method}"));
            if message["id"] == id && message.get("method").is_none() {
                return message.get("error").cloned().map_or(Ok(message["result"].take()), Err);
            }
            self.take_in(message);
        }
    }

    fn take_in(&mut self, message: Value) {
        if message.get("method").is_some() && message.get("id").is_some() {
            let result = match message["method"].as_str() {
                Some("workspace/applyEdit") => json!({ "applied": true }),
                Some("window/showDocument") => json!({ "success": true }),
                _ => Value::Null,
            };
            self.send(json!({ "id": message["id"], "result": result }));
            return self.requests.push(message);
        }
        if message["method"] == "textDocument/publishDiagnostics" {
            let params = &message["params"];
            self.diagnostics.insert(
                params["uri"].as_str().unwrap().into(),
                params["diagnostics"].as_array().unwrap().clone(),
            );
        }
        self.log.push(message);
    }

    /// Takes in messages until this holds. It is also tried every so often, so it may make requests.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut(&mut Client) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(
                Instant::now() < deadline,
                "waited in vain for {what}: {:?} {:?}",
                self.diagnostics,
                self.messages()
            );
            if let Ok(message) = self.incoming.recv_timeout(Duration::from_millis(20)) {
                self.take_in(message);
            }
        }
    }

    /// Waits until a file's errors and warnings are of exactly these rules, in order.
    #[track_caller]
    pub fn expect(&mut self, path: &Path, rules: &[&str]) {
        let is_so = |client: &mut Client| {
            let found = client.diagnostics.get(&uri(path));
            found.is_some_and(|found| {
                found
                    .iter()
                    .filter(|one| one["severity"].as_u64() <= Some(2))
                    .map(|one| &one["code"])
                    .eq(rules)
            })
        };
        self.wait_until(&format!("{rules:?} in {}", path.display()), is_so);
    }

    /// A field of the server's `/proc/PID/status`.
    #[cfg(target_os = "linux")]
    pub fn process_status(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        status.split_once(&format!("{field}:")).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// What the server has shown the user.
    pub fn messages(&self) -> Vec<&str> {
        let shown = self.log.iter().filter(|message| message["method"] == "window/showMessage");
        shown.map(|message| message["params"]["message"].as_str().unwrap()).collect()
    }

    /// Opens a file as it is on disk, and returns its text.
    pub fn open(&mut self, path: &Path) -> String {
        let text = std::fs::read_to_string(path).unwrap();
        self.open_as(path, &text);
        text
    }

    pub fn open_as(&mut self, path: &Path, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": uri(path), "languageId": "toml", "version": 0, "text": text } }),
        );
    }

    pub fn change(&mut self, path: &Path, changes: Value) {
        self.last_id += 1;
        self.notify("textDocument/didChange", json!({ "textDocument": { "uri": uri(path), "version": self.last_id }, "contentChanges": changes }));
    }

    pub fn change_folders(&mut self, added: &[PathBuf], removed: &[PathBuf]) {
        let event = json!({ "added": folder_list(added), "removed": folder_list(removed) });
        self.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    }

    /// Runs an action's command, or a bare command.
    pub fn run(&mut self, action: &Value) {
        let command = if action["command"].is_string() { action } else { &action["command"] };
        self.request("workspace/executeCommand", command.clone());
    }

    /// Waits for a request of the server's, and returns its parameters.
    #[track_caller]
    pub fn take_request(&mut self, method: &str) -> Value {
        let place = |client: &Client| client.requests.iter().position(|request| request["method"] == method);
        self.wait_until(method, |client| place(client).is_some());
        self.requests.remove(place(self).unwrap())["params"].take()
    }

    pub fn save(&mut self, path: &Path) {
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri(path) } }));
    }

    pub fn close(&mut self, path: &Path) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri(path) } }));
    }

    /// A request about a document, with every field that any of them needs.
    #[track_caller]
    pub fn ask(&mut self, method: &str, path: &Path, position: &Value) -> Value {
        let mut params = json!({ "textDocument": { "uri": uri(path) }, "position": position, "range": { "start": position, "end": position } });
        if method == "codeAction" {
            params["context"] = json!({ "diagnostics": [] });
        }
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn hover(&mut self, path: &Path, position: &Value) -> String {
        self.ask("hover", path, position)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// The code action here with these words in its title.
    #[track_caller]
    pub fn action(&mut self, path: &Path, position: &Value, words: &str) -> Value {
        let actions = self.ask("codeAction", path, position);
        let found = actions
            .as_array()
            .and_then(|all| all.iter().find(|action| action["title"].as_str().unwrap().contains(words)));
        found.unwrap_or_else(|| panic!("no action with `{words}` in {actions}")).clone()
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&read| read > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    serde_json::from_reader(output.take(length)).ok()
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
