// The headline fixes, and what a repository may and may not choose.

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENT_ROW, code, home, runningServers } from "./session.mts";
import { setSettings, until, write } from "./workbench.mts";

const project = process.cwd();
const { keyboard } = code.page;

test("Cargo.toml is highlighted, and starts no server", async () => {
  await code.window(join(home, "plain"), join(home, "plain/Cargo.toml"));
  await code.sees(".view-line span span:not(.mtk1)", "model");
  await code.command("Developer: Show Running Extensions");
  await code.sees(".runtime-extensions-editor .monaco-list-row", "Codex Agents", "Activation");
  assert.deepEqual(runningServers(), []);
});

test("a Luna default is an error in Restricted Mode, by the Codex in OpenAI's extension", async () => {
  await code.window(project, join(project, ".codex/config.toml"));
  await code.sees(".statusbar-item", "Restricted Mode");
  await code.sees(".statusbar-item", "Codex 0.146.0 · confirmed");
  assert.notDeepEqual(runningServers(), []);
  await code.sees(".squiggly-error");
  await code.command("Focus on Codex Agents View");
  await code.sees(AGENT_ROW, "finder", "won't spawn");
  await code.goTo(2, 78);
  await code.hover("every spawn", "multi_agent_version: v1", "$0.20 in", "From another extension");
});

test("the fix swaps in Terra", async () => {
  await keyboard.press("Escape");
  await code.apply("Swap gpt-5.6-luna for gpt-5.6-terra");
  await code.stopsSeeing(".squiggly-error");
  await code.sees(AGENT_ROW, "finder", "gpt-5.6-terra");
  await code.saveAll();
});

test("a new agent is sound and cheap", async () => {
  await code.command("Codex Agents: New Agent");
  await code.sees(".quick-input-title", "Where");
  await code.pick("Personal", "Personal");
  await code.sees(".quick-input-title", "name");
  const name = await code.sees(".quick-input-box input");
  await name.fill("personal");
  await code.sees(".quick-input-message", "already exists");
  await name.fill("reviewer");
  await code.sees(".quick-input-message", "to confirm");
  await keyboard.press("Enter");
  await code.sees(".codelens-decoration", "gpt-5.6-terra");
  await code.sees(AGENT_ROW, "reviewer", "gpt-5.6-terra");
  await code.stopsSeeing(".tab.dirty");
});

test("a restart and a refresh keep the answers", async () => {
  const before = runningServers();
  await code.command("Codex Agents: Restart Server");
  await until(() => runningServers().some((id) => !before.includes(id)));
  await code.command("Codex Agents: Refresh Models");
  await code.sees(".notification-list-item", "Catalog: bundled with Codex 0.146.0");
  await code.command("Notifications: Show Notifications");
  // The folder's settings ask for new prices, and with no network a try would be reported here.
  assert.doesNotMatch(await (await code.sees(".notifications-center", "Catalog")).innerText(), /Prices were/);
  await code.command("Notifications: Clear All Notifications");
  await code.sees(".codelens-decoration", "gpt-5.6-terra");
});

test("the user's choice of Codex applies with no restart, and so does taking it back", async () => {
  setSettings("Machine", { "codexAgents.codexPath": process.env.NEW_CODEX });
  await code.sees(".statusbar-item", "Codex 0.177.4");
  setSettings("Machine", {});
  await code.sees(".statusbar-item", "Codex 0.146.0");
});

test("the project's own codex was not run, though PATH and the folder's settings name it", () => {
  assert.ok(!existsSync(join(project, "tools/codex.ran")));
  // To a window on another folder, it would be just the first Codex on the user's PATH.
  rmSync(join(project, "tools/codex"));
});

test("the view shows runs, and opens an agent that then gets a default model", async () => {
  await code.window(join(home, "second"), join(home, "plain/Cargo.toml"));
  await code.sees(".statusbar-item", "Codex 0.146.0");
  await code.command("Focus on Codex Agents View");
  await code.sees(AGENT_ROW, "$1 in 30 days");
  await (await code.sees(AGENT_ROW, "scout", "gpt-5.6-sol")).click();
  await code.sees(".squiggly-info");
  await code.goTo(1, 10);
  await code.apply('Add default_subagent_model = "gpt-5.6-terra"');
  await code.sees(".tab.active", "config.toml");
  await (await code.sees(AGENT_ROW, "scout", "gpt-5.6-terra")).click();
  await code.sees(".codelens-decoration", "gpt-5.6-terra");
});

test("an effort is completed", async () => {
  await code.goTo(4, 1);
  await keyboard.insertText("model_reasoning_effort = xh");
  await keyboard.press("Control+Space");
  await code.sees(".suggest-widget .monaco-list-row.focused", "xhigh");
  await keyboard.press("Enter");
  await code.sees(".view-line", '"xhigh"');
  await code.saveAll();
});

test("an empty window checks the Codex home, and files outside any .codex", async () => {
  const third = join(home, "third");
  write(
    join(third, ".codex/config.toml"),
    '[agents.x]\ndescription = "d"\nconfig_file = "../roles/x.toml"\n',
  );
  write(join(third, ".codex/agents-lsp.toml"), "settings_typo = 1\n");
  write(join(third, "roles/x.toml"), "declared_typo = 1\n");
  await code.window(undefined, join(home, ".codex/agents/personal.toml"));
  await code.sees(".squiggly-error");
  await code.command("Focus on Codex Agents View");
  await code.sees(AGENT_ROW, "personal", "dropped");
  write(join(third, ".codex/hooks.json"), '{ "hooks": { "hook_typo": [] } }');
  await code.command("Focus on Problems View");
  for (const [file, word] of [
    [join(third, "roles/x.toml"), "declared_typo"],
    [join(third, ".codex/agents-lsp.toml"), "settings_typo"],
    [join(third, ".codex/hooks.json"), "hook_typo"],
    [join(home, "dotfiles/codex/fast.config.toml"), "profile_typo"],
  ]) {
    await code.open(file);
    await code.sees(".markers-panel .monaco-list-row", word);
  }
});
