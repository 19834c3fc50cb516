// The settings that the server gets.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { extensions, workspace } from "vscode";

export const SECTION = "codexAgents";

/** These settings pick a program or use the network, so a repository must not set them. */
const USERS_OWN = ["codexPath", "refreshCatalog", "updatePrices"];
const SHARED = ["codexVersion", "profile", "inlayHints", "codeLens", "confirm", "readUsage"];

/**
 * Read one by one. The section as a whole would carry whatever a folder's settings put under it,
 * since VS Code checks the scope only of keys that are spelled as the manifest spells them.
 */
export function settings(): Record<string, unknown> {
  const section = workspace.getConfiguration(SECTION);
  return Object.fromEntries([
    ...USERS_OWN.map((name): [string, unknown] => [name, section.inspect(name)?.globalValue ?? null]),
    ...SHARED.map((name): [string, unknown] => [name, section.get(name)]),
  ]);
}

/** The Codex inside OpenAI's extension. */
export function openAisCodex(): string | undefined {
  const folder = extensions.getExtension("openai.chatgpt")?.extensionPath;
  const systems: Partial<Record<NodeJS.Platform, string>> = { darwin: "macos", win32: "windows" };
  const build = `${systems[process.platform] ?? "linux"}-${process.arch === "arm64" ? "aarch64" : "x86_64"}`;
  const path = folder && join(folder, "bin", build, program("codex"));
  return path && existsSync(path) ? path : undefined;
}

export function program(name: string): string {
  return process.platform === "win32" ? `${name}.exe` : name;
}
