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
    assert.equal(await page.getByRole("alert").count(), 0, view);
  }
  await drop(page, written("newer.json", JSON.stringify({ ...JSON.parse(saved.bytes), version: 99 })));
  assert.match(await page.getByRole("alert").innerText(), /99/);
});
