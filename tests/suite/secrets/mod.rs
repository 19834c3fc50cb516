//! A secret with no telling shape, wherever it is put, is shown only where the design shows that kind of value.

mod faults;
mod files;
mod outputs;
mod places;

use std::collections::BTreeSet;
use std::process::Command;

use codex_agents_lsp::internals::secrets::{MaskedText, Policy};
use codex_agents_lsp::internals::syntax::Language;

use crate::support::machine::{AGENT, Machine};
use crate::support::program::outcome_of;
use crate::{PROJECT_CONFIG, SCOUT, USER_CONFIG};
use files::{Quality, Secret, Writer};
use places::{Class, Place};

/// Each round gets its share of the places, so that a file's faults don't hide too many of its values.
const ROUNDS: usize = 4;
const HOOKS: &str = ".codex/hooks.json";
const SETTINGS: &str = ".codex/agents-lsp.toml";
const REQUIREMENTS: &str = "codex/requirements.toml";
const FILES: [&str; 6] = [USER_CONFIG, PROJECT_CONFIG, SCOUT, HOOKS, SETTINGS, REQUIREMENTS];

const NOTHING: &[Class] = &[];
const NAMES: &[Class] = &[Class::Shown];
const NAMES_AND_PROSE: &[Class] = &[Class::Shown, Class::Prose];

#[test]
fn no_secret_gets_out_of_sound_files() {
    assert_no_leak(Quality::Sound);
}

#[test]
fn no_secret_gets_out_of_faulty_values() {
    assert_no_leak(Quality::Faulty);
}

#[test]
fn no_secret_gets_out_beside_a_syntax_error() {
    assert_no_leak(Quality::Broken);
}

/// `SEED` gives other files.
fn assert_no_leak(quality: Quality) {
    let seed = std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut writer = Writer { random: fastrand::Rng::with_seed(seed), quality, secrets: Vec::new() };
    let config = places::in_config;
    let mut places = [
        config(),
        config(),
        config(),
        places::in_hooks_json(),
        places::in_settings(),
        places::in_requirements(),
    ];
    places.iter_mut().for_each(|places| writer.random.shuffle(places));
    let (mut leaks, mut shown) = (BTreeSet::new(), 0);
    for round in 0..ROUNDS {
        let shares =
            places.each_ref().map(|all| Vec::from_iter(all.iter().skip(round).step_by(ROUNDS).cloned()));
        for (output, text, allowed) in outputs_of_round(&mut writer, &shares) {
            for Secret { text: secret, place } in &writer.secrets {
                // A fix that gives a bare word a scheme makes it the host, and its summary says so.
                let mut found =
                    text.match_indices(secret).filter(|(at, _)| !text[..*at].ends_with("→ https://"));
                let Some(line) = found.next().map(|(at, _)| line_around(&text, at)) else { continue };
                match allowed.contains(&place.class()) {
                    true => shown += 1,
                    false => drop(leaks.insert(format!("{} in {output}: {line}", place.0))),
                }
            }
        }
        writer.secrets.clear();
    }
    assert!(leaks.is_empty(), "SEED={seed}: {leaks:#?}");
    assert!(shown > 0, "no name was shown, so nothing was looked at");
}

fn line_around(text: &str, at: usize) -> &str {
    let start =
        text[..at].rfind('\n').map_or(0, |end| end + 1).max(text.floor_char_boundary(at.saturating_sub(150)));
    text[start..text.floor_char_boundary(at + 60)].lines().next().unwrap()
}

/// Each output's name and text, and the classes that it may show.
fn outputs_of_round(
    writer: &mut Writer,
    shares: &[Vec<Place>; 6],
) -> Vec<(String, String, &'static [Class])> {
    let machine = repository();
    let mut found = Vec::new();
    let mut add = |name: &str, text: String, allowed| found.push((name.to_owned(), text, allowed));
    outputs::of_hook(&machine, "PreToolUse");
    for (name, places) in FILES.into_iter().zip(shares) {
        let (language, text) = match name {
            HOOKS => (Language::Json, writer.json(places)),
            SCOUT => (Language::Toml, AGENT.to_owned() + &writer.toml(places)),
            USER_CONFIG => (Language::Toml, writer.toml(places) + &machine.read(USER_CONFIG)),
            _ => (Language::Toml, writer.toml(places)),
        };
        machine.write(name, &text);
        // `check` prints only some lines, and a finding could be on any.
        let every_line = MaskedText::of(Policy::CONFIG, language, &text).excerpt(0..text.len(), 0..0);
        add("an excerpt", every_line, NAMES);
    }
    let told = outputs::of_hook(&machine, "PostToolUse");
    assert!(told.contains("new problem"), "{told}");
    add("the hook", told, NAMES);
    let [editor, log] = outputs::of_server(&machine, &FILES);
    add("the editor", editor, NAMES);
    add("the server's log", log, NOTHING);
    for (line, allowed) in [
        ("check . ../home/.codex", NAMES),
        ("check . ../home/.codex --format concise", NAMES),
        ("check . ../home/.codex --format github", NAMES),
        ("check . ../home/.codex --format markdown", NAMES),
        ("check . ../home/.codex --format sarif", NAMES),
        ("check . ../home/.codex --format json", NAMES_AND_PROSE),
        ("check . ../home/.codex --diff --unsafe-fixes", NAMES_AND_PROSE),
        ("check --since HEAD --format markdown", NAMES),
        ("check --since HEAD --format json", NAMES_AND_PROSE),
        ("agents", NAMES),
        ("agents --format json", NAMES),
        ("agents --explain parent", NAMES),
        ("config", NAMES),
        ("config --format json", NAMES),
        ("check . ../home/.codex --fix --unsafe-fixes --format concise", NAMES),
    ] {
        let [output, log] = outputs::of_command(&machine, line);
        add(line, output, allowed);
        add("the log", log, NOTHING);
    }
    add("the cache", outputs::of_cache(&machine.root.join("cache")), NOTHING);
    found
}

/// A trusted project with one commit, and a Codex home among its dotfiles.
fn repository() -> Machine {
    let machine = Machine::new("# ~/.codex/config.toml\n# .codex/config.toml\n# codex/config.toml\n");
    let git = which::which("git").unwrap();
    std::os::unix::fs::symlink(&git, machine.root.join("bin/git")).unwrap();
    std::fs::remove_dir_all(machine.path(".git")).unwrap();
    for line in
        ["init", "add --all", "-c user.name=Test -c user.email=test@example.com commit --message=First"]
    {
        let outcome =
            outcome_of(Command::new(&git).env_clear().current_dir(machine.path("")).args(line.split(' ')));
        assert_eq!(outcome.code, 0, "{outcome:?}");
    }
    machine
}
