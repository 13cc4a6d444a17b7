// The timeline's jobs: measuring, explaining a gap, following a launch, Python frames, searching and saving a trace.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  accessibilityViolations,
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
const GEMM = "void blas::detail::gemm_kernel<128, float>(float const*, float*)";

/**
 * One step of 100 ms. Its data loads for 40 ms, so the axis starts there. Three GEMMs of 10 ms follow, 20 ms apart,
 * all launched at once under a module and 60 library frames.
 */
function trace() {
  const event = (cat, name, start, dur, more) => ({ ph: "X", cat, name, pid: 9, tid: 9, ts: 5e9 + start, dur, args: {}, ...more });
  const frame = (name, start, dur) => event("python_function", name, start, dur);
  const gemm = (nth) => [
    event("cpu_op", "aten::mm", 39_950 + nth * 10, 9),
    event("cuda_runtime", "cudaLaunchKernel", 39_951 + nth * 10, 5, { args: { correlation: nth + 1 } }),
    event("kernel", GEMM, 40_000 + nth * 20_000, 10_000, { pid: 0, tid: 7, args: { correlation: nth + 1 } }),
  ];
  const traceEvents = [
    event("user_annotation", "ProfilerStep#1", 0, 100_000),
    frame("/home/planteduser/train.py(5): main", 1, 99_990),
    event("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 10, 39_000),
    frame("nn.Module: Linear_0", 39_100, 20_000),
    ...Array.from({ length: 60 }, (_, depth) => frame(`torch/nn/module.py(${depth}): level${depth}_`, 39_200 + depth, 19_000 - 2 * depth)),
    ...[0, 1, 2].flatMap(gemm),
  ];
  return written("trace.json", JSON.stringify({ schemaVersion: 1, traceEvents }));
}

async function onTimeline(t, profile = trace(), options = {}) {
  const page = await opened(t, profile, options);
  await show(page, "timeline");
  return page;
}

const canvas = (page) => page.locator(".lanes > .chart canvas");
const ruler = async (page) => (await settled(page), page.locator(".ruler canvas").evaluate((it) => it.toDataURL()));
const selected = async (page) => (await settled(page), page.locator(".event .full-name").innerText());
const chips = async (page) => (await settled(page), page.locator(".timeline .chip").allInnerTexts());

/** The labelled figures of the details. */
async function figures(page) {
  await settled(page);
  const pairs = page.locator(".event .figures > div");
  return Object.fromEntries(await pairs.evaluateAll((all) => all.map((it) => [...it.children].map((part) => part.textContent))));
}

async function find(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
  await settled(page);
}

/** Between two shares of the canvas's width. */
async function dragAcross(page, from, to) {
  await page.locator(".lanes").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator(".lanes").boundingBox();
  await page.mouse.move(x + width * from, y + 70);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 80, { steps: 3 });
  await page.mouse.up();
  await settled(page);
}

async function goToLongest(page, kind) {
  await page.locator(".sums table").first().getByRole("button", { name: kind, exact: true }).click();
  await page.locator(".sums table").last().locator("td button").first().click();
  await settled(page);
}

test("a drag measures a stretch and sums it, and with Shift it pans", async (t) => {
  const page = await onTimeline(t);
  await dragAcross(page, 0.3, 0.8);
  const dragged = await figures(page);
  const [start, end, length] = [dragged.Start, dragged.End, dragged.Length].map(parseFloat);
  assert.ok(start < 0 && end > 30 && end < 40 && Math.abs(end - start - length) < 0.1, JSON.stringify(dragged));
  assert.deepEqual((await rowsOf(page, "Events by name")).map((row) => row.slice(0, 3)), [["gemm_kernel", "2", "20.0 ms"]]);
  assert.match(await page.locator(".split").innerText(), /Computing\s+20\.0 ms/);

  const before = await ruler(page);
  await page.keyboard.down("Shift");
  await dragAcross(page, 0.5, 0.48);
  await page.keyboard.up("Shift");
  assert.notEqual(await ruler(page), before);
  assert.deepEqual(await figures(page), dragged);
  await press(page, "Diagnose this stretch");
  await settled(page);
  const [from, to] = (await downloadJson(page)).selection.time_us;
  assert.ok(Math.abs(from - start * 1000) < 2 && Math.abs(to - end * 1000) < 2, `${from} to ${to}`);
});

