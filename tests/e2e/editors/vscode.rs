//! Packages and installs the extension, and has `editors/vscode/test` use it in code-server.

use serde_json::json;

use super::*;

/// Stand-ins for OpenAI's extension, which holds the only Codex, and for another TOML extension.
fn add_other_extensions(machine: &Machine) {
    let folder = |name: &str| format!("~/.local/share/code-server/extensions/{name}-1.0.0");
    let add = |publisher: &str, name: &str, code: &str| {
        let manifest = json!({
            "publisher": publisher, "name": name, "version": "1.0.0", "engines": { "vscode": "^1.91.0" },
            "main": "main.js", "activationEvents": ["onLanguage:toml"],
            "capabilities": { "untrustedWorkspaces": { "supported": true } },
            "contributes": { "languages": [{ "id": "toml", "extensions": [".toml"] }] },
        });
        let folder = folder(&format!("{publisher}.{name}"));
        machine.write(&format!("{folder}/package.json"), manifest.to_string());
        machine.write(&format!("{folder}/main.js"), code);
    };
    let hover = "{ provideHover: () => ({ contents: ['From another extension'] }) }";
    add("other", "toml", &format!("require('vscode').languages.registerHoverProvider('toml', {hover})"));
    add("openai", "chatgpt", "");
    let builds = machine.path(&format!("{}/bin/linux-{}", folder("openai.chatgpt"), std::env::consts::ARCH));
    std::fs::create_dir_all(&builds).unwrap();
    std::fs::rename(machine.root.join("bin/codex"), builds.join("codex")).unwrap();
}

/// Every way in which a folder's settings could name a program.
fn add_workspace_settings(machine: &Machine) {
    let program = machine.path("tools/codex");
    let named = json!({ "codexPath": program, "fallbackCodexPath": program, "updatePrices": true });
    let mut section = named.clone();
    section["codexAgents"] = named;
    let settings = json!({
        "codexAgents": section, "codexAgents.codexPath": program, "codexAgents.fallbackCodexPath": program,
        "codexAgents.updatePrices": true,
    });
    machine.write(".vscode/settings.json", settings.to_string());
}

/// Installs the packaged extension, and runs a script of `editors/vscode/test`.
fn run_in_vscode(machine: &Machine, script: &str) {
    let vsix = machine.root.join("extension.vsix");
    let mut package = Command::new("npm");
    package.args(["run", "package", "--", "--server", SERVER, "--out"]).arg(&vsix);
    output_of(package.current_dir(repository("editors/vscode")));

    let (node, code_server) = (editors("bin/node"), editors("share/code-server/out/node/entry.js"));
    output_of(isolated(machine, &node).arg(&code_server).arg("--install-extension").arg(&vsix));
    let mut tests = isolated(machine, &node);
    tests.arg(repository("editors/vscode/test").join(script));
    tests.env("CODE_SERVER", code_server).env("NEW_CODEX", installed::codex("0.177.4"));
    println!("{}", output_of(tests.env("SCREENSHOTS", repository("target/screenshots"))));
}

#[test]
#[ignore = "it rewrites the manual's pictures"]
fn pictures() {
    run_in_vscode(&Machine::new("# ~/.codex/config.toml"), "pictures.mts");
}

#[test]
fn the_packaged_extension_does_it_all() {
    let machine = machine();
    machine.write(
        "~/.codex/agents/personal.toml",
        format!("personal_typo = 1\n{}", AGENT.replace("scout", "personal")),
    );
    machine.write("~/plain/Cargo.toml", "model = half-typed\n");
    record_a_run(&machine, "~/second", "scout");
    add_other_extensions(&machine);
    add_workspace_settings(&machine);
    // VS Code takes its PATH from a login shell.
    machine.write("~/.profile", format!("PATH='{}':$PATH\n", machine.path("tools").display()));

    run_in_vscode(&machine, "all.mts");

    assert_fixed(&machine);
    assert_eq!(spawned(&machine, "", "reviewer").as_deref(), Ok("gpt-5.6-terra"));
}
