#!/usr/bin/env node
// Builds two npm tarballs into target/dist: the launcher, and one platform's binary.
// Usage: pack.mjs [RUST_TARGET]

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const SYSTEMS = { linux: "linux", darwin: "darwin", windows: "win32" };
const PROCESSORS = { x86_64: "x64", aarch64: "arm64" };

const here = dirname(fileURLToPath(import.meta.url));
const root = join(here, "..", "..", "..");
const dist = join(root, "target", "dist");

/**
 * @param {string[]} words
 * @returns {string}
 */
function cargo(...words) {
  return execFileSync("cargo", words, { cwd: root, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

/**
 * npm's word for a part of a Rust target.
 * @param {Record<string, string>} words
 * @param {string} target
 * @returns {string}
 */
function npmWord(words, target) {
  const found = target.split("-").map((part) => words[part]).find(Boolean);
  if (!found) throw new Error(`there is no npm package for ${target}`);
  return found;
}

/**
 * @param {string | undefined} target
 * @returns {string} The binary's path.
 */
function build(target) {
  const flags = ["--profile", process.env.CARGO_PROFILE ?? "release", ...(target ? ["--target", target] : [])];
  const messages = cargo("build", "--locked", "--message-format=json-render-diagnostics", ...flags);
  return messages.trim().split("\n").map((line) => JSON.parse(line).executable).findLast(Boolean);
}

/**
 * @param {Record<string, unknown>} manifest
 * @param {string[]} files
 */
function pack(manifest, files) {
  const folder = mkdtempSync(join(dist, "npm-"));
  try {
    const all = [...files, join(root, "LICENSE-MIT"), join(root, "LICENSE-APACHE")];
    for (const file of all) copyFileSync(file, join(folder, basename(file)));
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    // Through a shell, because npm is a batch file on Windows.
    const tarball = execSync("npm pack --silent", { cwd: folder, encoding: "utf8" }).trim();
    renameSync(join(folder, tarball), join(dist, tarball));
    process.stdout.write(`${join(dist, tarball)}\n`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const target = process.argv[2];
const [os, cpu] = target ? [npmWord(SYSTEMS, target), npmWord(PROCESSORS, target)] : [process.platform, process.arch];
const crate = JSON.parse(cargo("metadata", "--no-deps", "--format-version=1")).packages[0];
const { name, version, description, license, keywords } = crate;
const carriers = Object.values(SYSTEMS).flatMap((system) =>
  Object.values(PROCESSORS).map((processor) => [`${name}-${system}-${processor}`, version]),
);

mkdirSync(dist, { recursive: true });
pack(
  {
    name: `${name}-${os}-${cpu}`,
    version,
    description: `The ${name} binary for ${os} on ${cpu}`,
    license,
    os: [os],
    cpu: [cpu],
    preferUnplugged: true,
  },
  [build(target)],
);
pack(
  {
    name,
    version,
    description,
    license,
    keywords,
    bin: { [name]: "launcher.mjs" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(carriers),
  },
  [join(here, "launcher.mjs"), join(root, "README.md")],
);