test("the keyboard measures from one event to another", async (t) => {
  const page = await onTimeline(t);
  await find(page, "gemm");
  const { Start, End, Time } = await figures(page);
  assert.deepEqual([Start, End, Time], ["0.000 ms", "10.000 ms", "10.0 ms"]);
  for (const key of ["m", "ArrowRight", "Shift+M"]) {
    await page.locator(".lanes").press(key);
    await settled(page);
  }
  assert.deepEqual(await figures(page), { Start: "0.000 ms", End: "30.000 ms", Length: "30.0 ms" });
  assert.deepEqual((await rowsOf(page, "Events by kind")).slice(0, 2), [["Kernel", "2", "20.0 ms", "67%"], ["Idle", "1", "10.0 ms", "33%"]]);
  for (let presses = 0; presses < 2; presses++) await page.keyboard.press("Escape");
  assert.deepEqual(await figures(page), {});
});

test("a click on the gap before the first kernel says what the host did and what ended it", async (t) => {
  const page = await onTimeline(t);
  const idleRow = await canvas(page).evaluate((it) => {
    const idle = getComputedStyle(it).getPropertyValue("--idle").slice(1);
    const { data } = it.getContext("2d").getImageData(400, 0, 1, it.height);
    const colour = (y) => [...data.slice(4 * y, 4 * y + 3)].map((part) => part.toString(16).padStart(2, "0")).join("");
    return Array.from({ length: it.height }, (_, y) => colour(y)).indexOf(idle);
  });
  await canvas(page).click({ position: { x: 400, y: idleRow + 5 } });
  const { Start, End } = await figures(page);
  assert.deepEqual([await selected(page), Start, End], ["Idle", "-40.000 ms", "0.000 ms"]);
  const [[name, ...rest]] = await rowsOf(page, "The host meanwhile");
  assert.match(name, /DataLoader/);
  assert.deepEqual(rest, ["39.0 ms", "98%", "main · train.py(5)"]);
  assert.match(await page.locator(".explanation").innerText(), /waited for the host.*gemm_kernel/);
  await press(page, "Ended by gemm_kernel");
  assert.equal(await selected(page), GEMM);
});

test("a kernel leads to its launch and back, by button and by key, and shows its whole stack", async (t) => {
  const page = await onTimeline(t);
  await find(page, "gemm");
  await press(page, "Previous");
  assert.equal((await figures(page)).Start, "40.000 ms");
  const stack = page.getByRole("list", { name: "Launched from" });
  assert.equal(await stack.locator("li").count(), 63);
  assert.deepEqual(await stack.locator(".own").allInnerTexts(), ["/home/planteduser/train.py(5): main"]);
  assert.ok(await stack.evaluate((it) => it.scrollHeight <= it.clientHeight));

  await press(page, "Launched by cudaLaunchKernel");
  assert.deepEqual([await selected(page), (await figures(page)).Start], ["cudaLaunchKernel", "-0.029000 ms"]);
  assert.equal(await pixelsOf(canvas(page), "computing"), 0, "the view has gone to the launch");
  await page.keyboard.press("]");
  assert.equal((await figures(page)).Start, "40.000 ms");
  assert.ok((await pixelsOf(canvas(page), "computing")) > 1000, "and back");
  await page.keyboard.press("[");
  assert.equal(await selected(page), "cudaLaunchKernel");
  await press(page, "Launches gemm_kernel");
  assert.equal(await selected(page), GEMM);
});

test("modules and Python frames are lanes, and a search opens them and scrolls to its match", async (t) => {
  const page = await onTimeline(t);
  const drawn = () => Promise.all(["module", "python", "library"].map(async (hue) => (await pixelsOf(canvas(page), hue)) > 100));
  assert.deepEqual(await drawn(), [true, true, true]);
  await page.getByLabel("Python frames").uncheck();
  await settled(page);
  assert.deepEqual(await drawn(), [true, false, false]);
  await find(page, "level59_");
  assert.match(await selected(page), /level59_$/);
  await settled(page);
  assert.ok(await page.getByLabel("Python frames").isChecked());
  const { top, hidden } = await page.locator(".lanes").evaluate((it) => ({ top: it.scrollTop, hidden: it.scrollHeight - it.clientHeight }));
  assert.ok(top > 500 && hidden - top < 17, `scrolled ${top} of ${hidden}`);
  assert.ok((await pixelsOf(canvas(page), "library")) > 100, "the match, which alone is not dimmed, is drawn there");
});

test("the address's find is the search, until that is edited", async (t) => {
  const page = await opened(t, trace());
  await page.evaluate(() => (location.hash = "view=timeline&find=aten::mm"));
  await page.getByText("1 of 3").waitFor();
  assert.equal(await selected(page), "aten::mm");
  await page.getByRole("searchbox").fill("linear");
  await page.getByText("1 match").waitFor();
  assert.equal(new URL(page.url()).hash, "#view=timeline");
});

