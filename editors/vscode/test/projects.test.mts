// Projects that come and go, the view's commands, and what only the real editor can show.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agent, AGENT_ROW, code, home, repository, runningServers, VIEW, workspaceOf } from "./session.mts";
import { MOMENT, repeatUntilItWorks, setSettings, until, write } from "./workbench.mts";

const { keyboard } = code.page;
const PROBLEMS = "#status\\.problems";
const shop = join(home, "shop");
const read = (file: string): string => readFileSync(join(shop, ".codex", file), "utf8");
const rows = async (): Promise<string[]> => code.page.locator(`${AGENT_ROW} .label-name`).allInnerTexts();

/** A click is lost if the view's rows change just then. */
function clickUntil(click: () => Promise<void>, selector: string, hasText = ""): Promise<void> {
  const effect = code.page.locator(selector, { hasText }).filter({ visible: true }).first();
  return repeatUntilItWorks(async () => {
    // The tooltip of the last row that was clicked would cover its neighbours.
    await code.page.mouse.move(0, 0);
    await click();
    await effect.waitFor({ timeout: MOMENT });
  });
}

async function useRow(name: string, action: string, selector: string, words?: string): Promise<void> {
  const click = async (): Promise<void> => {
    const row = await code.sees(AGENT_ROW, name);
    await row.hover();
    await row.locator(`[aria-label^="${action}"]`).click({ timeout: MOMENT });
  };
  await clickUntil(click, selector, words);
}

async function openRow(file: string, ...words: string[]): Promise<void> {
  await clickUntil(async () => (await code.sees(AGENT_ROW, ...words)).click(), ".tab.active", file);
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
  await code.sees(AGENT_ROW, "zany", "dropped");
  assert.equal(ours().length, 1);
});

test("a row shows why its agent fails, whose rule is explained offline", async () => {
  await useRow("zany", "Show Why", ".monaco-hover a", "unknown-key");
  await (await code.sees(".monaco-hover a", "unknown-key")).click();
  await code.sees(".tab.active", "unknown-key.md");
  await code.command("View: Close All Editors");
});

test("a project is fixed after a preview, and a file on save", async () => {
  await useRow("shop", "Fix Project", ".quick-input-box");
  await code.pick("Safe fixes", "one reading");
  await (await code.sees(".bulk-edit-panel .monaco-list-row", "z.toml")).locator("input").check();
  assert.match(read("agents/z.toml"), /color/);
  await (await code.sees(".bulk-edit-panel .monaco-button", "Apply")).click();
  await code.sees(`${AGENT_ROW}:has(.codicon-pass)`, "zany");
  await code.sees(".tab.dirty", "z.toml");
  await code.saveAll();
  await until(() => read("agents/z.toml") === agent("zany"));

  setSettings("Machine", {
    "codexAgents.codexPath": process.env.NEW_CODEX,
    "editor.codeActionsOnSave": { "source.fixAll.codexAgents": "explicit" },
  });
  await openRow("writer.toml", "writer");
  await code.sees(".squiggly-error");
  // The setting takes a moment to arrive.
  await until(async () => {
    await keyboard.press("Control+s");
    await code.page.waitForTimeout(500);
    return readFileSync(join(home, "blog/site/.codex/agents/writer.toml"), "utf8") === agent("writer");
  });
});

test("a row changes its agent's model, and has Codex spawn it", async () => {
  await useRow("typo", "Change Model", ".quick-input-box");
  await code.pick("gpt-6-luna", "$0.10/$0.50");
  await code.sees(".tab.active.dirty", "typo.toml");
  await code.saveAll();
  const row = await code.sees(AGENT_ROW, "typo", "$0.10/$0.50");
  const probe = async (): Promise<void> => {
    await keyboard.press("Escape");
    await row.click({ button: "right", timeout: MOMENT });
    await code.chooseFromMenu("Probe");
  };
  await clickUntil(probe, ".notification-list-item", "gpt-6-luna");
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
  await code.pick("shop", "shop");
  await code.sees(".quick-input-title", "name");
  await (await code.sees(".quick-input-box input")).fill("able");
  await code.sees(".quick-input-message", "a.toml already has an agent of this name");
  await keyboard.press("Escape");
  await openRow("config.toml", "Parent");
});

test("the hook is installed by a path that outlasts an update", async () => {
  await code.command("Codex Agents: Manage the Hook");
  await code.pick("Install for me", "every project");
  await code.sees(".notification-list-item", "Added the hook");
  assert.match(readFileSync(join(home, ".codex/hooks.json"), "utf8"), /globalStorage/);
  await code.command("Codex Agents: Manage the Hook");
  await code.pick("Uninstall for me", "Uninstall for me");
  await code.sees(".notification-list-item", "Removed the hook");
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
