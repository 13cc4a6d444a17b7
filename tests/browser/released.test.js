// A page that embeds Slowstep with every message in tests/released/embed.txt, a list that may only grow.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, assetFolder, commandLineJson, newTab, scratchFolder, serve, siteUrl } from "./harness/index.js";

const lines = fs.readFileSync(path.join(ROOT, "tests/released/embed.txt"), "utf8").split("\n");
const listed = (verb) => lines.filter((line) => line.startsWith(verb)).map((line) => line.slice(verb.length + 1));

test("every released embed message is still obeyed or sent", async (t) => {
  const folder = scratchFolder();
  const host = await serve({ "/": folder });
  t.after(host.close);
  const profile = path.join(folder, "run.zip");
  fs.copyFileSync(path.join(assetFolder(), "simulated-host-bound-gpu.zip"), profile);
  const listener = "heard = []; addEventListener('message', (event) => heard.push(event.data))";
  fs.writeFileSync(path.join(folder, "host.html"), `<link rel=icon href=data:,><script>${listener}</script><iframe src="${siteUrl}"></iframe>`);
  const page = await newTab(t, { addresses: [host.origin, new URL(siteUrl).origin] });
  await page.goto(`${host.origin}/host.html`);
  const frame = page.frames()[1];
  const count = (type) => page.evaluate((type) => window.heard.filter((message) => message.type === type).length, type);
  const hear = (type, earlier) =>
    page.waitForFunction(([type, earlier]) => window.heard.filter((message) => message.type === type).length > earlier, [type, earlier], { polling: 50 });
  const send = (message) => page.evaluate((message) => frames[0].postMessage({ slowstep: 1, ...message }, "*"), message);

  await hear("ready", 0);
  await send({ type: "open", files: [{ path: "notes.txt", data: "no profile" }] });
  await hear("error", 0);
  await page.evaluate(async () => {
    const data = await (await fetch("run.zip")).blob();
    frames[0].postMessage({ slowstep: 1, type: "open", files: [{ path: "run.zip", data }] }, "*");
  });
  await hear("report", 0);
  const [step] = commandLineJson(profile).coverage.steps;
  for (const message of listed("send").map((line) => JSON.parse(line))) {
    const earlier = await count("ready");
    await send("step" in message ? { ...message, step } : message);
    // Messages are taken in order, so a refusal would come before this answer.
    await send({ type: "ping" });
    await hear("ready", earlier);
    assert.equal(await count("error"), 1, JSON.stringify(message));
    if (message.theme) await frame.waitForSelector(`html[lang^=${message.lang}][data-theme=${message.theme}]`);
    if (message.view && message.view !== "verdict") await frame.waitForSelector(`nav a[aria-current][href*="view=${message.view}"]`, { state: "attached" });
  }

  const heard = await page.evaluate(() =>
    window.heard.flatMap((message) => Object.entries(message).flatMap(([field, value]) => [`${message.type}.${field}`, `${message.type}.${field}=${value}`])),
  );
  assert.deepEqual(listed("hear").filter((line) => !heard.includes(line)), []);
});
