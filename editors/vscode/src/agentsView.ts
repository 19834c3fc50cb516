// The Agents view: each agent with its model, price and state.

import {
  Disposable,
  EventEmitter,
  Range,
  ThemeColor,
  ThemeIcon,
  TreeItem,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Agent, Named, Overview, Thread } from "./protocol";
import type { Server } from "./server";
import { longPrice, record, shortPrice } from "./words";

const BROKEN = new ThemeIcon("error", new ThemeColor("list.errorForeground"));
const DOUBTFUL = new ThemeIcon("warning", new ThemeColor("list.warningForeground"));
const SOUND = new ThemeIcon("pass", new ThemeColor("testing.iconPassed"));

type Words = (string | undefined | false)[];

/** Tooltips are plain strings, so a name is never read as Markdown. */
function row({ name, file, line = 1 }: Named, icon: ThemeIcon, summary: Words, details: Words): TreeItem {
  const item = new TreeItem(name);
  item.iconPath = icon;
  item.description = summary.filter(Boolean).join(" · ");
  item.tooltip = details.filter(Boolean).join("\n");
  if (file) {
    const selection = new Range(line - 1, 0, line - 1, 0);
    item.command = { title: "Open", command: "vscode.open", arguments: [Uri.file(file), { selection }] };
  }
  return item;
}

function details(thread: Thread): Words {
  return [
    `Model: ${thread.model}${thread.retired ? " (retired)" : ""}, from ${thread.model_from}`,
    `Effort: ${thread.effort ?? "none"}`,
    `multi_agent_version: ${thread.multi_agent_version ?? "none"}`,
    `Reported price: ${longPrice(thread)}`,
  ];
}

function agentRow(agent: Agent): TreeItem {
  const { reason, file, retired } = agent;
  const icon = reason ? BROKEN : retired ? DOUBTFUL : file ? SOUND : new ThemeIcon("package");
  return row(
    agent,
    icon,
    [agent.model, reason ? "won't spawn" : shortPrice(agent), record(agent, "~"), !file && "built in"],
    [reason ? `Won't spawn: ${reason}` : "Spawns", ...details(agent), record(agent)],
  );
}

function rows({ parent, agents, dropped, untrusted }: Overview): TreeItem[] {
  const skipped = (folder: string): TreeItem =>
    row(
      { name: workspace.asRelativePath(folder) },
      DOUBTFUL,
      ["not trusted"],
      ["Codex skips this folder until you trust the project in Codex."],
    );
  return [
    row({ name: "Parent" }, new ThemeIcon("hubot"), [parent.model, shortPrice(parent)], details(parent)),
    ...untrusted.map(skipped),
    ...dropped.map((agent) =>
      row(agent, BROKEN, ["dropped"], ["Codex drops this agent. Open it to see why."]),
    ),
    ...agents.filter((agent) => agent.file).map(agentRow),
    ...agents.filter((agent) => !agent.file).map(agentRow),
  ];
}

/** The active file's set-up. A personal agent, opened from a project's list, leaves that list in place. */
function activeSubject(): Uri | undefined {
  const uri = window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") return undefined;
  const folder = workspace.getWorkspaceFolder(uri);
  const isCodexs = uri.path.includes("/.codex/") && uri.path.endsWith(".toml");
  return isCodexs && (folder || !workspace.workspaceFolders) ? uri : folder?.uri;
}

export function agentsView(server: Server): Disposable {
  const changed = new EventEmitter<undefined>();
  let subject = activeSubject();
  const view = window.createTreeView("codexAgents.agents", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (item: TreeItem) => item,
      async getChildren() {
        const overview = await server.overview(subject ?? workspace.workspaceFolders?.[0]?.uri);
        view.message = overview?.starts === false ? "Codex won't start with this config. See Problems." : "";
        return overview ? rows(overview) : [];
      },
    },
  });
  const redraw = (): void => {
    subject = activeSubject() ?? subject;
    changed.fire(undefined);
  };
  return Disposable.from(
    view,
    changed,
    server.onAgentsChanged(redraw),
    window.onDidChangeActiveTextEditor(redraw),
  );
}
