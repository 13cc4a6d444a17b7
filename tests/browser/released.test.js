// Every embed message and address in tests/released/, whose lists may only grow.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { embed, profile } from "./harness/embedding.js";
import { ROOT, commandLineJson, opened, settled, simulated } from "./harness/index.js";

const lines = fs.readFileSync(path.join(ROOT, "tests/released/embed.txt"), "utf8").split("\n");
const listed = (verb) => lines.filter((line) => line.startsWith(verb)).map((line) => line.slice(verb.length + 1));

test("every released embed message is still obeyed or sent", async (t) => {
  const { frame, hear, say, supply, heard } = await embed(t);
  await say({ type: "open", files: [{ path: "notes.txt", data: "no profile" }] });
  await hear("error");
  await supply();
  await hear("report");
  const [step] = commandLineJson(profile).coverage.steps;
  for (const message of listed("send").map((line) => JSON.parse(line))) {
    await say("step" in message ? { ...message, step } : message);
    // Messages are taken in order, so a refusal would come before this answer.
    if (message.type !== "ping") await say({ type: "ping" });
    await hear("ready");
    assert.equal((await heard()).filter(({ type }) => type === "error").length, 1, JSON.stringify(message));
    if (message.theme) await frame.waitForSelector(`html[lang^=${message.lang}][data-theme=${message.theme}]`);
    if (message.view && message.view !== "verdict") await frame.waitForSelector(`nav a[aria-current][href*="view=${message.view}"]`, { state: "attached" });
  }

  const fields = (await heard()).flatMap((message) => Object.entries(message).flatMap(([field, value]) => [`${message.type}.${field}`, `${message.type}.${field}=${value}`]));
  assert.deepEqual(listed("hear").filter((line) => !fields.includes(line)), []);
});

test("every released address is still understood, and so kept as it is", async (t) => {
  const page = await opened(t, simulated("sample", "late-rank", "--format", "text-no-trace"));
  for (const address of fs.readFileSync(path.join(ROOT, "tests/released/address.txt"), "utf8").trim().split("\n")) {
    await page.evaluate((address) => (location.hash = address), address);
    await settled(page);
    assert.equal(new URL(page.url()).hash, address);
    assert.equal(await page.getByRole("alert").count(), 0, address);
  }
});
