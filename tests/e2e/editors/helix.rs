use super::terminal::Terminal;
use super::*;

fn install(machine: &Machine) {
    let shipped = std::fs::read(repository("editors/helix/languages.toml")).unwrap();
    machine.write("~/.config/helix/languages.toml", shipped);
}

fn helix(machine: &Machine, file: &str) -> Terminal {
    install(machine);
    Terminal::start(machine, &editors("bin/hx"), file, &[])
}

/// It must be the first in the menu.
fn apply(helix: &Terminal, title: &str) {
    helix.press(&["Space", "a"]);
    helix.sees(&[title]);
    helix.press(&["Enter"]);
    helix.stops_seeing(title);
}

#[test]
fn both_headline_fixes_change_what_codex_spawns() {
    let machine = machine();
    let helix = helix(&machine, CONFIG);
    helix.sees(&["●"]);
    helix.press(&["/luna", "Enter"]);
    helix.sees(&["every spawn"]);
    helix.press(&["Space", "k"]);
    helix.sees(&["multi_agent_version: v1", "$0.20 in", "Codex 0.146.0"]);
    helix.escape_from("multi_agent_version: v1");
    apply(&helix, "Swap gpt-5.6-luna for gpt-5.6-terra");
    helix.stops_seeing("●");

    helix.command(&format!("open {UNPINNED}"));
    helix.sees(&["Reads code.", "●"]);
    apply(&helix, "Add default_subagent_model = \"gpt-5.6-terra\"");
    helix.sees(&["Changed .codex/config.toml"]);
    helix.press(&["geo", "model_reasoning_effort = \"xh", "C-x"]);
    helix.sees(&["xhigh  value"]);
    helix.press(&["Tab", "Enter"]);
    helix.escape_from(" INS ");
    helix.save_and_quit();
    assert_fixed(&machine);
}

#[test]
fn every_file_of_codexs_gets_findings_and_cargos_gets_none() {
    let machine = machine();
    with_outlying_files(&machine);
    let helix = helix(&machine, "Cargo.toml");
    for (file, word) in OUTLYING {
        helix.command(&format!("open {file}"));
        helix.sees(&[&format!("`{word}`")]);
    }
    // The server had this file before the others, so it has said all that it will.
    helix.command("open Cargo.toml");
    assert!(!helix.sees(&["half-typed"]).contains('●'));
}

#[test]
fn highlighting_and_the_stock_servers_stay() {
    let machine = machine();
    install(&machine);
    let health = output_of(isolated(&machine, editors("bin/hx")).args(["--health", "toml"]));
    for words in ["codex-agents", "taplo", "tombi"] {
        assert!(health.contains(words), "{health}");
    }
    assert!(health.lines().any(|line| line.contains("Highlight queries") && line.contains('✓')), "{health}");
}

#[test]
fn a_projects_settings_lead_to_none_of_its_programs() {
    let machine = machine();
    let program = machine.path("tools/codex");
    machine.write(
        ".helix/languages.toml",
        format!("[language-server.codex-agents]\nconfig.codexPath = {program:?}"),
    );
    helix(&machine, CONFIG).sees(&["is not run"]);
    assert!(!machine.path("tools/codex.ran").exists());
}

#[test]
fn the_menu_has_every_swap_first_and_config_file_follows_a_move() {
    let machine = machine();
    machine.write(CONFIG, "[agents.scout]\nconfig_file = \"agents/scout.toml\"\n");
    machine.write(".codex/agents/scout.toml", format!("model = \"gpt-5.6-luna\"\n{AGENT}"));
    machine.write(".codex/hooks.json", r#"{ "hooks": { "Stpo": [] } }"#);
    let helix = helix(&machine, ".codex/agents/scout.toml");
    helix.sees(&["●"]);
    helix.press(&["Space", "a"]);
    let menu = helix.sees(&["Swap ", "Pin ", "Allow "]);
    assert!(menu.rfind("Swap ").max(menu.rfind("Pin ")) < menu.find("Allow "), "{menu}");
    helix.escape_from("Allow ");
    helix.command("move .codex/agents/moved.toml");
    helix.sees(&["moved.toml"]);
    helix.command("open .codex/hooks.json");
    helix.sees(&["Stpo", "●"]);
    helix.save_and_quit();
    assert_eq!(machine.read(CONFIG), "[agents.scout]\nconfig_file = \"agents/moved.toml\"\n");
}
