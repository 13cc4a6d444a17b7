// What surrounds the views, and what they share: room, the focus, charts by keyboard, saved reports and paper.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  accessibilityViolations,
  choose,
  commandLineJson,
  downloadJson,
  downloaded,
  drop,
  leavingState,
  openSite,
  opened,
  press,
  settled,
  show,
  simulated,
  verdict,
  written,
} from "./harness/index.js";

const lateRank = simulated("sample", "late-rank");
const PHONE = { width: 390, height: 800 };
const VIEWS = ["ranks", "operators", "sql", "coverage"];
const CELLS = "td, th, dd, .name, .word";

const frameHeight = (page) => page.locator("main").evaluate((main) => main.offsetTop);
const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
const focused = (page, locator) => locator.and(page.locator(":focus")).waitFor();

/** The text of those of these elements that do not show all of it. */
function cutOff(page, selector) {
  const cut = (all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1 || one.scrollHeight > one.clientHeight + 2).map((one) => one.textContent);
  return page.locator(`main :is(${selector})`).evaluateAll(cut);
}

async function filled(page, view) {
  await show(page, view);
  if (view === "sql") await page.locator(".sql .primary").click();
  if (view === "operators") await page.locator(".operator-grid td button").first().click();
  await settled(page);
}

for (const locale of ["en-US", "zh-CN"]) {
  test(`ten tabs, the pickers and the steps take 150 px of a laptop's screen: ${locale}`, async (t) => {
    const page = await opened(t, lateRank, { locale, viewport: { width: 1280, height: 800 } });
    await page.locator(".tabs").evaluate((tabs) => {
      while (tabs.children.length < 10) tabs.append(tabs.children[2].cloneNode(true));
    });
    assert.ok((await frameHeight(page)) <= 150);
    const [tab, picker] = [await page.locator(".tabs a").last().boundingBox(), await page.locator(".pickers").boundingBox()];
    assert.ok(tab.x + tab.width <= picker.x && (await overflow(page)) === 0);
  });

  test(`on a phone the frame is low, the tabs scroll, and no name or figure is cut: ${locale}`, async (t) => {
    const page = await opened(t, lateRank, { locale, viewport: PHONE });
    assert.ok((await frameHeight(page)) <= 170);
    for (const view of VIEWS) {
      await page.evaluate((view) => (location.hash = `view=${view}`), view);
      await settled(page);
      const [tab, tabs] = [await page.locator(".tabs [aria-current]").boundingBox(), await page.locator(".tabs").boundingBox()];
      assert.ok(tab.x >= tabs.x && tab.x + tab.width <= tabs.x + tabs.width, `${view}'s tab is in sight`);
      await filled(page, view);
      assert.deepEqual([await cutOff(page, CELLS), await overflow(page), await accessibilityViolations(page)], [[], 0, []], view);
    }
  });
}

test("on a phone, files are added and the report is saved from the menus", async (t) => {
  const page = await opened(t, lateRank, { viewport: PHONE });
  assert.equal((await downloadJson(page)).coverage.captures.length, 1);
  await press(page, "Files");
  await choose(page, "Add a folder", simulated("sample", "host-bound-gpu"));
  await page.getByRole("combobox", { name: "Capture" }).waitFor();
  assert.deepEqual([await page.locator("#files").isVisible(), await overflow(page)], [false, 0]);
});

test("after a load the focus is at the start of the view", async (t) => {
  const page = await openSite(t);
  await leavingState(page, () => page.locator("[data-sample=late-rank]").press("Enter"));
  await verdict(page);
  await focused(page, page.locator("main[data-view]"));
  await page.keyboard.press("Tab");
  assert.equal(await page.locator("main :focus").count(), 1);
  await page.getByRole("button", { name: "Open another" }).press("Enter");
  await focused(page, page.locator("main:not([data-view])"));
});

