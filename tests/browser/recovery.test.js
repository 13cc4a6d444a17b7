// The page outlives its worker.
import assert from "node:assert/strict";
import { test } from "node:test";
import { downloadJson, idleWorker, leavingState, openSite, pick, reaches, simulated, verdict } from "./harness/index.js";

const profile = simulated("sample", "host-bound-gpu");
const press = (page, name) => leavingState(page, () => page.getByRole("button", { name, exact: true }).click());

/** Makes the worker's next reply throw through the engine, as running out of memory does. */
const sabotage = (worker) =>
  worker.evaluate(() => {
    self.postMessage = () => {
      throw new RangeError("simulated crash");
    };
  });

async function startedWorker(page) {
  const worker = await idleWorker(page);
  await worker.evaluate(async () => {
    while (!self.onmessage) await new Promise((resolve) => setTimeout(resolve, 10));
  });
  return worker;
}

test("a worker that dies while loading is reported, and trying again works", async (t) => {
  const page = await openSite(t, { errors: /simulated crash/ });
  await sabotage(await startedWorker(page));
  await pick(page, profile);
  await reaches(page, "failed");
  assert.match(await page.getByRole("alert").innerText(), /simulated crash/);
  await press(page, "Try again");
  assert.ok(await verdict(page));
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a worker that dies later leaves the report, and the next request reopens the files", async (t) => {
  const page = await openSite(t, { errors: /simulated crash/ });
  await pick(page, profile);
  const shown = await verdict(page);
  const report = await downloadJson(page);
  await sabotage(await startedWorker(page));
  await page.getByRole("button", { name: "Download JSON" }).click();
  assert.match(await page.getByRole("alert").innerText(), /simulated crash/);
  assert.equal(await verdict(page), shown);
  assert.deepEqual(await downloadJson(page), report);
});

test("cancel ends a worker that is stuck in a read, and keeps the files", async (t) => {
  const page = await openSite(t);
  const worker = await startedWorker(page);
  await worker.evaluate(() => {
    self.FileReaderSync.prototype.readAsArrayBuffer = self.Blob.prototype.stream = () => {
      for (;;);
    };
  });
  await pick(page, profile);
  await Promise.all([worker.waitForEvent("close"), press(page, "Cancel")]);
  await reaches(page, "cancelled");
  await press(page, "Try again");
  assert.ok(await verdict(page));
});

test("an engine that could not be fetched is reported, and fetched again on the next try", async (t) => {
  const page = await openSite(t, { errors: /Failed to load resource/ });
  await page.route("**/worker_bg.wasm", (route) => route.fulfill({ status: 404 }));
  await page.reload();
  await reaches(page, "empty");
  await pick(page, profile);
  await reaches(page, "failed");
  assert.match(await page.getByRole("alert").innerText(), /HTTP 404/);
  await page.unrouteAll();
  await press(page, "Try again");
  assert.ok(await verdict(page));
});

for (const kind of ["Progress", "Coverage", "Report"]) {
  test(`a ${kind} message that the page cannot read is reported`, async (t) => {
    const page = await openSite(t);
    await (await startedWorker(page)).evaluate((kind) => {
      const post = self.postMessage.bind(self);
      self.postMessage = (message) => post(message[kind] ? { [kind]: "{" } : message);
    }, kind);
    await pick(page, profile);
    await reaches(page, "failed");
    assert.match(await page.getByRole("alert").innerText(), /could not be read/);
    await press(page, "Try again");
    assert.ok(await verdict(page));
  });
}
