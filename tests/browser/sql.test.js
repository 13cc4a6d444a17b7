// The SQL console: running, correcting, cancelling and exporting.
import assert from "node:assert/strict";
import { test } from "node:test";
import { downloaded, leavingState, opened, press, rowsOf, settled, show, simulated } from "./harness/index.js";

const lateRank = simulated("sample", "late-rank", "--format", "db");
const NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
const ENDLESS = `${NUMBERS} SELECT count(*) FROM n`;

async function onConsole(t) {
  const page = await opened(t, lateRank);
  await show(page, "sql");
  const run = async (query) => {
    await page.getByRole("textbox", { name: "Query" }).fill(query);
    await page.keyboard.press("Control+Enter");
  };
  return { page, run, result: async () => (await settled(page), rowsOf(page, "Result")) };
}

test("a result is shown and saved, but not under redaction, and nothing can be written", async (t) => {
  const { page, run, result } = await onConsole(t);
  await run(`${NUMBERS} SELECT i, NULL FROM n LIMIT 70`);
  assert.deepEqual((await result())[50], ["51", "NULL"]);
  const { bytes } = await downloaded(page, () => press(page, "Download all as CSV"));
  assert.equal(String(bytes).trim().split("\n").length, 71);
  await press(page, "Export");
  await leavingState(page, () => page.getByLabel(/^Remove paths/).check());
  await page.getByText("Results cannot be redacted").waitFor();
  assert.equal(await page.getByRole("button", { name: "Download all as CSV" }).count(), 0);
  await run("DELETE FROM TASK");
  await page.getByRole("alert").waitFor();
});

test("a cancelled query does not start again, and the console goes on", async (t) => {
  const { page, run, result } = await onConsole(t);
  await run(ENDLESS);
  await press(page, "Cancel");
  await page.getByText("Cancelled.").waitFor();
  await show(page, "ranks");
  await show(page, "sql");
  assert.equal(await page.getByRole("textbox", { name: "Query" }).inputValue(), ENDLESS);
  assert.equal(await page.getByRole("alert").count(), 0, "it would have run into its time limit");
  await run("SELECT count(*) > 0 FROM rank1.TASK");
  assert.deepEqual(await result(), [["1"]]);
});

test("a corrected query ends the one that runs", async (t) => {
  const { page, run, result } = await onConsole(t);
  const [worker] = page.workers();
  await run(ENDLESS);
  await page.locator(".working").waitFor();
  await Promise.all([worker.waitForEvent("close"), run(`${NUMBERS} SELECT max(i) FROM (SELECT i FROM n LIMIT 9)`)]);
  assert.deepEqual(await result(), [["9"]]);
  assert.equal(await page.locator(".notice").count(), 0);
});

test("an export says how much it has written, and can be cancelled", async (t) => {
  const { page, run, result } = await onConsole(t);
  const saved = [];
  page.on("download", (download) => saved.push(download));
  await run(`${NUMBERS} SELECT i FROM n`);
  await page.getByText("The first 200,000 rows").waitFor();
  await press(page, "Download all as CSV");
  const written = page.locator(".exporting").getByText(/B written$/);
  const first = await written.innerText();
  await written.filter({ hasNotText: first }).waitFor();
  await press(page, "Cancel");
  await run("SELECT 1");
  assert.deepEqual(await result(), [["1"]]);
  assert.deepEqual([saved.length, await page.locator(".exporting, .notice").count()], [0, 0]);
});
