//! Bad files and bad messages cost one finding or one answer, and no more.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{CONFIG, SCOUT, serve};
use crate::support::client::{Client, position_of, uri};
use crate::support::machine::{AGENT, Machine};

fn with_open_agent(machine: &Machine) -> Client {
    let mut client = serve(machine, "0.177.4");
    client.open_as(&machine.path(SCOUT), AGENT);
    client.expect(&machine.path(SCOUT), &[]);
    client
}

fn assert_answers(client: &mut Client, machine: &Machine) {
    assert!(client.hover(&machine.path(SCOUT), &position_of(AGENT, "scout")).starts_with("**scout**"));
}

#[test]
fn a_malformed_message_gets_an_error_and_the_next_an_answer() {
    let machine = Machine::new("");
    let mut client = with_open_agent(&machine);
    for body in [
        &b"{ not json"[..],
        b"\xff\xfe",
        b"{}",
        br#"{"jsonrpc":"2.0","id":"x","method":"textDocument/hover","params":7}"#,
    ] {
        client.send_bytes(
            &[format!("rubbish\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat(),
        );
    }
    let nowhere = json!({ "line": 4_000_000_000_u32, "character": 4_000_000_000_u32 });
    client.change(
        &machine.path(SCOUT),
        json!([{ "range": { "start": nowhere, "end": { "line": 3, "character": 0 } }, "text": "" }]),
    );
    client.change(&machine.path("never-opened.toml"), json!([{ "text": "" }]));
    assert_answers(&mut client, &machine);
    let codes: Vec<_> = client.log.iter().filter_map(|message| message["error"]["code"].as_i64()).collect();
    assert_eq!(codes, [-32700, -32700, -32600, -32602]);
}

#[test]
fn the_server_ends_when_its_client_dies() {
    let machine = Machine::new("");
    let mut client = with_open_agent(&machine);
    client.send_bytes(b"Content-Length: 100\r\n\r\n{");
    drop(client.process.stdin.take());
    assert!(client.process.wait().unwrap().success());
}

#[test]
fn a_file_that_is_not_utf_8_says_so_even_when_an_editor_shows_it() {
    let machine = Machine::new("");
    let (wide, latin) = (".codex/agents/wide.toml", ".codex/agents/latin.toml");
    machine.write(
        wide,
        format!("\u{feff}{AGENT}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    machine.write(latin, b"name = \"a\"\n# caf\xe9\n");
    let mut client = with_open_agent(&machine);
    client.open_as(&machine.path(wide), AGENT);
    for (file, words) in [(wide, "is UTF-16"), (latin, "not UTF-8, from line 2")] {
        client.expect(&machine.path(file), &["toml-syntax"]);
        assert!(
            client.diagnostics[&uri(&machine.path(file))][0]["message"].as_str().unwrap().contains(words)
        );
    }
}

#[cfg(unix)]
#[test]
fn loops_pipes_and_devices_are_never_read() {
    let machine = Machine::new(
        "# .codex/agents/loop -> .\n# .codex/agents/self.toml -> self.toml\n# .codex/agents/zero.toml -> /dev/zero\n\
         # .codex/config.toml -> /dev/urandom",
    );
    assert!(
        std::process::Command::new("mkfifo")
            .arg(machine.path(".codex/agents/pipe.toml"))
            .status()
            .unwrap()
            .success()
    );
    let mut client = with_open_agent(&machine);
    client.expect(&machine.path(".codex/agents/pipe.toml"), &["agent-not-loaded"]);
    client.expect(&machine.path(".codex/agents/self.toml"), &["missing-file"]);
    client.expect(&machine.path(".codex/agents/loop"), &["duplicate-agent"]);
    client.expect(&machine.path(".codex/agents/zero.toml"), &["agent-not-loaded"]);
    client.expect(&machine.path(CONFIG), &["toml-syntax"]);
    assert_answers(&mut client, &machine);
}

#[test]
fn files_may_vanish_while_they_are_read() {
    let machine = Machine::new("");
    let mut client = with_open_agent(&machine);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                (0..20).for_each(|number| {
                    machine.write(&format!(".codex/agents/brief/{number}.toml"), "color = 1")
                });
                fs::remove_dir_all(machine.path(".codex/agents/brief")).unwrap();
            }
        });
        let codes: Vec<i32> =
            (0..10).map(|_| machine.run(&["check", "--codex-version", "0.177.4"]).code).collect();
        is_done.store(true, Ordering::Relaxed);
        assert!(codes.iter().all(|&code| code < 2), "{codes:?}");
    });
    client.wait_until("their findings to go", |client| {
        assert_answers(client, &machine);
        client.diagnostics.iter().all(|(uri, found)| !uri.contains("brief") || found.is_empty())
    });
}

