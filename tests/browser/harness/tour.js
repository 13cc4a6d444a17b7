// Uses every feature of the page once.
import { downloadJson, drop, verdict } from "./actions.js";

/**
 * @param {import("playwright-core").Page} page with a report open
 * @param {string} profile the folder that it came from
 */
export async function tour(page, profile) {
  await downloadJson(page);
  await drop(page, profile, { add: true });
  await verdict(page);
}
