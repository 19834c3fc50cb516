//! Seeded use of one editor: edits, requests, moves, deletions, branch switches, folders and restarts. Whenever it
//! rests, the server's errors and warnings must be those that `check` gives for the same files.
//! `STEPS=100000 cargo test --release --test suite random` is the long run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::serve_in;
use crate::support::client::Client;
use crate::support::exercise::PIECES;
use crate::support::machine::{AGENT, Machine};

const FILES: [&str; 11] = [
    ".codex/config.toml",
    ".codex/agents/a.toml",
    ".codex/agents/b.toml",
    ".codex/agents/team/c.toml",
    ".codex/agents-lsp.toml",
    "api/.codex/config.toml",
    "api/.codex/agents/a.toml",
    "~/other/.codex/config.toml",
    "~/other/.codex/agents/a.toml",
    "~/.codex/config.toml",
    "~/.codex/agents/a.toml",
];
/// The editor's folders come and go. Another holds more packages than the server reloads at once, and stays.
const FOLDERS: [&str; 2] = ["", "~/other"];
const MONOREPO: &str = "~/monorepo";
const REQUESTS: [&str; 9] = [
    "hover",
    "completion",
    "codeAction",
    "inlayHint",
    "codeLens",
    "definition",
    "documentLink",
    "documentSymbol",
    "prepareRename",
];
const STEPS_BETWEEN_RESTS: usize = 25;

struct Tab {
    text: String,
    /// What it had when it was opened or last saved. A new file has nothing.
    saved: Option<String>,
}

struct Run {
    machine: Machine,
    client: Client,
    dice: TestRng,
    tabs: BTreeMap<&'static str, Tab>,
    folders: BTreeSet<&'static str>,
}

/// A file, a line from one, a rule and whether it is an error.
type Faults = BTreeSet<(PathBuf, u64, String, bool)>;

fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() })
}

fn dot_codex_of(name: &str) -> &str {
    name.split_inclusive(".codex").next().unwrap()
}

impl Run {
    fn below(&mut self, bound: usize) -> usize {
        self.dice.next_u32() as usize % bound
    }

