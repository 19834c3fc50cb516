// The language client for one server process.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { commands, type CompletionItem, type LogOutputChannel, SnippetString } from "vscode";
import {
  CloseAction,
  DidSaveTextDocumentNotification,
  ErrorAction,
  LanguageClient,
} from "vscode-languageclient/node";
import { openAisCodex } from "./settings";

interface Options {
  program: string;
  log: LogOutputChannel;
  settings: () => Record<string, unknown>;
  /** The process has ended, and nobody asked it to. */
  onCrash: () => void;
}

/** `Server` restarts by making a new client: the library's restart gives up after a crash at start. */
export class Client extends LanguageClient {
  constructor({ program, log, settings, onCrash }: Options) {
    const toLog = (stream: Readable): void => {
      createInterface(stream).on("line", (line) => {
        logLine(log, line);
      });
    };
    super(
      "codexAgents",
      "Codex Agents",
      { command: program, args: ["--stdio"], options: { cwd: homedir() } },
      {
        // By path, since another extension may give these files a language of its own.
        documentSelector: ["**/*.toml", "**/hooks.json"].map((pattern) => ({ scheme: "file", pattern })),
        initializationOptions: () => ({
          ...settings(),
          fallbackCodexPath: openAisCodex(),
          statusNotifications: true,
        }),
        outputChannel: log,
        stdioOptions: { stdout: toLog, stderr: toLog },
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed() {
            onCrash();
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
        middleware: {
          workspace: { configuration: ({ items }) => items.map(settings) },
          // Without a `didSave`, a new server would take the tab of a deleted file for a new file.
          didOpen: async (document, next) => {
            await next(document);
            if (!document.isDirty && document.getText() && !existsSync(document.uri.fsPath)) {
              const textDocument = this.code2ProtocolConverter.asTextDocumentIdentifier(document);
              await this.sendNotification(DidSaveTextDocumentNotification.type, { textDocument });
            }
          },
          // A project-wide fix goes through our list of fixes, and not VS Code's preview: see fixPreview.ts.
          executeCommand: (command, args: unknown[], next): unknown =>
            command === "codexAgents.fixProject"
              ? commands.executeCommand("codexAgents.chooseFixes", ...args)
              : next(command, args),
          provideCompletionItem: async (document, position, context, token, next) => {
            const found = await next(document, position, context, token);
            (Array.isArray(found) ? found : (found?.items ?? [])).forEach(goOnToValue);
            return found;
          },
        },
      },
    );
  }

  /** The library forces a stack trace on the user for each lost connection. That belongs in the log. */
  override error(message: string, data?: unknown, show: boolean | "force" = true): void {
    super.error(message, data, show === true);
  }
}

/** The server starts a log line with its time and level. Any other line comes from a crash. */
function logLine(log: LogOutputChannel, line: string): void {
  const [, level, message = line] = /^\s*[\d.]+s\s+(INFO|DEBUG) (.*)/.exec(line) ?? [];
  if (level === "DEBUG") log.debug(message);
  else if (level === "INFO") log.info(message);
  else log.error(message);
}

/** After a key is completed, its values are listed. */
function goOnToValue(item: CompletionItem): void {
  const text = item.insertText instanceof SnippetString ? item.insertText.value : item.insertText;
  if (text?.endsWith('"$1"') || text?.endsWith(" = ")) {
    item.command = { title: "List the values", command: "editor.action.triggerSuggest" };
  }
}
