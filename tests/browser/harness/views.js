// Moving between the views, and reading what they show.

/** @import { Locator, Page } from "playwright-core" */

export const VIEWS = ["verdict", "model", "ranks", "operators", "communication", "memory", "timeline", "sql", "compare", "coverage"];

/**
 * Waits until no answer from the worker is awaited and the last one is drawn.
 * @param {Page} page
 */
export async function settled(page) {
  await page.evaluate(async () => {
    for (let calmFrames = 0; calmFrames < 4; ) {
      await new Promise(requestAnimationFrame);
      calmFrames = document.querySelector(".working, [data-state=loading]") ? 0 : calmFrames + 1;
    }
  });
}

/**
 * Clicks a view's tab.
 * @param {Page} page
 * @param {string} view
 */
export async function show(page, view) {
  await page.locator(`nav a[href^="#view=${view}"]`).click();
  await page.waitForSelector(`main[data-view=${view}]`);
  await settled(page);
}

/**
 * Selects one step on the strip, by keyboard.
 * @param {Page} page
 * @param {number} place among the steps, from 0
 */
export async function pickStep(page, place) {
  const strip = page.getByRole("slider");
  for (const key of ["Home", ...Array(place).fill("ArrowRight"), "Enter"]) await strip.press(key);
  await settled(page);
}

/**
 * The cells of a table's rows that are in the document.
 * @param {Page} page
 * @param {string} name
 */
export function rowsOf(page, name) {
  const rows = page.getByRole("table", { name, exact: true }).locator("tbody tr[aria-rowindex]");
  return rows.evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/**
 * How many pixels of a canvas have one of the theme's colours, in full strength.
 * @param {Locator} canvas
 * @param {string} hue such as "computing"
 */
export function pixelsOf(canvas, hue) {
  return canvas.evaluate((/** @type {HTMLCanvasElement} */ canvas, hue) => {
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const colour = getComputedStyle(canvas).getPropertyValue(`--${hue}`);
    const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
      if (data[at] === red && data[at + 1] === green && data[at + 2] === blue) count++;
    }
    return count;
  }, hue);
}

/**
 * An operator's name as a table writes it.
 * @param {{ name: string }} operator
 */
export function shownName({ name }) {
  return name.replace(/^void |\(anonymous namespace\)::/g, "");
}