test("a stretch is saved as a Chrome trace, redacted on request, and known when it is dropped", async (t) => {
  const page = await onTimeline(t);
  const save = () => downloaded(page, () => press(page, "Save as a Chrome trace"));
  const kernels = ({ bytes }) => JSON.parse(String(bytes)).traceEvents.filter(({ ph, name }) => ph === "X" && name === GEMM);
  const shown = await save();
  assert.deepEqual([shown.name, kernels(shown).length], ["slowstep-trace.json", 3]);
  assert.ok(String(shown.bytes).includes("planteduser"));
  await dragAcross(page, 0.3, 0.8);
  await page.getByRole("button", { name: "Export" }).click();
  await leavingState(page, () => page.getByLabel(/^Remove paths/).check());
  await page.keyboard.press("Escape");
  await settled(page);
  const measured = await save();
  assert.deepEqual(kernels(measured).map(({ dur }) => dur), [10_000, 10_000]);
  assert.ok(!String(measured.bytes).includes("planteduser"));
  await drop(page, written(shown.name, shown.bytes));
  await page.getByText(/A Chrome trace that Slowstep saved/).first().waitFor();
});

test("the Rank picker and the strip of steps move the timeline, after a link too", async (t) => {
  const page = await opened(t, lateRank);
  const { step_list: steps, target } = await downloadJson(page);
  await page.getByRole("link", { name: "Show me" }).first().click();
  await canvas(page).waitFor();
  assert.match(page.url(), /&on=\d.*&from=/);
  const measured = async () => {
    await page.getByRole("button", { name: "Measure what is shown" }).press("Enter");
    return { length: parseFloat((await figures(page)).Length), ranks: await page.locator(".split .caption").allInnerTexts() };
  };
  for (const rank of [target.rank, target.rank === 3 ? 1 : 3]) {
    await leavingState(page, () => page.getByRole("combobox", { name: "Rank", exact: true }).selectOption(`Rank ${rank}`));
    await settled(page);
    assert.deepEqual((await measured()).ranks, [`Rank ${rank}`]);
  }
  await pickStep(page, 1);
  const { length } = await measured();
  assert.ok(Math.abs((length * 1000) / steps[1].us - 1) < 0.1, `${length} ms`);
});

test("ranks, zoom, search, selection and measurement are as the view was left", async (t) => {
  const page = await onTimeline(t, lateRank);
  await page.getByRole("combobox", { name: "Add a rank" }).selectOption({ index: 1 });
  await settled(page);
  await dragAcross(page, 0.3, 0.6);
  await find(page, "matmulv");
  await page.locator(".lanes").press("s");
  for (let presses = 0; presses < 8; presses++) await page.keyboard.press("d");
  const state = async () => [await chips(page), await ruler(page), await figures(page), await page.getByRole("search").innerText()];
  const left = await state();
  await show(page, "ranks");
  await show(page, "timeline");
  assert.deepEqual(await state(), left);
  assert.equal(await page.getByRole("searchbox").inputValue(), "matmulv");
  await press(page, "Measured stretch");
  assert.ok("Length" in (await figures(page)));
});

test("a saved report says that it has no events, and offers nothing", async (t) => {
  const page = await opened(t, lateRank);
  await drop(page, written("saved.json", JSON.stringify(await downloadJson(page))));
  await verdict(page);
  await show(page, "timeline");
  assert.match(await page.locator("main").innerText(), /no events to draw/);
  assert.equal(await page.locator("main :is(button, a, [role=alert])").count(), 0);
});

for (const [colorScheme, locale, idle] of [
  ["light", "en-US", "Idle"],
  ["dark", "zh-CN", "空闲"],
]) {
  test(`a stretch and a gap fit 390 px and have no serious violation: ${colorScheme}, ${locale}`, async (t) => {
    const page = await onTimeline(t, trace(), { colorScheme, locale, viewport: { width: 390, height: 800 } });
    for (const act of [() => dragAcross(page, 0.35, 0.9), () => goToLongest(page, idle)]) {
      await act();
      const overflows = await page.locator("html, .event .grid").evaluateAll((all) => all.map((it) => it.scrollWidth - it.clientWidth));
      assert.ok(overflows.length > 1 && overflows.every((pixels) => pixels === 0), String(overflows));
      assert.deepEqual(await accessibilityViolations(page), []);
    }
  });
}
