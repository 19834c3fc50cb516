// The language server, started when it is first needed.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import {
  type CompletionItem,
  EventEmitter,
  type ExtensionContext,
  LogLevel,
  SnippetString,
  window,
} from "vscode";
import {
  DidChangeConfigurationNotification,
  DidSaveTextDocumentNotification,
  ExecuteCommandRequest,
  LanguageClient,
  type Middleware,
  State,
} from "vscode-languageclient/node";
import type { ModelChoice, Projects, Status, Team } from "./protocol";
import { openAisCodex, program, settings } from "./settings";

/** It is `stopped` when it has crashed too often or can't start, until the user restarts it. */
export type Phase = "idle" | "starting" | "running" | "stopped";

export class Server {
  readonly log = window.createOutputChannel("Codex Agents", { log: true });
  private readonly changed = new EventEmitter<void>();
  private readonly agentsChanged = new EventEmitter<void>();
  /** For `phase` and `status`. */
  readonly onChanged = this.changed.event;
  readonly onAgentsChanged = this.agentsChanged.event;
  readonly program: string;
  phase: Phase = "idle";
  /** There is none until the server has met a set-up of Codex's. */
  status: Status | undefined;
  private readonly client: LanguageClient;
  private isStopping = false;

  constructor(context: ExtensionContext) {
    this.program = context.asAbsolutePath(join("dist", program("codex-agents-lsp")));
    const toLog = (stream: Readable): void => {
      createInterface(stream).on("line", (line) => {
        this.logLine(line);
      });
    };
    this.client = new LanguageClient(
      "codexAgents",
      "Codex Agents",
      { command: this.program, args: ["--stdio"], options: { cwd: homedir() } },
      {
        // By path, since another extension may give these files a language of its own.
        documentSelector: ["**/*.toml", "**/hooks.json"].map((pattern) => ({ scheme: "file", pattern })),
        initializationOptions: () => ({
          ...this.settings(),
          fallbackCodexPath: openAisCodex(),
          statusNotifications: true,
        }),
        outputChannel: this.log,
        stdioOptions: { stdout: toLog, stderr: toLog },
        middleware: this.middleware(),
      },
    );
    this.client.onNotification("codexAgents/status", (status: Status) => {
      this.status = status;
      this.changed.fire();
    });
    this.client.onNotification("codexAgents/agentsChanged", () => {
      this.agentsChanged.fire();
    });
    context.subscriptions.push(
      this.log,
      this.log.onDidChangeLogLevel(() => this.sendSettings()),
      this.client.onDidChangeState(({ newState }) => {
        this.follow(newState);
      }),
    );
  }

  private follow(state: State): void {
    const down = this.isStopping ? "idle" : "stopped";
    this.phase = state === State.Running ? "running" : state === State.Starting ? "starting" : down;
    this.status = undefined;
    this.changed.fire();
    this.agentsChanged.fire();
  }

  private middleware(): Middleware {
    return {
      workspace: { configuration: ({ items }) => items.map(() => this.settings()) },
      // A new server can't tell the tab of a deleted file from a new file, unless it hears that all is saved.
      didOpen: async (document, next) => {
        await next(document);
        if (!document.isDirty && document.getText() && !existsSync(document.uri.fsPath)) {
          const textDocument = this.client.code2ProtocolConverter.asTextDocumentIdentifier(document);
          await this.client.sendNotification(DidSaveTextDocumentNotification.type, { textDocument });
        }
      },
      provideCompletionItem: async (document, position, context, token, next) => {
        const found = await next(document, position, context, token);
        (Array.isArray(found) ? found : (found?.items ?? [])).forEach(goOnToValue);
        return found;
      },
    };
  }

  private settings(): Record<string, unknown> {
    const level = this.log.logLevel;
    const isDetailed = level === LogLevel.Debug || level === LogLevel.Trace;
    return { ...settings(), logLevel: isDetailed ? "debug" : level === LogLevel.Info ? "info" : "off" };
  }

  /** The server starts a line with its time and level. Any other line is a crash's. */
  private logLine(line: string): void {
    const [, level, message = line] = /^\s*[\d.]+s\s+(INFO|DEBUG) (.*)/.exec(line) ?? [];
    if (level === "DEBUG") this.log.debug(message);
    else if (level === "INFO") this.log.info(message);
    else this.log.error(message);
  }

  /** It doesn't bring back a server that has stopped for good: only `restart` does. */
  async start(): Promise<LanguageClient> {
    if (this.phase === "stopped")
      throw new Error("The server has stopped. Run Codex Agents: Restart Server.");
    await this.client.start();
    return this.client;
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    try {
      if (this.client.isRunning()) await this.client.stop();
    } finally {
      this.isStopping = false;
    }
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.client.start();
  }

  async sendSettings(): Promise<void> {
    await this.notify(DidChangeConfigurationNotification.method, { settings: this.settings() });
  }

  /** A server that isn't running will find out as it starts. */
  async notify(method: string, params: object): Promise<void> {
    if (this.client.isRunning()) await this.client.sendNotification(method, params);
  }

  async projects(): Promise<Projects> {
    return (await this.start()).sendRequest("codexAgents/projects", {});
  }

  /** The agents of a project, a folder or an open document. With no `uri`, the user's own. */
  async team(params: { uri?: string; ifLoaded?: boolean }): Promise<Team | null> {
    return (await this.start()).sendRequest("codexAgents/agents", params);
  }

  async models(uri: string, agent: string): Promise<ModelChoice[]> {
    return (await this.start()).sendRequest("codexAgents/models", { uri, agent });
  }

  async run(command: string, ...args: unknown[]): Promise<void> {
    const params = { command: `codexAgents.${command}`, arguments: args };
    await (await this.start()).sendRequest(ExecuteCommandRequest.type, params);
  }

  /** Waits until the server knows which Codex it answers for. Only a set-up makes it ask. */
  async knowsCodex(): Promise<void> {
    const client = await this.start();
    while ((await client.sendRequest<Status>("codexAgents/status", {})).basis === "pending") {
      await setTimeout(100);
    }
  }
}

/** After a key is completed, its values are listed. */
function goOnToValue(item: CompletionItem): void {
  const text = item.insertText instanceof SnippetString ? item.insertText.value : item.insertText;
  if (text?.endsWith('"$1"') || text?.endsWith(" = ")) {
    item.command = { title: "List the values", command: "editor.action.triggerSuggest" };
  }
}
