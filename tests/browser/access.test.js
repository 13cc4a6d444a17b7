// The page for everyone: screen readers, the keyboard, a narrow window, both languages and both themes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  ROOT,
  VIEWS,
  accessibilityViolations,
  drop,
  leavingState,
  openSite,
  settled,
  show,
  simulated,
  verdict,
} from "./harness/index.js";

const lateRank = simulated("sample", "late-rank", "--format", "db");
const CHINESE = /\p{Script=Han}/u;

/** Fills the views that start empty, and opens what is folded. */
async function unfold(page, view) {
  if (view === "sql") await page.locator(".sql .primary").click();
  if (view === "compare") await page.locator(".segmented button").nth(1).click();
  await settled(page);
  await page.evaluate(() => document.querySelectorAll("main details").forEach((fold) => (fold.open = true)));
  await settled(page);
}

for (const [colorScheme, locale, width] of [
  ["light", "en-US", 700],
  ["dark", "zh-CN", 1280],
]) {
  test(`no view has a serious violation or scrolls sideways: ${colorScheme}, ${locale}, ${width} px`, async (t) => {
    const page = await openSite(t, { colorScheme, locale, viewport: { width, height: 900 } });
    const problems = [];
    const inspect = async (place) => {
      const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      problems.push(...(await accessibilityViolations(page)).map((violation) => `${place}: ${violation}`));
      if (overflow > 0) problems.push(`${place}: ${overflow} px too wide`);
    };
    await inspect("landing");
    await drop(page, lateRank);
    await verdict(page);
    for (const view of VIEWS) {
      await show(page, view);
      await unfold(page, view);
      await inspect(view);
    }
    await page.locator("[popovertarget=exports]").click();
    await inspect("exports");
    assert.deepEqual(problems, []);
  });
}

test("the keyboard alone opens a sample, follows a finding and walks its events", async (t) => {
  const page = await openSite(t);
  const tabTo = async (target) => {
    for (let presses = 0; presses < 60; presses++) {
      await page.keyboard.press("Tab");
      if (await target.evaluate((element) => element === document.activeElement)) return;
    }
    assert.fail(`Tab never reaches ${target}`);
  };
  await tabTo(page.locator("[data-sample=late-rank]"));
  await leavingState(page, () => page.keyboard.press("Enter"));
  await verdict(page);
  await tabTo(page.getByRole("link", { name: "Show me" }).first());
  await page.keyboard.press("Enter");
  await page.locator(".lanes").waitFor();
  await tabTo(page.locator(".lanes"));
  const described = [];
  for (const key of ["ArrowDown", "ArrowRight", "ArrowDown"]) {
    await settled(page);
    await page.keyboard.press(key);
    await settled(page);
    described.push(await page.locator(".event:has(.full-name)").innerText());
  }
  assert.equal(new Set(described).size, 3, described.join("\n"));
  await tabTo(page.getByRole("link", { name: "Operators" }));
  await page.keyboard.press("Enter");
  await tabTo(page.locator(".operator-grid td button").first());
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "By shape", pressed: true }).waitFor();
});

test("language and theme follow the browser until the user chooses, and the choice is kept", async (t) => {
  const page = await openSite(t, { locale: "zh-CN", colorScheme: "dark" });
  const look = () => page.evaluate(() => [document.documentElement.lang, document.documentElement.dataset.theme]);
  await drop(page, lateRank);
  assert.match(await verdict(page), CHINESE);
  assert.deepEqual(await look(), ["zh-CN", "dark"]);
  await leavingState(page, () => page.getByRole("button", { name: "English" }).click());
  assert.doesNotMatch(await verdict(page), CHINESE);
  assert.doesNotMatch(await page.locator("main").innerText(), CHINESE);
  await page.getByRole("button", { name: "Switch to the light theme" }).click();
  await page.reload();
  await page.getByText("Why is the step slow?").waitFor();
  assert.deepEqual(await look(), ["en", "light"]);
});

// The build refuses a missing translation and an unknown key. This is the other direction.
test("every message of the page is used", () => {
  const read = (folder, extension) =>
    fs
      .readdirSync(path.join(ROOT, folder), { recursive: true })
      .filter((name) => name.endsWith(extension))
      .map((name) => fs.readFileSync(path.join(ROOT, folder, name), "utf8"));
  const source = read("components/src", ".rs").join("");
  const keys = read("components/text", ".toml").flatMap((file) => {
    let table = "";
    return [...file.matchAll(/^\[(.+)\]$|^([\w-]+)(?:\.en)? =/gm)].flatMap(([, heading, name]) => {
      if (heading) table = `${heading}.`;
      return name ? [table + name] : [];
    });
  });
  assert.ok(keys.length > 100);
  assert.deepEqual(keys.filter((key) => !source.includes(`"${key}"`)), []);
});
