// The language server, started when it is first needed, and again when it crashes.

import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { commands, EventEmitter, type ExtensionContext, LogLevel, window } from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { Client } from "./client";
import { showMessage } from "./message";
import type { ModelChoice, Projects, Status, Team } from "./protocol";
import { program, settings } from "./settings";

/** After this many crashes within `CRASH_WINDOW_MS`, the server stays stopped until the user restarts it. */
const MOST_CRASHES = 5;
const CRASH_WINDOW_MS = 180_000;

export class Server {
  readonly log = window.createOutputChannel("Codex Agents", { log: true });
  private readonly statusChanged = new EventEmitter<void>();
  private readonly agentsChanged = new EventEmitter<void>();
  /** Fires when `hasGivenUp` or `status` changes. */
  readonly onStatusChanged = this.statusChanged.event;
  readonly onAgentsChanged = this.agentsChanged.event;
  readonly program: string;
  /** Undefined until the server has loaded a set-up. */
  status: Status | undefined;
  private current: { client: Client; started: Promise<void> } | undefined;
  private crashTimes: number[] = [];

  constructor(context: ExtensionContext) {
    this.program = context.asAbsolutePath(join("dist", program("codex-agents-lsp")));
    context.subscriptions.push(
      this.log,
      this.log.onDidChangeLogLevel(() => this.sendSettings()),
    );
  }

  get hasGivenUp(): boolean {
    return this.crashTimes.length >= MOST_CRASHES;
  }

  /** Whether the server has never been started. */
  get isIdle(): boolean {
    return !this.current && !this.hasGivenUp;
  }

  private launch(): { client: Client; started: Promise<void> } {
    const onCrash = (): void => {
      if (this.current?.client === client) this.recover();
    };
    const { program, log } = this;
    const client: Client = new Client({ program, log, settings: () => this.settings(), onCrash });
    client.onNotification("codexAgents/status", (status: Status) => {
      this.status = status;
      this.statusChanged.fire();
    });
    client.onNotification("codexAgents/agentsChanged", () => {
      this.agentsChanged.fire();
    });
    client.onNotification(ShowMessageNotification.method, showMessage);
    const started = client.start();
    started.catch(onCrash);
    return { client, started };
  }

  private recover(): void {
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    this.replace();
    if (!this.hasGivenUp) return;
    const message = "Codex's files are not being checked: the server keeps crashing, or can't start.";
    void window.showErrorMessage(message, "Show Log").then(async (chosen) => {
      if (chosen) await commands.executeCommand("codexAgents.showLog");
    });
  }

  private replace(): void {
    this.current = this.hasGivenUp ? undefined : this.launch();
    this.status = undefined;
    this.statusChanged.fire();
    this.agentsChanged.fire();
  }

  private settings(): Record<string, unknown> {
    const level = this.log.logLevel;
    const isDetailed = level === LogLevel.Debug || level === LogLevel.Trace;
    return { ...settings(), logLevel: isDetailed ? "debug" : level === LogLevel.Info ? "info" : "off" };
  }

  /** Starts the server if need be. After too many crashes, only `restart` does. */
  async start(): Promise<Client> {
    if (this.hasGivenUp) throw new Error("The server has stopped. Run Codex Agents: Restart Server.");
    const { client, started } = (this.current ??= this.launch());
    await started;
    return client;
  }

  async stop(): Promise<void> {
    const { current } = this;
    // The library kills a server that doesn't stop in time.
    await current?.started.then(() => current.client.stop()).catch(() => undefined);
  }

  async restart(): Promise<void> {
    const { current } = this;
    await this.stop();
    // A crash, or another restart, may have started a new one meanwhile.
    if (this.current && this.current !== current) return;
    this.crashTimes = [];
    this.replace();
  }

  async sendSettings(): Promise<void> {
    await this.notify(DidChangeConfigurationNotification.method, { settings: this.settings() });
  }

  /** Dropped if the server isn't running: it reads the current state when it starts. */
  async notify(method: string, params: object): Promise<void> {
    if (this.current?.client.isRunning()) await this.current.client.sendNotification(method, params);
  }

  async projects(): Promise<Projects> {
    return (await this.start()).sendRequest("codexAgents/projects", {});
  }

  /** The agents of a project, a folder or an open document. With no `uri`, the user's own. */
  async team(params: { uri?: string; ifLoaded?: boolean }): Promise<Team | null> {
    return (await this.start()).sendRequest("codexAgents/agents", params);
  }

  async models(uri: string, agent: string | null): Promise<ModelChoice[]> {
    return (await this.start()).sendRequest("codexAgents/models", { uri, agent });
  }

  async run(command: string, ...args: unknown[]): Promise<void> {
    await this.resultOf(command, ...args);
  }

  /** Null if the command failed. The server has then shown the reason. */
  async resultOf<Result>(command: string, ...args: unknown[]): Promise<Result | null> {
    const params = { command: `codexAgents.${command}`, arguments: args };
    return (await this.start()).sendRequest(ExecuteCommandRequest.method, params);
  }

  /** Waits until the server knows Codex's release. It asks Codex only once a set-up is loaded. */
  async knowsCodex(): Promise<void> {
    const client = await this.start();
    while ((await client.sendRequest<Status>("codexAgents/status", {})).basis === "pending") {
      await setTimeout(100);
    }
  }
}
