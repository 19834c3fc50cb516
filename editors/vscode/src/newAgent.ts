// The "New Agent" command.

import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Position, SnippetString, Uri, window, workspace } from "vscode";
import { type CompletionItem, CompletionItemKind } from "vscode-languageclient/node";
import type { Server } from "./server";

async function pickFolder(): Promise<string | undefined> {
  const moved = process.env.CODEX_HOME;
  const places = [
    ...(workspace.workspaceFolders ?? []).map(({ name, uri }) => ({
      label: name,
      description: "shared with everyone on this project",
      folder: join(uri.fsPath, ".codex", "agents"),
    })),
    {
      label: "Personal",
      description: "yours, in every project",
      folder: moved ? resolve(moved, "agents") : join(homedir(), ".codex", "agents"),
    },
  ];
  const place =
    places.length === 1
      ? places[0]
      : await window.showQuickPick(places, { title: "Where does the agent go?" });
  return place?.folder;
}

function askName(folder: string): Thenable<string | undefined> {
  return window.showInputBox({
    title: "The agent's name",
    placeHolder: "reviewer",
    validateInput(name) {
      if (!/^\w[\w-]*$/.test(name)) return "Use letters, digits, - and _.";
      return existsSync(join(folder, `${name}.toml`)) ? `${name}.toml already exists.` : undefined;
    },
  });
}

export async function newAgent(server: Server): Promise<void> {
  const folder = await pickFolder();
  const name = folder && (await askName(folder));
  if (!folder || !name) return;
  const client = await server.start();
  const uri = Uri.file(join(folder, `${name}.toml`));
  await mkdir(folder, { recursive: true });
  await writeFile(uri.fsPath, "", { flag: "wx" });
  const editor = await window.showTextDocument(uri, { preview: false });

  // The snippet's model depends on the release, so it must not come from a guess.
  await server.overview(uri);
  await server.knowsCodex();
  const position = new Position(0, 0);
  const at = client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, position);
  const items = await client.sendRequest<CompletionItem[] | null>("textDocument/completion", at);
  const snippet = items?.find(({ kind }) => kind === CompletionItemKind.Snippet)?.textEdit?.newText;
  if (!snippet) throw new Error(`Codex doesn't read agents from ${folder}.`);
  await editor.insertSnippet(new SnippetString(snippet), position);
  await editor.document.save();
}
