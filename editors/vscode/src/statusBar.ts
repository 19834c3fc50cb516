// Codex's version, and whether it has confirmed the files, in the status bar.

import { Disposable, env, StatusBarAlignment, ThemeColor, window } from "vscode";
import { withQuotes } from "./message";
import type { Status } from "./protocol";
import type { Server } from "./server";

const SOURCES = {
  account: "your account's list",
  installed: "the list that this Codex ships",
  "built-in": "the list recorded for this release",
};

/** `fresh`, `5 min old`, `3 d old`. */
function age(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  const units = [
    [1440, "d"],
    [60, "h"],
    [1, "min"],
  ] as const;
  const unit = units.find(([size]) => minutes >= size);
  return unit ? `${String(Math.floor(minutes / unit[0]))} ${unit[1]} old` : "fresh";
}

function text({ basis, codexVersion, confirmed, isRefreshing, problem }: Status): string {
  if (basis === "pending") return "$(sync~spin) Codex";
  const icon = isRefreshing ? "sync~spin" : problem ? "warning" : "hubot";
  const state = confirmed === null ? "confirming…" : confirmed ? "confirmed" : "not confirmed";
  return `$(${icon}) Codex ${codexVersion}${basis === "assumed" ? " (assumed)" : ""} · ${state}`;
}

function lacksCodex({ basis }: Status): boolean {
  return basis === "assumed";
}

function tooltip(status: Status): string {
  const lines = [
    status.problem,
    status.codexPath && `Codex: ${status.codexPath}`,
    status.confirmed && "Your Codex has read the saved files, and what it said is among the findings.",
    status.notConfirmedBecause && `Not confirmed: ${status.notConfirmedBecause}.`,
    `Models: ${SOURCES[status.catalogSource]}${status.catalogTime ? `, ${age(status.catalogTime)}` : ""}`,
    lacksCodex(status) ? "Click to say where Codex is." : "Click to refresh.",
  ];
  return withQuotes(lines.filter(Boolean).join("\n"));
}

export function statusBar(server: Server): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  item.name = "Codex Agents";
  const draw = (): void => {
    const { hasGivenUp, status } = server;
    item.backgroundColor = hasGivenUp ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    if (hasGivenUp) {
      item.text = "$(error) Codex Agents stopped";
      item.tooltip = "Codex's files are not being checked. Click to restart.";
      item.command = "codexAgents.restart";
    } else if (status) {
      item.text = text(status);
      item.tooltip = tooltip(status);
      item.command = lacksCodex(status)
        ? {
            title: "Settings",
            // In a remote window, a machine's settings are not among the user's.
            command: `workbench.action.open${env.remoteName ? "Remote" : "Global"}Settings`,
            arguments: [{ query: "codexAgents.codexPath" }],
          }
        : "codexAgents.refresh";
    } else {
      item.hide();
      return;
    }
    item.show();
  };
  const ageing = setInterval(draw, 60_000);
  return Disposable.from(item, server.onStatusChanged(draw), {
    dispose: () => {
      clearInterval(ageing);
    },
  });
}
