// Codex's version and the catalog's age, in the status bar.

import { Disposable, StatusBarAlignment, window } from "vscode";
import type { Status } from "./protocol";
import type { Server } from "./server";
import { age } from "./words";

const SOURCES = {
  account: "your account's list",
  installed: "the list that this Codex ships",
  "built-in": "the list recorded for this release",
};

function text({ basis, codexVersion, catalogTime, isRefreshing, problem }: Status): string {
  if (basis === "pending") return "$(sync~spin) Codex";
  const icon = isRefreshing ? "sync~spin" : problem ? "warning" : "hubot";
  const catalog = catalogTime ? `catalog ${age(catalogTime)}` : "built-in catalog";
  return `$(${icon}) Codex ${codexVersion}${basis === "assumed" ? " (assumed)" : ""} · ${catalog}`;
}

function tooltip({ problem, codexPath, catalogSource }: Status): string {
  const lines = [
    problem,
    codexPath && `Codex: ${codexPath}`,
    `Models: ${SOURCES[catalogSource]}`,
    "Click to refresh.",
  ];
  return lines.filter(Boolean).join("\n");
}

export function statusBar(server: Server): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  item.name = "Codex Agents";
  item.command = "codexAgents.refresh";
  let latest: Status | undefined;
  const draw = (): void => {
    if (!latest) return;
    item.text = text(latest);
    item.tooltip = tooltip(latest);
    item.show();
  };
  const ageing = setInterval(draw, 60_000);
  const listener = server.onStatus((status) => {
    latest = status;
    draw();
  });
  return Disposable.from(item, listener, {
    dispose: () => {
      clearInterval(ageing);
    },
  });
}
