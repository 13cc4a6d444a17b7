// Opens the built site in Chromium for a test, and fails the test on any console error or foreign request.
import assert from "node:assert/strict";
import { after } from "node:test";
import { drop, launchChromium, reaches, verdict } from "./actions.js";
import { SITE } from "./inputs.js";
import { serve } from "./server.js";

export * from "./actions.js";
export * from "./inputs.js";
export * from "./views.js";
export { serve };

/** The debug build analyses slowly, and CI has two cores. */
const PATIENCE_MS = 180_000;
/** Never the root, so that every test also shows that the site works from a sub-path. */
const PREFIX = "/tools/slowstep/";

const browser = await launchChromium();
export const server = await serve({ [PREFIX]: SITE });
export const siteUrl = server.origin + PREFIX;
after(async () => {
  server.close();
  await browser.close();
});

/**
 * @typedef {object} Expected
 * @property {RegExp} [errors] console errors that the test provokes
 * @property {string[]} [addresses] prefixes that may be requested besides the site's
 * @property {string[]} [methods] that may be used, in place of GET alone
 */

/**
 * A blank tab in a profile of its own.
 * @param {import("node:test").TestContext} test
 * @param {Expected & import("playwright-core").BrowserContextOptions} [options] such as locale and colorScheme
 */
export async function newTab(test, { errors, addresses = [], methods = ["GET"], ...options } = {}) {
  const context = await browser.newContext({ locale: "en-US", viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const problems = [];
  const error = (/** @type {string} */ text) => errors?.test(text) || problems.push(text);
  context.on("console", (message) => message.type() === "error" && error(message.text()));
  context.on("weberror", (thrown) => error(String(thrown.error())));
  context.on("request", (request) => {
    const own = [siteUrl, "blob:", "data:", ...addresses].some((prefix) => request.url().startsWith(prefix));
    if (!own || !methods.includes(request.method())) problems.push(`foreign request: ${request.method()} ${request.url()}`);
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  return context.newPage();
}

/**
 * The landing page, started.
 * @param {import("node:test").TestContext} test
 * @param {Parameters<typeof newTab>[1] & {address?: string}} [options] `address` is relative to the site
 */
export async function openSite(test, { address = "", ...options } = {}) {
  const page = await newTab(test, options);
  await page.goto(siteUrl + address);
  await reaches(page, "empty");
  return page;
}

/**
 * The site with `profile` dropped on it and analysed.
 * @param {import("node:test").TestContext} test
 * @param {string} profile
 * @param {Parameters<typeof openSite>[1]} [options]
 */
export async function opened(test, profile, options) {
  const page = await openSite(test, options);
  await drop(page, profile);
  await verdict(page);
  return page;
}
