// The first screen speaks per step, and the strip selects steps, a phase, a named range or a stretch of time.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  ROOT,
  accessibilityViolations,
  commandLineJson,
  downloadJson,
  drop,
  opened,
  pixelsOf,
  press,
  rowsOf,
  settled,
  show,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const SAMPLER = "sample & pick <#1>";

/** A simulated SGLang trace: each `[range, µs of its kernel, µs of the host before it, replayed]`, then sampling. */
function served(steps) {
  let [at, correlation] = [1000, 0];
  const host = { ph: "X", pid: 1, tid: 1 };
  const range = (name, kernel, dur, wait, launch) => {
    const [ts, args] = [at, { correlation: ++correlation, stream: 7, device: 0 }];
    at += wait + dur + 10;
    return [
      { ...host, cat: "user_annotation", name, ts, dur: at - ts, args: {} },
      { ...host, cat: "cuda_runtime", name: launch, ts: ts + wait, dur: 4, args },
      { ph: "X", pid: 0, tid: 7, cat: "kernel", name: kernel, ts: ts + wait + 5, dur, args },
    ];
  };
  const traceEvents = steps.flatMap(([name, dur, wait, replayed]) => [
    ...range(name, "gemm", dur, wait, replayed ? "cudaGraphLaunch" : "cudaLaunchKernel"),
    ...range(SAMPLER, "argmax", 50, 10, "cudaLaunchKernel"),
  ]);
  return written("trace.json", JSON.stringify({ traceEvents }));
}

const prefill = ["step[EXTEND bs=1 toks=900]", 4000, 5000, false];
/** Step 0 is a prefill, and of the nine decode steps, 4 and 8 are eager. */
const server = served([prefill, ...Array.from({ length: 9 }, (_, n) => ["step[DECODE bs=8]", 2000, n % 4 === 3 ? 3000 : 100, n % 4 !== 3])]);

const plain = (text) => text.replaceAll("`", "");
const hash = async (page) => (await settled(page), decodeURIComponent(new URL(page.url()).hash));
const chip = (page, name) => page.locator(".strip").getByRole("button", { name });

/** The middle of a bar, where ten fill the strip or reach their full width. */
async function barAt(page, place) {
  const { x, y, width } = await page.getByRole("slider").boundingBox();
  return [x + Math.min(width / 10, 112) * (place + 0.5), y + 30];
}

async function clickBar(page, place, key) {
  if (key) await page.keyboard.down(key);
  await page.mouse.click(...(await barAt(page, place)));
  if (key) await page.keyboard.up(key);
}

test("the first screen is about one step of one rank", async (t) => {
  const page = await opened(t, simulated("sample", "late-rank"));
  const { verdict: sentences, typical_step: typical, findings } = await downloadJson(page);
  assert.deepEqual(await page.locator("#verdict > p").allTextContents(), sentences.map(({ text }) => plain(text)));
  const ranks = [...(await page.locator(".summary > .card").innerText()).matchAll(/Rank (\d+)/g)].map(([, rank]) => Number(rank));
  assert.deepEqual(ranks, [typical.rank]);
  const shownUs = async (locator) => parseFloat(await locator.first().innerText()) * 1000;
  const isNear = (shown, us) => Math.abs(shown / us - 1) < 0.01;
  assert.ok(isNear(await shownUs(page.locator(".summary .legend b")), typical.breakdown.computing_us));
  assert.ok(findings[0].per_step.us < findings[0].impact_us);
  assert.ok(isNear(await shownUs(page.locator(".finding .impact b")), findings[0].per_step.us));
});

test("a report of the last release has its totals, and no strip", async (t) => {
  const saved = written("saved.json.gz", fs.readFileSync(path.join(ROOT, "tests/it/saved/version-1-late-rank.json.gz")));
  const page = await opened(t, saved);
  const { findings, ranks } = await downloadJson(page);
  assert.equal(await page.locator(".finding h3").first().innerText(), plain(findings[0].message.text));
  assert.match(await page.locator(".summary > .card").innerText(), new RegExp(`in ${ranks[0].step_count} steps`));
  assert.equal(await page.locator(".lineup .bar").count(), ranks.length);
  assert.equal(await page.locator(".strip").isVisible(), false);
});

test("clicks and drags select steps, and Back undoes them", async (t) => {
  const page = await opened(t, server);
  await page.mouse.move(...(await barAt(page, 4)));
  assert.match(await page.locator(".strip .tip").innerText(), /Step 4[^]*eager/);
  for (const [place, key, expected] of [
    [2, null, "step=2"],
    [5, "Shift", "steps=2-5"],
    [8, "Control", "steps=2-5,8"],
    [3, "Meta", "steps=2,4-5,8"],
  ]) {
    await clickBar(page, place, key);
    assert.equal(await hash(page), `#view=verdict&${expected}`);
  }
  assert.deepEqual(await downloadJson(page), commandLineJson(server, "--step", "2,4-5,8"));
  await page.mouse.move(...(await barAt(page, 6)));
  await page.mouse.down();
  await page.mouse.move(2, 400, { steps: 3 });
  await page.mouse.up();
  assert.equal(await hash(page), "#view=verdict&steps=0-6", "a drag can end beyond the strip");
  await page.goBack();
  await page.getByText("cover 4 of 10 steps").waitFor();
});

test("the keyboard selects steps, says which it is on, and keeps the focus", async (t) => {
  const page = await opened(t, server);
  await show(page, "operators");
  await page.getByRole("slider").focus();
  for (const [keys, expected] of [
    [["ArrowRight", "Enter"], "&step=1"],
    [["Shift+ArrowRight", "Shift+ArrowRight", "Enter"], "&steps=1-3"],
    [["End", "Control+Enter"], "&steps=1-3,9"],
    [["Escape"], ""],
  ]) {
    for (const key of keys) await page.keyboard.press(key);
    assert.equal(await hash(page), `#view=operators${expected}`);
  }
  assert.match(await page.getByRole("slider").getAttribute("aria-valuetext"), /^Step 9 .*graph replay/);
});

