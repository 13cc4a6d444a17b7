// Nothing leaves the page and nothing stays behind. docs/privacy.md describes the same checks by hand.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { SITE, idleWorker, newTab, openSite, serve, server, simulated, siteUrl } from "./harness/index.js";
import { tour } from "./harness/tour.js";

const profile = simulated("sample", "late-rank");
const outside = await serve({});
after(outside.close);

/** Runs in the page or the worker: tries each way to reach `origin`, and waits until all have ended. */
async function reachOut(origin) {
  const ended = (target) => new Promise((resolve) => (target.onload = target.onopen = target.onerror = resolve));
  const ways = [
    () => fetch(`${origin}/fetch`, { method: "POST", mode: "no-cors", body: "secret" }),
    () => {
      const request = new XMLHttpRequest();
      request.open("GET", `${origin}/xhr`);
      const end = ended(request);
      request.send();
      return end;
    },
    () => ended(new WebSocket(`${origin.replace("http", "ws")}/socket`)),
    () => import(`${origin}/script`),
    () => ended(Object.assign(new Image(), { src: `${origin}/image` })),
  ];
  await Promise.allSettled(ways.map(async (way) => way()));
}

const probing = { errors: /./, addresses: [outside.origin, siteUrl], methods: ["GET", "POST"] };

test("without the policy, the probes do reach the second port", async (t) => {
  const page = await newTab(t, { ...probing, bypassCSP: true });
  await page.goto(siteUrl);
  await page.evaluate(reachOut, outside.origin);
  assert.deepEqual(outside.requests.splice(0).sort(), ["GET /image", "GET /script", "GET /socket", "GET /xhr", "POST /fetch"]);
});

for (const address of ["index.html", "slowstep.html"]) {
  test(`${address}: the policy stops page and worker from reaching a second port`, async (t) => {
    const page = await openSite(t, { ...probing, address });
    await page.evaluate(reachOut, outside.origin);
    await (await idleWorker(page)).evaluate(reachOut, outside.origin);
    assert.deepEqual(outside.requests, []);
  });
}

test("using every feature requests only the site's files and stores only preferences", async (t) => {
  server.requests.length = 0;
  const page = await openSite(t);
  const headers = [];
  page.on("request", (request) => headers.push(...Object.keys(request.headers())));
  await tour(page, profile);

  for (const request of server.requests) {
    const file = request.replace(`GET ${new URL(siteUrl).pathname}`, "") || "index.html";
    assert.ok(fs.existsSync(path.join(SITE, file)), request);
  }
  assert.deepEqual(headers.filter((name) => !/^(accept|referer|user-agent|sec-)/.test(name)), []);

  const stored = await page.evaluate(async () => {
    const files = await Array.fromAsync((await navigator.storage.getDirectory()).keys());
    const workers = await navigator.serviceWorker.getRegistrations();
    const others = [...Object.keys(sessionStorage), ...(await indexedDB.databases()), ...(await caches.keys()), ...files, ...workers];
    return { local: Object.values(localStorage), others, history: history.state };
  });
  assert.deepEqual(await page.context().cookies(), []);
  assert.deepEqual(stored.others, []);
  assert.equal(stored.history, null);
  assert.deepEqual(stored.local.sort(), ["dark", "zh-CN"]);
});
