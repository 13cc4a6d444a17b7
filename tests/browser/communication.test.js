// The Communication view: the pickers, finding an operation, and what it keeps.
import assert from "node:assert/strict";
import { test } from "node:test";
import { downloadJson, drop, leavingState, opened, pickStep, press, rowsOf, settled, show, simulated, verdict, written } from "./harness/index.js";

const lateRank = simulated("sample", "late-rank", "--format", "db");

async function onCommunication(t) {
  const page = await opened(t, lateRank);
  await show(page, "communication");
  return page;
}

/** One column of a table, by its heading. */
async function column(page, table, heading) {
  await settled(page);
  const place = (await page.getByRole("table", { name: table, exact: true }).locator("th").allInnerTexts()).indexOf(heading);
  assert.ok(place >= 0, `${table} has no ${heading}`);
  return (await rowsOf(page, table)).map((row) => row[place]);
}

test("the Rank picker and the strip of steps narrow the view", async (t) => {
  const page = await onCommunication(t);
  const { communication, step_list: steps } = await downloadJson(page);
  await leavingState(page, () => page.getByRole("combobox", { name: "Rank", exact: true }).selectOption("Rank 1"));
  await page.getByRole("heading", { name: "Communication of rank 1" }).waitFor();
  const own = communication.groups.filter(({ members }) => members.includes(1));
  assert.deepEqual(await column(page, "Groups", "Group"), own.map(({ label }) => label.text));
  for (const table of ["Operations examined", "Time by group and operation"]) {
    assert.ok((await column(page, table, "On rank 1")).every((time) => parseFloat(time) > 0), table);
  }
  await pickStep(page, 1);
  assert.deepEqual([...new Set(await column(page, "Operations examined", "Step"))], [String(steps[1].step)]);
  await page.getByRole("link", { name: "Show me" }).click();
  assert.match(page.url(), /view=timeline.*&on=1,/);
  await page.goBack();
  await page.getByRole("link", { name: "Show the whole job" }).click();
  await settled(page);
  assert.equal(await page.getByText("On rank 1").count(), 0);
});

test("a part of a name finds operations, and the search and the chosen one survive leaving the view", async (t) => {
  const page = await onCommunication(t);
  assert.doesNotMatch(await page.locator("main").innerText(), /--op-name/);
  const { op_type: type } = (await downloadJson(page)).communication.group_overview.at(-1);
  await page.locator("main input[type=search]").fill(type.toUpperCase());
  await leavingState(page, () => page.keyboard.press("Enter"));
  const names = await column(page, "Operations examined", "Name");
  assert.ok(names.length > 1 && names.every((name) => name.includes(type)), String(names));
  await page.getByRole("table", { name: "Operations examined" }).locator("td button").nth(1).press("Enter");
  await show(page, "ranks");
  await show(page, "communication");
  assert.equal(await page.locator(".operation h2").innerText(), names[1]);
  assert.equal(await page.locator("main input[type=search]").inputValue(), type.toUpperCase());
  await leavingState(page, () => press(page, "Reset to the default"));
  await page.getByText(/the five longest/).waitFor();
});

test("a saved report shows its operations, and offers neither a search nor the timeline", async (t) => {
  const page = await onCommunication(t);
  const offers = () => page.locator("main form, main a[href*=timeline]").count();
  const names = await column(page, "Operations examined", "Name");
  assert.equal(await offers(), 2);
  await drop(page, written("saved.json", JSON.stringify(await downloadJson(page))));
  await verdict(page);
  await show(page, "communication");
  assert.deepEqual([await column(page, "Operations examined", "Name"), await offers()], [names, 0]);
});
