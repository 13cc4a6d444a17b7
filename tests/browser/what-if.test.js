// Gains, the real step time, the what-if and the critical path, on the verdict and the timeline.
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
  pickStep,
  pixelsOf,
  press,
  realProfile,
  settled,
  show,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const lateRank = simulated("sample", "late-rank", "--format", "db");
const report = commandLineJson(lateRank);
const recorded = (name) => path.join(ROOT, "tests/fixtures/measured", name, "slow.json.gz");

const MICROSECONDS = { µs: 1, ms: 1e3, s: 1e6 };
const timesIn = (text) => [...text.matchAll(/([\d.]+) (µs|ms|s)\b/g)].map(([, figure, unit]) => figure * MICROSECONDS[unit]);

/** The page rounds to three digits. */
function assertTimes(text, expected) {
  const shown = timesIn(text);
  assert.equal(shown.length, expected.length, text);
  for (const [at, us] of expected.entries()) assert.ok(Math.abs(shown[at] - us) <= 0.0051 * us + 0.001, `${text} against ${expected}`);
}

/** The prediction's figures by their labels. */
async function prediction(page) {
  await settled(page);
  const pairs = page.locator(".prediction .figures > div");
  return Object.fromEntries(await pairs.evaluateAll((pairs) => pairs.map((pair) => [...pair.children].map((part) => part.textContent))));
}

const predictedUs = async (page) => timesIn((await prediction(page))["Predicted step"])[0];
const card = (page, title) => page.locator(".card", { has: page.getByRole("heading", { name: title, exact: true }) });
const stepTime = (page) => page.getByLabel("Real step time, ms");

/** Adds a row for the first choice whose name matches, and gives its field. */
async function scale(page, name) {
  if (!(await page.locator(".what-if details[open]").count())) await page.locator(".what-if summary").press("Enter");
  const chooser = page.getByLabel("What to scale");
  await chooser.selectOption(await chooser.locator("option", { hasText: name }).first().getAttribute("value"));
  await page.getByRole("button", { name: "Scale it" }).press("Enter");
  await settled(page);
  return page.locator(".scale input[type=text]").last();
}

test("a gain has its range, and one click applies the plan and gives its last step", async (t) => {
  const page = await opened(t, lateRank);
  const { gain, rule } = report.findings[0];
  const { plan, step_us: today, notes } = report.what_if;
  assertTimes(await page.locator(".impact").first().innerText(), [gain.us, gain.low_us, gain.high_us]);
  assertTimes((await page.locator(".plan small", { hasText: /^then/ }).allInnerTexts()).join(" "), plan.map((step) => step.step_us));
  assert.deepEqual(await page.locator(".what-if .bullets li").allInnerTexts(), notes.map(({ text }) => text));
  assertTimes((await prediction(page))["Step today"], [today]);

  await press(page, "Apply the plan");
  const planned = await prediction(page);
  assertTimes(planned["Predicted step"], [plan.at(-1).step_us]);
  assert.match(planned["Limited by"].toLowerCase(), new RegExp(`^${plan.at(-1).limit.slice(0, 3)}`));
  const [shortest, longest] = timesIn(planned.Range);
  assert.ok(shortest < longest && longest < today, planned.Range);
  await show(page, "ranks");
  await show(page, "verdict");
  assert.deepEqual(await prediction(page), planned);

  await press(page, "Clear all");
  assert.deepEqual(Object.keys(await prediction(page)), ["Step today", "Limited by"]);
  await page.locator(`[data-fix=${rule}] input`).first().press("Space");
  assert.ok(Math.abs(today - (await predictedUs(page)) - gain.us) < 0.05 * today);
  await pickStep(page, 1);
  assert.equal(await page.locator("[data-fix] :checked").count(), 0);
});

