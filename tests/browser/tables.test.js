// However long a table is, few of its rows are in the document, and the last is a scroll away.
import assert from "node:assert/strict";
import { test } from "node:test";
import { commandLineJson, opened, press, rowsOf, settled, show, simulated, written } from "./harness/index.js";

const ROWS = 100_000;
const gpu = simulated("sample", "host-bound-gpu");

/** One column of the rows in the document, which must be few. */
async function cells(page, table, column = 0) {
  await settled(page);
  const rows = await rowsOf(page, table);
  assert.ok(rows.length <= 80, `${rows.length} rows`);
  return rows.map((row) => row[column]);
}

/** Scrolls to the end, and gives the last row's cell once that row is in sight. */
async function last(page, table, column = 0) {
  const grid = page.getByRole("group", { name: table, exact: true });
  await grid.evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  const shown = await cells(page, table, column);
  const [frame, row] = [await grid.boundingBox(), await grid.locator("tbody tr[aria-rowindex]").last().boundingBox()];
  assert.ok(Math.abs(frame.y + frame.height - row.y - row.height) < 20);
  return shown.at(-1);
}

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

for (const width of [1280, 390]) {
  test(`the operator table sorts, filters and scrolls at ${width} px`, async (t) => {
    const page = await opened(t, kernelTable(10_000), { viewport: { width, height: 800 } });
    await show(page, "operators");
    await press(page, "By shape");
    assert.equal((await cells(page, "Operators"))[0], "op_9999");
    assert.equal(await last(page, "Operators"), "op_0");
    await page.locator(".operator-grid").getByRole("button", { name: "Total" }).click();
    assert.equal((await cells(page, "Operators"))[0], "op_0");
    await page.getByRole("searchbox", { name: "Filter operators" }).fill("op_1234");
    assert.deepEqual(await cells(page, "Operators"), ["op_1234"]);
  });
}

test("a query's 100,000 rows scroll and sort as a whole, and stay as they were left", async (t) => {
  const page = await opened(t, gpu);
  await show(page, "sql");
  const numbers = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${ROWS})`;
  await page.getByRole("textbox", { name: "Query" }).fill(`${numbers} SELECT i AS place, i * 7 % ${ROWS} AS mixed FROM n`);
  await press(page, "Run");
  await page.getByText("100,000 rows").waitFor();
  assert.equal(await last(page, "Result"), "100000");
  await press(page, "mixed");
  assert.deepEqual((await cells(page, "Result", 1)).slice(0, 2), ["99999", "99998"]);
  assert.equal(await last(page, "Result", 1), "0");
  await show(page, "ranks");
  await show(page, "sql");
  assert.deepEqual((await cells(page, "Result", 1)).slice(-2), ["1", "0"]);
});

test("a table of 100,000 files scrolls, sorts and filters, and stays as it was left", async (t) => {
  const report = commandLineJson(gpu);
  const file = { ...report.coverage.files[0], message: { key: "none", args: {}, text: "" } };
  const path = (n) => `f${String(n).padStart(6, "0")}.json`;
  report.coverage.files = Array.from({ length: ROWS }, (_, n) => ({ ...file, path: path(n) }));
  const page = await opened(t, written("saved.json", JSON.stringify(report)));
  await show(page, "coverage");
  assert.equal((await cells(page, "Files", 1))[0], path(0));
  assert.equal(await last(page, "Files", 1), path(ROWS - 1));
  for (const first of [0, ROWS - 1]) {
    await press(page, "File");
    assert.equal((await cells(page, "Files", 1))[0], path(first));
  }
  await page.getByRole("searchbox").fill("F05432");
  const found = Array.from({ length: 10 }, (_, n) => path(54_329 - n));
  assert.deepEqual(await cells(page, "Files", 1), found);
  await show(page, "ranks");
  await show(page, "coverage");
  assert.deepEqual(await cells(page, "Files", 1), found);
});
