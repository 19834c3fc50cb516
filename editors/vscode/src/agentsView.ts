// The Agents view: each project's agents, with their state, price and model.

import { isDeepStrictEqual } from "node:util";
import { commands, Disposable, EventEmitter, type TreeItem, window, workspace } from "vscode";
import type { Notice, Project, Team } from "./protocol";
import { rowMarks } from "./rowMarks";
import { AgentRow, newAgentRow, noticeRow, ProjectRow, totalRow } from "./rows";
import type { Server } from "./server";

/** With more projects than this, each starts collapsed, and costs nothing until it is opened. */
const MOST_EXPANDED = 3;
/** A burst of changes within this time causes one request. */
const PAUSE_MS = 100;
/** Each request has the server read new rollouts, so the view follows a running session. */
const FOLLOW_EVERY_MS = 5000;

/** All that the view shows. */
interface Contents {
  /** Which of package.json's welcome texts the view shows if it has no rows. */
  welcome: "looking" | "empty" | "stopped";
  notices: Notice[];
  /** `team` is null until the project's row is expanded. */
  projects: { project: Project; team: Team | null }[];
}

const LOOKING: Contents = { welcome: "looking", notices: [], projects: [] };

async function fetchContents(server: Server, opened: Set<string>): Promise<Contents> {
  const { projects: all, notices, isSearching } = await server.projects();
  const shared = all.filter(({ isPersonal }) => !isPersonal);
  if (shared.length === 0) return isSearching ? LOOKING : { ...(await fetchPersonal(server)), notices };
  const areExpanded = shared.length <= MOST_EXPANDED;
  // The server sorts projects with errors first, which would make expanded lists jump.
  if (areExpanded) shared.sort((a, b) => a.name.localeCompare(b.name));
  const projects = shared.map(async (project) => {
    const isOpen = areExpanded || opened.has(project.uri);
    return { project, team: isOpen ? await server.team({ uri: project.uri, ifLoaded: true }) : null };
  });
  return { welcome: "looking", notices, projects: await Promise.all(projects) };
}

/** With no project, the user's own agents are all that there is to show. */
async function fetchPersonal(server: Server): Promise<Omit<Contents, "notices">> {
  const team = await server.team({});
  const project = (await server.projects()).projects.find(({ isPersonal }) => isPersonal);
  const hasOwn = team && (team.notices.length > 0 || team.agents.some(({ origin }) => origin !== "builtIn"));
  return { welcome: "empty", projects: project && hasOwn ? [{ project, team }] : [] };
}

function teamRows(project: Project, team: Team | null): TreeItem[] {
  if (!team) return [];
  const members = [team.parent, ...team.agents];
  const mostSpent = members.reduce((most, { spent }) => Math.max(most, spent), 0);
  return [
    ...(project.isPersonal && workspace.workspaceFolders ? [newAgentRow()] : []),
    ...team.notices.map(noticeRow),
    ...(team.total ? [totalRow(project, team.total)] : []),
    ...members.map((agent) => new AgentRow(project, agent, mostSpent)),
  ];
}

/** The rows under each project's URI, and the top ones under none. */
type Rows = Map<string | undefined, TreeItem[]>;

function rowsOf({ notices, projects }: Contents): Rows {
  const areGrouped = projects.length > 1;
  const top = projects.flatMap(({ project, team }) =>
    areGrouped ? [new ProjectRow(project, projects.length <= MOST_EXPANDED)] : teamRows(project, team),
  );
  const rows: Rows = new Map([[undefined, [...notices.map(noticeRow), ...top]]]);
  for (const { project, team } of areGrouped ? projects : []) rows.set(project.uri, teamRows(project, team));
  return rows;
}

/** Gives `shown` the looks of `fresh`, and returns the rows that changed, or nothing if rows came, went or moved. */
function updateInPlace(shown: Rows, fresh: Rows): TreeItem[] | undefined {
  const [before, after] = [[...shown.values()].flat(), [...fresh.values()].flat()];
  const identities = (rows: TreeItem[]): unknown[] => rows.map(({ id, label }) => id ?? label);
  if (!isDeepStrictEqual(identities(before), identities(after))) return undefined;
  return before.flatMap((row, index) =>
    isDeepStrictEqual(row, after[index]) ? [] : [Object.assign(row, after[index])],
  );
}

/** The view draws only what has been fetched, so a server that never answers can't freeze it. */
export function agentsView(server: Server): Disposable {
  const changed = new EventEmitter<TreeItem[] | undefined>();
  const opened = new Set<string>();
  let shown = LOOKING;
  let rows = rowsOf(shown);
  let [lastAsked, lastShown] = [0, 0];
  let pause: NodeJS.Timeout | undefined;

  function childrenOf(row?: TreeItem): TreeItem[] {
    const uri = row instanceof ProjectRow ? row.project.uri : undefined;
    const children = rows.get(uri) ?? [];
    if (uri && !opened.has(uri)) {
      opened.add(uri);
      if (children.length === 0) void refresh();
    }
    return children;
  }

  const view = window.createTreeView<TreeItem>("codexAgents.agents", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => row,
      getChildren: childrenOf,
    },
  });

  function draw(): void {
    view.description = shown.projects.length === 1 ? shown.projects[0]?.project.name : "";
    void commands.executeCommand("setContext", "codexAgents.welcome", shown.welcome);
    // VS Code loses a click on any row while the whole tree is redrawn.
    const fresh = rowsOf(shown);
    const updated = updateInPlace(rows, fresh);
    if (!updated) rows = fresh;
    if (updated?.length !== 0) changed.fire(updated);
  }

  async function refresh(): Promise<void> {
    if (!view.visible) return;
    const turn = ++lastAsked;
    const contents = await fetchContents(server, opened).catch((error: unknown): Contents => {
      // A crash loses the answer. The restarted server triggers a refresh.
      server.log.debug(String(error));
      return { ...LOOKING, welcome: server.hasGivenUp ? "stopped" : "looking" };
    });
    if (turn < lastShown) return;
    lastShown = turn;
    if (isDeepStrictEqual(contents, shown)) return;
    shown = contents;
    draw();
  }

  draw();
  void refresh();
  const following = setInterval(() => void refresh(), FOLLOW_EVERY_MS);
  return Disposable.from(
    view,
    rowMarks(),
    changed,
    view.onDidChangeVisibility(refresh),
    server.onAgentsChanged(() => {
      clearTimeout(pause);
      pause = setTimeout(() => void refresh(), PAUSE_MS);
    }),
    window.onDidChangeActiveColorTheme(draw),
    new Disposable(() => {
      clearTimeout(pause);
      clearInterval(following);
    }),
  );
}
