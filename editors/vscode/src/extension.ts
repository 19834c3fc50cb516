import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { commands, type ExtensionContext, type TextDocument, workspace } from "vscode";
import { agentsView } from "./agentsView";
import { newAgent } from "./newAgent";
import { Server } from "./server";
import { SECTION } from "./settings";
import { statusBar } from "./statusBar";

// A `config_file` or a link can put Codex's files anywhere, so the server decides which are Codex's.
// These are only the files for which it isn't worth starting.
const OTHER_TOOLS = ["Cargo.toml", "pyproject.toml", "rust-toolchain.toml", "rustfmt.toml"];

function mayBeCodexs({ uri: { scheme, path } }: TextDocument): boolean {
  const isOtherTools = OTHER_TOOLS.includes(basename(path)) || path.includes("/.cargo/");
  return scheme === "file" && path.endsWith(".toml") && (path.includes("/.codex/") || !isOtherTools);
}

let running: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const server = (running = new Server(context));
  const startFor = async (documents: readonly TextDocument[]): Promise<void> => {
    if (documents.some(mayBeCodexs)) await server.start();
  };
  const loadProjects = async (): Promise<void> => {
    const projects = workspace.workspaceFolders?.filter(({ uri }) => existsSync(join(uri.fsPath, ".codex")));
    await Promise.all((projects ?? []).map(({ uri }) => server.overview(uri)));
  };
  context.subscriptions.push(
    statusBar(server),
    agentsView(server),
    server.onStatus(() => commands.executeCommand("setContext", "codexAgents.inUse", true)),
    workspace.onDidOpenTextDocument((document) => startFor([document])),
    workspace.onDidChangeWorkspaceFolders(loadProjects),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SECTION)) await server.sendSettings();
    }),
    commands.registerCommand("codexAgents.newAgent", () => newAgent(server)),
    commands.registerCommand("codexAgents.refresh", async () => {
      await server.start();
      await commands.executeCommand("codexAgents.refreshCatalog");
    }),
    commands.registerCommand("codexAgents.restart", async () => {
      await server.stop();
      await server.start();
      await loadProjects();
    }),
  );
  await Promise.all([startFor(workspace.textDocuments), loadProjects()]);
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
