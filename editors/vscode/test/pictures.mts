// Takes the manual's pictures, and those for judging the view by eye: `tests/e2e/run --ignored pictures`.

import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENT_ROW, code, home, repository, VIEW, workspaceOf } from "./session.mts";
import { QUIET, setSettings, write } from "./workbench.mts";

const media = join(import.meta.dirname, "../media");

function agent(name: string, about: string, rest = ""): [string, string] {
  const text = `name = "${name}"\ndescription = "${about}"\ndeveloper_instructions = "List the files, and say why each matters."\n`;
  return [`.codex/agents/${name}.toml`, text + rest];
}

/** Made-up runs, in the shape of Codex's rollouts. */
function recordRuns(cwd: string, role: string, model: string, count: number): void {
  for (let run = 0; run < count; run++) {
    const timestamp = new Date(Date.now() - ((run * run * 7) % 29) * 86_400_000).toISOString();
    const id = crypto.randomUUID();
    const usage = { input_tokens: 40_000 + ((run * 37_000) % 150_000), output_tokens: 4_000 };
    const records = {
      session_meta: { id, cwd, source: "cli", parent_thread_id: crypto.randomUUID(), agent_role: role },
      turn_context: { model, effort: "low" },
      token_usage_record: { thread_id: id, usage },
    };
    const lines = Object.entries(records).map(([type, payload]) =>
      JSON.stringify({ timestamp, type, payload }),
    );
    const folder = join(home, ".codex/sessions", timestamp.slice(0, 10).replaceAll("-", "/"));
    write(join(folder, `rollout-${timestamp.slice(0, 10)}T10-00-00-${id}.jsonl`), `${lines.join("\n")}\n`);
  }
}

/** One run of each agent on a ChatGPT plan, whose meter rises with each request. */
function recordMeteredRuns(
  cwd: string,
  runs: [role: string, model: string, points: number, count: number][],
): void {
  const [start, resets_at] = [Date.now() - 3_600_000, Math.round(Date.now() / 1000) + 260_000];
  let [step, used] = [0, 9];
  for (const [role, model, points, count] of runs) {
    const id = crypto.randomUUID();
    const line = (type: string, payload: object): string =>
      `${JSON.stringify({ timestamp: new Date(start + ++step * 5000).toISOString(), type, payload })}\n`;
    let text = line("session_meta", {
      id,
      cwd,
      source: "cli",
      parent_thread_id: crypto.randomUUID(),
      agent_role: role,
    });
    text += line("turn_context", { model, effort: "low" });
    for (let request = 0; request < count; request++) {
      used += points;
      const primary = { used_percent: Math.floor(used), window_minutes: 10_080, resets_at };
      text += line("token_usage_record", {
        thread_id: id,
        usage: { input_tokens: 100_000, output_tokens: 0 },
      });
      text += line("event_msg", { type: "token_count", rate_limits: { primary } });
    }
    write(join(home, `.codex/sessions/2027/01/01/rollout-2027-01-01T10-00-00-${id}.jsonl`), text);
  }
}

async function showView(): Promise<void> {
  await code.command("Focus on Codex Agents View");
  await code.enlargeView("Codex Agents");
}

const shop = join(home, "shop");

test("first run", async () => {
  rmSync(join(home, ".codex/agents"), { recursive: true, force: true });
  write(join(home, ".codex/config.toml"), "");
  setSettings("Machine", { "codexAgents.codexPath": process.env.NEW_CODEX, "breadcrumbs.enabled": false });
  setSettings("User", { ...QUIET, "security.workspace.trust.enabled": false });
  await code.page.setViewportSize({ width: 1200, height: 500 });
  await code.window(repository("new", { "notes.txt": "Notes" }), join(home, "new/notes.txt"));
  await code.command("Focus on Codex Agents View");
  await code.sees(`${VIEW} .welcome-view`, "New Agent");
});

