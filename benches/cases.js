// The benchmark's inputs, and what each is held against.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { ROOT, TARGET, realProfile } from "../tests/browser/harness/inputs.js";

export const WORK = path.join(TARGET, "bench");
const SCALER = path.resolve(ROOT, "../shared/tools/scale_ascend.py");

/**
 * @typedef {object} Input
 * @property {(out: string) => void} write
 * @property {boolean} [absent] it derives from real data that is not here
 *
 * @typedef {object} Case
 * @property {Input} input
 * @property {"csv" | "database" | "trace"} [floor] the bare parse
 * @property {"advisor" | "cluster" | "hta"} [peer]
 * @property {string} [tenth] the case with a tenth of this one's input
 * @property {boolean} [peerFromTenth] the peer cannot finish this one, so its time is ten times the tenth's
 * @property {boolean} [once] it takes too long to repeat
 * @property {boolean} [whatIf] also measure how soon a what-if is answered
 * @property {boolean} [interact] also measure cancelling, and panning the timeline
 * @property {boolean} [rankViews] also measure how soon the views that list ranks show
 * @property {boolean} [explore] also measure the flame graph and the tree of the Model view
 */

/**
 * One real rank with its steps repeated.
 * @param {"db" | "text"} format
 * @param {string} options
 * @returns {Input}
 */
function scaled(format, options) {
  const rank = realProfile(`ascend/alexnet/${format}-level1/rank0_ascend_pt`);
  const write = (/** @type {string} */ out) => execFileSync("python3", [SCALER, rank.path, out, ...options.split(" ")]);
  return { write, absent: Boolean(rank.skip) || !fs.existsSync(SCALER) };
}

/**
 * @param {string} options
 * @returns {Input}
 */
function simulated(options) {
  return { write: (out) => execFileSync(path.join(TARGET, "release/simulate"), ["job", ...options.split(" "), "--out", out]) };
}

/**
 * @param {"snapshot" | "trace" | "ascend"} record
 * @param {number} count
 * @returns {Input}
 */
function allocations(record, count) {
  return { write: (out) => execFileSync(path.join(TARGET, "release/simulate"), ["memory", record, "--allocations", `${count}`, "--out", out]) };
}

/**
 * The digests of a simulated job, without its profiles.
 * @param {string} options
 * @returns {Input}
 */
function digested(options) {
  const write = (/** @type {string} */ out) => {
    const whole = `${out}.whole`;
    simulated(options).write(whole);
    execFileSync(path.join(TARGET, "release/slowstep"), ["digest", whole, "--out", out], { stdio: "ignore" });
    fs.rmSync(whole, { recursive: true });
  };
  return { write };
}

/**
 * A lone kernel table without its step numbers, so that the steps must be inferred.
 * @param {number} steps
 * @returns {Input}
 */
function unmarked(steps) {
  const write = (/** @type {string} */ out) => {
    const whole = `${out}.whole`;
    simulated(`--ranks 1 --steps ${steps} --layers 1 --format text-no-trace`).write(whole);
    const [table] = filesIn(whole).filter(({ file }) => file.endsWith("kernel_details.csv"));
    fs.mkdirSync(out);
    fs.writeFileSync(path.join(out, "kernel_details.csv"), fs.readFileSync(table.file, "utf8").replace("Step Id", "Unused"));
    fs.rmSync(whole, { recursive: true });
  };
  return { write };
}

/**
 * A trace whose tree has this many rows: modules of a class each, in groups of a thousand, with a kernel in each.
 * @param {number} rows
 * @returns {Input}
 */
function modules(rows) {
  const name = (/** @type {number} */ nth) => `nn.Module: M${nth.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[Number(digit)])}_0`;
  const events = (/** @type {unknown} */ _, /** @type {number} */ nth) => {
    const [host, ts, args] = [{ ph: "X", pid: 9, tid: 9 }, 1000 + nth * 10, { correlation: nth + 1 }];
    const group = nth % 1000 === 0 ? [{ ...host, cat: "python_function", name: name(rows + nth), ts, dur: 9999 }] : [];
    return [
      ...group,
      { ...host, cat: "python_function", name: name(nth), ts: ts + 1, dur: 8 },
      { ...host, cat: "cuda_runtime", name: "cudaLaunchKernel", ts: ts + 2, dur: 1, args },
      { ph: "X", pid: 0, tid: 7, cat: "kernel", name: "gemm", ts: ts + 4, dur: 3 + (nth % 7), args },
    ];
  };
  const write = (/** @type {string} */ out) => {
    fs.mkdirSync(out, { recursive: true });
    fs.writeFileSync(path.join(out, "trace.json"), JSON.stringify({ traceEvents: Array.from({ length: rows / 2 }, events).flat() }));
  };
  return { write };
}

