//! Real Codex with our hook, trusted as `/hooks` would trust it, and a model that follows a script.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;

use codex_agents_lsp::internals::pricing::Tokens;
use codex_agents_lsp::internals::probe::{Exchange, ExecEvent, ModelRequest, message};
use serde_json::{Value, json};

use crate::conformance::case::{Case, Site};
use crate::installed::NEWEST;
use crate::live::Codex;
use crate::support::program::{Outcome, run_under};

pub const HOOK_RELEASES: [&str; 3] = ["0.149.0", "0.160.0", NEWEST];
/// A parent for each runtime, on all three releases.
pub const V2_PARENT: &str = "model = 'gpt-5.6-sol'\n";
pub const V1_PARENT: &str = "model = 'gpt-5.5'\n";
/// In a sandbox, a patch to `.codex` would wait for the user's approval.
const UNATTENDED: &str = "sandbox_mode = 'danger-full-access'\napproval_policy = 'never'\n";

/// Real Codex, on a case's files.
pub struct LiveCodex {
    pub codex: Codex,
    pub case: Case,
    pub site: Site,
}

/// Each thread's last request.
pub struct Transcript {
    pub parent: ModelRequest,
    pub children: Vec<ModelRequest>,
}

impl LiveCodex {
    pub fn new(release: &str, case: Case) -> LiveCodex {
        let codex = Codex::installed(release);
        LiveCodex { site: codex.lay_out(&case), codex, case }
    }

    pub fn with_hook(release: &str, parent: &str, files: &[(&str, &str)]) -> LiveCodex {
        let config = format!("{parent}{UNATTENDED}");
        let live =
            LiveCodex::new(release, Case::of(&[files, &[("home/.codex/config.toml", &config)]].concat()));
        assert_eq!(live.run("hook install").code, 0);
        assert_eq!(live.run("hook status").code, 1);
        live.trust_hooks();
        let status = live.run("hook status");
        assert_eq!(status.code, 0, "{status:?}");
        live
    }

    pub fn run(&self, words: &str) -> Outcome {
        let words: Vec<&str> =
            words.split(' ').chain(["--codex", self.codex.binary.to_str().unwrap()]).collect();
        run_under(&self.site.root, &self.site.cwd, &words)
    }

    /// Records the hash that Codex gives for each hook, in the place of any earlier trust.
    pub fn trust_hooks(&self) {
        let path = self.site.codex_home().join("config.toml");
        let config = fs::read_to_string(&path).unwrap();
        let is_trust = |line: &&str| line.starts_with("[hooks.state.") || line.starts_with("trusted_hash");
        fs::write(
            &path,
            config.lines().filter(|line| !is_trust(line)).flat_map(|line| [line, "\n"]).collect::<String>(),
        )
        .unwrap();
        let mut config = OpenOptions::new().append(true).open(path).unwrap();
        for hook in self.codex.listed_hooks(&self.site) {
            writeln!(config, "[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"])
                .unwrap();
        }
    }

    /// One turn. `script` gives a thread's next call, from its request, its number of calls so far and whether it
    /// is the parent. The parent's turn ends only when that many children have ended theirs.
    pub fn converse(
        &self,
        children: usize,
        script: impl Fn(&ModelRequest, usize, bool) -> Option<Value> + Sync,
    ) -> Transcript {
        self.converse_through(children, |exchange, item| exchange.reply(&[item], Tokens::default()), script)
    }

    /// The same, where `reply` sends each item of the model's.
    pub fn converse_through(
        &self,
        children: usize,
        mut reply: impl FnMut(Exchange, Value) + Send,
        script: impl Fn(&ModelRequest, usize, bool) -> Option<Value> + Sync,
    ) -> Transcript {
        let (transcript, effects) = self.codex.scripted_session(&self.case, &self.site, |events| {
            let mut threads: BTreeMap<String, (usize, ModelRequest)> = BTreeMap::new();
            let (mut parent, mut waiting, mut ended) = (None, None, 0);
            loop {
                let exchange = match events.next().unwrap() {
                    ExecEvent::Request(exchange) => exchange,
                    ExecEvent::TurnEnded(_) => continue,
                    ExecEvent::Exited(_) => break,
                };
                let request = exchange.request.clone();
                let is_parent = *parent.get_or_insert_with(|| request.thread.clone()) == request.thread;
                let step = threads.get(&request.thread).map_or(0, |(step, _)| step + 1);
                match script(&request, step, is_parent) {
                    Some(call) => reply(exchange, call),
                    None if is_parent => waiting = Some(exchange),
                    None => {
                        ended += 1;
                        reply(exchange, message("done"));
                    }
                }
                if let Some(exchange) = waiting.take_if(|_| ended >= children) {
                    reply(exchange, message("done"));
                }
                threads.insert(request.thread.clone(), (step, request));
            }
            let parent = threads.remove(&parent.expect("a request")).unwrap().1;
            Transcript { parent, children: threads.into_values().map(|(_, request)| request).collect() }
        });
        assert!(effects.hooks_run.iter().all(|run| !run.ends_with("failed")), "{effects:?}");
        transcript
    }
}

fn patch_text(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch")
}

pub fn patch(id: &str, body: &str) -> Value {
    json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch_text(body)})
}

pub fn shell(id: &str, command: &str) -> Value {
    let arguments = json!({"cmd": command, "login": false}).to_string();
    json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments})
}

pub fn patch_by_shell(id: &str, body: &str) -> Value {
    shell(id, &format!("apply_patch <<'END'\n{}\nEND", patch_text(body)))
}