test("editor", async () => {
  const [file, text] = agent("notes", "Writes my notes.", 'model = "gpt-6-luna"\n');
  write(join(home, file), text);
  repository(
    "shop",
    Object.fromEntries([
      [".codex/config.toml", 'model = "gpt-6.2-sol"\n'],
      agent("planner", "Plans a change."),
      agent("reviewer", "Reviews a change.", 'model = "gpt-6.1-terra"\n'),
      agent("scout", "Finds the code that a task touches.", 'model = "gpt-5.6-luna"\n'),
      agent("tester", "Runs the tests.", 'model = "gpt-6-luna"\nmodel_reasoning_effort = "ultra"\n'),
    ]),
  );
  recordRuns(shop, "planner", "gpt-6.2-sol", 24);
  recordRuns(shop, "reviewer", "gpt-6.1-terra", 9);
  await code.window(shop, join(shop, ".codex/agents/scout.toml"));
  await showView();
  await code.sees(AGENT_ROW, "30 days");
  await code.sees(".codelens-decoration", "luna");
  await code.useTheme("Dark Modern", "vs-dark");
  await code.goTo(4, 12);
  await code.hover("Reported price");
  await code.page.waitForTimeout(2000);
  await code.page.screenshot({ path: join(media, "editor.png") });
  copyFileSync(join(media, "editor.png"), join(media, "../../../docs/images/vscode.png"));
});

test("two projects", async () => {
  const site = repository(
    "site",
    Object.fromEntries([agent("writer", "Writes.", 'model = "gpt-6-lunna"\n')]),
  );
  await code.page.setViewportSize({ width: 1200, height: 720 });
  await code.window(workspaceOf("team", shop, site), join(shop, ".codex/agents/planner.toml"));
  await showView();
  await code.sees(AGENT_ROW, "30 days");
  await code.sees(AGENT_ROW, "writer", "no price");
  await code.sees(".codelens-decoration", "runs");
  await code.page.waitForTimeout(2000);
  await (await code.sees(AGENT_ROW, "planner")).locator(".label-name").hover();
  await code.sees(".monaco-hover img");
  await code.page.screenshot({
    path: join(media, "agents.png"),
    clip: { x: 0, y: 35, width: 820, height: 560 },
  });
});

test("172 agents", async () => {
  const trades = ["api-designer", "accessibility-tester", "sql-pro", "kubernetes-specialist", "reviewer"];
  const settings = ["", 'model = "gpt-6.1-terra"\n', 'model = "gpt-6-luna"\n', 'service_tier = "fast"\n'];
  const agents = Array.from({ length: 172 }, (_, number) => {
    const fault =
      number % 60 === 7 ? 'color = "red"\n' : number % 60 === 9 ? 'sandbox_mode = "read-only"\n' : "";
    return agent(`${trades[number % 5]}-${number}`, "Helps.", settings[number % 4] + fault);
  });
  const big = repository("studio", Object.fromEntries(agents));
  await code.window(big, join(big, agents[1][0]));
  await showView();
  await code.sees(AGENT_ROW, "dropped");
});

for (const payer of ["API key", "subscriber"]) {
  test(`narrow, ${payer}`, async () => {
    if (payer === "subscriber") {
      recordMeteredRuns(shop, [
        ["planner", "gpt-6.2-sol", 1, 41],
        ["reviewer", "gpt-6.1-terra", 0.5, 22],
        ["explorer", "gpt-6.2-sol", 1, 5],
      ]);
    }
    await code.window(shop, join(shop, ".codex/agents/tester.toml"));
    await showView();
    await code.resizeSideBar(220);
    await code.sees(AGENT_ROW, payer === "subscriber" ? "weekly limit" : "30 days");
    for (const [theme, kind] of [
      ["Light Modern", "vs"],
      ["Dark High Contrast", "hc-black"],
      ["Dark Modern", "vs-dark"],
    ]) {
      await code.useTheme(theme, kind);
      await code.screenshot(`narrow, ${payer}, ${theme}`);
    }
    const row = await code.sees(AGENT_ROW, "planner");
    await row.hover();
    await row.locator('[aria-label^="Change Model"]').click();
    await code.sees(".quick-input-list", "would have saved");
  });
}

test("the extension's page", async () => {
  await code.useTheme("Dark Modern", "vs-dark");
  await code.command("Extensions: Show Installed Extensions");
  await (await code.sees(".extension-list-item", "Codex Agents")).click();
  await code.sees(".extension-editor .navbar", "Changelog");
  await code.page.waitForTimeout(5000);
});
