// VS Code in a browser: code-server and Chromium, with the few gestures that the tests need.

import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { chromium, type Locator, type Page } from "playwright-core";

/** The tests have a network to themselves, so any port is free. */
const HOST = "127.0.0.1:8080";
/** No test waits this long unless it is about to fail. */
const PATIENCE = 90_000;

export async function until(holds: () => boolean | Promise<boolean>): Promise<void> {
  const signal = AbortSignal.timeout(PATIENCE);
  while (!(await holds())) await setTimeout(50, undefined, { signal });
}

export function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** No prompts, and nothing that redraws by itself. */
export const QUIET = {
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.commandPalette.experimental.enableNaturalLanguageSearch": false,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.untrustedFiles": "open",
  "chat.disableAIFeatures": true,
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
};

/** In a remote window, as code-server's are, machine-scoped settings have a file of their own. */
export function setSettings(scope: "User" | "Machine", settings: object): void {
  write(join(homedir(), ".local/share/code-server", scope, "settings.json"), JSON.stringify(settings));
}

export class Workbench {
  readonly page: Page;
  readonly close: () => Promise<void>;

  private constructor(page: Page, close: () => Promise<void>) {
    this.page = page;
    this.close = close;
  }

  static async start(): Promise<Workbench> {
    setSettings("User", QUIET);
    setSettings("Machine", {});
    const flags = [
      "--auth=none",
      `--bind-addr=${HOST}`,
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-proxy",
    ];
    const server = spawn(process.execPath, [process.env.CODE_SERVER ?? "", ...flags], {
      env: { ...process.env, EXTENSIONS_GALLERY: "{}" },
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    // Its extension hosts outlive it, so the whole group is ended.
    process.on("exit", () => server.pid && process.kill(-server.pid, "SIGKILL"));
    for await (const line of createInterface(server.stdout)) {
      if (line.includes("HTTP server listening")) break;
    }
    server.stdout.resume();
    const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", timeout: PATIENCE });
    const page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
    page.setDefaultTimeout(PATIENCE);
    return new Workbench(page, async () => {
      await browser.close();
      server.stdout.destroy();
      server.unref();
    });
  }

  /** A window on a folder or a workspace's file, or with neither an empty one. */
  async window(folder: string | undefined, file: string): Promise<void> {
    const kind = folder?.endsWith(".code-workspace") ? "workspace" : "folder";
    const query = new URLSearchParams(folder ? { [kind]: folder } : { ew: "true" });
    query.set("payload", JSON.stringify([["openFile", `vscode-remote://${HOST}${encodeURI(file)}`]]));
    await this.page.goto(`http://${HOST}/?${query.toString().replaceAll("+", "%20")}`);
    await this.sees(".view-line");
    // The palette has an extension's commands only once the extension host has started.
    await this.sees(folder ? '.sidebar .pane-header[aria-label^="Codex Agents"]' : ".codicon-hubot");
    if (kind === "workspace") await this.sees('.sidebar .pane-header[aria-label*="(Workspace)"]');
  }

  /** The first element that has all these words, once there is one. */
  async sees(selector: string, ...words: string[]): Promise<Locator> {
    const all = this.page.locator(selector).filter({ visible: true });
    const found = words.reduce((some, hasText) => some.filter({ hasText }), all).first();
    await found.waitFor();
    return found;
  }

  async stopsSeeing(selector: string): Promise<void> {
    await this.page.locator(selector).filter({ visible: true }).first().waitFor({ state: "detached" });
  }

  /** Types into the quick input, and takes the row with these words once it is the chosen one. */
  async pick(typed: string, words: string): Promise<void> {
    await (await this.sees(".quick-input-box input")).fill(typed);
    await this.sees(".quick-input-list .monaco-list-row.focused", words);
    await this.page.keyboard.press("Enter");
  }

  async answer(title: string, text: string): Promise<void> {
    await this.sees(".quick-input-title", title);
    await (await this.sees(".quick-input-box input")).fill(text);
    await this.page.keyboard.press("Enter");
  }

  async chooseFromMenu(title: string): Promise<void> {
    const items = this.page.locator(".monaco-menu .action-item", { hasText: title });
    await items.filter({ visible: true }).first().hover();
    await this.page.keyboard.press("Enter");
  }

  /** Collapses the side bar's other views. */
  async enlargeView(name: string): Promise<void> {
    await this.sees(`.sidebar .pane-header.expanded[aria-label^="${name}"]`);
    const others = this.page.locator(`.sidebar .pane-header.expanded:not([aria-label^="${name}"])`);
    while ((await others.count()) > 0) await others.first().locator(".twisty-container").click();
  }

  async resizeSideBar(width: number): Promise<void> {
    const box = await (await this.sees(".part.sidebar")).boundingBox();
    if (!box) throw new Error("there is no side bar");
    await this.page.mouse.move(box.x + box.width, box.y + 100);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, box.y + 100);
    await this.page.mouse.up();
  }

  /** `kind` is the class that VS Code gives its workbench in that theme. */
  async useTheme(name: string, kind: string): Promise<void> {
    await this.page.keyboard.press("Control+k");
    await this.page.keyboard.press("Control+t");
    await this.pick(name, name);
    await this.sees(`.monaco-workbench.${kind}`);
  }

  private async pickFromPalette(typed: string, words: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(typed, words);
  }

  async command(title: string): Promise<void> {
    await this.pickFromPalette(`>${title}`, title);
  }

  async open(file: string): Promise<void> {
    await this.pickFromPalette(file, basename(file));
    await this.sees(".tab.active", basename(file));
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.pickFromPalette(`:${line}:${column}`, `line ${line}`);
    await this.sees(".statusbar-item", `Ln ${line},`);
  }

  async hover(...words: string[]): Promise<void> {
    await this.command("Show or Focus Hover");
    await this.sees(".monaco-hover", ...words);
  }

  /** It must be the first in the menu. */
  async apply(title: string): Promise<void> {
    // While the light bulb's own request runs, VS Code may say that there are no actions.
    await this.sees(
      '.monaco-editor [class*="codicon-light"], .monaco-editor [class*="codicon-gutter-lightbulb"]',
    );
    await this.page.keyboard.press("Control+.");
    await this.sees(".action-widget .monaco-list-row.focused", title);
    await this.page.keyboard.press("Enter");
  }

  async saveAll(): Promise<void> {
    await this.sees(".tab.dirty");
    await this.command("File: Save All Files");
    await this.stopsSeeing(".tab.dirty");
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(process.env.SCREENSHOTS ?? "", `${name}.png`) });
  }
}