test("a kernel, a link and a rank can be scaled, and only the newest factor's answer stays", async (t) => {
  const page = await opened(t, lateRank);
  const today = report.what_if.step_us;
  for (const name of [/^MatMul/, /^Transfers of DP/, /^Rank 2/]) {
    const factor = await scale(page, name);
    assert.ok((await predictedUs(page)) < today, String(name));
    await factor.fill("3");
    assert.ok((await predictedUs(page)) > today, String(name));
    await page.getByRole("button", { name: /^Stop scaling/ }).press("Enter");
  }
  await scale(page, /^Rank 0/);
  assertTimes((await prediction(page))["Predicted step"], [today]);

  const factor = await scale(page, /^Rank 2/);
  await factor.fill("0.9");
  const atRest = await prediction(page);
  await factor.evaluate(async (field) => {
    for (const value of ["0", "7", "0.2", "50", "0.9"]) {
      field.value = value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
      await new Promise((resolve) => setTimeout(resolve));
    }
  });
  assert.deepEqual(await prediction(page), atRest);
  await page.getByRole("slider", { name: "Scale Rank 2" }).press("ArrowLeft");
  assert.equal(await factor.inputValue(), "0.85");
  assert.ok((await predictedUs(page)) < timesIn(atRest["Predicted step"])[0]);

  await factor.fill("fast");
  assert.match(await page.getByRole("alert").innerText(), /Give a factor/);
  await factor.fill("-1");
  assert.deepEqual(await prediction(page), {});
  assert.match(await page.getByRole("alert").innerText(), /from 0 to 100/);
  await factor.fill("0.9");
  assert.deepEqual(await prediction(page), atRest);
});

test("a module of a real trace can be scaled", async (t) => {
  const page = await opened(t, recorded("bert_fp32"));
  await scale(page, /^BertLayer/);
  const [today] = timesIn((await prediction(page))["Step today"]);
  const predicted = await predictedUs(page);
  assert.ok(today / 2 < predicted && predicted < 0.95 * today, `${predicted} of ${today}`);
});

// It has the ranks' collectives, and only totals of their idle time.
const cluster = realProfile("ascend/cluster-db-2024");
test("a bound says up to, and cannot be ticked", { skip: cluster.skip }, async (t) => {
  const page = await opened(t, cluster.path);
  const bound = (await downloadJson(page)).findings.find(({ gain }) => gain?.basis === "bound");
  assert.match(await page.locator(`[data-rule=${bound.rule}] .impact b`).innerText(), /^up to/);
  assert.ok(await page.locator(`[data-fix=${bound.rule}] input`).isDisabled());
  assert.match(await page.locator(`[data-fix=${bound.rule}]`).innerText(), /cannot be ticked/);
});

