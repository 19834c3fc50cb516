import { basename } from "node:path";
import { commands, type ExtensionContext, type TextDocument, type Uri, workspace } from "vscode";
import { DidChangeWatchedFilesNotification, FileChangeType } from "vscode-languageclient/node";
import { agentsView } from "./agentsView";
import { chooseFixes, fixDiffs } from "./fixPreview";
import { manageHook, updateHooksServer } from "./hook";
import { newAgent } from "./newAgent";
import { fixProject, probeLive } from "./projectCommands";
import type { WantedFixes } from "./protocol";
import { changeModel, onRow, open, openConfig, probe, showProblem } from "./rowCommands";
import { Server } from "./server";
import { SECTION } from "./settings";
import { statusBar } from "./statusBar";

// A `config_file` or a link can put Codex's files anywhere, so the server decides which are Codex's.
// This list has only the files that aren't worth starting the server for.
const OTHER_TOOLS = ["Cargo.toml", "pyproject.toml", "rust-toolchain.toml", "rustfmt.toml"];

function mayBeCodexs({ uri: { scheme, path } }: TextDocument): boolean {
  const isOtherTools = OTHER_TOOLS.includes(basename(path)) || path.includes("/.cargo/");
  const isChecked = path.endsWith(".toml") || basename(path) === "hooks.json";
  return scheme === "file" && isChecked && (path.includes("/.codex/") || !isOtherTools);
}

let running: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const server = (running = new Server(context));
  const startIf = async (isNeeded: boolean): Promise<void> => {
    // `Server` reports a failed start itself.
    if (isNeeded && server.isIdle) await server.start().catch(() => undefined);
  };
  const startForProjects = async (): Promise<void> => {
    if (!server.isIdle) return;
    await startIf((await workspace.findFiles("**/.codex/**", "**/node_modules/**", 1)).length > 0);
  };
  // The server watches a bounded number of folders. VS Code sees them all.
  const onNewProject = async (uri: Uri): Promise<void> => {
    await startIf(true);
    const changes = [{ uri: uri.toString(), type: FileChangeType.Created }];
    await server.notify(DidChangeWatchedFilesNotification.method, { changes });
  };
  const watcher = workspace.createFileSystemWatcher("{**/.codex,**/.codex/**/*.toml}", false, true, true);
  const handlers = {
    newAgent: () => newAgent(server),
    refresh: () => server.run("refreshCatalog"),
    restart: () => server.restart(),
    showLog: () => {
      server.log.show();
    },
    fix: (row: unknown) => fixProject(server, row),
    chooseFixes: (uri: string, wanted: WantedFixes) => chooseFixes(server, uri, wanted),
    probeProject: (row: unknown) => probeLive(server, row),
    manageHook: () => manageHook(context, server),
    open: onRow(open),
    openConfig,
    showProblem: onRow(showProblem),
    changeModel: onRow((row) => changeModel(server, row)),
    probeAgent: onRow((row) => probe(server, row)),
  };
  context.subscriptions.push(
    statusBar(server),
    agentsView(server),
    fixDiffs(),
    watcher,
    watcher.onDidCreate(onNewProject),
    workspace.onDidOpenTextDocument((document) => startIf(mayBeCodexs(document))),
    workspace.onDidChangeWorkspaceFolders(startForProjects),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SECTION)) await server.sendSettings();
    }),
    ...Object.entries(handlers).map(([name, handler]) =>
      commands.registerCommand(`${SECTION}.${name}`, handler),
    ),
  );
  await startIf(workspace.textDocuments.some(mayBeCodexs));
  void startForProjects();
  void updateHooksServer(context, server);
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
