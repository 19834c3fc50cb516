// Projects that come and go, the view's commands, and what only the real editor can show.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import { agent, AGENT_ROW, code, home, repository, runningServers, VIEW, workspaceOf } from "./session.mts";
import { QUIET, setSettings, until, write } from "./workbench.mts";

const { keyboard } = code.page;
const PROBLEMS = "#status\\.problems";
const shop = join(home, "shop");
const read = (file: string): string => readFileSync(join(shop, ".codex", file), "utf8");
const rows = async (): Promise<string[]> => code.page.locator(`${AGENT_ROW} .label-name`).allInnerTexts();

async function rowAt(...words: string[]): Promise<Locator> {
  // The tooltip of the last row that was clicked would cover its neighbours.
  await code.page.mouse.move(0, 0);
  await code.stopsSeeing(".workbench-hover");
  return code.sees(AGENT_ROW, ...words);
}

async function useRow(name: string, action: string): Promise<void> {
  const row = await rowAt(name);
  await row.hover();
  await row.locator(`[aria-label^="${action}"]`).click();
}

async function openRow(file: string, ...words: string[]): Promise<void> {
  await (await rowAt(...words)).locator(".label-name").click();
  await code.sees(".tab.active", file);
}

async function probe(...words: string[]): Promise<void> {
  await (await rowAt(...words)).locator(".label-name").click({ button: "right" });
  await code.chooseFromMenu("Probe");
}

test("a first run has a welcome, and says why a new agent isn't loaded", async () => {
  renameSync(join(home, ".codex/agents"), join(home, "own-agents"));
  setSettings("Machine", { "codexAgents.codexPath": process.env.NEW_CODEX });
  const fresh = repository("fresh", { "notes.txt": "Notes", ".codex": "" }, false);
  await code.window(fresh, join(fresh, "notes.txt"));
  await code.command("Focus on Codex Agents View");
  await code.sees(AGENT_ROW, ".codex is a file");
  await code.command("Codex Agents: New Agent");
  await code.pick("fresh", "fresh");
  await code.sees(".notification-list-item", ".codex is a file, but agents need a folder");

  rmSync(join(fresh, ".codex"));
  await (await code.sees(`${VIEW} .welcome-view .monaco-button`, "New Agent")).click();
  await code.pick("fresh", "fresh");
  await code.answer("name", "helper");
  await code.sees(AGENT_ROW, "Not loaded: not trusted");
  await code.sees(AGENT_ROW, "helper", "not loaded");
});

test("the model placeholder, and an effort's key, bring the list of values", async () => {
  await code.sees(".view-line", "When the parent");
  await keyboard.press("Tab");
  await keyboard.press("Tab");
  await keyboard.press("Control+Space");
  await code.sees(".suggest-widget .monaco-list-row", "gpt-6-luna");
  await keyboard.press("Escape");
  await keyboard.press("Escape");
  await keyboard.press("Control+End");
  await keyboard.type("model_reasoning_su");
  await code.sees(".suggest-widget .monaco-list-row.focused", "model_reasoning_summary");
  await keyboard.press("Enter");
  await code.sees(".suggest-widget .monaco-list-row", "concise");
  await keyboard.press("Escape");
  await keyboard.type("de");
  await code.sees(".suggest-widget .monaco-list-row.focused", "detailed");
  await keyboard.press("Enter");
  await code.saveAll();
});