test("the real step time gives the command line's report, is in the address, and refuses what is no time", async (t) => {
  const profile = recorded("decode_launch_bound");
  const page = await opened(t, profile);
  const { typical_step: typical, what_if: whatIf } = await downloadJson(page);
  assertTimes(await card(page, "Where a step's time goes").locator(".note").innerText(), [typical.us, typical.unprofiled_us]);
  assertTimes((await card(page, "Critical path").locator(".caption").allInnerTexts()).join(" "), [typical.us, whatIf.step_us]);
  for (const bad of ["soon", "0", "-4", "1e999"]) {
    await stepTime(page).fill(bad);
    await stepTime(page).press("Enter");
    assert.match(await page.getByRole("alert").innerText(), /positive number of milliseconds/);
    assert.doesNotMatch(page.url(), /step-time/);
  }
  await stepTime(page).fill("1e305");
  await stepTime(page).press("Enter");
  await settled(page);
  assert.match(await page.getByRole("alert").innerText(), /at most a day/);
  await stepTime(page).fill("13.917");
  await leavingState(page, () => stepTime(page).press("Enter"));
  await verdict(page);
  await settled(page);
  assert.ok(await stepTime(page).evaluate((field) => field === document.activeElement));
  assert.match(page.url(), /#view=verdict&step-time=13\.917$/);
  const given = commandLineJson(profile, "--step-time", "13.917");
  assert.deepEqual(await downloadJson(page), given);
  assert.notDeepEqual(given.findings[0].gain, commandLineJson(profile).findings[0].gain);

  await leavingState(page, () => press(page, "Forget"));
  await verdict(page);
  assert.deepEqual((await downloadJson(page)).what_if, whatIf);
  await leavingState(page, () => page.goBack());
  await verdict(page);
  assert.equal(await stepTime(page).inputValue(), "13.917");
  await pickStep(page, 1);
  assert.doesNotMatch(page.url(), /step-time/);
});

test("a link's step time is used, and one that is not positive is given up with the reason", async (t) => {
  const page = await opened(t, lateRank, { address: "#view=verdict&step-time=150" });
  assertTimes((await prediction(page))["Step today"], [150e3]);
  const refused = await opened(t, lateRank, { address: "#view=verdict&step-time=-1" });
  assert.match(await refused.getByRole("alert").innerText(), /positive number/);
  assert.equal(await stepTime(refused).inputValue(), "");
});

test("a saved report shows its plan and path and offers nothing that needs events; an earlier one has bounds", async (t) => {
  const saved = structuredClone(report);
  saved.findings[0].gain.per_sample = true;
  const page = await opened(t, written("saved.json", JSON.stringify(saved)));
  assert.match(await page.locator(".impact").first().innerText(), /per-sample gain/);
  assert.equal(await page.locator(".plan li").count(), report.what_if.plan.length);
  assert.match(await page.locator(".what-if").innerText(), /saved report has no events/);
  assert.equal(await page.locator(".step-time, .what-if :is(input, button, summary)").count(), 0);
  assert.equal(await card(page, "Critical path").getByRole("link").count(), 0);

  await drop(page, path.join(ROOT, "tests/it/saved/version-1-late-rank.json.gz"));
  await verdict(page);
  assert.match(await page.locator(".impact b").first().innerText(), /^up to/);
  assert.equal(await page.locator(".what-if").count(), 0);
});

test("the critical path names its ranks, and its link leads to its lane", async (t) => {
  const page = await opened(t, lateRank);
  const { critical_path: parts, path_ranks: ranks } = report.what_if;
  assertTimes(await card(page, "Critical path").locator(".legend li", { hasText: "Host" }).first().innerText(), [parts.host_us]);
  assert.match(await card(page, "Critical path").innerText(), /runs through the work of rank 2 /);
  await page.getByRole("link", { name: "Show the path on the timeline" }).press("Enter");
  await page.locator(".lanes").waitFor();
  await settled(page);
  assert.match(page.url(), new RegExp(`view=timeline&on=${ranks[0].rank}`));
  await page.locator(".lanes").press("ArrowDown");
  await settled(page);
  assert.match(await page.locator(".event .full-name").innerText(), /on the critical path$/);

  // Launches are drawn in no other lane, and show once they are wider than a pixel.
  const lanes = page.locator(".lanes > .chart canvas");
  for (let presses = 0; !/^Launch/.test(await page.locator(".event .full-name").innerText()); presses++) {
    assert.ok(presses < 10, "no launch follows");
    await page.locator(".lanes").press("ArrowRight");
    await settled(page);
  }
  await page.keyboard.press("f");
  await settled(page);
  assert.ok((await pixelsOf(lanes, "launch")) > 1000);
});

for (const [colorScheme, locale] of [
  ["light", "en-US"],
  ["dark", "zh-CN"],
]) {
  test(`the what-if in use fits 390 px and has no serious violation: ${colorScheme}, ${locale}`, async (t) => {
    const page = await opened(t, lateRank, { colorScheme, locale, viewport: { width: 390, height: 800 } });
    await page.locator(".what-if .primary").click();
    await page.locator(".what-if summary").click();
    await page.locator(".what-if select + button").click();
    await page.locator(".step-time input").fill("?");
    await page.keyboard.press("Enter");
    assert.ok(Object.keys(await prediction(page)).length >= 4);
    assert.equal(/\p{Script=Han}/u.test(await page.locator(".prediction").innerText()), locale === "zh-CN");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0);
    assert.deepEqual(await accessibilityViolations(page), []);
  });
}
