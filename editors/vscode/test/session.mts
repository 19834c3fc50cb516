// One browser serves all the tests, in order, because it is slow to start.

import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { Workbench, write } from "./workbench.mts";

export const home = homedir();
export const VIEW = '.pane:has(> .pane-header[aria-label^="Codex Agents"])';
export const AGENT_ROW = `${VIEW} .monaco-list-row`;

/** The process ids of the servers from this home's copy of the extension, oldest first. */
export function runningServers(): string[] {
  const lines = spawnSync("ps", ["-eww", "--sort=start_time", "-o", "pid,args"], {
    encoding: "utf8",
  }).stdout.split("\n");
  const ours = lines.filter((line) => line.includes(home) && line.includes("dist/codex-agents-lsp"));
  return ours.map((line) => line.trim().split(" ")[0]);
}

export function agent(name: string, rest = ""): string {
  return `name = "${name}"\ndescription = "Reads code."\ndeveloper_instructions = "Find it."\n${rest}`;
}

/** A repository in the home folder. */
export function repository(name: string, files: Record<string, string>, isTrusted = true): string {
  const folder = join(home, name);
  for (const [file, text] of Object.entries({ ".git/HEAD": "", ...files })) write(join(folder, file), text);
  const trust = `\n[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`;
  if (isTrusted) appendFileSync(join(home, ".codex/config.toml"), trust);
  return folder;
}

/** A file that opens several folders in one window. */
export function workspaceOf(name: string, ...folders: string[]): string {
  const file = join(home, `${name}.code-workspace`);
  // VS Code loses the folders if this file arrives together with its first reads, so padding makes it come later.
  write(file, JSON.stringify({ folders: folders.map((path) => ({ path })) }) + " ".repeat(2_000_000));
  return file;
}

export const code = await Workbench.start();
afterEach(async ({ name, error }) => {
  await code.screenshot(name);
  // The rest build on this one, and would each wait in vain.
  if (error) {
    console.error(name, error);
    await code.close();
    process.exit(1);
  }
});
after(code.close);
