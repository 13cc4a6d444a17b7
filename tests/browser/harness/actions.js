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
  await page.locator(`input[type=file]${kind}`).first().setInputFiles(paths);
}

/**
 * Drops files and folders as the operating system would.
 * @param {Page} page
 * @param {string[]} files
 */
export async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data: { items: [], files, dragOperationsMask: 1 } });
  }
  await devtools.detach();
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
  const { bytes } = await downloaded(page, () => page.getByRole("button", { name: "Download JSON" }).click());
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
