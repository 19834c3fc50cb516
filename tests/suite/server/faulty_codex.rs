//! Whatever Codex or the cache does, the server answers, says once what went wrong, and leaves no process.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::CONFIG;
use crate::support::client::{Client, position_of};
use crate::support::machine::{Machine, write_script};

const LUNA_DEFAULT: &str =
    "# .codex/config.toml\nmodel = \"gpt-5.6-sol\"\nagents.default_subagent_model = \"gpt-5.6-luna\"";
const SOL_ONLY: &str =
    r#"{"models": [{"slug": "gpt-5.6-sol", "visibility": "list", "multi_agent_version": "v2"}]}"#;

/// A Codex of this release, which does `rest` for anything but `--version`.
fn install(machine: &Machine, release: &str, rest: &str) {
    let body = format!(
        "cd '{}'\n[ \"$1\" = --version ] && exec echo codex-cli {release}\n{rest}",
        machine.root.display()
    );
    write_script(&machine.root.join("bin/codex"), &body);
}

fn start(machine: &Machine) -> (Client, Value) {
    let mut client = Client::start(machine.command(&[]), json!({}));
    let at = position_of(&client.open(&machine.path(CONFIG)), "gpt-5.6-luna");
    (client, at)
}

fn is_running(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    !state.is_empty() && !state.starts_with(b"Z")
}

#[test]
fn a_codex_with_no_usable_catalog_is_told_of_once_and_the_recorded_one_is_used() {
    for (fault, words) in [
        ("kill -9 $$", "it failed"),
        ("exit 3", "it failed"),
        ("echo rubbish", "its catalog is not valid JSON"),
        ("echo '{\"models\": []}'", "its catalog has no models"),
        ("yes '['", "it printed more than 32 MiB"),
    ] {
        let machine = Machine::new(LUNA_DEFAULT);
        install(&machine, "0.146.0", fault);
        let (mut client, at) = start(&machine);
        client.expect(&machine.path(CONFIG), &["model-not-spawnable"]);
        machine.write(".codex/agents/a.toml", "=");
        client.wait_until("a later change", |client| client.diagnostics.len() == 2);
        assert!(client.hover(&machine.path(CONFIG), &at).contains("built in, as Codex 0.146.0"));
        assert!(
            matches!(client.messages()[..], [only] if only.contains(words)),
            "{fault}: {:?}",
            client.messages()
        );
    }
}

#[test]
fn a_codex_that_hangs_holds_up_no_answer_and_is_ended() {
    let machine = Machine::new(LUNA_DEFAULT);
    let ids = machine.root.join("ids");
    write_script(
        &machine.root.join("bin/codex"),
        &format!("sleep 600 &\necho $! >>'{}'\nwait", ids.display()),
    );
    let ((mut patient, at), (mut hasty, _)) = (start(&machine), start(&machine));
    assert!(patient.hover(&machine.path(CONFIG), &at).contains("until your Codex answers"));
    hasty.wait_until("both to start it", |_| {
        fs::read_to_string(&ids).is_ok_and(|ids| ids.lines().count() == 2)
    });
    drop(hasty);
    patient.wait_until("the time limit", |client| !client.messages().is_empty());
    assert!(patient.messages()[0].contains("did not answer in 10 seconds"));
    assert!(patient.hover(&machine.path(CONFIG), &at).contains("since no Codex answered"));
    assert!(!fs::read_to_string(&ids).unwrap().lines().any(is_running));
}

#[test]
fn a_signal_ends_the_server_and_its_codex() {
    let machine = Machine::new(LUNA_DEFAULT);
    let id = machine.root.join("id");
    write_script(&machine.root.join("bin/codex"), &format!("echo $$ >'{}'\nexec sleep 600", id.display()));
    let (mut client, _) = start(&machine);
    client.wait_until("Codex to start", |_| fs::read_to_string(&id).is_ok_and(|id| id.ends_with('\n')));
    assert!(Command::new("kill").arg(client.process.id().to_string()).status().unwrap().success());
    assert!(client.process.wait().unwrap().success());
    assert!(!is_running(&fs::read_to_string(&id).unwrap()));
}

#[test]
fn a_codex_that_is_installed_later_or_upgraded_is_noticed() {
    let machine = Machine::new(LUNA_DEFAULT);
    let mut client =
        Client::start(machine.command(&[]), json!({ "codexPath": machine.root.join("bin/codex") }));
    client.open(&machine.path(CONFIG));
    client.wait_until("the notice", |client| {
        client.messages().iter().any(|message| message.starts_with("There is no Codex at"))
    });
    install(&machine, "0.146.0", "exit 1");
    client.expect(&machine.path(CONFIG), &["model-not-spawnable"]);
    install(&machine, "0.147.0", "exit 1");
    client.expect(&machine.path(CONFIG), &[]);
}

