// The Memory view, and memory on the verdict and in a comparison.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import {
  accessibilityViolations,
  commandLineJson,
  downloadJson,
  drop,
  openSite,
  opened,
  pixelsOf,
  press,
  reaches,
  realProfile,
  rowsOf,
  settled,
  show,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const snapshot = path.join(simulated("memory", "snapshot"), "snapshot.pickle");
const trace = path.join(simulated("memory", "trace"), "trace.json");

const curve = (page) => page.getByRole("img", { name: /^Memory over the recording/ });
const flame = (page) => page.getByRole("img", { name: /^What is alive at the peak/ });
const address = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1));

test("a snapshot alone has a verdict, a curve and a flame graph, and its report opens again", async (t) => {
  const page = await opened(t, snapshot);
  assert.match(await verdict(page), /^Memory leaks by 24\.0 MiB a step.*model\.py\(31\)/);
  const report = await downloadJson(page);
  assert.deepEqual(report.memory, commandLineJson(snapshot).memory);

  await page.getByRole("link", { name: "Show in Memory" }).click();
  await page.waitForSelector("main[data-view=memory]");
  await settled(page);
  assert.ok((await pixelsOf(curve(page), "computing")) > 100);
  assert.equal(await page.getByRole("link", { name: /timeline$/ }).count(), 0);
  await flame(page).click({ position: { x: 20, y: 50 } });
  assert.match(await page.locator(".chosen-frame").innerText(), /train\.py\(42\): step · 1\.56 GiB, \d+% of the peak/);
  assert.deepEqual((await rowsOf(page, "By line of code"))[0].slice(0, 3), ["model.py(31): forward", "activations", "1.56 GiB"]);
  assert.deepEqual(await accessibilityViolations(page), []);

  const saved = await opened(t, written("report.json", JSON.stringify(report)));
  await show(saved, "memory");
  assert.ok((await pixelsOf(curve(saved), "computing")) > 100);
});

test("the curve and its peak lead to that moment on the timeline", async (t) => {
  const page = await opened(t, trace);
  const { peak, ranks } = commandLineJson(trace).memory;
  const shownRange = async () => {
    await page.waitForSelector("main[data-view=timeline]");
    return ["from", "to"].map((name) => Number(address(page).get(name)));
  };
  await show(page, "memory");
  await page.getByRole("link", { name: "Show the peak on the timeline" }).click();
  const [from, to] = await shownRange();
  assert.ok(from < peak.at_us && peak.at_us < to, `${from} to ${to}`);

  await show(page, "memory");
  await curve(page).click({ position: { x: 100, y: 100 } });
  const [, early] = await shownRange();
  assert.ok(early < ranks[0].curve.at_us.at(-1) / 4, `${early}`);
});

const pipeline = realProfile("ascend/llm-pp2-dp2");
test("each rank of a cluster has its curve, and can be examined", { skip: pipeline.skip }, async (t) => {
  const page = await opened(t, pipeline.path, { viewport: { width: 390, height: 800 } });
  await show(page, "memory");
  assert.match(await page.locator("#memory").innerText(), /^On rank 2, memory peaks at 10\.6 GiB/);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.getByRole("table", { name: "Peaks by rank" }).locator("tbody tr[aria-rowindex]").first().click();
  assert.match(await curve(page).getAttribute("aria-label"), /10\.0 GiB allocated and 10\.1 GiB reserved/);
  await press(page, "Examine this rank");
  await page.locator("#memory", { hasText: "On rank 0" }).waitFor();
});

test("without memory the view says how to record it", async (t) => {
  const page = await opened(t, simulated("sample", "late-rank", "--format", "db"));
  await show(page, "memory");
  assert.match(await page.locator("main").innerText(), /profile_memory=True[^]*torch_npu\.npu\.memory\._dump_snapshot/);
});

test("a comparison shows both peaks", async (t) => {
  const page = await opened(t, snapshot);
  await show(page, "compare");
  const longer = path.join(simulated("memory", "snapshot", "--allocations", "3000"), "snapshot.pickle");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Choose files")]);
  await chooser.setFiles(longer);
  await page.waitForSelector("#comparison");
  await settled(page);
  assert.match((await rowsOf(page, "Memory"))[0].join(" "), /^Peak allocated .* 48\.0 MiB (more|less)$/);
});

test("a pickle that names a function is refused, with the reason", async (t) => {
  const page = await openSite(t);
  await drop(page, written("snapshot.pickle", Buffer.from("\x80\x04cbuiltins\nprint\n)R.", "latin1")));
  await reaches(page, "failed");
  assert.match(await page.locator("main").innerText(), /names a class or function/);
});
