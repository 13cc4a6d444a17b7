// What a user does on the page.
import fs from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Page | import("playwright-core").Frame} Surface */

/** The browser that `./dev` found, kept from making requests of its own. */
export function launchChromium() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Chooses one folder, or any number of files, through the real file inputs.
 * @param {Surface} page
 * @param {string[]} paths
 */
export async function pick(page, ...paths) {
  const kind = fs.statSync(paths[0]).isDirectory() ? "[webkitdirectory]" : "[multiple]:not([webkitdirectory])";
  await leavingState(page, () => page.locator(`input[type=file]${kind}`).first().setInputFiles(paths));
}

/**
 * @param {Surface} page
 * @param {string} name the button's whole name
 */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/**
 * Presses a button that opens a chooser, and chooses.
 * @param {Page} page
 * @param {string} name
 * @param {string[]} paths
 */
export async function choose(page, name, ...paths) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name, exact: true }).click()]);
  await leavingState(page, () => chooser.setFiles(paths));
}

/**
 * Drops files or folders as the operating system would.
 * @param {Page} page
 * @param {string | string[]} file
 * @param {{add?: boolean}} [options] `add` holds Shift, which adds to what is open
 */
export async function drop(page, file, { add = false } = {}) {
  const devtools = await page.context().newCDPSession(page);
  const drag = { x: 200, y: 200, modifiers: add ? 8 : 0, data: { items: [], files: [file].flat(), dragOperationsMask: 1 } };
  const release = async () => {
    for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
      await devtools.send("Input.dispatchDragEvent", { type, ...drag });
    }
  };
  await leavingState(page, release);
  await devtools.detach();
}

/**
 * Runs `action` and waits for the page to notice, so that the old report is not taken for the new one.
 * @param {Surface} page
 * @param {() => Promise<unknown>} action
 */
export async function leavingState(page, action) {
  const watch = await page.evaluateHandle(() => ({
    left: new Promise((resolve) => {
      new MutationObserver(() => resolve(null)).observe(document.documentElement, { attributeFilter: ["data-state"] });
    }),
  }));
  await action();
  await watch.evaluate(({ left }) => left);
}

/**
 * Waits until the analysis is `empty`, `loading`, `ready`, `cancelled` or `failed`.
 * @param {Surface} page
 * @param {string} state
 */
export async function reaches(page, state) {
  await page.waitForSelector(`html[data-state=${state}]`, { state: "attached" });
}

/**
 * The verdict of the finished report.
 * @param {Surface} page
 */
export async function verdict(page) {
  const done = await page.waitForSelector("html[data-state=ready], html[data-state=failed]", { state: "attached" });
  if ((await done.getAttribute("data-state")) === "failed") throw new Error(await page.locator("body").innerText());
  return page.locator("#verdict").innerText();
}

/**
 * The file that `action` downloads.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function downloaded(page, action) {
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  return { name: download.suggestedFilename(), bytes: fs.readFileSync(await download.path()) };
}

/** @param {Page} page */
export async function downloadJson(page) {
  // A narrow window has it only in the Export menu.
  const isNarrow = Number(page.viewportSize()?.width) <= 820;
  if (isNarrow) await page.locator("[popovertarget=exports]").click();
  const { bytes } = await downloaded(page, () => page.getByRole("button", { name: isNarrow ? /^JSON/ : "Download JSON" }).first().click());
  if (isNarrow) await page.keyboard.press("Escape");
  return JSON.parse(String(bytes));
}

/**
 * What axe-core rates serious or critical on the page as it stands, one line each.
 * @param {Page} page
 */
export async function accessibilityViolations(page) {
  // Evaluated through the debugger, since the page's policy refuses an added script element.
  await page.evaluate(fs.readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  /** @type {import("axe-core").AxeResults} */
  const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes.slice(0, 5).map(({ target }) => target).join("; ")}`);
}

/**
 * The worker that will take the next files.
 * @param {Page} page
 */
export async function idleWorker(page) {
  return page.workers().at(-1) ?? page.waitForEvent("worker");
}
