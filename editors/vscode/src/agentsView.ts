// The Agents view: each project's agents, with their state, price and model.

import { commands, Disposable, EventEmitter, type TreeItem, window, workspace } from "vscode";
import { priceMarks } from "./priceMark";
import type { Project, Team } from "./protocol";
import { AgentRow, costsRow, newAgentRow, noticeRow, ProjectRow } from "./rows";
import type { Server } from "./server";

/** With more projects than this, each starts collapsed, and costs nothing until it is opened. */
const MOST_EXPANDED = 3;

/** Which of the manifest's welcome texts an empty view shows. */
type Welcome = "looking" | "empty" | "stopped";

function teamRows(project: Project, { notices, parent, agents, costs }: Team): TreeItem[] {
  return [
    ...notices.map(noticeRow),
    new AgentRow(project, parent),
    ...(costs ? [costsRow(costs)] : []),
    ...agents.map((agent) => new AgentRow(project, agent)),
  ];
}

/** VS Code draws one refresh at a time, so a request that a crash left unanswered would freeze the view. */
function withinPhase<T>(server: Server, work: Promise<T>): Promise<T> {
  const { phase } = server;
  let listener: Disposable | undefined;
  const ended = new Promise<never>((_, reject) => {
    listener = server.onChanged(() => {
      if (server.phase !== phase) reject(new Error(`the server is no longer ${phase}`));
    });
  });
  return Promise.race([work, ended]).finally(() => {
    listener?.dispose();
  });
}

export function agentsView(server: Server): Disposable {
  const changed = new EventEmitter<undefined>();
  const welcome = (which: Welcome): TreeItem[] => {
    void commands.executeCommand("setContext", "codexAgents.welcome", which);
    return [];
  };

  async function rowsOf(project: Project): Promise<TreeItem[]> {
    const team = await server.team({ uri: project.uri, ifLoaded: true });
    return team ? teamRows(project, team) : [];
  }

  async function topRows(): Promise<TreeItem[]> {
    view.description = "";
    if (server.phase === "stopped") return welcome("stopped");
    const { projects, notices, isSearching } = await server.projects();
    const top = notices.map(noticeRow);
    const shared = projects.filter(({ isPersonal }) => !isPersonal);
    const [only, second] = shared;
    if (second) {
      const areExpanded = shared.length <= MOST_EXPANDED;
      // The server puts those with errors first. Open lists would jump as errors come and go.
      if (areExpanded) shared.sort((a, b) => a.name.localeCompare(b.name));
      return [...top, ...shared.map((project) => new ProjectRow(project, areExpanded))];
    }
    if (only) {
      view.description = only.name;
      return [...top, ...(await rowsOf(only))];
    }
    return isSearching ? welcome("looking") : personalRows(top);
  }

  /** With no project, the user's own agents are all that there is to show. */
  async function personalRows(notices: TreeItem[]): Promise<TreeItem[]> {
    const team = await server.team({});
    const personal = (await server.projects()).projects.find(({ isPersonal }) => isPersonal);
    const hasOwn =
      team && (team.notices.length > 0 || team.agents.some(({ origin }) => origin !== "builtIn"));
    if (!personal || !hasOwn) return notices.length > 0 ? notices : welcome("empty");
    view.description = personal.name;
    return [...notices, ...(workspace.workspaceFolders ? [newAgentRow()] : []), ...teamRows(personal, team)];
  }

  const view = window.createTreeView<TreeItem>("codexAgents.agents", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => row,
      async getChildren(row) {
        try {
          return await withinPhase(server, row instanceof ProjectRow ? rowsOf(row.project) : topRows());
        } catch (error) {
          // A server that dies takes its answer along. Its next phase redraws the view.
          server.log.debug(String(error));
          return welcome(server.phase === "stopped" ? "stopped" : "looking");
        }
      },
    },
  });
  const redraw = (): void => {
    changed.fire(undefined);
  };
  return Disposable.from(
    view,
    priceMarks(),
    changed,
    server.onAgentsChanged(redraw),
    window.onDidChangeActiveColorTheme(redraw),
  );
}