test("charts are walked, read and picked by keyboard", async (t) => {
  const page = await opened(t, lateRank);
  const { steps } = (await downloadJson(page)).coverage;
  await show(page, "ranks");
  const idle = page.getByRole("group", { name: "Part of the step" }).getByRole("button", { name: "Idle" });
  await idle.click();
  const map = page.getByRole("application", { name: /^Every rank in every step/ });
  for (const [key, rank, step] of [["ArrowRight", 0, 0], ["ArrowRight", 1, 0], ["ArrowDown", 1, 1], ["ArrowLeft", 0, 1], ["ArrowLeft", 3, 0], ["ArrowUp", 3, 0], ["End", 3, -1]]) {
    await map.press(key);
    const title = `Rank ${rank} · Step ${steps.at(step)}`;
    assert.equal(await map.locator(".tip p").first().innerText(), title, key);
    assert.ok((await map.locator("[aria-live]").textContent()).startsWith(`${title}, Computing`));
  }
  assert.ok(await map.locator(".ring").isVisible());
  assert.deepEqual(await accessibilityViolations(page), []);
  await leavingState(page, () => map.press("Enter"));
  await settled(page);
  assert.equal(new URL(page.url()).hash, `#view=ranks&rank=3&step=${steps.at(-1)}`);

  await show(page, "operators");
  const roofline = page.getByRole("application", { name: /^A dot is an operator/ });
  await roofline.press("Home");
  const name = await roofline.locator(".tip p").first().innerText();
  await roofline.press("Enter");
  assert.equal(await page.locator(".operator .full-name").innerText(), name);
  assert.equal(await page.locator(".strip [role=application]").count(), 0, "the strip has keys of its own");
  await press(page, "All steps");
  await show(page, "ranks");
  assert.equal(await idle.getAttribute("aria-pressed"), "true", "the heat map's part is remembered");
});

test("a saved report says what it lacks, and nothing that it offers is refused", async (t) => {
  const page = await opened(t, written("saved.json", JSON.stringify(commandLineJson(lateRank))));
  await page.getByText("Saved report: no events").waitFor();
  for (const view of VIEWS) {
    await show(page, view);
    assert.equal(await page.locator("select:visible, [role=slider], .strip button:visible").count(), 0, view);
    const controls = page.locator("main :is(button:not(.replay *), canvas, tbody tr[aria-rowindex]:first-of-type), .strip canvas");
    for (let index = 0; index < Math.min(await controls.count(), 30); index++) {
      if (await controls.nth(index).isVisible()) await controls.nth(index).click();
      await settled(page);
      assert.deepEqual([await page.getByRole("alert").allInnerTexts(), new URL(page.url()).hash], [[], `#view=${view}`]);
    }
  }
  await show(page, "sql");
  assert.match(await page.locator("main .empty").innerText(), /no events to query/);
  await show(page, "operators");
  await page.getByText("keeps the peaks that it was made with").waitFor();
  assert.equal(await page.getByRole("button", { name: /^Add|peak file/ }).count(), 0);
  await press(page, "Export");
  for (const item of await page.locator("#exports .menu-item").all()) await downloaded(page, () => item.click());
});

/** The numbers with their units, and the words, that a line ends in the middle of. */
function brokenWords() {
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const [broken, range] = [[], new Range()];
  for (let text; (text = texts.nextNode()); ) {
    for (const { 0: word, index } of text.data.matchAll(/\d[\d.]* (?:µs|ms|s|[kMG]B)\b|\d[\d.]*\d|[A-Za-z]{2,}/g)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (new Set([...range.getClientRects()].filter(({ width }) => width > 0).map(({ top }) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}

test("on paper no number or word breaks, and no table is cut off", async (t) => {
  // A4 within its margins.
  const page = await opened(t, lateRank, { viewport: { width: 718, height: 1000 } });
  for (const view of ["verdict", "communication", ...VIEWS]) {
    await page.emulateMedia({ media: "screen" });
    await filled(page, view);
    await page.evaluate(() => document.querySelectorAll("main details").forEach((fold) => (fold.open = true)));
    await page.emulateMedia({ media: "print" });
    await settled(page);
    assert.deepEqual([await page.evaluate(brokenWords), await cutOff(page, `${CELLS}, .grid`), await overflow(page)], [[], [], 0], view);
  }
});

test("on a phone, bars and sentences keep most of the width", async (t) => {
  const page = await opened(t, lateRank, { viewport: PHONE });
  const assertWide = async (selector, share) => {
    const { width } = await page.locator(selector).first().boundingBox();
    assert.ok(width > share * PHONE.width, `${selector} is ${width} px wide`);
  };
  await assertWide(".experiment dd", 0.7);
  await assertWide(".at-fault .bar", 0.4);
  await show(page, "compare");
  await drop(page, simulated("sample", "late-rank", "--mended"));
  await assertWide(".changed-finding .caption", 0.8);
  assert.equal(await overflow(page), 0);
});
