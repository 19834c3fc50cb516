// The language server, started when it is first needed.

import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { EventEmitter, type ExtensionContext, type Uri } from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";
import type { Overview, Status } from "./protocol";
import { openAisCodex, program, settings } from "./settings";

export class Server {
  private readonly statusChanged = new EventEmitter<Status>();
  private readonly agentsChanged = new EventEmitter<void>();
  /** First fires once the server has met a set-up of Codex's. */
  readonly onStatus = this.statusChanged.event;
  readonly onAgentsChanged = this.agentsChanged.event;
  private readonly client: LanguageClient;

  constructor(context: ExtensionContext) {
    const command = context.asAbsolutePath(join("dist", program("codex-agents-lsp")));
    this.client = new LanguageClient(
      "codexAgents",
      "Codex Agents",
      { command, args: ["--stdio"], options: { cwd: homedir() } },
      {
        // By path, since another extension may give these files a language of its own.
        documentSelector: [{ scheme: "file", pattern: "**/*.toml" }],
        initializationOptions: () => ({
          ...settings(),
          fallbackCodexPath: openAisCodex(),
          statusNotifications: true,
        }),
        middleware: { workspace: { configuration: ({ items }) => items.map(settings) } },
      },
    );
    this.client.onNotification("codexAgents/status", (status: Status) => {
      this.statusChanged.fire(status);
    });
    this.client.onNotification("codexAgents/agentsChanged", () => {
      this.agentsChanged.fire();
    });
  }

  async start(): Promise<LanguageClient> {
    await this.client.start();
    return this.client;
  }

  async stop(): Promise<void> {
    if (this.client.isRunning()) await this.client.stop();
  }

  async sendSettings(): Promise<void> {
    if (this.client.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: settings() });
    }
  }

  /** For a folder or an open document, or with neither the user's own agents. */
  async overview(uri: Uri | undefined): Promise<Overview | null> {
    return (await this.start()).sendRequest("codexAgents/agents", { uri: uri?.toString() });
  }

  /** Waits until the server knows which Codex it answers for. Only a set-up makes it ask. */
  async knowsCodex(): Promise<void> {
    const client = await this.start();
    while ((await client.sendRequest<Status>("codexAgents/status", {})).basis === "pending") {
      await setTimeout(100);
    }
  }
}
