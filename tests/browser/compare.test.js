// Comparing two runs, and a late rank with a typical one.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { commandLineJson, downloaded, drop, openSite, scratchFolder, settled, show, simulated, verdict } from "./harness/index.js";

const faulty = simulated("sample", "late-rank");

async function savedComparison(page) {
  await settled(page);
  const { bytes } = await downloaded(page, () => page.locator("main").getByRole("button", { name: "JSON" }).click());
  return JSON.parse(String(bytes));
}

test("a baseline dropped on a mended run shows the gain and the resolved finding", async (t) => {
  const page = await openSite(t);
  await drop(page, simulated("sample", "late-rank", "--mended"));
  const story = await verdict(page);
  await show(page, "compare");
  await drop(page, faulty, { opens: false });
  assert.match(await page.locator("#comparison").innerText(), /faster/);
  assert.equal(await page.locator(".changed-finding .tag").first().innerText(), "Resolved");
  const gain = (await savedComparison(page)).span_delta_us;
  assert.ok(gain < 0);

  await page.getByRole("button", { name: "the new run" }).click();
  await page.locator("#comparison", { hasText: "slower" }).waitFor();
  assert.equal((await savedComparison(page)).span_delta_us, -gain);

  const saved = path.join(scratchFolder(), "before.json");
  fs.writeFileSync(saved, JSON.stringify(commandLineJson(faulty)));
  await drop(page, saved, { opens: false });
  await page.getByText("before.json").waitFor();
  assert.equal((await savedComparison(page)).span_delta_us, -gain);

  await show(page, "verdict");
  assert.equal(await verdict(page), story, "the open run is as it was");
});

test("a late rank is compared with a typical one in one click", async (t) => {
  const page = await openSite(t);
  await drop(page, faulty);
  await verdict(page);
  await page.getByRole("link", { name: "Compare with a typical rank" }).first().click();
  await page.locator("#comparison").waitFor();
  const comparison = await savedComparison(page);
  assert.equal(comparison.new.rank, 2);
  assert.notEqual(comparison.base.rank, 2);
});
