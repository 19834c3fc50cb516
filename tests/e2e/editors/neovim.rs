use std::ffi::OsStr;

use super::terminal::Terminal;
use super::*;

const INIT: &str = "~/.config/nvim/init.lua";
const REFUSAL: &str = "every spawn";

fn neovim(machine: &Machine, file: &str, variables: &[(&str, &OsStr)]) -> Terminal {
    start(&editors("bin/nvim"), machine, file, variables)
}

/// The first is the oldest that the plugin supports.
fn both_releases() -> [PathBuf; 2] {
    [editors("../oldest-neovim/bin/nvim"), editors("bin/nvim")]
}

/// With the documented two lines, and a user's choice to see diagnostics in full.
fn start(program: &Path, machine: &Machine, file: &str, variables: &[(&str, &OsStr)]) -> Terminal {
    let plugin = repository("editors/neovim");
    let init = format!(
        "vim.opt.runtimepath:append({plugin:?})\nvim.lsp.enable('codex_agents')\n\
         vim.diagnostic.config({{ virtual_lines = true }})\nvim.o.cmdheight = 4\n"
    );
    let earlier = std::fs::read_to_string(machine.path(INIT)).unwrap_or_default();
    machine.write(INIT, init + &earlier);
    Terminal::start(machine, program, file, variables)
}

fn apply(neovim: &Terminal, title: &str) {
    neovim.press(&["gra"]);
    let menu = neovim.sees(&[title, "Type number"]);
    let (number, _) = menu.lines().find(|line| line.contains(title)).unwrap().split_once(':').unwrap();
    neovim.press(&[number, "Enter"]);
}

#[test]
fn both_headline_fixes_change_what_codex_spawns() {
    let machine = machine();
    assert!(spawned(&machine, "", "finder").unwrap_err().contains("Unknown model `gpt-5.6-luna`"));
    assert_eq!(spawned(&machine, "~/second", "scout").as_deref(), Ok("gpt-5.6-sol"));

    let neovim = neovim(&machine, CONFIG, &[]);
    neovim.sees(&["E agents", REFUSAL]);
    neovim.press(&["/luna", "Enter", "K"]);
    neovim.sees(&["multi_agent_version: v1", "$0.20 in", "Codex 0.146.0"]);
    apply(&neovim, "Swap gpt-5.6-luna for gpt-5.6-terra");
    neovim.stops_seeing(REFUSAL);

    neovim.command(&format!("edit {UNPINNED}"));
    neovim.sees(&["I name"]);
    apply(&neovim, "Add default_subagent_model = \"gpt-5.6-terra\"");
    // Neovim may be asking for Enter, if the file opened before the menu had gone.
    neovim.press(&["Enter"]);
    neovim.sees(&["config.toml [+]"]);
    neovim.command("buffer scout");
    neovim.sees(&["Reads code."]);
    neovim.press(&["Go", "model_reasoning_effort = \"", "C-x", "C-o"]);
    neovim.sees(&["medium", "xhigh"]);
    neovim.press(&["C-n", "C-n", "C-n", "C-y"]);
    neovim.escape_from("-- ");
    neovim.save_and_quit();
    assert_fixed(&machine);
}

#[test]
fn a_new_codex_changes_the_findings_with_no_restart() {
    let machine = machine();
    let neovim = neovim(&machine, CONFIG, &[]);
    neovim.sees(&["E agents", REFUSAL]);
    machine.link_codex(&installed::codex("0.177.4"));
    assert!(!neovim.sees(&["v1-model"]).contains("E:1"));
    neovim.press(&["/luna", "Enter", "K"]);
    neovim.sees(&["Codex 0.177.4"]);

    let seen = judge("0.177.4", &machine.root, "project", &["finder"]);
    assert_eq!(seen.spawns[0].child().unwrap().model, "gpt-5.6-luna");
}

