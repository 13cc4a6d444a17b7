// The built site, the command line and the profiles that the tests open.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const ROOT = path.resolve(import.meta.dirname, "../../..");
export const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
/** The debug site, unless SLOWSTEP_SITE names another, such as dist. */
export const SITE = path.resolve(ROOT, process.env.SLOWSTEP_SITE ?? "target/site");

/**
 * A real profile, read in place. Pass `skip` to the test: the data is not part of the project. Where the data is
 * present nothing is skipped, so a profile missing from it fails its test.
 * @param {string} name such as "ascend/alexnet/db-level1"
 */
export function realProfile(name) {
  const data = path.resolve(ROOT, "../shared/data");
  return { path: path.join(data, name), skip: !fs.existsSync(data) && `${name} is not here` };
}

/** @type {string[]} */
const scratchFolders = [];
process.on("exit", () => scratchFolders.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true })));

/** A folder that is removed when the tests end. */
export function scratchFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "slowstep-"));
  scratchFolders.push(folder);
  return folder;
}

/**
 * A new file with this content.
 * @param {string} name
 * @param {string | Uint8Array} content
 */
export function written(name, content) {
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, content);
  return file;
}

/**
 * What the command line reports for the same input, named as a browser names it: from its parent folder.
 * @param {string} input
 * @param {string[]} options
 */
export function commandLineJson(input, ...options) {
  const call = ["analyze", path.basename(input), "--format", "json", "--lang", "en", ...options];
  const run = { cwd: path.dirname(input), maxBuffer: 1 << 30, stdio: /** @type {const} */ ("pipe") };
  return JSON.parse(String(execFileSync(path.join(TARGET, "debug/slowstep"), call, run)));
}

/**
 * Writes a simulated profile into a new folder.
 * @param {string[]} call the simulator's arguments, such as "sample", "late-rank"
 */
export function simulated(...call) {
  const out = path.join(scratchFolder(), "profile");
  execFileSync(path.join(TARGET, "debug/simulate"), [...call, "--out", out], { stdio: "pipe" });
  return out;
}

/** Where a built site keeps its scripts, engine and samples. */
export function assetFolder(site = SITE) {
  return path.join(site, String(fs.readdirSync(site).find((name) => name.startsWith("app-"))));
}
