// What the page shows and exports tells one story, says what was lost, and gives no host away.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { unzipSync } from "fflate";
import {
  assetFolder,
  commandLineJson,
  downloadJson,
  downloaded,
  drop,
  leavingState,
  opened,
  realProfile,
  rowsOf,
  settled,
  show,
  shownName,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const plain = (text) => text.replaceAll("`", "");

/** A GPU trace of one step, in which each `[operator, kernel, µs]` follows the one before. */
function trace(name, calls, fields = {}) {
  let at = 10;
  const traceEvents = calls.flatMap(([operator, kernel, dur], index) => {
    const [host, args] = [{ ph: "X", pid: 1, tid: 1 }, { correlation: index + 1, stream: 7, device: 0 }];
    at += dur;
    return [
      { ...host, cat: "cpu_op", name: operator, ts: 3 * index, dur: 2, args: {} },
      { ...host, cat: "cuda_runtime", name: "cudaLaunchKernel", ts: 3 * index + 0.5, dur: 1, args },
      { ph: "X", pid: 0, tid: 7, cat: "kernel", name: kernel, ts: at - dur, dur, args },
    ];
  });
  return written(name, JSON.stringify({ ...fields, traceEvents }));
}

/** Opens the Export menu for `action`. */
async function inExportMenu(page, action) {
  await page.getByRole("button", { name: "Export" }).click();
  const result = await action(page.locator("#exports"));
  await page.keyboard.press("Escape");
  return result;
}

const exported = (page, name) => inExportMenu(page, (menu) => downloaded(page, () => menu.getByRole("button", { name }).click()));
const redact = (page) => inExportMenu(page, (menu) => leavingState(page, () => menu.getByLabel(/^Remove paths/).check()));

async function comparisonAs(page, name) {
  await settled(page);
  return String((await downloaded(page, () => page.locator("main").getByRole("button", { name, exact: true }).click())).bytes);
}

test("half a zip gets a notice at the top of each view, and is not counted as used", async (t) => {
  const whole = fs.readFileSync(path.join(assetFolder(), "simulated-pipeline-imbalance.zip"));
  const page = await opened(t, written("half.zip", whole.subarray(0, whole.length / 2)));
  const { verdict: [notice, headline], coverage } = await downloadJson(page);
  assert.match(notice.key, /^verdict\.lost-/);
  assert.equal(await page.locator("#verdict > .notice:first-child").innerText(), plain(notice.text));
  assert.equal(await page.locator("#verdict > p").first().innerText(), plain(headline.text));
  const used = coverage.files.filter(({ status, partial }) => status === "used" && !partial).length;
  await page.getByText(new RegExp(`^${used} of ${coverage.files.length} used, \\d+ read only in part`)).waitFor();
  await show(page, "ranks");
  assert.match(await page.locator("main > .notice").innerText(), /half\.zip/);
});

const HOST = "gpu-node-17";
const hosted = () => trace("theirs.json", [[`warm_${HOST}`, `warm_${HOST}_kernel`, 900], ["aten::mm", "gemm", 300]], { host_name: HOST });

test("a comparison names its inputs in order, and redaction removes the other run's host from either side", async (t) => {
  const page = await opened(t, trace("ours.json", [["aten::mm", "gemm", 400]]));
  await show(page, "compare");
  await drop(page, hosted());
  for (const [role, inputs] of [["the baseline", ["theirs.json", "ours.json"]], ["the new run", ["ours.json", "theirs.json"]]]) {
    await page.getByRole("button", { name: role }).click();
    const json = await comparisonAs(page, "JSON");
    assert.deepEqual([JSON.parse(json).base.input, JSON.parse(json).new.input], inputs);
    assert.match(await page.locator("#comparison").innerText(), new RegExp(inputs.join(".*")));
    assert.ok(json.includes(HOST));
  }
  await redact(page);
  for (const role of ["the baseline", "the new run"]) {
    await page.getByRole("button", { name: role }).click();
    for (const format of ["HTML", "Markdown", "JSON", "CSV"]) assert.ok(!(await comparisonAs(page, format)).includes(HOST), `${role}, ${format}`);
  }
});

test("a report saved without redaction is redacted when it is exported again", async (t) => {
  const page = await opened(t, hosted());
  const { bytes } = await exported(page, /^JSON/);
  assert.ok(bytes.includes(HOST));
  await redact(page);
  await drop(page, written("saved.json", bytes));
  await verdict(page);
  const files = Object.entries(unzipSync((await exported(page, /^Everything/)).bytes));
  assert.ok(files.length > 3);
  assert.deepEqual(files.filter(([name, bytes]) => (name + Buffer.from(bytes)).includes(HOST)).map(([name]) => name), []);
});

test("the exported zip reopens as its report, and a saved comparison is refused as what it is", async (t) => {
  const page = await opened(t, simulated("sample", "late-rank"));
  const report = await downloadJson(page);
  const zip = await exported(page, /^Everything/);
  await show(page, "compare");
  await page.getByRole("button", { name: "Two ranks" }).click();
  const comparison = written("comparison.json", await comparisonAs(page, "JSON"));
  await drop(page, written(zip.name, zip.bytes));
  await verdict(page);
  assert.deepEqual(await downloadJson(page), report);
  await drop(page, comparison);
  assert.match(await page.getByRole("alert").innerText(), /comparison\.json is a saved comparison/);
});

test("a finding that slips under its rule's floor is not called resolved", async (t) => {
  const run = (name, computing, communicating) => trace(name, [["aten::mm", "gemm", computing], ["nccl:all_reduce", "ncclDevKernel_AllReduce_Sum_f32", communicating]]);
  let [under, over] = [2000, 20_000];
  while (over - under > 10) {
    const middle = Math.round((under + over) / 2);
    if (commandLineJson(run("probe.json", 138_400, middle)).findings.some(({ rule }) => rule === "exposed-communication")) over = middle;
    else under = middle;
  }
  const page = await opened(t, run("new.json", 138_800, under));
  assert.ok(!(await downloadJson(page)).findings.some(({ rule }) => rule === "exposed-communication"));
  await show(page, "compare");
  await drop(page, run("base.json", 138_400, over));
  const change = JSON.parse(await comparisonAs(page, "JSON")).findings.find(({ rule }) => rule === "exposed-communication");
  assert.equal(change.movement.key, "compare.movement.none");
  assert.equal(await page.locator(".changed-finding", { hasText: plain(change.message.text) }).locator(".tag").innerText(), "Remains");
});

for (const name of ["gpu/03-mi300x-resnet-ddp-training/trace.json.gz", "gpu/measured/resnet_pageable_copy/slow.json.gz"]) {
  const { path: profile, skip } = realProfile(name);
  test(`${name}: each type opens to its own calls, and the shares add up to 100%`, { skip }, async (t) => {
    const page = await opened(t, profile);
    const { op_types: types, operators } = (await downloadJson(page)).computation;
    await show(page, "operators");
    const grid = page.getByRole("table", { name: "Operators", exact: true });
    const column = (await grid.getByRole("columnheader").allTextContents()).findIndex((title) => title.startsWith("Share"));
    const shares = async () => (await rowsOf(page, "Operators")).map((row) => parseFloat(row[column]) || 0);
    const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
    // Each is rounded.
    assert.ok(Math.abs(sum(await shares()) - 100) < 2.5, String(await shares()));
    for (const type of types.slice(0, 10)) {
      await grid.getByRole("button", { name: type.name, exact: true }).click();
      await settled(page);
      const calls = operators.filter(({ op_type }) => op_type === type.name);
      assert.ok(Math.abs(sum(calls.map(({ total_us }) => total_us)) - type.total_us) < 0.01, type.name);
      assert.deepEqual((await rowsOf(page, "Operators")).map(([name]) => name), calls.slice(0, 80).map(shownName));
      await page.getByRole("button", { name: "By type" }).click();
    }
  });
}

const cluster = realProfile("ascend/cluster-db-2024");
test("the verdict's cause names no rank that its finding does not single out", { skip: cluster.skip }, async (t) => {
  const page = await opened(t, cluster.path);
  assert.deepEqual((await downloadJson(page)).findings[0].ranks, []);
  assert.doesNotMatch(await page.locator("#verdict > .cause").first().innerText(), /rank \d/i);
  assert.equal(await page.getByText("◀ main finding").count(), 0);
});

const totalsOnly = realProfile("ascend/rl-four-captures");
test("communication that only the step totals show is on its view too", { skip: totalsOnly.skip }, async (t) => {
  const page = await opened(t, totalsOnly.path);
  const { findings, communication } = await downloadJson(page);
  assert.equal(findings[0].rule, "exposed-communication");
  await show(page, "communication");
  assert.equal(await page.locator("main .card p").first().innerText(), plain(communication.coverage[0].text));
});

const alexnet = realProfile("ascend/alexnet/db-level1");
test("the exported gpu_timeline has the total that the ranks' table shows", { skip: alexnet.skip }, async (t) => {
  const page = await opened(t, alexnet.path);
  const { target } = await downloadJson(page);
  await show(page, "ranks");
  const shownMs = parseFloat((await rowsOf(page, "Figures")).find(([rank]) => Number(rank) === target.rank)[1]);
  const sheet = Buffer.from(unzipSync((await exported(page, /^Everything/)).bytes)["perf_report_csvs/gpu_timeline.csv"]);
  const [, totalMs] = /^total_time,([\d.]+)/m.exec(String(sheet));
  assert.equal(Number(Number(totalMs).toPrecision(3)), shownMs);
});
