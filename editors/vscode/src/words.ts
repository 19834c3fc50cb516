// Figures as people read them.

import type { Agent, Thread } from "./protocol";

/** `$5`, `$0.20`, `$0.075`. */
export function dollars(amount: number): string {
  return `$${amount.toFixed(4).replace(/0?0$/, "").replace(/\.00$/, "")}`;
}

export function shortPrice({ price }: Thread): string {
  return price ? `${dollars(price.input)}/${dollars(price.output)}` : "no price";
}

export function longPrice({ price }: Thread): string {
  return price ? `${dollars(price.input)} in, ${dollars(price.output)} out per million tokens` : "none";
}

/** `3 runs, median $0.04`. A narrow view has a shorter mark for the median. */
export function record({ runs, median_cost_usd: median }: Agent, mark = "median "): string | undefined {
  if (runs === 0) return undefined;
  return `${String(runs)} run${runs === 1 ? "" : "s"}${median === null ? "" : `, ${mark}${dollars(median)}`}`;
}

/** `fresh`, `5 min old`, `3 d old`. */
export function age(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  const units = [
    [1440, "d"],
    [60, "h"],
    [1, "min"],
  ] as const;
  const unit = units.find(([size]) => minutes >= size);
  return unit ? `${String(Math.floor(minutes / unit[0]))} ${unit[1]} old` : "fresh";
}
