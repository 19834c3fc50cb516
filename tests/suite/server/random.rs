//! Seeded edits, requests and changes on disk against one server, which must stay as right as a fresh one.
//! `STEPS=100000 cargo test --release --test suite random` is the long run.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::serve;
use crate::support::client::Client;
use crate::support::exercise::PIECES;
use crate::support::machine::{AGENT, Machine};

const FILES: [&str; 7] = [
    ".codex/config.toml",
    ".codex/agents/a.toml",
    ".codex/agents/b.toml",
    ".codex/agents/team/c.toml",
    ".codex/agents-lsp.toml",
    "~/.codex/config.toml",
    "~/.codex/agents/a.toml",
];
const REQUESTS: [&str; 8] = [
    "hover",
    "completion",
    "codeAction",
    "inlayHint",
    "codeLens",
    "definition",
    "documentLink",
    "documentSymbol",
];
/// Always open, so that the same set-ups are loaded whichever other files are.
const ANCHORS: [&str; 2] = [".codex/agents/anchor.toml", "~/.codex/agents/anchor.toml"];

struct Run {
    machine: Machine,
    client: Client,
    dice: TestRng,
    buffers: BTreeMap<&'static str, String>,
}

fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() })
}

impl Run {
    fn below(&mut self, bound: usize) -> usize {
        self.dice.next_u32() as usize % bound
    }

    fn offset_in(&mut self, text: &str) -> usize {
        let offset = text.floor_char_boundary(self.below(text.len() + 1));
        offset - usize::from(text[..offset].ends_with('\r') && text[offset..].starts_with('\n'))
    }

    fn whole_file(&mut self) -> String {
        let start = [AGENT, ""][self.below(2)].to_owned();
        (0..self.below(4)).fold(start, |text, _| text + PIECES[29 + self.below(PIECES.len() - 29)])
    }

    fn step(&mut self) {
        let name = FILES[self.below(FILES.len())];
        let path = self.machine.path(name);
        match (self.below(20), self.buffers.get(name).cloned()) {
            (0, _) => drop(fs::remove_file(path)),
            (1 | 2, _) => {
                let text = self.whole_file();
                self.machine.write(name, text);
            }
            (3, Some(_)) => {
                self.buffers.remove(name);
                self.client.close(&path);
            }
            (4..=7, Some(text)) => {
                let (method, offset) = (REQUESTS[self.below(REQUESTS.len())], self.offset_in(&text));
                self.client.ask(method, &path, &position(&text, offset));
            }
            (8..=16, Some(mut text)) => {
                let (first, piece) = (self.offset_in(&text), PIECES[self.below(PIECES.len())]);
                let second = if self.below(4) == 0 { self.offset_in(&text) } else { first };
                let (start, end) = (first.min(second), first.max(second));
                self.client.change(&path, json!([{ "range": { "start": position(&text, start), "end": position(&text, end) }, "text": piece }]));
                text.replace_range(start..end, piece);
                self.buffers.insert(name, text);
            }
            (_, was_open) => {
                let text = self.whole_file();
                match was_open {
                    Some(_) => self.client.change(&path, json!([{ "text": text }])),
                    None => self.client.open_as(&path, &text),
                }
                self.buffers.insert(name, text);
            }
        }
    }

    fn assert_as_right_as_a_fresh_server(&mut self) {
        let shown = |client: &Client| {
            client
                .diagnostics
                .iter()
                .filter(|(_, found)| !found.is_empty())
                .map(|(uri, found)| (uri.clone(), found.clone()))
                .collect::<BTreeMap<_, _>>()
        };
        let mut fresh = serve(&self.machine, "0.177.4");
        self.buffers.iter().for_each(|(name, text)| fresh.open_as(&self.machine.path(name), text));
        // Both are at rest once they agree, and still do after the pause in which other files are published.
        let mut agreed_since = None;
        self.client.wait_until("the findings of a fresh server", |client| {
            for server in [&mut *client, &mut fresh] {
                server.request("codexAgents/status", json!({}));
            }
            agreed_since = (shown(client) == shown(&fresh))
                .then(|| agreed_since.unwrap_or_else(std::time::Instant::now));
            agreed_since.is_some_and(|since| since.elapsed().as_millis() > 100)
        });
        assert_eq!(self.client.messages(), [""; 0]);
        self.client.log.clear();
    }
}

#[test]
fn random_use_leaves_no_stale_finding_and_no_growth() {
    let steps: usize = std::env::var("STEPS").map_or(400, |steps| steps.parse().unwrap());
    let machine = Machine::new("");
    let client = serve(&machine, "0.177.4");
    let mut run = Run {
        machine,
        client,
        dice: TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]),
        buffers: BTreeMap::new(),
    };
    for name in ANCHORS {
        run.client.open_as(&run.machine.path(name), AGENT);
        run.buffers.insert(name, AGENT.to_owned());
    }
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut memory = Vec::<u64>::new();
    for _ in 0..steps / 100 {
        (0..100).for_each(|_| run.step());
        run.assert_as_right_as_a_fresh_server();
        #[cfg(target_os = "linux")]
        memory.push(run.client.process_status("RssAnon"));
    }
    if let (Some(early), Some(last)) = (memory.get(memory.len() / 5), memory.last()) {
        println!("KiB of memory after a fifth of the steps: {early}, and at the end: {last}");
        assert!(*last < early + 1024);
    }
}