test("a phase is selected by its button or by one of its findings, and the strip shows what is covered", async (t) => {
  const page = await opened(t, server);
  const inFull = async () => {
    await settled(page);
    return Promise.all(["prefill", "decode"].map(async (hue) => (await pixelsOf(page.locator(".strip canvas"), hue)) > 100));
  };
  assert.deepEqual(await inFull(), [false, true]);
  assert.deepEqual(await page.locator(".phase h3 a").allTextContents(), ["Prefill", "Decode", "Decode, graph replay", "Decode, eager"]);
  await page.locator(".phase-findings a").first().click();
  await chip(page, /^Prefill/).and(page.locator("[aria-pressed=true]")).waitFor();
  assert.deepEqual(await inFull(), [true, false]);
  await chip(page, /eager/).click();
  assert.equal(await hash(page), "#view=verdict&phase=decode:eager");
  assert.deepEqual(await downloadJson(page), commandLineJson(server, "--phase", "decode:eager"));
  await press(page, "All steps");
  assert.equal(await hash(page), "#view=verdict");
});

test("a named range, one call of it and a stretch of time give the command line's report", async (t) => {
  const page = await opened(t, server);
  const { ranges } = await downloadJson(page);
  const isAs = async (...flags) => (await settled(page), assert.deepEqual(await downloadJson(page), commandLineJson(server, ...flags)));
  await press(page, "Range or time");
  await page.getByRole("combobox", { name: "Named range" }).selectOption({ index: ranges.findIndex(({ name }) => name === SAMPLER) + 1 });
  await isAs("--range", SAMPLER);
  await page.getByLabel("Call, from 0").fill("2");
  await page.keyboard.press("Enter");
  await isAs("--range", `${SAMPLER}#2`);
  await show(page, "operators");
  await isAs("--range", `${SAMPLER}#2`);
  await page.getByLabel("From (ms)").fill("4.5");
  await page.getByLabel("To (ms)").fill("12");
  await press(page, "Select time");
  assert.equal(await hash(page), "#view=operators&time=4.5-12");
  await isAs("--time", "4.5-12");
});

test("the timeline opens on the selection, and what it shows can be diagnosed", async (t) => {
  const page = await opened(t, server, { address: "#view=verdict&step=4" });
  const { start_us: start, us, between_us: between } = (await downloadJson(page)).step_list[4];
  await show(page, "timeline");
  await press(page, "Diagnose what is shown");
  await settled(page);
  const [from, to] = (await downloadJson(page)).selection.time_us;
  assert.ok(Math.abs(from - start) < us / 20 && Math.abs(to - start - us - between) < us / 20, `${from} to ${to}`);
});

test("a refused selection says why and leaves the report, and new files start without one", async (t) => {
  const page = await opened(t, server, { address: "#view=verdict&phase=train" });
  assert.match(await page.getByRole("alert").innerText(), /prefill, decode/);
  await clickBar(page, 2);
  await settled(page);
  const story = await verdict(page);
  for (const refused of ["steps=50-60", "steps=x", "range=nowhere", "time=900-901", "time=9-2", "phase=decode&time=1-2"]) {
    await page.evaluate((refused) => (location.hash = `view=verdict&${refused}`), refused);
    await page.getByRole("alert").waitFor();
    assert.equal(await hash(page), "#view=verdict&step=2", refused);
    assert.equal(await verdict(page), story);
    await page.getByText("cover 1 of 10 steps").waitFor();
    await press(page, "Dismiss");
  }
  await drop(page, server);
  assert.equal(await hash(page), "#view=verdict");
});

test("two runs are compared phase by phase, and a selected phase holds for both", async (t) => {
  const page = await opened(t, server);
  await show(page, "compare");
  await drop(page, served([prefill, prefill, ...Array(20).fill(["step[DECODE bs=8]", 5000, 100, true])]));
  await page.locator("#comparison").waitFor();
  const phases = (await rowsOf(page, "Step time by phase")).map((row) => row.slice(0, 2));
  assert.deepEqual(phases.sort(), [["Decode", "20 → 9"], ["Prefill", "2 → 1"]]);
  await page.getByRole("heading", { name: /difference.*Decode/ }).waitFor();
  await chip(page, /^Prefill/).click();
  await page.getByRole("heading", { name: /difference.*Prefill/ }).waitFor();
});

test("among thousands of steps, a click finds the slow one", async (t) => {
  const steps = Array.from({ length: 3000 }, (_, n) => ["step[DECODE bs=8]", n === 2998 ? 900 : 100, 10, true]);
  const page = await opened(t, served(steps));
  await settled(page);
  const { x, y, width } = await page.getByRole("slider").boundingBox();
  await page.mouse.click(x + width - 1, y + 30);
  assert.equal(await hash(page), "#view=verdict&step=2998");
  await page.getByText("cover 1 of 3,000 steps").waitFor();
});

for (const [colorScheme, locale] of [["light", "en-US"], ["dark", "zh-CN"]]) {
  test(`the strip and the phases fit a phone, without a serious violation: ${colorScheme}, ${locale}`, async (t) => {
    const page = await opened(t, server, { colorScheme, locale, viewport: { width: 390, height: 800 }, address: "#view=verdict&range=sample" });
    await page.locator(".strip .cuts").waitFor();
    assert.deepEqual(await accessibilityViolations(page), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0);
  });
}
