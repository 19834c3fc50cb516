// What the server's own requests and notifications carry.

import type { Command, Location, ShowMessageParams } from "vscode-languageclient/node";

export interface Status {
  codexVersion: string;
  codexPath: string | null;
  basis: "installed" | "named" | "assumed" | "pending";
  catalogSource: "account" | "installed" | "built-in";
  catalogTime: string | null;
  isRefreshing: boolean;
  /** Whether Codex has been asked about the saved files. It is null while Codex is being asked. */
  confirmed: boolean | null;
  notConfirmedBecause: string | null;
  problem: string | null;
}

export interface Project {
  uri: string;
  name: string;
  /** Whether this is the user's own set-up, outside any project. */
  isPersonal: boolean;
  errors: number;
  warnings: number;
}

/** Something to know about a project, or about why one is missing. */
export interface Notice {
  title: string;
  text: string;
  isError: boolean;
  location: Location | null;
}

export interface Projects {
  projects: Project[];
  notices: Notice[];
  isSearching: boolean;
}

/** What the parent and its agents spent together. */
export interface Total {
  title: string;
  summary: string;
  details: string[];
  dailyCosts: number[];
}

export interface Agent {
  name: string;
  origin: "parent" | "project" | "personal" | "system" | "builtIn";
  health: "fails" | "warning" | "unchecked" | "notLoaded" | "sound";
  /** One line for the row, with the most important part first. */
  summary: string;
  /** In dollars per million tokens, tier included. */
  outputPrice: number | null;
  /** Whether it spawns, or why it doesn't. */
  verdict: string;
  details: string[];
  location: Location | null;
  /** Where the finding is that explains `health`. */
  problem: Location | null;
  /** What the agent spent, in points of a plan's limit or in dollars. */
  spent: number;
  /** In dollars, for 30 days up to today. Empty for a subscriber. */
  dailyCosts: number[];
  canChangeModel: boolean;
}

export interface Team {
  notices: Notice[];
  parent: Agent;
  /** Failures first, then the dearest. */
  agents: Agent[];
  total: Total | null;
}

export interface ModelChoice {
  model: string;
  price: string;
  detail: string;
  isCurrent: boolean;
}

export interface Message extends ShowMessageParams {
  button?: Command | null;
}

/** Which of a project's fixes to make. */
export interface WantedFixes {
  rule?: string;
  unsafe?: boolean;
  /** The ids of the ticked fixes. */
  only?: unknown[];
}

export interface FixList {
  fixes: { id: unknown; uri: string; title: string; isSafe: boolean }[];
  files: { uri: string; before: string; after: string }[];
}
