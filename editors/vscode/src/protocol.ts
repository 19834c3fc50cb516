// What the server's own requests and notifications carry.

export interface Status {
  codexVersion: string;
  codexPath: string | null;
  basis: "installed" | "named" | "assumed" | "pending";
  catalogSource: "account" | "installed" | "built-in";
  catalogTime: string | null;
  isRefreshing: boolean;
  problem: string | null;
}

export interface Thread {
  model: string;
  effort: string | null;
  multi_agent_version: string | null;
  /** US dollars per million tokens. */
  price: { input: number; output: number } | null;
  model_from: string;
  retired: boolean;
}

export interface Named {
  name: string;
  /** A built-in agent has none. */
  file?: string;
  line?: number;
}

export interface Agent extends Thread, Named {
  /** Why it doesn't spawn. */
  reason: string | null;
  runs: number;
  median_cost_usd: number | null;
}

export interface Overview {
  starts: boolean;
  parent: Thread;
  agents: Agent[];
  dropped: Named[];
  untrusted: string[];
}
