// What the server's own requests and notifications carry.

import type { Location } from "vscode-languageclient/node";

export interface Status {
  codexVersion: string;
  codexPath: string | null;
  basis: "installed" | "named" | "assumed" | "pending";
  catalogSource: "account" | "installed" | "built-in";
  catalogTime: string | null;
  isRefreshing: boolean;
  problem: string | null;
}

export interface Project {
  uri: string;
  name: string;
  /** It is the user's own set-up, outside any project. */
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

/** Over the last 30 days. */
export interface Costs {
  total: string;
  /** In dollars, ending with today. */
  daily: number[];
  /** The same as a few block characters. */
  bars: string;
}

export interface Agent {
  name: string;
  origin: "parent" | "project" | "personal" | "system" | "builtIn";
  health: "fails" | "warning" | "unchecked" | "notLoaded" | "sound";
  /** For a narrow list, the most important first. */
  summary: string;
  /** In dollars per million tokens, tier included. */
  outputPrice: number | null;
  /** Whether it spawns, or why it doesn't. */
  verdict: string;
  details: string[];
  location: Location | null;
  /** The finding behind its health. */
  problem: Location | null;
  costs: Costs | null;
}

export interface Team {
  notices: Notice[];
  parent: Agent;
  /** Failures first. */
  agents: Agent[];
  costs: Costs | null;
}

export interface ModelChoice {
  model: string;
  price: string;
  detail: string;
  isCurrent: boolean;
}
