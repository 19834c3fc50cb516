#!/usr/bin/env node
// Runs the binary in this platform's package, which npm installs as an optional dependency.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  process.stderr.write(`error: ${message}\n`);
  process.exit(2);
}

/** @returns {string} */
function binary() {
  const carrier = `codex-agents-lsp-${process.platform}-${process.arch}`;
  const name = process.platform === "win32" ? "codex-agents-lsp.exe" : "codex-agents-lsp";
  try {
    return createRequire(import.meta.url).resolve(`${carrier}/${name}`);
  } catch {
    return fail(`the package ${carrier}, which carries the binary, is not installed`);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
// An editor stops its server with a signal to this process alone.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
