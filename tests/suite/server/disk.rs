use std::fs;

use serde_json::json;

use super::{CONFIG, LUNA_AGENT, SCOUT, serve};
use crate::support::machine::{AGENT, Machine};

const ULTRA: &str = "model_reasoning_effort = \"ultra\"\n";

#[test]
fn a_config_is_followed_through_creation_replacement_writing_and_deletion() {
    for config in [CONFIG, "~/.codex/config.toml"] {
        let machine = Machine::new(LUNA_AGENT);
        let trust = format!("[projects.'{}']\ntrust_level = \"trusted\"\n", machine.path("").display());
        let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
        client.open(&scout);
        client.expect(&scout, &[]);
        machine.write(config, format!("{ULTRA}{trust}"));
        client.expect(&scout, &["unsupported-effort"]);
        machine.write("next", &trust);
        fs::rename(machine.path("next"), machine.path(config)).unwrap();
        client.expect(&scout, &[]);
        machine.write(config, format!("{ULTRA}{trust}"));
        client.expect(&scout, &["unsupported-effort"]);
        fs::remove_file(machine.path(config)).unwrap();
        client.expect(&scout, &[]);
    }
}

#[test]
fn agents_are_followed_into_new_folders_and_through_renames() {
    let machine = Machine::new("# .codex/config.toml");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(CONFIG));
    client.expect(&machine.path(CONFIG), &[]);
    let (old, new) = (".codex/agents/team/a.toml", ".codex/agents/crew/a.toml");
    machine.write(old, format!("{AGENT}color = 1\n"));
    client.expect(&machine.path(old), &["unknown-key"]);
    fs::rename(machine.path(".codex/agents/team"), machine.path(".codex/agents/crew")).unwrap();
    client.expect(&machine.path(old), &[]);
    client.expect(&machine.path(new), &["unknown-key"]);
    machine.write(new, AGENT);
    client.expect(&machine.path(new), &[]);
}

#[test]
fn a_branch_switch_may_remove_the_whole_folder_and_bring_another() {
    let machine = Machine::new(LUNA_AGENT);
    let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
    let saved = client.open(&scout);
    client.change(&scout, json!([{ "text": saved + "# Not saved, so it outlasts its file.\n" }]));
    client.expect(&scout, &[]);
    for (text, rules) in [(ULTRA, &["unsupported-effort"][..]), ("", &[]), (ULTRA, &["unsupported-effort"])] {
        fs::remove_dir_all(machine.path(".codex")).unwrap();
        machine.write(CONFIG, text);
        client.expect(&scout, rules);
    }
}

#[test]
fn a_layer_that_appears_above_counts() {
    let machine = Machine::new(&LUNA_AGENT.replace(".codex", "sub/.codex"));
    let (scout, mut client) = (machine.path("sub/.codex/agents/scout.toml"), serve(&machine, "0.177.4"));
    client.open(&scout);
    client.expect(&scout, &[]);
    machine.write(CONFIG, ULTRA);
    client.expect(&scout, &["unsupported-effort"]);
}

#[test]
fn a_missing_file_may_come_later() {
    let machine = Machine::new("# .codex/config.toml\nmodel_instructions_file = \"../docs/new/base.md\"");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(CONFIG));
    client.expect(&machine.path(CONFIG), &["missing-file"]);
    machine.write("docs/new/base.md", "Be brief.");
    client.expect(&machine.path(CONFIG), &[]);
}

#[test]
fn the_unchanged_tab_of_a_deleted_file_counts_only_once_it_is_edited() {
    let declared = "# .codex/config.toml\nagents.scout.config_file = '../scout.toml'\n# ./scout.toml\nAGENT";
    let machine = Machine::new(declared);
    let (config, scout, mut client) =
        (machine.path(CONFIG), machine.path("scout.toml"), serve(&machine, "0.177.4"));
    client.open(&scout);
    client.expect(&scout, &[]);
    fs::remove_file(&scout).unwrap();
    client.expect(&config, &["missing-file"]);
    client.change(&scout, json!([{ "text": format!("{AGENT}# back\n") }]));
    client.expect(&config, &[]);
    client.change(&scout, json!([{ "text": AGENT }]));
    client.expect(&config, &["missing-file"]);
    machine.write("scout.toml", AGENT);
    client.expect(&config, &[]);
}

#[test]
fn a_moved_file_does_not_duplicate_its_old_tab_even_after_a_reload_or_a_restart() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let (old, new, faulty) =
        (machine.path(SCOUT), machine.path(".codex/agents/z.toml"), format!("{AGENT}color = 1\n"));
    let mut client = serve(&machine, "0.177.4");
    client.open(&old);
    // Another program changes the file, and the editor loads it again.
    machine.write(SCOUT, faulty.replace('\n', "\r\n"));
    machine.write(CONFIG, "modle = 1");
    client.expect(&machine.path(CONFIG), &["unknown-key"]);
    client.change(&old, json!([{ "text": faulty }]));
    client.expect(&old, &["unknown-key"]);
    fs::rename(&old, &new).unwrap();
    client.expect(&old, &[]);
    client.expect(&new, &["unknown-key"]);

    let mut restarted = serve(&machine, "0.177.4");
    restarted.open_as(&old, &faulty);
    restarted.save(&old);
    restarted.expect(&old, &[]);
    restarted.expect(&new, &["unknown-key"]);
}

#[test]
fn the_disk_beats_an_unchanged_tab_which_then_gets_no_edits() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
    client.open(&scout);
    client.expect(&scout, &[]);
    fs::remove_dir_all(machine.path(".codex")).unwrap();
    machine.write(SCOUT, format!("color = 1\n{AGENT}"));
    client.expect(&scout, &["unknown-key"]);
    let fix = client.action(&scout, &json!({ "line": 0, "character": 0 }), "Remove `color`");
    assert!(fix["edit"].is_null());
    client.run(&fix);
    client.wait_until("the refusal", |client| client.messages().concat().contains("load it again"));
    client.change(&scout, json!([{ "text": format!("{AGENT}# typed\n") }]));
    client.expect(&scout, &[]);
}
