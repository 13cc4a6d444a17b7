// Comparing two runs, and a late rank with a typical one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { commandLineJson, downloaded, drop, leavingState, openSite, settled, show, simulated, verdict, written } from "./harness/index.js";

const faulty = simulated("sample", "late-rank");
const fixed = simulated("sample", "late-rank", "--mended");
const savedReport = () => written("before.json", JSON.stringify(commandLineJson(faulty)));

async function savedComparison(page) {
  await settled(page);
  const { bytes } = await downloaded(page, () => page.locator("main").getByRole("button", { name: "JSON" }).click());
  return JSON.parse(String(bytes));
}

test("a baseline dropped on a fixed run shows the gain and the resolved finding", async (t) => {
  const page = await openSite(t);
  await drop(page, fixed);
  const story = await verdict(page);
  await show(page, "compare");
  await drop(page, faulty);
  assert.match(await page.locator("#comparison").innerText(), /faster/);
  assert.equal(await page.locator(".changed-finding .tag").first().innerText(), "Resolved");
  const gain = (await savedComparison(page)).span_delta_us;
  assert.ok(gain < 0);

  await page.getByRole("button", { name: "the new run" }).click();
  await page.locator("#comparison", { hasText: "slower" }).waitFor();
  assert.equal((await savedComparison(page)).span_delta_us, -gain);

  await drop(page, savedReport());
  await page.getByText("before.json").first().waitFor();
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

test("swapped sides outlast a change of tab, language, theme and redaction, and a failed drop", async (t) => {
  const page = await openSite(t);
  await drop(page, faulty);
  await verdict(page);
  await show(page, "compare");
  await drop(page, fixed);
  await page.getByRole("button", { name: "the new run" }).click();
  await page.locator("#comparison", { hasText: "faster" }).waitFor();
  const gain = (await savedComparison(page)).span_delta_us;
  assert.ok(gain < 0);
  const redact = async () => {
    await page.locator("[popovertarget=exports]").click();
    await leavingState(page, () => page.locator("#exports").getByRole("checkbox").first().check());
    await page.keyboard.press("Escape");
  };
  for (const change of [
    () => show(page, "ranks").then(() => show(page, "compare")),
    () => leavingState(page, () => page.locator("#language").click()),
    () => page.locator("button.theme").click(),
    redact,
    () => drop(page, written("paper.pdf", "%PDF-1.7")).then(() => page.getByRole("alert").waitFor()),
  ]) {
    await change();
    assert.equal((await savedComparison(page)).span_delta_us, gain, String(change));
  }

  await show(page, "verdict");
  await drop(page, faulty);
  await verdict(page);
  await show(page, "compare");
  assert.equal(await page.locator("#comparison").count(), 0, "new files start without a second run");
});

test("two chosen ranks are still the sides after a visit to another tab", async (t) => {
  const page = await openSite(t, { address: "#view=compare&by=rank&base=3&new=1" });
  await drop(page, faulty);
  await page.locator("#comparison").waitFor();
  await show(page, "ranks");
  await show(page, "compare");
  const { base, new: compared } = await savedComparison(page);
  assert.deepEqual([base.rank, compared.rank], [3, 1]);
});

test("a saved baseline opens beside a chosen rank and device", async (t) => {
  const page = await openSite(t, { address: "#view=operators&rank=1" });
  await drop(page, fixed);
  await leavingState(page, () => page.getByRole("combobox", { name: "Device" }).selectOption({ index: 1 }));
  await show(page, "compare");
  await drop(page, savedReport());
  const { base, new: compared } = await savedComparison(page);
  assert.deepEqual([base.rank, compared.rank], [commandLineJson(faulty).target.rank, 1]);
});
