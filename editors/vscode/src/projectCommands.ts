// The "Fix Project" command, and the choice of a project.

import { languages, type QuickPickItem, QuickPickItemKind, window } from "vscode";
import type { Project } from "./protocol";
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
  const items: (QuickPickItem & { selection?: object })[] = [
    { label: "Safe fixes", description: "where what you wrote has one reading", selection: {} },
    {
      label: "Safe and unsafe fixes",
      description: "may guess, or change a model",
      selection: { unsafe: true },
    },
    { label: "One rule", kind: QuickPickItemKind.Separator },
    ...[...countByRule(project)].map(([rule, count]) => ({
      label: rule,
      description: `${String(count)} finding${count === 1 ? "" : "s"}`,
      selection: { rule, unsafe: true },
    })),
  ];
  const placeHolder = "You see a preview before anything changes";
  const picked = await window.showQuickPick(items, { title: `Fix ${project.name}`, placeHolder });
  if (picked) await server.run("fixProject", project.uri, picked.selection);
}