test("Enter after a whole value starts a new line", async () => {
  await keyboard.press("Control+End");
  await keyboard.type("\nfeatures.apps = fals");
  await code.sees(".suggest-widget .monaco-list-row.focused", "false");
  await keyboard.type("e\n# next");
  await code.saveAll();
  assert.match(readFileSync(join(home, "fresh/.codex/agents/helper.toml"), "utf8"), /apps = false\n# next/);
});

test("two projects are named, with failures first and personal agents marked", async () => {
  renameSync(join(home, "own-agents"), join(home, ".codex/agents"));
  write(join(home, ".codex/agents/personal.toml"), agent("mine"));
  repository("shop", {
    "notes.txt": "Notes",
    ".codex/config.toml": '[agents.table]\nconfig_file = "roles/table.toml"\n',
    ".codex/roles/table.toml": agent("table"),
    ".codex/agents/a.toml": agent("able"),
    ".codex/agents/typo.toml": agent("typo", 'model = "gpt-6-lunna"\n'),
    ".codex/agents/z.toml": agent("zany", 'color = "red"\n'),
  });
  const blog = repository("blog", { "site/.codex/agents/writer.toml": agent("writer", 'color = "blue"\n') });
  setSettings("Machine", {
    "codexAgents.codexPath": process.env.NEW_CODEX,
    "editor.codeActionsOnSave": { "source.fixAll.codexAgents": "explicit" },
  });
  setSettings("User", { ...QUIET, "security.workspace.trust.enabled": false });
  await code.window(workspaceOf("team", blog, shop), join(shop, "notes.txt"));
  await code.command("Focus on Codex Agents View");
  await code.enlargeView("Codex Agents");
  await code.sees(AGENT_ROW, "blog/site", "1 error");
  await code.sees(AGENT_ROW, "mine", "personal");
  await code.sees(`${AGENT_ROW}:has(.codicon-warning)`, "typo");
  const names = await rows();
  assert.deepEqual(names.slice(names.indexOf("shop")).slice(0, 7), [
    "shop",
    "Parent",
    "zany",
    "typo",
    "able",
    "table",
    "mine",
  ]);
});

test("a server that dies brings its findings back, and one that keeps dying says so", async () => {
  // An earlier window's may still be running.
  const others = runningServers().slice(0, -1);
  const ours = (): string[] => runningServers().filter((id) => !others.includes(id));
  const kill = (ids: string[]): unknown => spawnSync("kill", ["-KILL", ...ids]);
  await code.sees(`${PROBLEMS}[aria-label*="Errors: 2"]`);
  kill(ours());
  write(join(shop, ".codex/agents/late.toml"), agent("late", 'color = "red"\n'));
  await code.sees(`${PROBLEMS}[aria-label*="Errors: 3"]`);
  await code.sees(AGENT_ROW, "late", "dropped");

  // Some of these die while they start.
  await until(async () => {
    kill(ours());
    return code.page.locator(".statusbar-item", { hasText: "Codex Agents stopped" }).isVisible();
  });
  await code.sees(".notification-list-item", "the server keeps crashing");
  assert.equal(await code.page.locator(".notification-list-item").count(), 1);
  await code.command("Notifications: Clear All Notifications");
  rmSync(join(shop, ".codex/agents/late.toml"));
  await (await code.sees(`${VIEW} .welcome-view .monaco-button`, "Restart Server")).click();
  await code.sees(`${PROBLEMS}[aria-label*="Errors: 2"]`);
  await code.sees(".statusbar-item", "· confirmed");
  await code.sees(AGENT_ROW, "zany", "dropped");
  await code.sees(AGENT_ROW, "blog/site", "1 error");
  await code.sees(AGENT_ROW, "shop", "1 error, 1 warning");
  assert.equal(ours().length, 1);
});

test("a row shows why its agent fails, whose rule is explained offline", async () => {
  await useRow("zany", "Show Why");
  await (await code.sees(".monaco-hover a", "unknown-key")).click();
  await code.sees(".tab.active", "unknown-key.md");
  await code.command("View: Close All Editors");
});

test("a probe that Codex refuses is a warning, with its whole reason and the way to it", async () => {
  await probe("zany");
  const warning = await code.sees(".notification-list-item.expanded:has(.codicon-warning)", "dropped “zany”");
  await warning.locator(".monaco-button", { hasText: "Show Why" }).click();
  await code.sees(".monaco-hover", "color");
  await code.command("View: Close All Editors");
});

test("a project's fixes are ticked whole, the safe ones at first, and a file is fixed on save", async () => {
  await useRow("shop", "Fix Project");
  await code.pick("Safe and unsafe", "may change");
  await code.sees('.quick-input-list .monaco-list-row[aria-checked="true"]', "z.toml");
  await code.sees('.quick-input-list .monaco-list-row[aria-checked="false"]', "typo.toml");
  await (await code.sees('.quick-input-titlebar [aria-label="Show the Diff"]')).click();
  await code.sees(".multiDiffEditor .view-line", "color");
  await code.screenshot("the fixes of a project");
  await (await code.sees(".quick-input-action .monaco-button", "OK")).click();
  await code.sees(`${AGENT_ROW}:has(.codicon-pass)`, "zany", "unsaved");
  assert.match(read("agents/z.toml"), /color/);
  await code.saveAll();
  await until(() => read("agents/z.toml") === agent("zany"));
  assert.match(read("agents/typo.toml"), /lunna/);

  await code.stopsSeeing(`${AGENT_ROW}:has-text("1 error, 1 warning")`);
  await openRow("writer.toml", "writer");
  await code.sees(".squiggly-error");
  await keyboard.press("Control+s");
  await until(
    () => readFileSync(join(home, "blog/site/.codex/agents/writer.toml"), "utf8") === agent("writer"),
  );
  await code.sees(`${AGENT_ROW}:has(.codicon-pass)`, "writer");
  await code.stopsSeeing(`${AGENT_ROW}:has-text("1 error")`);
  await code.stopsSeeing(`${AGENT_ROW}:has-text("unsaved")`);
});

test("a row changes its agent's model, and has Codex spawn it", async () => {
  await useRow("typo", "Change Model");
  await code.sees(".quick-input-title", "Pin typo");
  await code.pick("gpt-6-luna", "$0.10/$0.50");
  await code.sees(".tab.active.dirty", "typo.toml");
  await code.sees(AGENT_ROW, "typo", "unsaved");
  await code.saveAll();
  await code.stopsSeeing(`${AGENT_ROW}:has-text("unsaved")`);
  await code.stopsSeeing(`${AGENT_ROW}:has-text("1 warning")`);
  await probe("typo", "$0.10/$0.50");
  await code.sees(".notification-list-item", "typo", "gpt-6-luna");
  await code.command("Notifications: Clear All Notifications");
});

test("Undo after a fix to another file takes back the fix, and not the typing", async () => {
  const before = read("config.toml");
  await openRow("a.toml", "able", "$");
  await code.goTo(4, 1);
  await keyboard.insertText("# typed");
  await code.apply("Add default_subagent_model");
  await code.sees(".tab.active", "config.toml");
  await code.sees(".view-line", "default_subagent_model");
  await keyboard.press("Control+z");
  await code.stopsSeeing('.view-line:has-text("default_subagent_model")');
  await code.saveAll();
  await until(() => read("agents/a.toml") === agent("able", "# typed"));
  assert.equal(read("config.toml"), before);
});

test("F2 renames an agent, its table and its file", async () => {
  await openRow("table.toml", "table");
  await code.goTo(1, 10);
  await keyboard.press("F2");
  await (await code.sees(".rename-input")).fill("desk");
  await keyboard.press("Enter");
  await code.sees(".tab.active", "desk.toml");
  await code.saveAll();
  await until(() => read("config.toml") === '[agents.desk]\nconfig_file = "roles/desk.toml"\n');
  assert.equal(read("roles/desk.toml"), agent("desk"));
});

test("the tab of a moved file doesn't count, even after a restart", async () => {
  renameSync(join(shop, ".codex/roles/desk.toml"), join(shop, ".codex/roles/desk.old"));
  await code.sees(AGENT_ROW, "desk", "dropped");
  const before = runningServers();
  await code.command("Codex Agents: Restart Server");
  await until(() => runningServers().some((id) => !before.includes(id)));
  await code.sees(`${PROBLEMS}[aria-label*="Errors: 1"]`);
  await code.sees(AGENT_ROW, "desk", "dropped");
});

test("a new agent can't take another's name, and Parent opens its config", async () => {
  await code.command("Codex Agents: New Agent");
  await code.sees(".quick-input-list .monaco-list-row", "blog/site");
  await code.pick("shop", "shop");
  await code.sees(".quick-input-title", "name");
  await (await code.sees(".quick-input-box input")).fill("able");
  await code.sees(".quick-input-message", "a.toml already has an agent of this name");
  await keyboard.press("Escape");
  await code.sees(".statusbar-item", "· confirmed");
  await code.sees(AGENT_ROW, "shop", "1 error");
  await openRow("config.toml", "Parent");
});

test("the hook is installed by a path that outlasts an update", async () => {
  await code.command("Codex Agents: Manage the Hook");
  await code.pick("Install for me", "every project");
  await code.sees(".notification-list-item", "Added the hook to ~/.codex/hooks.json", "Check Status");
  assert.match(readFileSync(join(home, ".codex/hooks.json"), "utf8"), /globalStorage/);
  await code.command("Codex Agents: Manage the Hook");
  await code.pick("Uninstall for me", "Uninstall for me");
  await code.sees(".notification-list-item", "Removed the hook");
  await code.command("Notifications: Clear All Notifications");
});

test("a live probe asks first, and leads to the server that fails", async () => {
  const blog = join(home, "blog/site");
  write(join(blog, ".codex/config.toml"), `[mcp_servers.quits]\ncommand = "touch"\nargs = ["${blog}/ran"]\n`);
  await code.command("Codex Agents: Probe MCP Servers");
  await code.sees(".quick-input-title", "Which project");
  await code.pick("blog/site", "blog/site");
  const question = await code.sees(".monaco-dialog-box", "“quits”: “touch”");
  assert.ok(!existsSync(join(blog, "ran")));
  await question.locator(".monaco-button", { hasText: "Run Them" }).click();
  await code.sees(".notification-list-item", "“quits” failed", "Show Why");
  assert.ok(existsSync(join(blog, "ran")));
  await code.command("Notifications: Clear All Notifications");
});

test("keys aren't red in a light theme, nor icons white in high contrast", async () => {
  const colourOf = async (selector: string, ...words: string[]): Promise<string> =>
    (await code.sees(selector, ...words)).evaluate((element) => getComputedStyle(element).color);
  await code.useTheme("Light Modern", "vs");
  await until(async () => (await colourOf(".view-line span span", "model")) === "rgb(0, 16, 128)");
  await code.useTheme("Dark High Contrast", "hc-black");
  for (const icon of ["error", "pass"]) {
    assert.notEqual(await colourOf(`${AGENT_ROW} .codicon-${icon}`), "rgb(255, 255, 255)");
  }
});

test("the log is on, and a removed folder takes its findings along", async () => {
  await code.command("Codex Agents: Show Log");
  await code.sees(".output-view .view-line, .part.panel .view-line", "[info]");
  await code.command("View: Close All Editors");
  // The first folder stays, or VS Code would start the extension again.
  workspaceOf("team", join(home, "blog"), join(home, "fresh"));
  await code.sees(AGENT_ROW, "fresh");
  await code.stopsSeeing(`${AGENT_ROW}:has-text("zany")`);
  await code.stopsSeeing(`${PROBLEMS}[aria-label*="Errors"]`);
});

test("with no Codex, the status bar leads to the setting", async () => {
  setSettings("Machine", { "codexAgents.codexPath": join(home, "no-codex") });
  await (await code.sees(".statusbar-item", "(assumed) · not confirmed")).click();
  await code.sees(".settings-editor .setting-item", "Codex Path");
});