#[test]
fn another_programs_change_to_the_config_reaches_an_open_agent() {
    let machine = machine();
    machine.write(CONFIG, "");
    machine.write(".codex/agents/scout.toml", format!("{AGENT}model = \"gpt-5.6-luna\"\n"));
    let neovim = neovim(&machine, ".codex/agents/scout.toml", &[]);
    neovim.sees(&["I model"]);
    machine.write(CONFIG, "model_reasoning_effort = \"ultra\"\n");
    neovim.sees(&["support effort `ultra`"]);
    machine.write(CONFIG, "");
    neovim.stops_seeing("ultra");
}

#[test]
fn it_starts_for_every_file_of_codexs_and_not_for_cargos() {
    for is_moved in [false, true] {
        let machine = machine();
        with_outlying_files(&machine);
        let home = machine.path("~/dotfiles/codex");
        if is_moved {
            std::fs::remove_file(machine.path("~/.codex")).unwrap();
        }
        let moved = Vec::from_iter(is_moved.then_some(("CODEX_HOME", home.as_os_str())));
        let neovim = neovim(&machine, "Cargo.toml", &moved);
        neovim.command("lua vim.schedule(function() print(#vim.lsp.get_clients({ _uninitialized = true }) .. ' servers') end)");
        neovim.sees(&["0 servers"]);
        for (file, word) in OUTLYING {
            neovim.command(&format!("edit {file}"));
            neovim.sees(&[&format!("`{word}`")]);
        }
        neovim.command("lua print(#vim.lsp.get_clients() .. ' server')");
        neovim.sees(&["1 server"]);
    }
}

#[test]
fn it_lists_the_agents_and_has_health_and_help() {
    let machine = machine();
    machine.write(CONFIG, "");
    machine.write(".codex/agents/scout.toml", format!("{AGENT}model = \"gpt-5.6-luna\"\n"));
    machine.write(".codex/agents/broken.toml", "name = \"broken\"\n");
    record_a_run(&machine, "", "scout");
    let neovim = neovim(&machine, "Cargo.toml", &[]);
    neovim.command("CodexAgents");
    neovim.sees(&[
        "Codex 0.146.0",
        "$0.02 · gpt-5.6-luna · $0.20/$1.20",
        "in 30 days",
        "Codex drops this agent",
    ]);
    neovim.press(&["/^scout", "Enter", "Enter"]);
    neovim.sees(&["Reads code."]);
    neovim.command("CodexAgentsRefresh");
    neovim.sees(&["Catalog: bundled with Codex 0.146.0"]);
    neovim.command("checkhealth codex_agents");
    neovim.sees(&["OK codex-agents-lsp", "OK Codex 0.146.0", "OK Codex has confirmed"]);
    neovim.command("help :CodexAgents");
    neovim.sees(&["List the agents for this file"]);
}

#[test]
fn only_the_users_own_settings_choose_the_program() {
    let machine = machine();
    let settings = |path: PathBuf| {
        format!(
            "vim.lsp.config('codex_agents', {{ settings = {{ codexAgents = {{ codexPath = {path:?} }} }} }})"
        )
    };
    machine.write(".nvim.lua", settings(machine.path("tools/codex")));
    machine.write(INIT, settings(installed::codex("0.177.4")));
    let neovim = neovim(&machine, CONFIG, &[]);
    neovim.sees(&["v1-model"]);
    assert!(!machine.path("tools/codex.ran").exists());
}

