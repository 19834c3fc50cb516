// Builds the .vsix for this platform, with the server inside.
// Usage: node package.mjs [--server BUILT_SERVER] [--out FILE] [--images-url URL_OF_THIS_FOLDER]

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const here = import.meta.dirname;
const repository = join(here, "..", "..");
const dist = join(here, "dist");

/** @returns {string} The path of the binary, wherever Cargo is set to put it. */
function buildServer() {
  const report = execFileSync(
    "cargo",
    ["build", "--release", "--locked", "--message-format=json-render-diagnostics"],
    {
      cwd: repository,
      encoding: "utf8",
      maxBuffer: Infinity,
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  return report
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).executable)
    .find(Boolean);
}

/** @returns {string} The README less its pictures, which VS Code shows only from the web. */
function readmeWithoutPictures() {
  const readme = readFileSync(join(here, "README.md"), "utf8");
  writeFileSync(join(dist, "README.md"), readme.replace(/^!\[.*\r?\n\r?\n/gm, ""));
  return "dist/README.md";
}

const text = { type: "string" };
const { values } = parseArgs({ options: { server: text, out: text, "images-url": text } });
const baseImagesUrl = values["images-url"];
const server = values.server ?? buildServer();

rmSync(dist, { recursive: true, force: true });
await build({
  entryPoints: [join(here, "src", "extension.ts")],
  outdir: dist,
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
copyFileSync(server, join(dist, basename(server)));
for (const licence of readdirSync(repository).filter((name) => name.startsWith("LICENSE"))) {
  copyFileSync(join(repository, licence), join(dist, licence));
}
await createVSIX({
  cwd: here,
  packagePath: resolve(values.out ?? join(here, "codex-agents-lsp.vsix")),
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
  ...(baseImagesUrl ? { baseImagesUrl } : { readmePath: readmeWithoutPictures() }),
});
