// A mark at the right edge of an agent's row, which stays in sight however long the name is.

import { type Disposable, FileDecoration, Uri, window } from "vscode";
import type { Agent } from "./protocol";

const SCHEME = "codex-agents-mark";
const BARS = "▁▂▃▄▅▆▇█";

/** A band covers output prices below its bound, in dollars per million tokens. */
const PRICE_BANDS = [
  { below: 2, mark: "¢", words: "Under $2 per million output tokens" },
  { below: 15, mark: "$", words: "$2 to $15 per million output tokens" },
  { below: Infinity, mark: "$$", words: "$15 or more per million output tokens" },
];

/** The URI that carries a row's mark: a bar for its spending against `most`, or else its price band. */
export function markOf({ spent, outputPrice, health }: Agent, most: number): Uri | undefined {
  const resource = (mark: string, words: string): Uri =>
    Uri.from({ scheme: SCHEME, path: `/${mark}`, query: words });
  if (most > 0) {
    const bar = BARS.charAt(Math.ceil((spent / most) * BARS.length) - 1);
    return spent > 0 ? resource(bar, "What it took, against the dearest") : undefined;
  }
  const band = PRICE_BANDS.find(({ below }) => outputPrice !== null && outputPrice < below);
  return band && health !== "fails" && health !== "notLoaded" ? resource(band.mark, band.words) : undefined;
}

export function rowMarks(): Disposable {
  return window.registerFileDecorationProvider({
    provideFileDecoration: ({ scheme, path, query }) =>
      scheme === SCHEME ? new FileDecoration(path.slice(1), query) : undefined,
  });
}
