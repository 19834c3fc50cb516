// The "Manage the Hook" command.

import { existsSync } from "node:fs";
import { copyFile, mkdir, rename, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { type ExtensionContext, window } from "vscode";
import { pickProject } from "./projectCommands";
import type { Server } from "./server";

/** The extension's folder changes with each update, so a hook names a copy of the server that stays put. */
function lastingPath(context: ExtensionContext, server: Server): string {
  return join(context.globalStorageUri.fsPath, basename(server.program));
}

async function copyServer(server: Server, path: string): Promise<void> {
  const staged = `${path}.${String(process.pid)}`;
  await mkdir(dirname(path), { recursive: true });
  await copyFile(server.program, staged);
  await rename(staged, path);
}

export async function updateHooksServer(context: ExtensionContext, server: Server): Promise<void> {
  const path = lastingPath(context, server);
  if (existsSync(path) && (await stat(path)).ctimeMs < (await stat(server.program)).ctimeMs)
    await copyServer(server, path);
}

async function installForUser(context: ExtensionContext, server: Server): Promise<void> {
  const path = lastingPath(context, server);
  await copyServer(server, path);
  await server.run("hook", "install", null, false, path);
}

export async function manageHook(context: ExtensionContext, server: Server): Promise<void> {
  const items = [
    { label: "Status", description: "whether Codex will run it", action: "status", isShared: false },
    { label: "Install for me", description: "in every project", action: "install", isShared: false },
    {
      label: "Install in a project",
      description: "for teammates who have codex-agents-lsp on PATH",
      action: "install",
      isShared: true,
    },
    { label: "Uninstall for me", action: "uninstall", isShared: false },
    { label: "Uninstall from a project", action: "uninstall", isShared: true },
  ];
  const placeHolder = "It checks the files that Codex writes, and holds its spawns to your policy";
  const picked = await window.showQuickPick(items, { title: "The hook inside Codex", placeHolder });
  if (!picked) return;
  const { action, isShared } = picked;
  if (action === "install" && !isShared) return installForUser(context, server);
  const needsProject = isShared || (action === "status" && (await server.projects()).projects.length > 0);
  const project = needsProject ? await pickProject(server) : undefined;
  if (project ?? !needsProject) await server.run("hook", action, project?.uri ?? null, isShared);
}
