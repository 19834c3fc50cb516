// The server's messages, as notifications.

import { commands, window } from "vscode";
import { MessageType } from "vscode-languageclient/node";
import type { Message } from "./protocol";

/** Notifications and lists show no Markdown. */
export function withQuotes(text: string): string {
  return text.replace(/`([^`]*)`/g, "“$1”");
}

export async function showMessage({ type, message, button }: Message): Promise<void> {
  const isProblem = type === MessageType.Error || type === MessageType.Warning;
  // VS Code cuts a notification off after one line, unless it has a button.
  const [text, title] = [withQuotes(message), button?.title ?? (message.length > 60 ? "OK" : undefined)];
  const titles = title ? [title] : [];
  const chosen = await (isProblem
    ? window.showWarningMessage(text, ...titles)
    : window.showInformationMessage(text, ...titles));
  if (chosen && button)
    await commands.executeCommand(button.command, ...((button.arguments ?? []) as unknown[]));
}
