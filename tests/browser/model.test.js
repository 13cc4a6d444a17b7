// The Model view, the tree in Compare, and the first screen.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import {
  ROOT,
  accessibilityViolations,
  commandLineJson,
  downloadJson,
  drop,
  leavingState,
  opened,
  pixelsOf,
  press,
  realProfile,
  rowsOf,
  settled,
  show,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const fixture = (name) => path.join(ROOT, "tests/fixtures/measured", name);
const bert = fixture("bert_fp32/slow.json.gz");
const names = async (page, table = "Modules") => (await rowsOf(page, table)).map((row) => row[0]);
const branch = (page, name) => page.locator(".tree").getByRole("button", { name, exact: true }).first();
const flame = (page) => page.locator("main .chart canvas").first();

/** A trace of one step with a module for each of `lengths`, and one kernel in each. */
function modules(lengths, name = (nth) => `Block_${nth}`) {
  const event = (cat, name, ts, dur, correlation, onDevice) => ({ ph: "X", cat, name, ts, dur, pid: onDevice ? 0 : 9, tid: onDevice ? 7 : 9, args: { correlation } });
  let now = 1000;
  const traceEvents = lengths.flatMap((length, nth) => {
    const start = (now += length + 1) - length;
    return [
      event("python_function", `nn.Module: ${name(nth)}`, start - 2, 1.5),
      event("cuda_runtime", "cudaLaunchKernel", start - 1.5, 0.5, nth + 1),
      event("kernel", "gemm", start, length, nth + 1, true),
    ];
  });
  traceEvents.push(event("user_annotation", "ProfilerStep#1", 990, now - 980));
  return written("trace.json", JSON.stringify({ traceEvents }));
}

test("the tree has the report's modules, and opens, sorts, filters and remembers", async (t) => {
  const page = await opened(t, bert);
  await show(page, "model");
  const { model } = commandLineJson(bert);
  const layers = model.modules.find((row) => row.name === "BertLayer");
  const row = (await rowsOf(page, "Modules")).find((row) => row[0] === `BertLayer ×${layers.repeats}`);
  assert.equal(row[1], `${Math.round((100 * (layers.device_us + layers.idle_us)) / model.total_us)}%`);
  assert.match(await page.locator("main").textContent(), new RegExp(`MFU${(100 * model.mfu).toFixed(1)}%`));
  assert.deepEqual(await accessibilityViolations(page), []);

  await branch(page, "BertEmbeddings").click();
  assert.ok((await names(page)).some((name) => name.startsWith("Embedding")));
  await branch(page, "BertEmbeddings").press("Enter");
  assert.equal(await branch(page, "BertEmbeddings").getAttribute("aria-expanded"), "false");

  await page.locator(".tree").getByRole("button", { name: "Device" }).click();
  await page.locator(".tree").getByRole("button", { name: "Device" }).click();
  const ascending = await names(page);
  assert.ok(ascending.indexOf("BertEmbeddings") < ascending.indexOf("BertEncoder"));

  await page.getByLabel("Find in the tree").fill("gelu");
  await show(page, "verdict");
  await show(page, "model");
  const found = await names(page);
  assert.ok(found.includes("GELUActivation") && found.includes("BertIntermediate") && !found.includes("BertAttention"), String(found));
  assert.equal(await page.locator(".module h3").first().textContent(), "BertEmbeddings");

  await page.getByLabel("Find in the tree").fill("");
  await press(page, "By source line");
  await settled(page);
  assert.match((await names(page))[0], /^engine\.py\(\d+\): train_step$/);
});

test("a module leads to its finding, its kernels and its place on the timeline", async (t) => {
  const page = await opened(t, bert);
  await show(page, "model");
  await branch(page, "BertIntermediate").click();
  const panel = page.locator(".module");
  assert.match(await panel.locator("code").first().textContent(), /modeling_bert\.py\(\d+\): forward/);

  await panel.locator(".bullets a").first().click();
  await page.waitForSelector("main[data-view=verdict]");
  await settled(page);
  const top = await page.locator(".finding[data-rule=tensor-cores-unused][open]").evaluate((card) => card.getBoundingClientRect().top);
  assert.ok(Math.abs(top) < 200, String(top));

  await show(page, "model");
  await panel.locator(".kernels a").first().click();
  await page.waitForSelector("main[data-view=operators]");
  await settled(page);
  const operators = await names(page, "Operators");
  assert.ok(operators.length > 0 && operators.every((name) => name.includes("mm")), String(operators));

  await show(page, "model");
  await panel.getByRole("link", { name: "Show on the timeline" }).click();
  await page.waitForSelector("main[data-view=timeline]");
  const { place_us } = commandLineJson(bert).model.modules.find((row) => row.name === "BertIntermediate");
  assert.ok(page.url().endsWith(`on=0&from=${place_us[0].toFixed(3)}&to=${place_us[1].toFixed(3)}`), page.url());
});

