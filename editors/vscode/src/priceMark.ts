// A mark for an agent's price at the right edge of its row, which stays in sight however long the name is.

import { type Disposable, FileDecoration, Uri, window } from "vscode";

const SCHEME = "codex-agents-price";

/** Each is for output prices below its bound, in dollars per million tokens. */
const MARKS = [
  { below: 2, mark: "¢", words: "Under $2 per million output tokens" },
  { below: 15, mark: "$", words: "$2 to $15 per million output tokens" },
  { below: Infinity, mark: "$$", words: "$15 or more per million output tokens" },
];

/** A row with this as its resource gets the mark. */
export function priceResource(outputPrice: number): Uri {
  return Uri.from({
    scheme: SCHEME,
    path: `/${String(MARKS.findIndex(({ below }) => outputPrice < below))}`,
  });
}

export function priceMarks(): Disposable {
  return window.registerFileDecorationProvider({
    provideFileDecoration({ scheme, path }) {
      const found = scheme === SCHEME ? MARKS[Number(path.slice(1))] : undefined;
      return found && new FileDecoration(found.mark, found.words);
    },
  });
}