    fn any_file(&mut self) -> &'static str {
        FILES[self.below(FILES.len())]
    }

    fn offset_in(&mut self, text: &str) -> usize {
        let offset = text.floor_char_boundary(self.below(text.len() + 1));
        offset - usize::from(text[..offset].ends_with('\r') && text[offset..].starts_with('\n'))
    }

    fn whole_file(&mut self) -> String {
        let start = [AGENT, ""][self.below(2)].to_owned();
        (0..self.below(4)).fold(start, |text, _| text + PIECES[29 + self.below(PIECES.len() - 29)])
    }

    /// Lets the server catch up, so that it sees a message and a change on disk in the order in which they came.
    fn sync(&mut self) {
        self.client.request("codexAgents/status", json!({}));
    }

    fn step(&mut self) {
        let name = self.any_file();
        let path = self.machine.path(name);
        match (self.below(40), self.tabs.get(name).map(|tab| tab.text.clone())) {
            (0 | 1, _) => drop(fs::remove_file(path)),
            (2..=5, _) => self.overwrite(name),
            (6 | 7, _) => {
                let other = self.any_file();
                fs::create_dir_all(self.machine.path(other).parent().unwrap()).unwrap();
                let _ = fs::rename(path, self.machine.path(other));
            }
            (8, _) => self.switch_branch(),
            (9, _) => self.toggle_folder(),
            (10, Some(_)) if self.below(2) == 0 => self.restart(),
            (11..=13, Some(_)) => {
                self.tabs.remove(name);
                self.client.close(&path);
            }
            (14..=17, Some(text)) => {
                self.machine.write(name, &text);
                self.tabs.insert(name, Tab { saved: Some(text.clone()), text });
                self.client.save(&path);
            }
            (18..=25, Some(text)) => {
                let (method, offset) = (REQUESTS[self.below(REQUESTS.len())], self.offset_in(&text));
                self.client.ask(method, &path, &position(&text, offset));
            }
            (_, Some(text)) => self.type_in(name, text),
            (_, None) => {
                let saved = fs::read_to_string(&path).ok();
                let text = saved.clone().unwrap_or_else(|| self.whole_file());
                self.client.open_as(&path, &text);
                self.tabs.insert(name, Tab { text, saved });
                self.sync();
            }
        }
    }

    fn overwrite(&mut self, name: &str) {
        let text = self.whole_file();
        self.machine.write(name, text);
    }

    fn type_in(&mut self, name: &'static str, mut text: String) {
        let (first, piece) = (self.offset_in(&text), PIECES[self.below(PIECES.len())]);
        let second = if self.below(4) == 0 { self.offset_in(&text) } else { first };
        let (start, end) = (first.min(second), first.max(second));
        let range = json!({ "start": position(&text, start), "end": position(&text, end) });
        self.client.change(&self.machine.path(name), json!([{ "range": range, "text": piece }]));
        text.replace_range(start..end, piece);
        self.tabs.get_mut(name).unwrap().text = text;
    }

    fn switch_branch(&mut self) {
        for folder in [".codex", "api"] {
            let _ = fs::remove_dir_all(self.machine.path(folder));
        }
        for name in FILES.into_iter().filter(|name| !name.starts_with('~')) {
            if self.below(2) == 0 {
                self.overwrite(name);
            }
        }
    }

    fn toggle_folder(&mut self) {
        let folder = FOLDERS[self.below(FOLDERS.len())];
        let path = [self.machine.path(folder)];
        if self.folders.insert(folder) {
            self.client.change_folders(&path, &[]);
        } else {
            self.folders.remove(folder);
            self.client.change_folders(&[], &path);
        }
    }

    /// As our VS Code and Neovim clients do, it says which of the tabs that have no file are unchanged.
    fn restart(&mut self) {
        assert_eq!(self.client.messages(), [""; 0]);
        self.client = serve_in(&self.machine, &Vec::from_iter(self.folders.iter().copied()));
        for (name, tab) in &mut self.tabs {
            let path = self.machine.path(name);
            self.client.open_as(&path, &tab.text);
            let stored = fs::read_to_string(&path).ok().or(tab.saved.take());
            let is_saved = stored.is_some_and(|stored| stored.lines().eq(tab.text.lines()));
            tab.saved = is_saved.then(|| tab.text.clone());
            if is_saved && !path.exists() {
                self.client.save(&path);
            }
        }
        self.sync();
    }

    /// The tabs that count, each with its text: those with unsaved changes. For the others, the disk does.
    fn counted_tabs(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let changed = self.tabs.iter().filter(|(_, tab)| tab.saved.as_ref() != Some(&tab.text));
        changed.map(|(name, tab)| (*name, &*tab.text))
    }

    /// What `check` finds in a copy of the machine, with the tabs saved.
    fn faults_by_check(&self) -> Faults {
        let copy = Machine::new("");
        lay_out_monorepo(&copy);
        for name in FILES {
            if self.machine.path(dot_codex_of(name)).exists() {
                fs::create_dir_all(copy.path(dot_codex_of(name))).unwrap();
            }
            fs::read(self.machine.path(name)).into_iter().for_each(|bytes| copy.write(name, bytes));
        }
        self.counted_tabs().for_each(|(name, text)| copy.write(name, text));
        // A tab outside the editor's folders brings its own project, and not those below it.
        let of_tabs = self.tabs.keys().map(|name| copy.path(dot_codex_of(name)));
        let in_folders = self.folders.iter().map(|folder| copy.path(folder));
        let paths: Vec<_> = in_folders.chain(of_tabs).collect();
        paths.iter().for_each(|path| fs::create_dir_all(path).unwrap());
        let mut arguments = vec!["check", "--codex-version", "0.177.4"];
        arguments.extend(paths.iter().map(|path| path.to_str().unwrap()));
        let report = copy.json(&arguments);
        let found = report["findings"].as_array().unwrap().iter();
        let faults =
            found.filter(|one| one["severity"] == "error" || one["severity"] == "warning").map(|one| {
                let file = copy.path("").join(one["file"].as_str().unwrap());
                let (line, rule) = (one["line"].as_u64().unwrap(), one["rule"].as_str().unwrap());
                (
                    file.strip_prefix(&copy.root).unwrap().to_owned(),
                    line,
                    rule.to_owned(),
                    one["severity"] == "error",
                )
            });
        comparable(faults)
    }

    fn assert_as_right_as_check(&mut self) {
        let (expected, root) = (self.faults_by_check(), self.machine.root.clone());
        // It is at rest once it agrees, and still does after the pause in which other files are published.
        let mut agreed_since = None;
        self.client.wait_until(&format!("what `check` finds, {expected:#?}"), |client| {
            agreed_since = (published(client, &root) == expected)
                .then(|| agreed_since.unwrap_or_else(std::time::Instant::now));
            agreed_since.is_some_and(|since| since.elapsed().as_millis() > 100)
        });
        assert_eq!(self.client.messages(), [""; 0]);
        self.client.log.clear();
    }
}