/**
 * @param {string} name
 * @returns {Case}
 */
function realTrace(name) {
  const trace = realProfile(`gpu/timing/${name}/trace.json.gz`);
  const write = (/** @type {string} */ out) => fs.cpSync(trace.path, path.join(out, "trace.json.gz"));
  return { input: { write, absent: Boolean(trace.skip) }, floor: "trace", peer: "hta", whatIf: true };
}

/** @type {Record<string, Case>} */
export const CASES = {
  "csv-100k": { input: scaled("text", "--kernels 100000"), floor: "csv" },
  "csv-1m": { input: scaled("text", "--kernels 1000000"), floor: "csv", peer: "advisor", tenth: "csv-100k", interact: true, whatIf: true },
  "db-100k": { input: scaled("db", "--kernels 100000 --lean"), floor: "database", peer: "advisor" },
  "db-1m": { input: scaled("db", "--kernels 1000000 --lean"), floor: "database", tenth: "db-100k", peerFromTenth: true },
  "ranks-64-db": { input: scaled("db", "--repeats 100 --ranks 64 --lean"), peer: "cluster", whatIf: true },
  "ranks-64-text": { input: scaled("text", "--repeats 100 --ranks 64"), peer: "cluster" },
  "h100-owlv2": realTrace("h100-owlv2"),
  "mi300x-sd35": realTrace("mi300x-sd35"),
  "v100-training": realTrace("v100-training"),
  "shapes-1k": { input: simulated("--ranks 1 --steps 10 --layers 100 --shapes 1000") },
  "shapes-10k": { input: simulated("--ranks 1 --steps 10 --layers 1000 --shapes 10000"), tenth: "shapes-1k" },
  "steps-100": { input: simulated("--ranks 8 --steps 100 --fault slow-card") },
  "steps-1000": { input: simulated("--ranks 8 --steps 1000 --fault slow-card"), tenth: "steps-100" },
  "marked-2k": { input: simulated("--ranks 1 --steps 2000 --layers 1 --format kineto") },
  "marked-20k": { input: simulated("--ranks 1 --steps 20000 --layers 1 --format kineto"), tenth: "marked-2k" },
  "inferred-2k": { input: unmarked(2000) },
  "inferred-20k": { input: unmarked(20000), tenth: "inferred-2k" },
  "ranks-104": { input: simulated("--ranks 104 --tp 8 --steps 5 --fault slow-card") },
  "ranks-1024": { input: simulated("--ranks 1024 --tp 8 --steps 5 --fault slow-card"), tenth: "ranks-104" },
  "digests-10k": { input: digested("--ranks 10000 --tp 8 --steps 3 --fault slow-card --severity 0.3 --format text-no-trace"), once: true, whatIf: true, rankViews: true },
  "traces-16": { input: simulated("--ranks 16 --steps 30 --layers 100 --fault slow-card --format kineto-gzip") },
  "modules-100k": { input: modules(100_000), explore: true },
  "snapshot-75k": { input: allocations("snapshot", 75_000) },
  // A tab refuses a snapshot of a million allocations.
  "snapshot-750k": { input: allocations("snapshot", 750_000), tenth: "snapshot-75k", once: true },
  "allocations-1m-trace": { input: allocations("trace", 1_000_000), floor: "trace" },
  "allocations-1m-csv": { input: allocations("ascend", 1_000_000) },
  "db-5gb": { input: scaled("db", "--kernels 4600000 --lean"), once: true },
  "nsight-2gb": { input: simulated("--ranks 8 --steps 300 --layers 100 --fault slow-card --format nsight"), once: true },
  "trace-2.5gb": { input: simulated("--ranks 1 --steps 1400 --layers 100 --format kineto"), once: true },
};

/**
 * The case's folder, made on first use and then kept.
 * @param {string} name
 */
export function inputOf(name) {
  const folder = path.join(WORK, "inputs", name);
  if (!fs.existsSync(folder)) {
    const partial = `${folder}.partial`;
    fs.rmSync(partial, { recursive: true, force: true });
    CASES[name].input.write(partial);
    fs.renameSync(partial, folder);
  }
  return folder;
}

/**
 * Every file below `folder`, largest first.
 * @param {string} folder
 */
export function filesIn(folder) {
  const paths = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => path.join(folder, name));
  const files = paths.map((file) => ({ file, stat: fs.statSync(file) })).filter(({ stat }) => stat.isFile());
  return files.map(({ file, stat }) => ({ file, size: stat.size })).sort((a, b) => b.size - a.size);
}
