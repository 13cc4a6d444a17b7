// What a user does within the views: navigating, searching, querying and exporting.
import assert from "node:assert/strict";
import { test } from "node:test";
import { unzipSync } from "fflate";
import {
  VIEWS,
  downloadJson,
  downloaded,
  drop,
  leavingState,
  opened,
  pickStep,
  pixelsOf,
  press,
  rowsOf,
  settled,
  show,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const lateRank = simulated("sample", "late-rank", "--format", "db");

test("view, rank and step are in the address, and Back undoes each", async (t) => {
  const page = await opened(t, lateRank, { address: "#view=verdict&rank=3" });
  const { target, coverage } = await downloadJson(page);
  assert.equal(target.rank, 3);
  await show(page, "operators");
  await leavingState(page, () => page.getByRole("combobox", { name: "Rank" }).selectOption("Rank 1"));
  await pickStep(page, 1);
  assert.equal(new URL(page.url()).hash, `#view=operators&rank=1&step=${coverage.steps[1]}`);
  assert.equal((await downloadJson(page)).step, coverage.steps[1]);
  await page.goBack();
  await page.goBack();
  await page.getByRole("heading", { name: "Computation on rank 3" }).waitFor();
  assert.equal((await downloadJson(page)).step, null);
  await page.goBack();
  await page.locator("#verdict").waitFor();
});

test("Show me marks a finding's events, and the timeline zooms, pans and searches", async (t) => {
  const page = await opened(t, lateRank);
  await page.getByRole("link", { name: "Show me" }).first().click();
  const lanes = page.getByRole("img", { name: "Events of each rank over time" });
  await lanes.waitFor();
  await settled(page);
  assert.ok((await pixelsOf(lanes, "fault")) > 0, "the marked stretch");

  const ruler = async () => (await settled(page), page.locator(".ruler canvas").evaluate((canvas) => canvas.toDataURL()));
  const seen = [await ruler()];
  await lanes.hover({ position: { x: 600, y: 30 } });
  for (const gesture of [() => page.keyboard.press("w"), () => page.mouse.wheel(0, -200), () => page.keyboard.press("d")]) {
    await gesture();
    seen.push(await ruler());
  }
  assert.equal(new Set(seen).size, seen.length, "each gesture moves the view");
  await page.keyboard.press("f");
  assert.equal(await ruler(), seen[0]);

  await page.getByRole("searchbox", { name: "Search events" }).fill("matmulv");
  await page.getByText(/^[1-9]\d* matches$/).waitFor();
  await page.keyboard.press("Enter");
  assert.match(await page.locator(".event .full-name").innerText(), /matmulv/i);
  await page.getByText(/^1 of \d+$/).waitFor();
});

/** Kernel `n` has a shape of its own and takes `n + 1` µs. */
function kernelTable(count) {
  const kernel = (_, n) => `op_${n},Add,AI_VECTOR_CORE,${1e9 + n * 30_000},${n + 1},"${n + 1},8"`;
  const header = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes";
  return written("kernel_details.csv", [header, ...Array.from({ length: count }, kernel), ""].join("\n"));
}

test("the shapes that a report folds into one row are labelled as such", async (t) => {
  const page = await opened(t, kernelTable(10_300));
  await show(page, "operators");
  await press(page, "By shape");
  await settled(page);
  assert.deepEqual((await rowsOf(page, "Operators"))[0].slice(0, 2), ["Add", "300 other shapes"]);
});

test("the operator table sorts, filters and scrolls with few of its rows in the document", async (t) => {
  const count = 10_000;
  const page = await opened(t, kernelTable(count));
  const names = async () => (await settled(page), (await rowsOf(page, "Operators")).map(([name]) => name));
  await show(page, "operators");
  await press(page, "By shape");
  assert.equal((await names())[0], `op_${count - 1}`);
  await page.locator(".operator-grid .grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  const atEnd = await names();
  assert.equal(atEnd.at(-1), "op_0");
  assert.ok(atEnd.length <= 80);
  await page.locator(".operator-grid").getByRole("button", { name: "Total" }).click();
  assert.equal((await names())[0], "op_0");
  await page.getByRole("searchbox", { name: "Filter operators" }).fill("op_1234");
  assert.deepEqual(await names(), ["op_1234"]);
});

test("another device, a peak file and other collectives can be chosen", async (t) => {
  const page = await opened(t, lateRank);
  const { computation, communication } = await downloadJson(page);
  await show(page, "operators");
  await leavingState(page, () => page.getByRole("combobox", { name: "Device" }).selectOption(computation.devices.at(-1)));
  assert.equal((await downloadJson(page)).computation.peaks.origin, "chosen");
  const peaks = written("peaks.json", JSON.stringify({ name: "bench", mem_bw_gbps: 1234, max_achievable_tflops: { matrix_bf16: 300 } }));
  await settled(page);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Load a peak file")]);
  await leavingState(page, () => chooser.setFiles(peaks));
  assert.equal((await downloadJson(page)).computation.peaks.gb_per_s, 1234);

  await show(page, "communication");
  const { name } = communication.candidates.at(-1);
  await page.getByLabel("Names of other operations").fill(name);
  await leavingState(page, () => press(page, "Examine"));
  await settled(page);
  assert.deepEqual([...new Set((await rowsOf(page, "Operations examined")).map(([name]) => name))], [name]);
});

test("the SQL console pages, saves, refuses to write and survives a cancel", async (t) => {
  const page = await opened(t, lateRank);
  const run = async (query) => {
    await page.getByRole("textbox", { name: "Query" }).fill(query);
    await page.keyboard.press("Control+Enter");
  };
  const numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
  await show(page, "sql");
  await run(`${numbers} SELECT i, NULL FROM n LIMIT 70`);
  await press(page, "Next");
  await page.getByText("Rows 51 to 70").waitFor();
  assert.deepEqual((await rowsOf(page, "Result"))[0], ["51", "NULL"]);
  const { bytes } = await downloaded(page, () => press(page, "Download all as CSV"));
  assert.equal(String(bytes).trim().split("\n").length, 71);
  await run("DELETE FROM TASK");
  await page.getByRole("alert").waitFor();
  await run(`${numbers} SELECT count(*) FROM n`);
  await press(page, "Cancel");
  await page.getByText("Cancelled.").waitFor();
  await run("SELECT count(*) > 0 FROM rank1.TASK");
  await settled(page);
  assert.deepEqual(await rowsOf(page, "Result"), [["1"]]);
});

test("the export menu saves every form, redacts, and its JSON reopens on every view", async (t) => {
  const page = await opened(t, lateRank);
  const story = await verdict(page);
  const save = (name) => downloaded(page, () => page.locator("#exports").getByRole("button", { name }).click());
  await press(page, "Export");
  const saved = await save(/^JSON/);
  const [{ path: file }] = JSON.parse(saved.bytes).coverage.files;
  assert.ok(String((await save(/^Markdown/)).bytes).startsWith("# "));
  assert.match(String((await save(/^HTML/)).bytes), /^<!doctype html>/i);
  const inZip = Object.keys(unzipSync((await save(/^Everything/)).bytes));
  await page.getByText("Single files").click();
  assert.equal((await save("communication_stats.csv")).name, "communication_stats.csv");
  assert.deepEqual((await page.locator(".single-files button").allTextContents()).sort(), inZip.sort());
  assert.ok(String(saved.bytes).includes(file));
  await page.getByLabel(/^Remove paths/).check();
  assert.ok(!String((await save(/^JSON/)).bytes).includes(file));
  await page.keyboard.press("Escape");
  await show(page, "ranks");

  await drop(page, written("saved.json", saved.bytes));
  assert.equal(await verdict(page), story, "other files open on their verdict");
  for (const view of VIEWS) {
    await show(page, view);
    assert.equal(await page.getByRole("alert").count(), view === "sql" ? 1 : 0, view);
  }
  await drop(page, written("newer.json", JSON.stringify({ ...JSON.parse(saved.bytes), version: 99 })));
  assert.match(await page.getByRole("alert").innerText(), /99/);
});
