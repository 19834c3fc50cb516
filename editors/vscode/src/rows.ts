// The rows of the Agents view.

import {
  type Command,
  MarkdownString,
  Range,
  ThemeColor,
  ThemeIcon,
  TreeItem,
  TreeItemCollapsibleState,
  Uri,
} from "vscode";
import type { Location } from "vscode-languageclient/node";
import { costChart } from "./costChart";
import type { Agent, Notice, Project, Total } from "./protocol";
import { markOf } from "./rowMarks";

// The `list.*` colours would be plain white in the high-contrast themes.
const RED = new ThemeColor("editorError.foreground");
const YELLOW = new ThemeColor("editorWarning.foreground");
const GREEN = new ThemeColor("charts.green");
const GREY = new ThemeColor("descriptionForeground");

const SOUND_ICONS: Record<Agent["origin"], ThemeIcon> = {
  parent: new ThemeIcon("hubot"),
  project: new ThemeIcon("pass", GREEN),
  personal: new ThemeIcon("account", GREEN),
  system: new ThemeIcon("organization", GREEN),
  builtIn: new ThemeIcon("package", GREY),
};
const UNSOUND_ICONS = {
  fails: new ThemeIcon("error", RED),
  warning: new ThemeIcon("warning", YELLOW),
  unchecked: new ThemeIcon("question", GREY),
  notLoaded: new ThemeIcon("circle-slash", GREY),
};

export function openAt({ uri, range: { start } }: Location): Command {
  const selection = new Range(start.line, start.character, start.line, start.character);
  return { title: "Open", command: "vscode.open", arguments: [Uri.parse(uri), { selection }] };
}

/** Appended as text, so that a name is never read as Markdown. */
function tooltip(title: string, lines: string[], dailyCosts: number[] = []): MarkdownString {
  const text = new MarkdownString();
  // `appendText` joins words with spaces that don't break.
  const append = (words: string, before: string, after: string): void => {
    text.appendMarkdown(
      before + new MarkdownString().appendText(words).value.replaceAll("&nbsp;", " ") + after,
    );
  };
  append(title, "**", "**\n\n");
  for (const line of lines) append(line.replaceAll("`", ""), "", "  \n");
  if (dailyCosts.length > 0) text.appendMarkdown(`\n${costChart(dailyCosts)}`);
  return text;
}

export class ProjectRow extends TreeItem {
  constructor(
    readonly project: Project,
    isExpanded: boolean,
  ) {
    super(project.name, isExpanded ? TreeItemCollapsibleState.Expanded : TreeItemCollapsibleState.Collapsed);
    const { errors, warnings, isPersonal, uri } = project;
    const count = (number: number, noun: string): string[] =>
      number ? [`${String(number)} ${noun}${number === 1 ? "" : "s"}`] : [];
    this.id = uri;
    this.contextValue = "project";
    this.description = [...count(errors, "error"), ...count(warnings, "warning")].join(", ");
    this.iconPath = new ThemeIcon(
      isPersonal ? "account" : "repo",
      errors ? RED : warnings ? YELLOW : undefined,
    );
    this.tooltip = Uri.parse(uri).fsPath;
  }
}

export class AgentRow extends TreeItem {
  constructor(
    readonly project: Project,
    readonly agent: Agent,
    mostSpent: number,
  ) {
    super(agent.name);
    const { health, origin, problem, location } = agent;
    this.description = agent.summary;
    this.id = JSON.stringify([project.uri, origin, agent.name, location?.uri]);
    this.resourceUri = markOf(agent, mostSpent);
    this.iconPath = health === "sound" ? SOUND_ICONS[origin] : UNSOUND_ICONS[health];
    this.tooltip = tooltip(agent.name, [agent.verdict, ...agent.details], agent.dailyCosts);
    this.accessibilityInformation = { label: `${agent.name}: ${agent.verdict} ${agent.summary}` };
    // The menus' `when` clauses in package.json match these words.
    const abilities = {
      opens: location !== null,
      pins: agent.canChangeModel,
      probes: origin !== "parent" && health !== "notLoaded",
      explains: problem !== null,
    };
    this.contextValue = Object.entries(abilities)
      .flatMap(([word, isAble]) => (isAble ? [word] : []))
      .join(" ");
    if (location) this.command = openAt(location);
    else if (origin === "parent")
      this.command = { title: "Open", command: "codexAgents.openConfig", arguments: [this] };
  }
}

export function noticeRow({ title, text, isError, location }: Notice): TreeItem {
  const row = new TreeItem(title);
  row.iconPath = isError ? UNSOUND_ICONS.fails : UNSOUND_ICONS.warning;
  row.tooltip = tooltip(title, [text]);
  if (location) row.command = openAt(location);
  return row;
}

export function totalRow(project: Project, { title, summary, details, dailyCosts }: Total): TreeItem {
  const row = new TreeItem(title);
  row.iconPath = new ThemeIcon("graph");
  row.id = `total of ${project.uri}`;
  row.description = summary;
  row.tooltip = tooltip(title, details, dailyCosts);
  return row;
}

export function newAgentRow(): TreeItem {
  const row = new TreeItem("Add an agent to this folder");
  row.iconPath = new ThemeIcon("add");
  row.tooltip = "This folder has no .codex yet. Your personal agents work in every folder.";
  row.command = { title: "New Agent", command: "codexAgents.newAgent" };
  return row;
}
