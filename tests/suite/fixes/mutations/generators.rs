//! Random files. Each name of the user's is `own` and a number, and each value that is no word of Codex's is unique.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

const KEY_TABLE: &str = include_str!("../../../../server/codex/data/keys.tsv");

const MODELS: [&str; 4] = ["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra", "gpt-5.4"];
const WORDS: [&str; 7] = ["low", "max", "ultra", "read-only", "never", "live", "fast"];
/// What people write who have not read Codex's manual.
const PLAIN_KEYS: &str = "model effort reasoning_effort prompt instructions tools timeout timeout_ms edit write
    constraints disabled enabled env headers color icon sandbox mode name description command analytics author";
const TABLES: [&str; 10] = [
    "",
    "",
    "agents",
    "agents.own1",
    "features",
    "mcp_servers.own2",
    "mcp_servers.own2.env",
    "profiles.own3",
    "tui",
    "own4",
];
const PROSE: [&str; 12] = [
    "Use these:",
    "color = \"blue\"",
    "icon = \"star\"",
    "model = \"gpt-6.3-astra\"",
    "effort = 'max'",
    "[features]",
    "# Rules",
    "Fix issue #12 only.",
    "Say \"done\" at the end.",
    "Don't push.",
    "Look in src/new first.",
    "No others.",
];

pub struct Written {
    pub name: String,
    pub text: String,
    /// The text before a mark was added or dropped.
    pub meant: String,
}

impl Written {
    fn new(name: &str, text: String) -> Written {
        Written { name: name.to_owned(), meant: text.clone(), text }
    }
}

fn pick<'a>(random: &mut Rng, items: &[&'a str]) -> &'a str {
    items[random.usize(..items.len())]
}

/// Codex's, a plain word or nonsense, and now and then with a slip.
fn key(random: &mut Rng) -> String {
    let names = KEY_TABLE.lines().filter_map(|line| line.split('\t').nth(1));
    let names = Vec::from_iter(names.filter(|name| name.len() > 2 && !name.contains(['=', '['])));
    let mut key = match random.u8(..5) {
        0 => (0..random.usize(3..9)).map(|_| random.lowercase()).collect(),
        1 | 2 => pick(random, &names).to_owned(),
        _ => pick(random, &Vec::from_iter(PLAIN_KEYS.split_whitespace())).to_owned(),
    };
    if random.u8(..4) == 0 {
        key.remove(random.usize(1..key.len()));
    }
    key
}

fn value(random: &mut Rng) -> String {
    let unique = random.u32(10_000..);
    match random.u8(..9) {
        0 => random.bool().to_string(),
        1 => unique.to_string(),
        2 => format!("\"{unique}\""),
        3 => format!("'{}'", pick(random, &MODELS)),
        4 => format!("'{}'", pick(random, &WORDS)),
        5 => format!("['v{unique}', 'w{unique}']"),
        6 => format!("\"['v{unique}', 'w{unique}']\""),
        7 => format!("'Never v{unique}, w{unique}'"),
        _ => format!("'v{unique}'"),
    }
}

/// These lines in their tables, among some random ones, with comments above and beside.
fn with_random_keys(random: &mut Rng, given: &[(&str, &str)], tables: &[&str]) -> String {
    let mut lines = Vec::from_iter(given.iter().map(|&(table, line)| (table, line.to_owned())));
    for _ in 0..random.usize(2..9) {
        lines.push((pick(random, tables), format!("{} = {}", key(random), value(random))));
    }
    let (mut bodies, mut taken) = (BTreeMap::<&str, String>::new(), BTreeSet::new());
    for (table, line) in lines {
        let path = format!("{table}.{}", line.split(' ').next().unwrap()).trim_start_matches('.').to_owned();
        if tables.iter().any(|table| table.starts_with(&path)) || !taken.insert(path) {
            continue;
        }
        let number = random.u32(..);
        *bodies.entry(table).or_default() += &match random.u8(..5) {
            0 => format!("# c{number}\n{line}\n"),
            1 => format!("{line} # c{number}\n"),
            _ => format!("{line}\n"),
        };
    }
    let section =
        |(table, body): (&str, String)| if table.is_empty() { body } else { format!("\n[{table}]\n{body}") };
    bodies.into_iter().map(section).collect()
}

