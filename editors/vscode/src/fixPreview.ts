// The list in which a project's fixes are ticked, and their diff. VS Code's own preview ticks single edits, so it
// would let half of a move through.

import {
  commands,
  type Disposable,
  type QuickPickItem,
  QuickPickItemKind,
  ThemeIcon,
  Uri,
  window,
  workspace,
} from "vscode";
import { withQuotes } from "./message";
import type { FixList, WantedFixes } from "./protocol";
import type { Server } from "./server";

const SCHEME = "codex-agents-fix";
/** The texts of the latest diff, by each URI's query. */
const texts = new Map<string, string>();
let lastText = 0;

interface FixItem extends QuickPickItem {
  id?: unknown;
}

export function fixDiffs(): Disposable {
  return workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query }) => texts.get(query),
  });
}

async function showDiff({ files }: FixList): Promise<void> {
  texts.clear();
  const sides = files.map(({ uri, before, after }) => {
    const version = (text: string): Uri => {
      const query = String(++lastText);
      texts.set(query, text);
      return Uri.parse(uri).with({ scheme: SCHEME, query });
    };
    return [Uri.parse(uri), version(before), version(after)];
  });
  await commands.executeCommand("vscode.changes", "Fixes", sides);
}

function group(title: string, fixes: FixList["fixes"]): FixItem[] {
  const items = fixes.map(({ id, uri, title, isSafe }) => ({
    id,
    label: withQuotes(title),
    detail: workspace.asRelativePath(Uri.parse(uri), false),
    picked: isSafe,
  }));
  // Fixes of one title in one file are ticked together.
  const distinct = new Map(items.map((item) => [JSON.stringify(item.id), item]));
  return [{ label: title, kind: QuickPickItemKind.Separator }, ...distinct.values()];
}

export async function chooseFixes(server: Server, uri: string, wanted: WantedFixes): Promise<void> {
  const fixes = (await server.resultOf<FixList>("listFixes", uri, wanted))?.fixes ?? [];
  if (fixes.length === 0) return;
  const list = window.createQuickPick<FixItem>();
  const ticked = (): WantedFixes => ({ ...wanted, only: list.selectedItems.map(({ id }) => id) });
  list.title = "Tick the fixes to make";
  list.placeholder = "Safe fixes are ticked already";
  list.canSelectMany = list.ignoreFocusOut = list.matchOnDetail = true;
  list.buttons = [{ iconPath: new ThemeIcon("diff"), tooltip: "Show the Diff" }];
  list.items = [
    ...group(
      "unsafe",
      fixes.filter(({ isSafe }) => !isSafe),
    ),
    ...group(
      "safe",
      fixes.filter(({ isSafe }) => isSafe),
    ),
  ];
  list.selectedItems = list.items.filter(({ picked }) => picked);
  list.onDidTriggerButton(async () => {
    const result =
      list.selectedItems.length > 0 && (await server.resultOf<FixList>("listFixes", uri, ticked()));
    if (result) await showDiff(result);
  });
  list.onDidAccept(async () => {
    const chosen = ticked();
    list.hide();
    if (chosen.only?.length) await server.run("fixProject", uri, chosen);
  });
  list.onDidHide(() => {
    list.dispose();
  });
  list.show();
}