fn published(client: &Client, root: &Path) -> Faults {
    let faults = client.diagnostics.iter().flat_map(|(uri, found)| {
        let file =
            url::Url::parse(uri).unwrap().to_file_path().unwrap().strip_prefix(root).unwrap().to_owned();
        found.iter().filter(|one| one["severity"].as_u64() <= Some(2)).map(move |one| {
            let line = one["range"]["start"]["line"].as_u64().unwrap() + 1;
            (file.clone(), line, one["code"].as_str().unwrap().to_owned(), one["severity"] == 1)
        })
    });
    comparable(faults)
}

/// `check` says once that a project isn't trusted, and an editor says so in each open file too.
fn comparable(faults: impl Iterator<Item = (PathBuf, u64, String, bool)>) -> Faults {
    let by_project = |(file, line, rule, is_error): (PathBuf, u64, String, bool)| match &*rule {
        "project-not-trusted" => (file.iter().take(1).collect(), 0, rule, is_error),
        _ => (file, line, rule, is_error),
    };
    faults.map(by_project).collect()
}

fn lay_out_monorepo(machine: &Machine) {
    machine.write("~/other/.git/HEAD", "");
    for package in 0..5 {
        let file = format!("{MONOREPO}/p{package}/.codex/agents/a.toml");
        machine.write(&file, format!("{AGENT}model = \"gpt-6-luna\"\n"));
    }
}

#[test]
fn random_use_leaves_the_findings_of_check_and_no_growth() {
    let number = |name, usual| std::env::var(name).map_or(usual, |number: String| number.parse().unwrap());
    let (steps, seed): (usize, usize) = (number("STEPS", 600), number("SEED", 7));
    let machine = Machine::new("");
    lay_out_monorepo(&machine);
    let folders = BTreeSet::from(["", MONOREPO]);
    let client = serve_in(&machine, &["", MONOREPO]);
    let dice = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed as u8; 32]);
    let mut run = Run { machine, client, dice, tabs: BTreeMap::new(), folders };
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut memory = Vec::<u64>::new();
    for _ in 0..steps / STEPS_BETWEEN_RESTS {
        (0..STEPS_BETWEEN_RESTS).for_each(|_| run.step());
        run.assert_as_right_as_check();
        #[cfg(target_os = "linux")]
        memory.push(run.client.process_status("RssAnon"));
    }
    let (early, late) = memory.split_at(memory.len() / 2);
    if let (Some(early), Some(late)) = (early.iter().max(), late.iter().max()) {
        println!("most KiB of memory in the first half of the steps: {early}, and in the second: {late}");
        assert!(*late < early + 1024);
    }
}
