// What can be done with an agent's row.

import { existsSync } from "node:fs";
import { commands, Uri, window, workspace } from "vscode";
import type { Location } from "vscode-languageclient/node";
import type { Agent } from "./protocol";
import { type AgentRow, openAt } from "./rows";
import type { Server } from "./server";

async function reveal(location: Location | null): Promise<void> {
  if (!location) return;
  const { command, arguments: args = [] } = openAt(location);
  await commands.executeCommand(command, ...(args as unknown[]));
}

/** VS Code passes no row for a click that lands while the rows around it are being replaced. */
export function onRow(command: (row: AgentRow) => Promise<void>): (row?: AgentRow) => Promise<void> {
  return async (row) => {
    if (row) await command(row);
    else void window.showInformationMessage("The list changed just then. Try again.");
  };
}

export function open({ agent }: AgentRow): Promise<void> {
  return reveal(agent.location);
}

/** For a parent that no file configures. The file is written only if the user saves it. */
export async function openConfig({ project }: AgentRow): Promise<void> {
  const file = Uri.joinPath(Uri.parse(project.uri), project.isPersonal ? "" : ".codex", "config.toml");
  const uri = existsSync(file.fsPath) ? file : file.with({ scheme: "untitled" });
  await window.showTextDocument(await workspace.openTextDocument(uri));
}

/** From a row, or from a message's button. */
export async function showProblem(source: AgentRow | Pick<Agent, "problem">): Promise<void> {
  await reveal(("agent" in source ? source.agent : source).problem);
  await commands.executeCommand("editor.action.showHover");
}

export async function changeModel(server: Server, { project, agent }: AgentRow): Promise<void> {
  const name = agent.origin === "parent" ? null : agent.name;
  const choices = await server.models(project.uri, name);
  if (choices.length === 0) {
    void window.showWarningMessage(
      "No model can be offered: the agent has a fault, or its provider's models aren't known.",
    );
    return;
  }
  const items = choices.map(({ model, price, detail, isCurrent }) => ({
    label: model,
    description: [price, isCurrent ? "current" : detail].filter(Boolean).join(" · "),
  }));
  const titles: Partial<Record<Agent["origin"], string>> = {
    parent: "Move the parent, and the agents that inherit its model, to…",
    builtIn: "Move every agent that pins no model to…",
  };
  const picked = await window.showQuickPick(items, {
    title: titles[agent.origin] ?? `Pin ${agent.name} to…`,
    placeHolder: "Prices are for a million tokens in and out",
  });
  if (picked) await server.run("pin", project.uri, name, picked.label, agent.location?.uri);
}

export function probe(server: Server, { project, agent }: AgentRow): Promise<void> {
  return server.run("probe", project.uri, agent.name);
}
