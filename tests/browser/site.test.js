// What the build leaves: the hosted site, its zip, the samples and the single file.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { unzipSync } from "fflate";
import {
  SITE,
  commandLineJson,
  downloadJson,
  downloaded,
  drop,
  idleWorker,
  leavingState,
  newTab,
  openSite,
  pick,
  press,
  reaches,
  scratchFolder,
  simulated,
  siteUrl,
  verdict,
} from "./harness/index.js";

const profile = simulated("sample", "host-bound-gpu");
const openSample = (page, name) => leavingState(page, () => page.locator(`[data-sample=${name}]`).click());

for (const [sample, rule] of [
  ["late-rank", "data-loading"],
  ["pipeline-imbalance", "pipeline-imbalance"],
  ["host-bound-gpu", "host-bound"],
  ["bert-fp32", "tensor-cores-unused"],
]) {
  test(`the ${sample} sample shows its fault first`, async (t) => {
    const page = await openSite(t);
    await openSample(page, sample);
    await verdict(page);
    assert.equal((await downloadJson(page)).findings[0].rule, rule);
  });
}

test("one sample is labelled a real recording and the others simulated, and none is fetched before its click", async (t) => {
  const page = await newTab(t);
  const fetched = [];
  page.on("request", (request) => fetched.push(...(/(simulated|recorded)-[^/]*$/.exec(request.url())?.slice(0, 1) ?? [])));
  await page.goto(siteUrl);
  await idleWorker(page);
  assert.deepEqual(await page.locator("[data-sample] .tag").allInnerTexts(), ["Simulated", "Simulated", "Simulated", "Real recording"]);
  assert.deepEqual(fetched, []);
  await openSample(page, "bert-fp32");
  await verdict(page);
  assert.deepEqual(fetched, ["recorded-bert-fp32.json.gz"]);
  assert.equal((await downloadJson(page)).coverage.device, "NVIDIA H200");
});

test("the zip holds the site, with every asset in the one folder that its page names", () => {
  const zipped = unzipSync(fs.readFileSync(path.join(SITE, "slowstep-site.zip")));
  for (const [name, bytes] of Object.entries(zipped)) assert.ok(fs.readFileSync(path.join(SITE, name)).equals(bytes), name);
  const [folder] = /app-[0-9a-f]{12}\//.exec(Buffer.from(zipped["index.html"]).toString());
  assert.ok(zipped[`${folder}worker_bg.wasm`]);
  assert.deepEqual(Object.keys(zipped).filter((name) => !name.startsWith(folder)), ["index.html", "slowstep.html"]);
});

test("an open page needs its server no more, so an upgrade cannot hand it another worker", async (t) => {
  const page = await openSite(t);
  await idleWorker(page);
  await page.context().setOffline(true);
  for (let workers = 0; workers < 2; workers++) {
    await pick(page, profile);
    assert.ok(await verdict(page));
  }
});

test("the single file, downloaded from the site, works from disk with no network", async (t) => {
  const hosted = await openSite(t);
  const { name, bytes } = await downloaded(hosted, () => hosted.locator("a[download][href='slowstep.html']").first().click());
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, bytes);

  const address = pathToFileURL(file).href;
  const page = await newTab(t, { offline: true, addresses: [address] });
  await page.goto(address);
  await reaches(page, "empty");
  const policy = await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content");
  assert.match(policy, /connect-src 'none'/);
  assert.doesNotMatch(policy, /'self'/);
  await openSample(page, "late-rank");
  assert.match(await verdict(page), /rank/i);
  await press(page, "Open another");
  await openSample(page, "bert-fp32");
  assert.match(await verdict(page), /FP32/);
  await pick(page, profile);
  await verdict(page);
  assert.deepEqual(await downloadJson(page), commandLineJson(profile));
});

test("the single file, opened from disk, takes a dropped file and a dropped folder", async (t) => {
  const address = pathToFileURL(path.join(SITE, "slowstep.html")).href;
  const page = await newTab(t, { offline: true, addresses: [address] });
  await page.goto(address);
  await reaches(page, "empty");
  for (const input of [path.join(profile, fs.readdirSync(profile)[0]), simulated("sample", "late-rank")]) {
    await drop(page, input);
    await verdict(page);
    assert.deepEqual(await downloadJson(page), commandLineJson(input));
  }
  await page.goBack();
  await reaches(page, "empty");
});

test("the site and the single file offer the licence notices, which the site fetches only on request", async (t) => {
  for (const address of [siteUrl, pathToFileURL(path.join(SITE, "slowstep.html")).href]) {
    const page = await newTab(t, address === siteUrl ? {} : { offline: true, addresses: [address] });
    const fetched = [];
    page.on("request", (request) => fetched.push(request.url()));
    await page.goto(address);
    await idleWorker(page);
    assert.deepEqual(fetched.filter((url) => url.includes("LICENSES")), []);
    const { name, bytes } = await downloaded(page, () => page.getByRole("link", { name: "Third-party licences" }).click());
    assert.equal(String(bytes), fs.readFileSync(name, "utf8"));
    for (const part of [/^leptos v/m, /^sqlite-wasm-rs v.*, LICENSE$/m, /SQLite, which is in the public domain/]) assert.match(String(bytes), part);
  }
});
