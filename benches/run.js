// The benchmark: `./dev bench [CASE ...] [--runs N] [--no-peers]`. It prints Markdown. Linux only, for /proc.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { assetFolder } from "../tests/browser/harness/inputs.js";
import { DIST, analyse, bareParse, explore, interact, rankViews, whatIf } from "./browser.js";
import { CASES, filesIn, inputOf } from "./cases.js";
import { native, peer } from "./commands.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string" }, "no-peers": { type: "boolean" } },
});
const runs = Number(values.runs ?? 3);
const unknown = positionals.find((name) => !(name in CASES));
if (unknown) throw new Error(`no case ${unknown}; there are ${Object.keys(CASES).join(", ")}`);

/**
 * The run with the median wall time. Its memory and longest task are the worst of all runs.
 * @template {{wall: number, rss?: number, block?: number, ownBlock?: number}} T
 * @param {number} count
 * @param {() => T | Promise<T>} run
 * @returns {Promise<T>}
 */
async function median(count, run) {
  /** @type {T[]} */
  const results = [];
  while (results.length < count) results.push(await run());
  const worst = (/** @type {"rss" | "block" | "ownBlock"} */ field) => Math.max(...results.map((result) => result[field] ?? 0));
  return { ...results.sort((a, b) => a.wall - b.wall)[Math.floor(count / 2)], rss: worst("rss"), block: worst("block"), ownBlock: worst("ownBlock") };
}

/** @param {string} name */
async function measure(name) {
  const { floor, peer: peerName, interact: interactive, whatIf: asksWhatIf, explore: explores, rankViews: listsRanks, once } = CASES[name];
  const input = inputOf(name);
  const files = filesIn(input);
  const count = once ? 1 : runs;
  return {
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    native: await median(count, () => native(input)),
    page: await median(count, () => analyse(input)),
    floor: floor && (await median(count, () => bareParse(floor, files[0].file))).wall,
    peer: peerName && !values["no-peers"] ? peer(peerName, input) : undefined,
    whatIf: asksWhatIf ? await whatIf(input) : undefined,
    exploration: explores ? await explore(input) : undefined,
    views: listsRanks ? await rankViews(input) : undefined,
    interaction: interactive ? await interact(input) : undefined,
  };
}

/** @type {Map<string, Awaited<ReturnType<typeof measure>>>} */
const results = new Map();
for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) {
  if (CASES[name].input.absent) {
    console.error(`${name}: skipped, its real data is not here`);
    continue;
  }
  try {
    results.set(name, await measure(name));
    console.error(name, JSON.stringify(results.get(name)));
  } catch (error) {
    console.error(`${name}: FAILED`, error);
    process.exitCode = 1;
  }
}

const seconds = (/** @type {number | undefined} */ value) => value?.toFixed(value < 10 ? 2 : 1) ?? "";
const megabytes = (/** @type {number | undefined} */ bytes) => (bytes ? (bytes / 1e6).toFixed(0) : "");
const times = (/** @type {number | undefined} */ a, /** @type {number | undefined} */ b) => (a && b ? `${(a / b).toFixed(1)}x` : "");

/**
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function table(headings, rows) {
  const line = (/** @type {string[]} */ cells) => `| ${cells.join(" | ")} |`;
  const rule = `|---|${"--:|".repeat(headings.length - 1)}`;
  if (rows.length > 0) console.log(["", line(headings), rule, ...rows.map(line)].join("\n"));
}