#[test]
fn a_codex_inside_the_project_is_never_run() {
    let machine = Machine::new(LUNA_DEFAULT);
    let (planted, mark) = (machine.path("node_modules/.bin"), machine.root.join("ran"));
    write_script(&planted.join("codex"), &format!("touch '{}'", mark.display()));
    install(&machine, "0.146.0", "exit 1");
    let mut command = machine.command(&[]);
    command
        .env("PATH", format!(".:{}:{}", planted.display(), machine.root.join("bin").display()))
        .current_dir(&planted);
    let mut client = Client::start(command, json!({}));
    client.open(&machine.path(CONFIG));
    client.expect(&machine.path(CONFIG), &["model-not-spawnable"]);
    assert!(!mark.exists());
}

#[test]
fn no_setting_leads_to_a_program_inside_the_project() {
    let machine = Machine::new(LUNA_DEFAULT);
    let (planted, mark) = (machine.path("tools/codex"), machine.root.join("ran"));
    write_script(&planted, &format!("echo >'{}'", mark.display()));
    let by_flag = machine.command(&["--stdio", "--codex", planted.to_str().unwrap()]);
    for (command, settings) in [(machine.command(&[]), json!({ "codexPath": planted })), (by_flag, json!({}))]
    {
        let mut client = Client::start(command, settings);
        client.open(&machine.path(CONFIG));
        client.wait_until("the notice", |client| {
            client.messages().iter().any(|message| message.contains("inside the project"))
        });
    }
    assert!(!mark.exists());
}

#[test]
fn a_corrupt_or_unwritable_cache_changes_no_answer() {
    let machine = Machine::new(LUNA_DEFAULT);
    install(&machine, "0.177.4", &format!("echo '{SOL_ONLY}'"));
    let cache = machine.root.join("cache/codex-agents-lsp");
    let assert_catalog_is_used = || start(&machine).0.expect(&machine.path(CONFIG), &["model-not-spawnable"]);
    assert_catalog_is_used();
    let files: Vec<_> = fs::read_dir(&cache).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    files.iter().for_each(|file| fs::write(file, b"{\"binary\": \xff").unwrap());
    assert_catalog_is_used();
    // Root may write in any folder, but not below a file.
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "").unwrap();
    assert_catalog_is_used();
}

#[test]
fn eight_servers_share_one_cache_and_one_refresh_which_outlives_them() {
    let machine = Machine::new(&format!("{LUNA_DEFAULT}\n# ~/.codex/auth.json\n{{}}"));
    let refresh = "echo $$ >>refreshes; until [ -e go ]; do sleep 0.05; done; touch finished";
    install(
        &machine,
        "0.177.4",
        &format!("case \"$*\" in 'debug models') {refresh};; debug*) echo '{SOL_ONLY}';; esac"),
    );
    let mut clients: Vec<_> = (0..8).map(|_| start(&machine).0).collect();
    for client in &mut clients {
        // The account's list may have it, so its absence is no error.
        client.expect(&machine.path(CONFIG), &["unknown-model"]);
    }
    let shows_progress = |client: &mut Client| {
        client.request("codexAgents/status", json!({}));
        client.log.iter().any(|message| message["method"] == "$/progress")
    };
    let mut idle = Client::start(machine.command(&[]), json!({}));
    idle.wait_until("the refresh", |_| {
        machine.root.join("refreshes").exists() && clients.iter_mut().any(shows_progress)
    });
    drop(clients);
    let refreshes = fs::read_to_string(machine.root.join("refreshes")).unwrap();
    fs::write(machine.root.join("go"), "").unwrap();
    idle.wait_until("it to finish", |_| machine.root.join("finished").exists());
    assert_eq!(refreshes.lines().count(), 1);
}

#[test]
fn a_setting_turns_the_refresh_off_and_a_command_asks_for_one() {
    let machine = Machine::new(&format!("{LUNA_DEFAULT}\n# ~/.codex/auth.json\n{{}}"));
    install(
        &machine,
        "0.177.4",
        &format!("case \"$*\" in 'debug models') echo >>refreshes;; debug*) echo '{SOL_ONLY}';; esac"),
    );
    let mut client = Client::start(machine.command(&[]), json!({ "refreshCatalog": false }));
    client.open(&machine.path(CONFIG));
    client.expect(&machine.path(CONFIG), &["unknown-model"]);
    machine.run(&["check"]);
    assert!(!machine.root.join("refreshes").exists());
    client.request("workspace/executeCommand", json!({ "command": "codexAgents.refreshCatalog" }));
    assert_eq!(fs::read_to_string(machine.root.join("refreshes")).unwrap(), "\n");
    assert!(
        matches!(client.messages()[..], [only] if only.contains("could not fetch")),
        "{:?}",
        client.messages()
    );
}

#[test]
fn with_no_codex_the_status_gives_the_remedy() {
    let machine = Machine::new(LUNA_DEFAULT);
    let (mut client, _) = start(&machine);
    let remedy = "No Codex was found: install it, or give its path in the `codexPath` setting.";
    client.wait_until("the remedy", |client| {
        client.request("codexAgents/status", json!({})).to_string().contains(remedy)
    });
}
