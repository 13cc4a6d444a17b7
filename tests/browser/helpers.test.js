// A job whose every rank must be parsed is read on several cores.
import assert from "node:assert/strict";
import { test } from "node:test";
import { commandLineJson, downloadJson, idleWorker, newTab, pick, reaches, simulated, siteUrl, verdict } from "./harness/index.js";

const job = simulated(..."job --ranks 8 --steps 12 --layers 12 --fault slow-card --format kineto".split(" "));

/** Opens the job in a browser that claims `cores`, after `prepare` has run in the worker. Returns the workers that joined it. */
async function helpersOf(t, cores, prepare = () => {}) {
  const page = await newTab(t);
  await page.goto(siteUrl);
  await reaches(page, "empty");
  const worker = await idleWorker(page);
  await worker.evaluate((value) => void Object.defineProperty(navigator, "hardwareConcurrency", { value }), cores);
  await worker.evaluate(prepare);
  const helpers = [];
  page.on("worker", (helper) => helpers.push(new Promise((resolve) => helper.on("close", resolve))));
  await pick(page, job);
  await verdict(page);
  assert.deepEqual(await downloadJson(page), commandLineJson(job));
  await Promise.all(helpers);
  return { worker, count: helpers.length };
}

test("helpers hand back digests that give the command line's report, and then end", async (t) => {
  const { worker, count } = await helpersOf(t, 3, () => {
    const Original = Worker;
    self.digests = 0;
    self.Worker = function (url) {
      const helper = new Original(url);
      helper.addEventListener("message", ({ data }) => (self.digests += data.Answer?.includes("kernel_time") ? 1 : 0));
      return helper;
    };
  });
  assert.equal(count, 2);
  assert.ok((await worker.evaluate(() => self.digests)) > 0);
});

test("one core gets no helper", async (t) => {
  assert.equal((await helpersOf(t, 1)).count, 0);
});

test("the rank of a helper that fails is read all the same", async (t) => {
  const { worker } = await helpersOf(t, 2, () => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (message) {
      if (!/"ranks":\[\d/.test(message.Call)) return postMessage.call(this, message);
      self.failed = true;
      setTimeout(() => this.dispatchEvent(new ErrorEvent("error")));
    };
  });
  assert.equal(await worker.evaluate(() => self.failed), true);
});
