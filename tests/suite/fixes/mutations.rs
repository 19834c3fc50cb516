//! Valid set-ups are garbled as people and converters garble them, and then fixed in bulk. The `toml` crate reads
//! the written files, a line at a time, so the verdict is independent of the product.
//!
//! `SEEDS=2000 cargo test --test suite mutations` tries more of them.

use std::collections::BTreeMap;

use fastrand::Rng;
use toml::Value;

use super::check;
use crate::conformance::{assert_none, in_parallel};
use crate::support::machine::Machine;

const FILES: [&str; 3] = ["~/.codex/config.toml", ".codex/config.toml", ".codex/agents/scout.toml"];
const USER: usize = 0;
const PROJECT: usize = 1;
const AGENT: usize = 2;

/// A table, a key, and the values to pick from.
type Choice = (&'static str, &'static str, &'static [&'static str]);

const PROSE: &[&str] =
    &[r#""Fix issue #12 only""#, r#""Write C# and don't push""#, r#""Rules:\n1. Be brief""#];
const SANDBOXES: &[&str] = &[r#""read-only""#, r#""workspace-write""#, r#""danger-full-access""#];
const MODELS: &[&str] = &[r#""gpt-6-luna""#, r#""gpt-6.2-sol""#];

const IN_CONFIGS: [Choice; 14] = [
    ("", "model", MODELS),
    ("", "model_reasoning_effort", &[r#""low""#, r#""high""#]),
    ("", "model_verbosity", &[r#""low""#]),
    ("", "developer_instructions", PROSE),
    ("", "sandbox_mode", SANDBOXES),
    ("", "approval_policy", &[r#""on-request""#, r#""never""#]),
    ("", "web_search", &[r#""disabled""#, r#""live""#]),
    ("sandbox_workspace_write", "network_access", &["true", "false"]),
    ("agents", "default_subagent_model", MODELS),
    ("features", "apps", &["true", "false"]),
    ("tui", "animations", &["false"]),
    ("mcp_servers.docs", "url", &[r#""https://docs.example/mcp#top""#]),
    ("mcp_servers.docs", "enabled", &["true", "false"]),
    ("mcp_servers.docs", "disabled_tools", &[r#"["delete"]"#]),
];

const IN_THE_USERS: [Choice; 8] = [
    ("", "openai_base_url", &[r#""https://proxy.example/v1""#]),
    ("", "model_provider", &[r#""openai""#]),
    ("model_providers.relay", "name", &[r#""Relay""#]),
    ("model_providers.relay", "base_url", &[r#""https://relay.example/v1""#]),
    ("projects.other", "trust_level", &[r#""trusted""#, r#""untrusted""#]),
    ("profiles.review", "openai_base_url", &[r#""https://review.example/v1""#]),
    ("profiles.review", "developer_instructions", PROSE),
    ("profiles.review", "sandbox_mode", SANDBOXES),
];

const IN_AGENTS: [Choice; 5] = [
    ("", "name", &[r#""scout""#]),
    ("", "description", PROSE),
    ("", "developer_instructions", PROSE),
    ("", "model", MODELS),
    ("", "model_reasoning_effort", &[r#""low""#]),
];

const OTHER_NAMES: [(&str, &str); 8] = [
    ("model", "llm"),
    ("model_reasoning_effort", "effort"),
    ("developer_instructions", "system_prompt"),
    ("sandbox_mode", "sandbox"),
    ("approval_policy", "approval"),
    ("trust_level", "trust"),
    ("openai_base_url", "base_url"),
    ("disabled_tools", "excludeTools"),
];

const GUARDS: [(&str, &str); 4] = [
    ("readonly", "true"),
    ("deny", r#"["rm"]"#),
    ("allow_writes", "false"),
    ("require_confirmation", "true"),
];
const INVENTED: [(&str, &str); 4] =
    [("retries", "3"), ("owner", r#""platform""#), ("prompt", r#""Never push.""#), ("mode", r#""subagent""#)];

/// One line of a file, and what its author meant by it.
#[derive(Debug)]
struct Line {
    file: usize,
    table: &'static str,
    key: String,
    text: String,
    meant_path: String,
    meant: Value,
}

impl Line {
    fn new(file: usize, table: &'static str, key: &str, text: &str) -> Line {
        let (meant_path, meant) = read(table, &format!("{key} = {text}")).unwrap();
        Line { file, table, key: key.to_owned(), text: text.to_owned(), meant_path, meant }
    }

    fn written(&self) -> String {
        format!("{} = {}", self.key, self.text)
    }

    fn path(&self) -> String {
        joined(self.table, &self.key)
    }
}

fn joined(table: &str, key: &str) -> String {
    if table.is_empty() { key.to_owned() } else { format!("{table}.{key}") }
}

fn read(table: &str, line: &str) -> Option<(String, Value)> {
    let (key, value) = line.parse::<toml::Table>().ok()?.into_iter().next()?;
    Some((joined(table, &key), value))
}

fn garbled_set_up(random: &mut Rng) -> Vec<Line> {
    let mut lines = Vec::new();
    let pools = [(USER, &IN_CONFIGS[..]), (USER, &IN_THE_USERS), (PROJECT, &IN_CONFIGS), (AGENT, &IN_AGENTS)];
    for (file, pool) in pools {
        for (table, key, values) in pool {
            if file == AGENT || ["url", "name"].contains(key) || random.bool() {
                lines.push(Line::new(file, table, key, random.choice(*values).unwrap()));
            }
        }
    }
    let mut victims: Vec<usize> = (0..lines.len()).collect();
    random.shuffle(&mut victims);
    for victim in victims.into_iter().take(random.usize(2..7)) {
        let tables: Vec<_> =
            lines.iter().filter(|line| line.file == lines[victim].file).map(|line| line.table).collect();
        if let Some(invented) = mutate(random, &mut lines[victim], &tables) {
            lines.push(invented);
        }
    }
    // A key that is there twice is another kind of fault.
    let mut seen = std::collections::BTreeSet::new();
    lines.retain(|line| seen.insert((line.file, line.path())));
    lines
}

/// Changes a line, or invents one to stand beside it.
fn mutate(random: &mut Rng, line: &mut Line, tables: &[&'static str]) -> Option<Line> {
    let string = line.meant.as_str().map(str::to_owned);
    match (random.u8(..8), string) {
        (0, _) => drop(line.key.remove(random.usize(1..line.key.len()))),
        (1, _) => {
            let other = OTHER_NAMES.iter().find(|(key, _)| *key == line.key);
            line.key = other.map_or_else(|| line.key.replace('_', "-"), |(_, other)| (*other).to_owned());
        }
        (2, _) => {
            line.table = random.choice(tables.iter().chain(&["features", ""]).collect::<Vec<_>>()).unwrap()
        }
        (3 | 4, Some(text)) if !text.contains('\n') => line.text = text,
        (3..=5, Some(text)) if PROSE.contains(&&*line.text) => {
            let stray = random.choice([r" like \d+", r" in D:\src\lib", r" or a\.b"]).unwrap();
            line.text.insert_str(line.text.len() - 1, stray);
            line.meant = Value::String(text + stray);
        }
        _ => {
            let (key, text) = random.choice([GUARDS, INVENTED].concat()).unwrap();
            return Some(Line::new(line.file, line.table, key, text));
        }
    }
    None
}

fn text_of(lines: &[Line], file: usize) -> String {
    let mut tables: BTreeMap<&str, String> = BTreeMap::new();
    for line in lines.iter().filter(|line| line.file == file) {
        *tables.entry(line.table).or_default() += &(line.written() + "\n");
    }
    let section =
        |(table, body): (&str, String)| if table.is_empty() { body } else { format!("\n[{table}]\n{body}") };
    tables.into_iter().map(section).collect()
}

/// Each line of a file that is no header, with the table that it is under.
fn lines_of(text: &str) -> Vec<(&str, &str)> {
    let mut table = "";
    let mut found = Vec::new();
    for line in text.lines() {
        match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            Some(header) => table = header,
            None => found.push((table, line)),
        }
    }
    found
}

/// What a file sets. A line that is still garbled counts as what its author meant by its value.
fn values_of(text: &str, lines: &[Line], file: usize) -> BTreeMap<String, Value> {
    let value = |(table, text): (&str, &str)| {
        let original =
            lines.iter().find(|line| line.file == file && line.table == table && line.written() == text);
        original.map(|line| (line.path(), line.meant.clone())).or_else(|| read(table, text))
    };
    lines_of(text).into_iter().filter_map(value).collect()
}

/// The sandbox, approvals, network and trust, each as a rank from the strictest, and then the endpoints.
fn permissions_and_endpoints(texts: &[String; 3], lines: &[Line]) -> ([usize; 4], [Option<Value>; 3]) {
    let [user, project] = [USER, PROJECT].map(|file| values_of(&texts[file], lines, file));
    let get = |path: &str| project.get(path).or(user.get(path));
    let rank = |path, words: &[&str], default| {
        get(path)
            .and_then(|value| words.iter().position(|word| value.as_str() == Some(word)))
            .unwrap_or(default)
    };
    let permissions = [
        rank("sandbox_mode", &["read-only", "workspace-write", "danger-full-access"], 1),
        rank("approval_policy", &["on-request", "never"], 0),
        usize::from(get("sandbox_workspace_write.network_access") == Some(&Value::Boolean(true))),
        rank("projects.other.trust_level", &["untrusted", "trusted"], 0),
    ];
    let provider = user.get("model_provider").filter(|name| name.as_str() != Some("openai"));
    let endpoints = [provider, user.get("openai_base_url"), user.get("model_providers.relay.base_url")];
    (permissions, endpoints.map(Option::<&Value>::cloned))
}

/// What went wrong, and whether each kind of fix changed anything.
fn try_seed(seed: u64) -> (Vec<String>, [bool; 2]) {
    let mut random = Rng::with_seed(seed);
    let (lines, machine) = (garbled_set_up(&mut random), Machine::new(""));
    let trust = format!("\n[projects.'{}']\ntrust_level = 'trusted'\n", machine.path("").display());
    let before = [text_of(&lines, USER) + &trust, text_of(&lines, PROJECT), text_of(&lines, AGENT)];
    FILES.iter().zip(&before).for_each(|(file, text)| machine.write(file, text));
    let (home, names_home) = (machine.path("~/.codex"), random.bool());
    let fixed = |flags| {
        check(&machine, flags, names_home);
        FILES.map(|file| machine.read(file))
    };
    let is_untouched = |line: &Line, texts: &[String; 3]| {
        lines_of(&texts[line.file]).contains(&(line.table, &line.written()))
    };
    let mut faults = Vec::new();

    let safe = fixed("--fix");
    for line in lines.iter().filter(|line| !is_untouched(line, &safe)) {
        let values = values_of(&safe[line.file], &lines, line.file);
        // An invented `prompt` is the instructions of an agent that has none.
        let paths = [
            &*line.meant_path,
            &line.path(),
            if line.key == "prompt" { "developer_instructions" } else { "" },
        ];
        if paths.iter().all(|path| values.get(*path) != Some(&line.meant)) {
            faults.push(format!("`--fix` lost {line:?}"));
        }
    }

    let guessed = fixed("--fix --unsafe-fixes");
    let (was, is) = (permissions_and_endpoints(&before, &lines), permissions_and_endpoints(&guessed, &lines));
    if is.0.iter().zip(was.0).any(|(&now, then)| now > then) || is.1 != was.1 {
        faults.push(format!("`--unsafe-fixes` went from {was:?} to {is:?}"));
    }
    // A profile's keys may have moved to its file.
    let guards = lines
        .iter()
        .filter(|line| GUARDS.iter().any(|(key, _)| *key == line.key) && line.table != "profiles.review");
    let is_translated = |line: &Line| {
        let values = values_of(&guessed[line.file], &lines, line.file);
        line.key == "readonly" && values.get("sandbox_mode").and_then(Value::as_str) == Some("read-only")
    };
    faults.extend(
        guards
            .filter(|line| !is_untouched(line, &guessed) && !is_translated(line))
            .map(|line| format!("`--unsafe-fixes` took away {line:?}")),
    );
    if !names_home && (guessed[USER] != before[USER] || home.read_dir().unwrap().count() != 1) {
        faults.push("the user's files changed, and were not named".to_owned());
    }
    let reports = faults.into_iter().map(|fault| format!("seed {seed}: {fault}\n{}", before.join("--\n")));
    (reports.collect(), [safe != before, guessed != safe])
}

#[test]
fn bulk_fixes_lose_no_value_and_widen_nothing() {
    let count = std::env::var("SEEDS").map_or(80, |count| count.parse().unwrap());
    let results = in_parallel(&Vec::from_iter(0..count), |&seed| try_seed(seed));
    let changed = [0, 1].map(|kind| results.iter().filter(|(_, changed)| changed[kind]).count() as u64);
    assert_none(results.into_iter().map(|(faults, _)| faults));
    assert!(changed.iter().all(|&changed| changed > count / 5), "too few fixes to tell: {changed:?}");
}