fn agent(random: &mut Rng, name: &str) -> [String; 4] {
    [
        format!("name = \"{name}\""),
        format!("description = \"Reads v{}.\"", random.u32(..)),
        format!("developer_instructions = \"Find v{}.\"", random.u32(..)),
        format!("model = \"{}\"", pick(random, &MODELS[..3])),
    ]
}

pub fn random_keys(random: &mut Rng) -> Vec<Written> {
    let needed =
        [("agents.own1", "description = 'Reads.'"), ("mcp_servers.own2", "url = 'https://a.example'")];
    let mut files = vec![Written::new(".codex/config.toml", with_random_keys(random, &needed, &TABLES))];
    for name in ["own5", "own6"] {
        let lines = agent(random, name);
        let kept = Vec::from_iter(lines.iter().filter(|_| random.u8(..8) > 0).map(|line| ("", &**line)));
        let text = with_random_keys(random, &kept, &["", "", "", "features", "own4"]);
        files.push(Written::new(&format!(".codex/agents/{name}.toml"), text));
    }
    files.push(Written::new(".codex/agents/own7.toml", agent(random, "own7")[..3].join("\n")));
    files
}

/// Instructions of one line or several, with a quote or a backslash added or taken away anywhere in them.
pub fn damaged_prose(random: &mut Rng) -> Vec<Written> {
    let one = |number| {
        let [name, description, _, model] = agent(random, &format!("own{number}"));
        let lines = Vec::from_iter((0..random.usize(1..5)).map(|_| pick(random, &PROSE)));
        let mut string = match lines[..] {
            [only] => format!("{only:?}"),
            _ => format!("\"\"\"{}{}\n\"\"\"", pick(random, &["", "\n"]), lines.join("\n")),
        };
        let remark = pick(random, &["", "", "  # c1", "  # see \"c2\""]);
        let text = |string: &str| {
            format!("{name}\n{description}\ndeveloper_instructions = {string}{remark}\n{model}\n")
        };
        let meant = text(&string);
        let marks = Vec::from_iter(string.match_indices(['"', '\\']).map(|(at, _)| at));
        match random.u8(..4) {
            0 => drop(string.remove(marks[random.usize(..marks.len())])),
            1 => string = string.replace("\"\"\"\n", "\"").replace("\n\"\"\"", "\"").replace("\"\"\"", "\""),
            _ => string.insert_str(random.usize(..=string.len()), pick(random, &["\"", "'", "\\"])),
        }
        Written { name: format!(".codex/agents/own{number}.toml"), text: text(&string), meant }
    };
    (0..8).map(one).collect()
}

/// A sound agent, and copies of it with another model and one line garbled.
pub fn copies(random: &mut Rng) -> Vec<Written> {
    let mut folders =
        [".codex/agents", ".codex/agents/_old", ".codex/agents/v2", "~/.codex/agents", "~/.codex/agents/a"];
    random.shuffle(&mut folders);
    let copy = |(index, folder): (usize, &&str)| {
        let mut lines = agent(random, "own1").to_vec();
        let victim = random.usize(..lines.len());
        match random.u8(..4) {
            _ if index == 0 => {}
            0 => drop(lines[victim].remove(random.usize(1..4))),
            1 => lines[victim] = lines[victim].replace("developer_", ""),
            2 => lines[victim] = lines[victim].replace('"', ""),
            _ => lines.push(format!("{} = {}", pick(random, &["color", "effort", "owner"]), value(random))),
        }
        let sound = lines.iter().map(|line| match line.split_once(" = ") {
            Some((key, text)) if line.parse::<toml::Table>().is_err() => format!("{key} = {text:?}\n"),
            _ => format!("{line}\n"),
        });
        let name = format!("{folder}/{}.toml", pick(random, &["own1", "a", "z"]));
        Written { name, meant: sound.collect(), text: lines.join("\n") + "\n" }
    };
    folders[..4].iter().enumerate().map(copy).collect()
}
