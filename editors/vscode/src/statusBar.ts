// Codex's version and the catalog's age, in the status bar.

import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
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

function text({ basis, codexVersion, catalogTime, isRefreshing, problem }: Status): string {
  if (basis === "pending") return "$(sync~spin) Codex";
  const icon = isRefreshing ? "sync~spin" : problem ? "warning" : "hubot";
  const catalog = catalogTime ? `catalog ${age(catalogTime)}` : "bundled catalog";
  return `$(${icon}) Codex ${codexVersion}${basis === "assumed" ? " (assumed)" : ""} · ${catalog}`;
}

function lacksCodex({ basis }: Status): boolean {
  return basis === "assumed";
}

function tooltip(status: Status): string {
  const lines = [
    status.problem,
    status.codexPath && `Codex: ${status.codexPath}`,
    `Models: ${SOURCES[status.catalogSource]}`,
    lacksCodex(status) ? "Click to say where Codex is." : "Click to refresh.",
  ];
  return lines.filter(Boolean).join("\n");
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
            command: "workbench.action.openSettings",
            arguments: ["codexAgents.codexPath"],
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