test("the flame graph marks the odd one out, chooses with a click and zooms with another", async (t) => {
  const page = await opened(t, modules([100, 100, 100, 250, 100, 100]));
  await show(page, "model");
  assert.match(await page.locator(".module").textContent(), /Block_3 \(odd one out\).*It takes 25\d µs, where each of its like takes 10\d µs/s);
  assert.ok((await pixelsOf(flame(page), "fault")) > 1000);
  await flame(page).click({ position: { x: 30, y: 10 } });
  assert.equal(await page.locator(".module h3").first().textContent(), "Block ×5");
  await flame(page).click({ position: { x: 30, y: 10 } });
  await settled(page);
  assert.equal(await pixelsOf(flame(page), "fault"), 0);
  await press(page, "Show all");
  await settled(page);
  assert.ok((await pixelsOf(flame(page), "fault")) > 1000);
});

test("a hundred thousand frames take no more drawing or rows than fit the screen", async (t) => {
  const letters = (nth) => nth.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
  const page = await opened(t, modules(Array.from({ length: 50_000 }, (_, nth) => (nth < 5 ? 50_000 : 4)), (nth) => `M${letters(nth)}_0`));
  await page.evaluate(() => {
    const { fillRect } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillRect = function (...area) {
      globalThis.filled = (globalThis.filled ?? 0) + 1;
      fillRect.apply(this, area);
    };
  });
  await show(page, "model");
  await page.getByLabel("Find in the tree").fill("gemm");
  await settled(page);
  const table = page.getByRole("table", { name: "Modules" });
  assert.ok(Number(await table.getAttribute("aria-rowcount")) > 100_000);
  await page.locator(".tree .grid").evaluate((grid) => (grid.scrollTop = grid.scrollHeight));
  await settled(page);
  assert.equal(await table.locator("tr[aria-rowindex]").last().getAttribute("aria-rowindex"), await table.getAttribute("aria-rowcount"));
  assert.ok((await names(page)).length <= 80);
  await page.evaluate(() => (globalThis.filled = 0));
  await flame(page).click({ position: { x: 30, y: 10 } });
  await settled(page);
  const filled = await page.evaluate(() => globalThis.filled);
  assert.ok(filled > 0 && filled < 500, String(filled));
});

test("a saved report has its model, and no way to the timeline", async (t) => {
  const page = await opened(t, modules([100, 100, 100, 250]));
  const saved = written("report.json", JSON.stringify(await downloadJson(page)));
  await leavingState(page, () => drop(page, saved));
  await verdict(page);
  await show(page, "model");
  assert.ok((await names(page)).includes("Block ×3"));
  assert.equal(await page.getByRole("link", { name: "Show on the timeline" }).count(), 0);
});

test("Compare shows the tree as a difference", async (t) => {
  const page = await opened(t, modules([100, 100, 100, 100]));
  await show(page, "compare");
  await drop(page, modules([100, 100, 100, 400]));
  await page.waitForSelector("#comparison");
  await settled(page);
  const [name, change] = (await rowsOf(page, "Change by module"))[0];
  assert.deepEqual([name, change], ["Block ×4", "−300 µs"]);
});

const pipeline = realProfile("ascend/llm-pp2-dp2");
test("a heavy stage shows its extra kernels, and is compared with a light one", { skip: pipeline.skip }, async (t) => {
  const page = await opened(t, pipeline.path);
  await page.locator(".finding[data-rule=pipeline-imbalance] > summary").click();
  await settled(page);
  assert.match(String(await rowsOf(page, "What rank 2 computes beyond rank 0, in a step")), /151936/);
  await page.getByRole("link", { name: "Compare with rank 0" }).click();
  await page.waitForSelector("#comparison");
  await settled(page);
  assert.ok((await names(page, "Change by module")).slice(0, 12).includes("After the layers"));
});

/** The texts of those elements that lie wholly on the first screen. */
const onFirstScreen = (page, selector) =>
  page.locator(selector).evaluateAll((all) => all.filter((one) => one.getBoundingClientRect().bottom <= innerHeight).map((one) => one.textContent));
const laptop = { viewport: { width: 1280, height: 800 } };

for (const [name, input, locale] of [
  ["a training trace", () => bert, "en-US"],
  ["a decoding trace", () => fixture("decode_launch_bound/slow.json.gz"), "en-US"],
  ["a simulated cluster", () => simulated("sample", "late-rank", "--format", "db"), "zh-CN"],
]) {
  test(`the first screen of ${name} has the step, the top causes, their gains and the changes`, async (t) => {
    const page = await opened(t, input(), { ...laptop, locale });
    await settled(page);
    const causes = await page.locator(".causes > li").count();
    assert.ok(causes > 0);
    assert.match((await onFirstScreen(page, "#verdict p"))[0], /\d (µs|ms|s)/);
    assert.equal((await onFirstScreen(page, ".summary .wide-bar")).length, 1);
    assert.equal((await onFirstScreen(page, ".causes .change")).length, causes);
    assert.equal((await onFirstScreen(page, ".causes .impact b")).length, causes);
  });
}

test("a healthy job's first screen has its main parts and how near the limit it is", async (t) => {
  const page = await opened(t, fixture("healthy_gpt/trace.json.gz"), laptop);
  await settled(page);
  assert.match(String(await onFirstScreen(page, ".main-parts li")), /MLP.*Attention/);
  assert.match(String(await onFirstScreen(page, ".answer .figures")), /MFU51%.*Step near a limit8\d%/);
});
