// Times the native command line and the peers.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { TARGET, scratchFolder } from "../tests/browser/harness/inputs.js";
import { WORK, filesIn } from "./cases.js";

/** @typedef {{wall: number, cpu: number, rss: number}} Cost Seconds and bytes. */

/**
 * @param {string[]} command
 * @returns {Cost}
 */
function measure(...command) {
  const call = [path.join(import.meta.dirname, "measure.py"), ...command];
  return JSON.parse(String(execFileSync("python3", call, { cwd: scratchFolder() })));
}

/** @param {string} input */
export function native(input) {
  return measure(path.join(TARGET, "release/slowstep"), "analyze", input);
}

/**
 * The programs of an environment that holds these packages from PyPI. The peers need different versions of pandas.
 * @param {string[]} packages
 */
function environment(...packages) {
  const folder = path.join(WORK, "peers", packages[0].split("=")[0]);
  const done = path.join(folder, "installed");
  if (!fs.existsSync(done)) {
    execFileSync("python3", ["-m", "venv", folder]);
    execFileSync(path.join(folder, "bin/pip"), ["install", "--quiet", ...packages]);
    fs.writeFileSync(done, "");
  }
  return path.join(folder, "bin");
}

/**
 * @param {NonNullable<import("./cases.js").Case["peer"]>} name
 * @param {string} input
 */
export function peer(name, input) {
  if (name === "hta") {
    const python = path.join(environment("HolisticTraceAnalysis", "pandas<3"), "python");
    return measure(python, path.join(import.meta.dirname, "run_hta.py"), input);
  }
  const program = path.join(environment("msprof-analyze==26.2.0"), "msprof-analyze");
  const out = scratchFolder();
  const cost =
    name === "advisor"
      ? measure(program, "advisor", "computation", "-d", path.join(input, "rank0_ascend_pt"), "-o", out, "-l", "en")
      : measure(program, "cluster", "-m", "all", "-d", input, "-o", out);
  // It exits with 0 even when it fails.
  if (!filesIn(out).some(({ file }) => /\.(html|db|csv)$/.test(file))) throw new Error(`msprof-analyze left no result for ${input}`);
  return cost;
}
