// Times the release page and the bare parse in headless Chromium, each run in a new browser.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { idleWorker, launchChromium, pick, reaches, verdict } from "../tests/browser/harness/actions.js";
import { ROOT, TARGET, scratchFolder } from "../tests/browser/harness/inputs.js";
import { serve } from "../tests/browser/harness/server.js";
import { settled, show } from "../tests/browser/harness/views.js";

/** @typedef {import("playwright-core").Page} Page */

export const DIST = path.join(ROOT, "dist");
const PAN_MS = 3000;

/**
 * @template T
 * @param {string} site
 * @param {(page: Page, processes: () => Promise<{cpu: number, rss: number}>) => Promise<T>} work
 */
async function inBrowser(site, work) {
  const [server, browser] = await Promise.all([serve({ "/": site }), launchChromium()]);
  try {
    const devtools = await browser.newBrowserCDPSession();
    /** CPU seconds of all the browser's processes, since files are read by another than the tab's, and the tab's peak memory. */
    const processes = async () => {
      const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
      const peak = (/** @type {number} */ id) => Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${id}/status`, "utf8"))?.[1]);
      const renderers = processInfo.filter(({ type }) => type === "renderer");
      return { cpu: processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0), rss: 1024 * Math.max(...renderers.map(({ id }) => peak(id))) };
    };
    const page = await browser.newPage({ locale: "en-US", viewport: { width: 1280, height: 900 } });
    page.setDefaultTimeout(600_000);
    await page.goto(server.origin);
    return await work(page, processes);
  } finally {
    server.close();
    await browser.close();
  }
}

/**
 * Runs in the page: notes when files are picked, a verdict first shows and the state last changes, the longest task,
 * and how full the progress bar was when it last moved.
 */
function watch() {
  const seen = { picked: 0, first: 0, changed: 0, longestTask: 0, longestOwn: 0, progress: 0 };
  addEventListener("change", () => (seen.picked = performance.now()), true);
  new MutationObserver(() => (seen.first ||= document.querySelector("#verdict") ? performance.now() : 0)).observe(document.body, { childList: true, subtree: true });
  new MutationObserver(() => (seen.changed = performance.now())).observe(document.documentElement, { attributeFilter: ["data-state"] });
  new MutationObserver(() => (seen.progress = document.querySelector("progress")?.value || seen.progress)).observe(document.body, { attributeFilter: ["value"], subtree: true });
  new PerformanceObserver((tasks) => {
    for (const { startTime, duration } of tasks.getEntries()) {
      if (!seen.picked || startTime + duration <= seen.picked) continue;
      seen.longestTask = Math.max(seen.longestTask, duration);
      // The task that hands the files over begins with the browser's own listing of them.
      seen.longestOwn = Math.max(seen.longestOwn, Math.min(duration, startTime + duration - seen.picked));
    }
  }).observe({ type: "longtask" });
  return seen;
}

/** @param {Page} page */
async function landed(page) {
  await reaches(page, "empty");
  await idleWorker(page);
  // A user takes longer than this to find the files.
  await page.waitForTimeout(1000);
}

/**
 * From the pick to the finished report. Times are seconds.
 * @param {string} input
 */
export function analyse(input) {
  return inBrowser(DIST, async (page, processes) => {
    await landed(page);
    const watched = await page.evaluateHandle(watch);
    const before = await processes();
    await pick(page, input);
    await verdict(page);
    const { cpu, rss } = await processes();
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 50))));
    const { picked, first, changed, longestTask, longestOwn, progress } = await watched.jsonValue();
    return { wall: (changed - picked) / 1000, first: (first - picked) / 1000, block: longestTask / 1000, ownBlock: longestOwn / 1000, cpu: cpu - before.cpu, rss, progress };
  });
}

/**
 * Seconds from a click on Cancel to the cancelled page and to the worker's end, and then, with the whole
 * capture on the timeline, the seconds until that shows and how many times a second the canvas is drawn while a key pans it.
 * @param {string} input
 */
export function interact(input) {
  return inBrowser(DIST, async (page) => {
    await landed(page);
    const worker = await idleWorker(page);
    await pick(page, input);
    await page.waitForTimeout(300);
    const ended = worker.waitForEvent("close");
    const start = performance.now();
    await page.getByRole("button", { name: "Cancel", exact: true }).dispatchEvent("click");
    await reaches(page, "cancelled");
    const cancel = (performance.now() - start) / 1000;
    await ended;
    const workerEnd = (performance.now() - start) / 1000;

    await pick(page, input);
    await verdict(page);
    return { cancel, workerEnd, ...(await pan(page)) };
  });
}

/**
 * Milliseconds from opening the list of what can be scaled until it shows, and the longest from a change of the what-if
 * to its prediction: each fix is ticked in turn, and then the costliest kernel is scaled.
 * @param {string} input
 * @param {string} [site]
 */
export function whatIf(input, site = DIST) {
  return inBrowser(site, async (page) => {
    await landed(page);
    await pick(page, input);
    await verdict(page);
    return page.locator(".what-if").evaluate(async (panel) => {
      const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (panel.querySelector(selector));
      /** @type {(control: HTMLElement, shown: Element, isDone?: () => unknown) => Promise<number>} */
      const timed = (control, shown, isDone = () => true) =>
        new Promise((resolve) => {
          const start = performance.now();
          new MutationObserver(() => isDone() && resolve(performance.now() - start)).observe(shown, { childList: true, subtree: true });
          control.click();
        });
      const prediction = find(".prediction [aria-live]");
      const times = [];
      for (const fix of panel.querySelectorAll("[data-fix] input:enabled")) {
        if (fix instanceof HTMLInputElement && !fix.checked) times.push(await timed(fix, prediction));
      }
      const listing = await timed(find("summary"), panel, () => find("select"));
      times.push(await timed(find("select + button"), prediction));
      return { listing, slowest: Math.max(...times) };
    });
  });
}

/**
 * Seconds until the Model view shows, and frames a second while the flame graph zooms in and out, and while the tree
 * scrolls with every row open.
 * @param {string} input
 */
export function explore(input) {
  return inBrowser(DIST, async (page) => {
    await landed(page);
    await pick(page, input);
    await verdict(page);
    const start = performance.now();
    await show(page, "model");
    const opening = (performance.now() - start) / 1000;
    const rate = (/** @type {string} */ selector) =>
      page.locator(selector).evaluate(async (element, duration) => {
        let frames = 0;
        for (const end = performance.now() + duration; performance.now() < end; frames++) {
          const { left, top } = element.getBoundingClientRect();
          const reset = element.closest(".stack")?.querySelector(":scope > .row button");
          if (!(element instanceof HTMLCanvasElement)) element.scrollTop += 60;
          else if (reset instanceof HTMLElement) reset.click();
          else element.dispatchEvent(new MouseEvent("click", { clientX: left + 1, clientY: top + 10, bubbles: true }));
          await new Promise(requestAnimationFrame);
        }
        return (frames * 1000) / duration;
      }, PAN_MS);
    const zooming = await rate("main canvas");
    await page.getByLabel("Find in the tree").fill("gemm");
    await settled(page);
    return { opening, zooming, scrolling: await rate(".tree .grid") };
  });
}

/**
 * Seconds until each view that lists ranks shows, and until another rank is examined.
 * @param {string} input
 */
export function rankViews(input) {
  return inBrowser(DIST, async (page) => {
    await landed(page);
    await pick(page, input);
    await verdict(page);
    const timed = async (/** @type {() => Promise<unknown>} */ act) => {
      const start = performance.now();
      await act();
      await settled(page);
      return (performance.now() - start) / 1000;
    };
    const [ranks, communication] = [await timed(() => show(page, "ranks")), await timed(() => show(page, "communication"))];
    const another = await timed(() => page.evaluate(() => (location.hash = "view=ranks&rank=7")).then(() => page.getByText("as requested").waitFor()));
    return { ranks, communication, another };
  });
}

/** @param {Page} page */
async function pan(page) {
  const start = performance.now();
  await page.evaluate(() => (location.hash = "view=timeline"));
  await page.locator("canvas").first().waitFor();
  await settled(page);
  const timeline = (performance.now() - start) / 1000;
  await page.keyboard.press("0");
  await page.keyboard.press("w");
  await settled(page);
  const rates = await page.evaluate(async (duration) => {
    const counts = { frames: 0, fetches: 0 };
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (/** @type {unknown} */ message) {
      counts.fetches++;
      post.call(this, message);
    };
    for (const end = performance.now() + duration; performance.now() < end; counts.frames++) {
      const key = counts.frames % 8 < 4 ? "d" : "a";
      document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key, code: `Key${key.toUpperCase()}`, bubbles: true }));
      await new Promise(requestAnimationFrame);
    }
    return { framesPerSecond: (counts.frames * 1000) / duration, fetchesPerSecond: (counts.fetches * 1000) / duration };
  }, PAN_MS);
  return { timeline, ...rates };
}

/**
 * Seconds for the bare parse of one file, in a worker.
 * @param {string} kind
 * @param {string} file
 */
export function bareParse(kind, file) {
  const site = scratchFolder();
  const wasm = path.join(TARGET, "wasm32-unknown-unknown/release/slowstep_bare_parse.wasm");
  execFileSync("wasm-bindgen", ["--target", "web", "--out-dir", site, "--out-name", "parse", wasm]);
  const worker = `onmessage = async ({ data }) => {
    const parse = await import("./parse.js");
    await parse.default();
    postMessage(parse.${kind}(data));
  };
  onunhandledrejection = ({ reason }) => reportError(reason);`;
  fs.writeFileSync(path.join(site, "worker.js"), worker);
  fs.writeFileSync(path.join(site, "index.html"), "<input type=file>");
  return inBrowser(site, async (page) => {
    await page.locator("input").setInputFiles(file);
    /** @type {number} */
    const milliseconds = await page.locator("input").evaluate((/** @type {HTMLInputElement} */ input) => {
      const worker = new Worker("worker.js");
      worker.postMessage(input.files?.[0]);
      return new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => reject(new Error(message));
      });
    });
    return { wall: milliseconds / 1000 };
  });
}
