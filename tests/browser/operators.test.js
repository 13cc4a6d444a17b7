// Finding an operator, keeping it in sight, and taking it away as a replay package.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { unzipSync } from "fflate";
import {
  downloadJson,
  downloaded,
  leavingState,
  opened,
  press,
  realProfile,
  rowsOf,
  settled,
  show,
  simulated,
  written,
} from "./harness/index.js";

/** A simulated GPU trace, in which each `[operator, shapes, kernel, µs]` follows the one before. */
function trace(calls) {
  const traceEvents = calls.flatMap(([name, shapes, kernel, dur], index) => {
    const [ts, host, args] = [1000 * (index + 1), { ph: "X", pid: 1, tid: 1 }, { correlation: index + 1, stream: 7, device: 0 }];
    const types = shapes.map((shape) => (Array.isArray(shape[0]) ? "TensorList" : "float"));
    return [
      { ...host, cat: "cpu_op", name, ts, dur: 4, args: { "Input Dims": shapes, "Input type": types } },
      { ...host, cat: "cuda_runtime", name: "cudaLaunchKernel", ts: ts + 1, dur: 1, args },
      { ph: "X", pid: 0, tid: 7, cat: "kernel", name: kernel, ts: ts + 5, dur, args },
    ];
  });
  return written("trace.json", JSON.stringify({ deviceProperties: [{ id: 0, name: "NVIDIA H100 80GB HBM3" }], traceEvents }));
}

const profile = trace([
  ["aten::mm", [[2048, 1024], [1024, 1024]], "nvjet_128x64", 900],
  ["aten::mm", [[1024, 1024], [1024, 512]], "gemv2T", 700],
  ["aten::cat", [[[1000, 100], [3000, 100]]], "void CatArrayBatchedCopy<float, int>(int)", 500],
  ["triton_poi_fused_add_0", [[4096]], "triton_poi_fused_add_0", 300],
  ["mine::scale", [[4096]], "scale_kernel", 100],
]);

const filter = (page) => page.locator(".operator-table").getByRole("searchbox");
const listed = async (page, table = "Operators") => (await settled(page), rowsOf(page, table));
const names = async (page, table) => (await listed(page, table)).map(([name]) => name);
const figure = (page, term) => page.locator(".operator dl > div", { hasText: term }).locator("dd").innerText();

test("the filter finds a category as it is shown, a shape and a kernel, in every grouping", async (t) => {
  const page = await opened(t, profile);
  await show(page, "operators");
  for (const grouping of ["By type", "By name", "By shape"]) {
    await press(page, grouping);
    for (const [text, name, total] of [["data movement", "aten::cat", "500 µs"], ["1024,1024; 1024,512", "aten::mm", "700 µs"], ["NVJET", "aten::mm", "900 µs"]]) {
      await filter(page).fill(text);
      const rows = await listed(page);
      assert.deepEqual(rows.map((row) => [row[0], row.includes(total)]), [[name, true]], `${grouping}: ${text}`);
    }
  }
  await leavingState(page, () => page.locator("#language").click());
  await settled(page);
  await filter(page).fill("数据搬运");
  assert.deepEqual(await names(page, "算子"), ["aten::cat"]);
});

test("a link's `find` filters and opens the longest match, and then follows the filter", async (t) => {
  const page = await opened(t, profile);
  await page.evaluate(() => (location.hash = "view=operators&find=aten::cat"));
  assert.deepEqual((await listed(page)).map((row) => row.slice(0, 2)), [["aten::cat", "1000,100; 3000,100"]]);
  assert.equal(await figure(page, "Bytes per call"), "3.20 MB");
  await filter(page).fill("scale");
  assert.deepEqual(await names(page), ["mine::scale"]);
  assert.equal(new URL(page.url()).hash, "#view=operators&find=scale");
});

test("another device or another view leaves the filter, the order, the chosen row and the place", async (t) => {
  const page = await opened(t, profile);
  const { devices } = (await downloadJson(page)).computation;
  await show(page, "operators");
  await press(page, "By shape");
  await filter(page).fill("aten::mm");
  await page.locator(".operator-grid").getByRole("button", { name: "Total" }).click();
  await settled(page);
  await page.locator(".operator-grid td button").first().click();
  const state = async () => ({
    shapes: (await listed(page)).map((row) => row[1]),
    filter: await filter(page).inputValue(),
    chosen: [await page.locator(".operator-grid .chosen td").nth(1).innerText(), await figure(page, "Total")],
  });
  const [before, share] = [await state(), await figure(page, "% of peak")];
  assert.equal(before.chosen[1], "700 µs");

  const device = page.getByRole("combobox", { name: "Device" });
  await device.focus();
  const { y } = await device.boundingBox();
  await leavingState(page, () => device.selectOption(devices.find((name) => name.includes("A100"))));
  assert.deepEqual(await state(), before);
  assert.notEqual(await figure(page, "% of peak"), share);
  assert.ok(Math.abs((await device.boundingBox()).y - y) < 30);
  await device.and(page.locator(":focus")).waitFor();
  await show(page, "ranks");
  await show(page, "operators");
  assert.deepEqual(await state(), before);
});

/** Chooses the table's row, and gives the call in its package, or else the reason why there is none. */
async function replayOf(page, row) {
  await page.locator(".operator-grid td button").nth(row).click();
  await settled(page);
  if ((await page.locator(".replay button").count()) === 0) return page.locator(".replay").innerText();
  const files = unzipSync((await downloaded(page, () => page.locator(".replay button").click())).bytes);
  const [, calls] = Object.entries(files).find(([name]) => name.endsWith("_replay_ir.json"));
  return JSON.parse(Buffer.from(calls))[0].op_name;
}

test("a replay package is offered only where it can be made", async (t) => {
  const page = await opened(t, profile);
  await show(page, "operators");
  await press(page, "By shape");
  await settled(page);
  assert.equal(await replayOf(page, 2), "aten::cat");
  assert.match(await replayOf(page, 3), /cannot be replayed, because it has no PyTorch equivalent/);
  assert.equal(await replayOf(page, 4), "mine::scale");
  await press(page, "Export");
  await leavingState(page, () => page.getByLabel(/^Also replace/).check());
  await page.keyboard.press("Escape");
  assert.match(await replayOf(page, 4), /with redaction on/);
});

const alexnet = realProfile("ascend/alexnet/text-level1");
test("AlexNet's twenty longest operators each give a package", { skip: alexnet.skip }, async (t) => {
  const page = await opened(t, alexnet.path);
  await show(page, "operators");
  await press(page, "By shape");
  await settled(page);
  const calls = [];
  for (let row = 0; row < 20; row++) {
    calls.push(await replayOf(page, row));
    // Chromium drops downloads that come more than ten a second.
    await page.waitForTimeout(110);
  }
  assert.deepEqual(calls.filter((call) => !/^aten::\w+$/.test(call)), []);
  assert.ok(calls.includes("aten::addmm"));
});

test("a rank without kernels is named", async (t) => {
  const job = simulated("job", "--ranks", "2", "--steps", "2", "--layers", "1", "--format", "text");
  const output = path.join(job, fs.readdirSync(job).sort()[1], "ASCEND_PROFILER_OUTPUT");
  for (const file of fs.readdirSync(output).filter((file) => file !== "step_trace_time.csv")) fs.rmSync(path.join(output, file));
  const page = await opened(t, job, { address: "#view=verdict&rank=1" });
  await show(page, "operators");
  assert.match(await page.locator("main .empty").innerText(), /^Rank 1 has no kernel data\. Choose another rank/);
});
