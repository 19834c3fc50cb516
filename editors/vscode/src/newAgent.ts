// The "New Agent" command.

import { existsSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import {
  InputBoxValidationSeverity,
  Position,
  type QuickPickItem,
  SnippetString,
  Uri,
  window,
  workspace,
} from "vscode";
import { type CompletionItem, CompletionItemKind } from "vscode-languageclient/node";
import type { Agent } from "./protocol";
import type { Server } from "./server";

interface Place extends QuickPickItem {
  folder: string;
  /** The URI of the folder that Codex starts in. A personal agent has none. */
  project?: string;
}

async function pickPlace(server: Server): Promise<Place | undefined> {
  const moved = process.env.CODEX_HOME;
  const { projects } = await server.projects();
  const named = [
    ...(workspace.workspaceFolders ?? []),
    ...projects
      .filter(({ isPersonal }) => !isPersonal)
      .map(({ name, uri }) => ({ name, uri: Uri.parse(uri) })),
  ];
  // The server's names come last and win, since they tell two folders of one name apart.
  const folders = new Map(named.map((folder) => [folder.uri.fsPath, folder]));
  const places: Place[] = [
    ...[...folders.values()].map(({ name, uri }) => ({
      label: name,
      description: `shared with everyone on this project, in ${uri.fsPath}`,
      folder: join(uri.fsPath, ".codex", "agents"),
      project: uri.toString(),
    })),
    {
      label: "Personal",
      description: "yours, in every project",
      folder: moved ? resolve(moved, "agents") : join(homedir(), ".codex", "agents"),
    },
  ];
  return places.length === 1
    ? places[0]
    : window.showQuickPick(places, { title: "Where does the agent go?" });
}

/** The nearest thing above a folder that exists, if that is no folder. */
function fileInTheWay(folder: string): string | undefined {
  if (!existsSync(folder)) return dirname(folder) === folder ? undefined : fileInTheWay(dirname(folder));
  return statSync(folder).isDirectory() ? undefined : folder;
}

function askName(folder: string, agents: Agent[]): Thenable<string | undefined> {
  return window.showInputBox({
    title: "The agent's name",
    placeHolder: "reviewer",
    validateInput(name) {
      if (!/^\w[\w-]*$/.test(name)) return "Use letters, digits, - and _.";
      if (existsSync(join(folder, `${name}.toml`))) return `${name}.toml already exists.`;
      const namesake = agents.find((agent) => agent.name === name);
      if (namesake?.location) {
        return `${workspace.asRelativePath(Uri.parse(namesake.location.uri))} already has an agent of this name.`;
      }
      const severity = InputBoxValidationSeverity.Warning;
      return namesake && { message: "It will replace the built-in agent of this name.", severity };
    },
  });
}

export async function newAgent(server: Server): Promise<void> {
  const place = await pickPlace(server);
  if (!place) return;
  const { folder, project } = place;
  const obstacle = fileInTheWay(folder);
  if (obstacle) {
    const shown = workspace.asRelativePath(obstacle);
    void window.showErrorMessage(
      `${shown} is a file, but agents need a folder there. Delete or rename it first.`,
    );
    return;
  }
  const name = await askName(folder, (await server.team({ uri: project }))?.agents ?? []);
  if (!name) return;
  const client = await server.start();
  const uri = Uri.file(join(folder, `${name}.toml`));
  await mkdir(folder, { recursive: true });
  await writeFile(uri.fsPath, "", { flag: "wx" });
  const editor = await window.showTextDocument(uri, { preview: false });

  // The snippet's model depends on the release, so it must not come from a guess.
  await server.team({ uri: uri.toString() });
  await server.knowsCodex();
  const position = new Position(0, 0);
  const at = client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, position);
  const items = await client.sendRequest<CompletionItem[] | null>("textDocument/completion", at);
  const snippet = items?.find(({ kind }) => kind === CompletionItemKind.Snippet)?.textEdit?.newText;
  if (!snippet) throw new Error(`Codex doesn't read agents from ${folder}.`);
  await editor.insertSnippet(new SnippetString(snippet), position);
  await editor.document.save();
}