const rows = [...results].map(([name, result]) => {
  const tenth = results.get(CASES[name].tenth ?? "");
  const scaled = CASES[name].peerFromTenth && tenth?.peer && { wall: tenth.peer.wall * 10, cpu: tenth.peer.cpu * 10, rss: 0 };
  return { name, ...result, tenth, peer: scaled || result.peer };
});

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, load ${os.loadavg()[1].toFixed(1)}, median of ${runs}.`);
table(
  ["Input", "MB", "First verdict s", "Page s", "CPU s", "Tab MB", "Longest task ms", "After the pick ms", "Bar at", "Native s", "CPU s", "Native MB"],
  rows.map(({ name, bytes, page, native }) => [
    name,
    megabytes(bytes),
    ...[page.first, page.wall, page.cpu].map(seconds),
    megabytes(page.rss),
    ...[page.block, page.ownBlock].map((time) => (time >= 0.05 ? (time * 1000).toFixed(0) : "<50")),
    page.progress ? `${(page.progress * 100).toFixed(0)}%` : "",
    ...[native.wall, native.cpu].map(seconds),
    megabytes(native.rss),
  ]),
);
table(
  ["Input", "Peer s", "CPU s", "Peer MB", "Peer / page", "By CPU", "Bare parse s", "First verdict / bare", "Page / bare"],
  rows
    .filter(({ peer, floor }) => peer || floor)
    .map(({ name, page, peer, floor }) => [
      name,
      ...[peer?.wall, peer?.cpu].map(seconds),
      megabytes(peer?.rss),
      times(peer?.wall, page.wall),
      times(peer?.cpu, page.cpu),
      seconds(floor),
      times(page.first, floor),
      times(page.wall, floor),
    ]),
);
table(
  ["Ten times the input", "Page", "Native"],
  rows.flatMap(({ name, page, native, tenth }) =>
    tenth ? [[`${CASES[name].tenth} to ${name}`, times(page.wall, tenth.page.wall), times(native.wall, tenth.native.wall)]] : [],
  ),
);
table(
  ["Input", "Cancel s", "Worker gone s", "Timeline s", "Panning, frames/s", "Fresh detail/s"],
  rows.flatMap(({ name, interaction: it }) =>
    it ? [[name, seconds(it.cancel), seconds(it.workerEnd), seconds(it.timeline), it.framesPerSecond.toFixed(0), it.fetchesPerSecond.toFixed(0)]] : [],
  ),
);
table(
  ["Input", "Model view s", "Zooming, frames/s", "Scrolling, frames/s"],
  rows.flatMap(({ name, exploration: it }) => (it ? [[name, seconds(it.opening), it.zooming.toFixed(0), it.scrolling.toFixed(0)]] : [])),
);
table(
  ["Input", "Ranks view s", "Communication view s", "Another rank s"],
  rows.flatMap(({ name, views: it }) => (it ? [[name, ...[it.ranks, it.communication, it.another].map(seconds)]] : [])),
);
table(
  ["Input", "Listing what can be scaled, ms", "Slowest what-if, ms"],
  rows.flatMap(({ name, whatIf: it }) => (it ? [[name, it.listing.toFixed(0), it.slowest.toFixed(0)]] : [])),
);

const site = [path.join(DIST, "index.html"), ...filesIn(assetFolder(DIST)).map(({ file }) => file)];
const isSample = (/** @type {string} */ file) => /^(simulated|recorded)-/.test(path.basename(file));
const landing = site.filter((file) => !isSample(file) && !path.basename(file).startsWith("worker"));
/** @type {((bytes: Buffer) => Buffer)[]} */
const encodings = [(bytes) => bytes, (bytes) => gzipSync(bytes, { level: 9 }), brotliCompressSync];
const kilobytes = (/** @type {string[]} */ files) =>
  encodings.map((encode) => (files.reduce((sum, file) => sum + encode(fs.readFileSync(file)).length, 0) / 1000).toFixed(0));
table(
  ["Download", "KB", "gzip", "Brotli"],
  [
    ["Landing page", ...kilobytes(landing)],
    ["With the engine", ...kilobytes(site.filter((file) => !isSample(file)))],
    ["With the samples too", ...kilobytes(site)],
    ["`slowstep.html`", kilobytes([path.join(DIST, "slowstep.html")])[0], "", ""],
  ],
);
