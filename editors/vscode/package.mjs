// Builds the .vsix for this platform, with the server inside.
// Usage: node package.mjs [--server BUILT_SERVER] [--out FILE]

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, rmSync } from "node:fs";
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

const { values } = parseArgs({ options: { server: { type: "string" }, out: { type: "string" } } });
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
  skipLicense: true,
});