#[test]
fn a_burst_of_five_thousand_events_ends_in_the_right_findings() {
    let machine = Machine::new("# .codex/config.toml");
    let mut client = with_open_agent(&machine);
    for number in 0..5_000 {
        machine.write(
            &format!(".codex/agents/{}.toml", number % 50),
            AGENT.replace("scout", &number.to_string()),
        );
    }
    machine.write(CONFIG, "model = 1");
    client.expect(&machine.path(CONFIG), &["invalid-value"]);
    let listed = client.request("codexAgents/agents", json!({ "uri": uri(&machine.path("")) }));
    assert_eq!(listed["agents"][0]["name"], "4950");
}

/// The limits on memory and on processor time make a slow or greedy refusal a failure.
#[cfg(target_os = "linux")]
#[test]
fn input_past_each_limit_gets_one_quick_finding() {
    let machine = Machine::new("");
    machine.write(CONFIG, "");
    fs::File::options().write(true).open(machine.path(CONFIG)).unwrap().set_len(50 << 30).unwrap();
    (0..10_001).for_each(|number| machine.write(&format!("many/.codex/agents/{number}.toml"), ""));
    machine.write("deep/.codex/config.toml", format!("a = {}", "[".repeat(200_000)));
    machine.write("noisy/.codex/config.toml", "=\n".repeat(50_000));
    let program = machine.command(&[]);
    let mut capped = std::process::Command::new("/bin/sh");
    capped.args(["-c", "ulimit -v 600000 -t 20; exec \"$@\"", "sh"]).arg(program.get_program());
    capped
        .args(["check", "--format", "concise", "--no-user-config", "--codex-version", "0.177.4"])
        .current_dir(machine.path(""));
    let outcome = crate::support::program::outcome_of(&mut capped);
    let lines_of =
        |file: &str| outcome.stdout.lines().filter(|line| line.starts_with(file)).collect::<Vec<_>>();
    assert_eq!(
        lines_of(CONFIG),
        [".codex/config.toml:1:1: warning[over-limit]: this file is not checked: it is over 4 MiB"]
    );
    assert_eq!(
        lines_of("many/"),
        [
            "many/.codex/agents:1:1: warning[over-limit]: this folder is not checked: it holds over 10000 files"
        ]
    );
    assert_eq!([lines_of("deep/").len(), lines_of("noisy/").len()], [1, 101]);
}

/// A thread that never wakes is never switched to.
#[cfg(target_os = "linux")]
#[test]
fn codex_writing_to_its_home_wakes_no_thread() {
    let machine = Machine::new(
        "# ~/.codex/config.toml\n# ~/.codex/history.jsonl\n# ~/.codex/sessions/a.jsonl\n# ~/.codex/state.sqlite-wal",
    );
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path("~/.codex/config.toml"));
    let tasks = format!("/proc/{}/task", client.process.id());
    let switches = || {
        let statuses = fs::read_dir(&tasks)
            .unwrap()
            .filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
        statuses
            .flat_map(|status| {
                status
                    .lines()
                    .filter(|line| line.contains("ctxt_switches"))
                    .map(str::to_owned)
                    .collect::<Vec<_>>()
            })
            .collect::<Vec<_>>()
    };
    // The first rounds may still meet the work of starting up.
    client.wait_until("a round of writes that wakes nothing", |_| {
        let before = switches();
        for _ in 0..50 {
            ["history.jsonl", "sessions/a.jsonl", "state.sqlite-wal"]
                .iter()
                .for_each(|name| machine.write(&format!("~/.codex/{name}"), "x"));
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        before == switches()
    });
    machine.write("~/.codex/agents/a.toml", format!("{AGENT}color = 1"));
    client.expect(&machine.path("~/.codex/agents/a.toml"), &["unknown-key"]);
}

/// Whoever uses the pipes next, as a shell does, shares their flags.
#[cfg(unix)]
#[test]
fn the_servers_pipes_are_left_blocking() {
    use std::io::Write;

    let machine = Machine::new("");
    let ((input, mut requests), (_answers, output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let mut command = machine.command(&["--stdio"]);
    command.stdin(input.try_clone().unwrap()).stdout(output.try_clone().unwrap());
    requests.write_all(b"Content-Length: 2\r\n\r\n{}").unwrap();
    drop(requests);
    assert!(command.status().unwrap().success());
    for flags in [rustix::fs::fcntl_getfl(&input), rustix::fs::fcntl_getfl(&output)] {
        assert!(!flags.unwrap().contains(rustix::fs::OFlags::NONBLOCK));
    }
}
