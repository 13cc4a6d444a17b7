// Walks every view on each kind of input, and holds what it shows against the downloaded report.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import {
  downloadJson,
  downloaded,
  drop,
  openSite,
  pixelsOf,
  realProfile,
  rowsOf,
  settled,
  show,
  shownName,
  simulated,
  verdict,
} from "./harness/index.js";

const plain = (text) => text.replaceAll("`", "");
const real = (name, file = "") => ({ name, skip: realProfile(name).skip, path: () => path.join(realProfile(name).path, file) });
const made = (format) => ({ name: `a simulated job as ${format}`, path: () => simulated("sample", "late-rank", "--format", format) });

const checks = {
  async verdict(page, { findings, checks }) {
    const causesFirst = findings.toSorted((a, b) => Number(!a.gain) - Number(!b.gain));
    assert.deepEqual(await page.locator(".finding > summary h3").allTextContents(), causesFirst.map(({ title, per_step }) => plain(per_step?.message.text ?? title)));
    const passed = checks.filter(({ outcome }) => outcome === "passed");
    await page.getByText(`Passed · ${passed.length}`).click();
    await page.getByText(plain(passed[0].label.text), { exact: true }).waitFor();
    await page.getByText("About this check").first().click();
    await page.locator(".finding .bullets li").nth(3).waitFor();
  },

  async ranks(page, { ranks, coverage }) {
    assert.deepEqual((await rowsOf(page, "Figures")).map(([rank]) => Number(rank)), ranks.map(({ rank }) => rank));
    assert.equal(await page.locator(".lineup .bar").count(), ranks.length);
    assert.equal((await page.getByText("Not in the input").count()) > 0, coverage.missing_ranks.length > 0);
  },

  async operators(page, { computation: { op_types: types, operators } }) {
    const shown = (await rowsOf(page, "Operators")).map(([name]) => name);
    assert.deepEqual(shown, types.slice(0, 80).map(shownName));
    await page.getByRole("table", { name: "Operators", exact: true }).getByRole("button", { name: types[1].name, exact: true }).click();
    await settled(page);
    const shapes = operators.filter(({ op_type }) => op_type === types[1].name);
    assert.deepEqual((await rowsOf(page, "Operators")).map(([name]) => name), shapes.slice(0, 80).map(shownName));
    await page.locator(".operator-grid td button").first().click();
    assert.equal(await page.locator(".operator .full-name").textContent(), shapes[0].name);
    assert.ok((await pixelsOf(page.getByRole("img", { name: /^A dot is an operator/ }), "muted")) > 100, "the roofs are drawn");
  },

  async communication(page, { communication: { selected, group_overview: overview, matrix } }) {
    assert.deepEqual((await rowsOf(page, "Operations examined")).map(([name]) => name), selected.map(({ name }) => name));
    assert.equal((await rowsOf(page, "Time by group and operation")).length, overview.length);
    const hue = selected[0].bars.some(({ wait_us }) => wait_us > 0) ? "waiting" : "communication";
    assert.ok((await pixelsOf(page.locator(".operation canvas"), hue)) > 1000, hue);
    assert.equal(await page.getByRole("img", { name: "Source by destination" }).count(), Math.min(matrix.cells.length, 1));
  },

  async timeline(page) {
    const lanes = page.getByRole("img", { name: "Events of each rank over time" });
    for (const hue of ["host", "computing", "communication"]) assert.ok((await pixelsOf(lanes, hue)) > 20, hue);
  },

  async sql(page, { computation }) {
    await page.getByRole("textbox", { name: "Query" }).fill(`SELECT count(*) FROM kernels WHERE rank = ${computation.rank}`);
    await page.getByRole("button", { name: "Run" }).click();
    await settled(page);
    assert.deepEqual(await rowsOf(page, "Result"), [[String(computation.kernel_count)]]);
  },

  async compare(page, { ranks }) {
    await page.getByRole("button", { name: ranks.length > 1 ? "Two ranks" : "Two steps" }).click();
    const { bytes } = await downloaded(page, () => page.locator("main").getByRole("button", { name: "JSON" }).click());
    assert.equal(await page.locator("#comparison p").first().innerText(), plain(JSON.parse(String(bytes)).verdict[0].text));
    assert.match(await page.locator(".fall.head").innerText(), ranks.length > 1 ? /Rank \d/ : /Step \d/);
    assert.match(await page.locator(".waterfall").innerText(), /Comput/);
  },

  async coverage(page, { coverage }) {
    const listed = (await rowsOf(page, "Files")).map(([, file]) => file);
    assert.deepEqual(listed.sort(), coverage.files.map(({ path }) => path).sort());
  },
};

for (const input of [
  made("db"),
  made("text"),
  made("kineto"),
  real("ascend/alexnet/db-level1"),
  real("ascend/alexnet/text-level1"),
  real("gpu/03-mi300x-resnet-ddp-training", "trace.json.gz"),
]) {
  test(`every view shows ${input.name}`, { skip: input.skip }, async (t) => {
    const page = await openSite(t);
    await drop(page, input.path());
    await verdict(page);
    const report = await downloadJson(page);
    for (const [view, check] of Object.entries(checks)) {
      await t.test(view, async () => {
        await show(page, view);
        await check(page, report);
        assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
      });
    }
  });
}
