//! Codex's terminal interface, which picks the tier and the administrator's default model itself.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use codex_agents_lsp::internals::host::process::Running;
use codex_agents_lsp::internals::probe::Ending;

use crate::conformance::case::{Case, Site};
use crate::conformance::observed::Effects;

const TIME_LIMIT: Duration = Duration::from_secs(35);
const POLL: Duration = Duration::from_millis(50);
/// The interface waits to hear where the cursor is, and what the terminal can do.
const QUERIES: [(&str, &str); 2] = [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62c")];

/// All that was drawn is left in the site's `screen`.
pub fn run(
    mut command: Command,
    words: Vec<String>,
    case: &Case,
    site: &Site,
    log: &Path,
) -> (Ending, Effects) {
    let line = shlex::try_join(words.iter().chain(&case.args).map(String::as_str)).unwrap();
    let line = format!("stty rows 40 cols 140; exec {line} hello 2>'{}'", log.display());
    command.args(["script", "--quiet", "--command", &line, "/dev/null"]).env("TERM", "xterm");
    let mut running = Running::start(command.stdin(Stdio::piped()).stdout(Stdio::piped())).unwrap();
    let (keys, screen) = (running.0.stdin.take().unwrap(), running.0.stdout.take().unwrap());
    let screen = thread::spawn(|| answer_queries(screen, keys));
    let (deadline, mut effects) = (Instant::now() + TIME_LIMIT, Effects::default());
    while effects.turn.is_none() && !screen.is_finished() && Instant::now() < deadline {
        thread::sleep(POLL);
        effects.turn = has_finished_a_turn(site).then(|| "completed".to_owned());
    }
    let is_stuck = effects.turn.is_none() && !screen.is_finished();
    drop(running);
    let screen = screen.join().unwrap();
    let screen = anstream::adapter::strip_str(&screen).to_string();
    assert!(!is_stuck, "the terminal interface is waiting at:\n{screen}");
    fs::write(site.root.join("screen"), screen).unwrap();
    (Ending::default(), effects)
}

/// Gives all that was drawn.
fn answer_queries(mut screen: impl Read, mut keys: impl Write) -> String {
    let (mut drawn, mut buffer) = (String::new(), vec![0; 1 << 16]);
    while let Ok(length @ 1..) = screen.read(&mut buffer) {
        let piece = String::from_utf8_lossy(&buffer[..length]);
        for (_, answer) in QUERIES.iter().filter(|(query, _)| piece.contains(query)) {
            let _ = keys.write_all(answer.as_bytes());
        }
        drawn += &piece;
    }
    drawn
}

fn has_finished_a_turn(site: &Site) -> bool {
    let files = ignore::WalkBuilder::new(site.codex_home().join("sessions")).standard_filters(false).build();
    files.flatten().filter_map(|file| fs::read_to_string(file.path()).ok()).any(|rollout| {
        !rollout.contains(r#""thread_spawn""#) && rollout.contains(r#""type":"task_complete""#)
    })
}
