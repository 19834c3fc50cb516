// The commands for a whole project, and the choice of one.

import { languages, type QuickPickItem, QuickPickItemKind, window, workspace } from "vscode";
import { chooseFixes } from "./fixPreview";
import { withQuotes } from "./message";
import type { Project, WantedFixes } from "./protocol";
import { ProjectRow } from "./rows";
import type { Server } from "./server";

export async function pickProject(server: Server, row?: unknown): Promise<Project | undefined> {
  if (row instanceof ProjectRow) return row.project;
  const all = (await server.projects()).projects;
  const projects = all.length > 1 ? all.filter(({ isPersonal }) => !isPersonal) : all;
  if (projects.length === 0) void window.showInformationMessage("This window has no Codex project.");
  if (projects.length <= 1) return projects[0];
  const items = projects.map((project) => ({ label: project.name, project }));
  return (await window.showQuickPick(items, { title: "Which project?" }))?.project;
}

/** How many findings each rule has in a project's files. */
function countByRule(project: Project): Map<string, number> {
  const counts = new Map<string, number>();
  const inside = languages
    .getDiagnostics()
    .filter(([uri]) => uri.toString(true).startsWith(`${decodeURI(project.uri)}/`));
  for (const { source, code } of inside.flatMap(([, diagnostics]) => diagnostics)) {
    const rule = String(typeof code === "object" ? code.value : code);
    if (source === "codex-agents") counts.set(rule, (counts.get(rule) ?? 0) + 1);
  }
  return counts;
}

export async function fixProject(server: Server, row: unknown): Promise<void> {
  const project = await pickProject(server, row);
  if (!project) return;
  const items: (QuickPickItem & { selection?: WantedFixes })[] = [
    { label: "Safe fixes", description: "where what you wrote has one reading", selection: {} },
    {
      label: "Safe and unsafe fixes",
      description: "may change a key or a model",
      selection: { unsafe: true },
    },
    { label: "One rule", kind: QuickPickItemKind.Separator },
    ...[...countByRule(project)].map(([rule, count]) => ({
      label: rule,
      description: `${String(count)} finding${count === 1 ? "" : "s"}`,
      selection: { rule, unsafe: true },
    })),
  ];
  const placeHolder = "You tick the fixes before anything changes";
  const picked = await window.showQuickPick(items, { title: `Fix ${project.name}`, placeHolder });
  if (picked) await chooseFixes(server, project.uri, picked.selection ?? {});
}

export async function probeLive(server: Server, row: unknown): Promise<void> {
  if (!workspace.isTrusted) {
    void window.showWarningMessage(
      "A live probe runs this folder's commands, so it needs a trusted workspace.",
    );
    return;
  }
  const project = await pickProject(server, row);
  const runs = project && (await server.resultOf<string[]>("listLiveRuns", project.uri));
  if (!runs) return;
  const question = `Start one Codex session in ${project.name}, with your own home and environment?`;
  const detail = ["It runs:", ...runs.map((run) => `• ${withQuotes(run)}`)].join("\n");
  if (await window.showWarningMessage(question, { modal: true, detail }, "Run Them")) {
    await server.run("probeLive", project.uri, runs);
  }
}
