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

/** It is never restarted: the library's own restart stops for good after a crash during the start. */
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
          // A new server can't tell the tab of a deleted file from a new file, unless it hears that all is saved.
          didOpen: async (document, next) => {
            await next(document);
            if (!document.isDirty && document.getText() && !existsSync(document.uri.fsPath)) {
              const textDocument = this.code2ProtocolConverter.asTextDocumentIdentifier(document);
              await this.sendNotification(DidSaveTextDocumentNotification.type, { textDocument });
            }
          },
          // A menu's fix of the whole project goes through our list, where half of a fix can't be ticked.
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

/** The server starts a line with its time and level. Any other line is a crash's. */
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