#[test]
fn it_checks_the_whole_repository_fixes_it_and_renames_an_agent() {
    for program in both_releases() {
        let machine = machine();
        let declared = "[agents.scout]\nconfig_file = \"agents/scout.toml\"\n";
        let nested = "packages/api/.codex/agents/api.toml";
        machine.write(CONFIG, declared);
        machine.write(".codex/agents/scout.toml", AGENT);
        machine.write(".codex/hooks.json", r#"{ "hooks": { "Stpo": [] } }"#);
        machine.write(nested, format!("{}color = \"red\"\n", AGENT.replace("scout", "api")));
        let neovim = start(&program, &machine, ".codex/hooks.json", &[]);
        neovim.sees(&["`Stpo`"]);
        neovim.command("lua vim.wait(60000, function() return vim.diagnostic.count()[1] end) print('errors: ' .. vim.diagnostic.count()[1])");
        neovim.sees(&["errors: 1"]);

        neovim.command("CodexAgentsFix unknown-key");
        // The oldest can't ask to confirm an edit, so it is taken to the changed file.
        if program == both_releases()[0] {
            assert!(!neovim.sees(&["api.toml [+]"]).contains("Error"));
        } else {
            neovim.sees(&["[Y]es"]);
            neovim.press(&["y"]);
        }
        neovim.command("edit .codex/agents/scout.toml");
        neovim.sees(&["I name"]);
        neovim.press(&["/scout", "Enter", "grn"]);
        neovim.sees(&["New Name: scout"]);
        neovim.press(&["C-u", "finder", "Enter"]);
        neovim.sees(&["finder.toml"]);
        neovim.save_and_quit();
        assert_eq!(machine.read(CONFIG), declared.replace("scout", "finder"));
        assert_eq!(machine.read(".codex/agents/finder.toml"), AGENT.replace("scout", "finder"));
        assert_eq!(machine.read(nested), AGENT.replace("scout", "api"));
    }
}

#[test]
fn the_helps_code_for_lenses_and_for_fixing_on_save_works() {
    for program in both_releases() {
        let machine = machine();
        let help = std::fs::read_to_string(repository("editors/neovim/doc/codex-agents.txt")).unwrap();
        let blocks =
            help.split(">lua\n").filter(|block| block.starts_with("    vim.api.nvim_create_autocmd"));
        machine.write(
            INIT,
            blocks.map(|block| block.split("\n<").next().unwrap()).collect::<Vec<_>>().join("\n"),
        );
        machine.write(CONFIG, "");
        machine.write(".codex/agents/scout.toml", format!("\n{AGENT}color = \"red\"\n"));
        let neovim = start(&program, &machine, ".codex/agents/scout.toml", &[]);
        neovim.sees(&["`color`", "dropped: line 5"]);
        neovim.command("write");
        neovim.stops_seeing("color");
        assert_eq!(machine.read(".codex/agents/scout.toml"), format!("\n{AGENT}"));
    }
}

#[test]
fn it_checks_an_administrators_requirements_and_installs_the_hook() {
    let machine = machine();
    machine.write("policy/requirements.toml", "allowed_sandbox_modes = ['read-only', 'workspace-wirte']\n");
    let neovim = neovim(&machine, "policy/requirements.toml", &[]);
    neovim.sees(&["Codex won't start"]);
    neovim.command("edit .codex/config.toml");
    neovim.sees(&[REFUSAL]);
    neovim.command("CodexAgentsHook install");
    neovim.sees(&["Added the hook"]);
    assert!(machine.read("~/.codex/hooks.json").contains("codex-agents-lsp"));
}

#[test]
fn a_fault_that_only_codex_knows_comes_on_saving_and_goes_when_it_is_mended() {
    let machine = machine();
    machine.link_codex(&installed::codex(installed::NEWEST));
    machine.write(CONFIG, "tui.keymap.global.copy = 'ctrl-y'\nmodle = 1\n");
    let neovim = neovim(&machine, CONFIG, &[]);
    neovim.sees(&["`modle`"]);
    let saved = std::time::Instant::now();
    neovim.command("%s/ctrl-y/C-c/ | write");
    neovim.sees(&["Codex won't start"]);
    println!("it came {:?} after saving", saved.elapsed());
    neovim.command("%s/C-c/ctrl-y/");
    neovim.stops_seeing("Codex won't start");
}
