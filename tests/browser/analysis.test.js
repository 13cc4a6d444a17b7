// From files to the verdict, and the same report as the command line's.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  commandLineJson,
  downloadJson,
  drop,
  openSite,
  pick,
  reaches,
  realProfile,
  scratchFolder,
  simulated,
  verdict,
} from "./harness/index.js";

const lateRank = simulated("sample", "late-rank");

async function assertSameAsCommandLine(page, profile) {
  const shown = await verdict(page);
  const expected = commandLineJson(profile);
  assert.deepEqual(await downloadJson(page), expected);
  const words = (text) => text.replace(/[`\s]/g, "");
  assert.ok(words(shown).includes(words(expected.verdict[0].text)), shown);
  return expected;
}

test("a dropped folder of a simulated job names its late rank", async (t) => {
  const page = await openSite(t);
  await drop(page, lateRank);
  const { findings } = await assertSameAsCommandLine(page, lateRank);
  assert.match(await verdict(page), new RegExp(`rank ${findings[0].ranks[0]}\\b`, "i"));
});

for (const name of ["ascend/alexnet/db-level1", "ascend/alexnet/text-level1"]) {
  const profile = realProfile(name);
  test(`${name} gives the command line's report`, { skip: profile.skip }, async (t) => {
    const page = await openSite(t);
    await drop(page, profile.path);
    const { coverage } = await assertSameAsCommandLine(page, profile.path);
    assert.deepEqual(coverage.ranks, [0, 1]);
  });
}

test("a chosen folder of GPU traces gives the command line's report", async (t) => {
  const profile = simulated("sample", "host-bound-gpu");
  const page = await openSite(t);
  await pick(page, profile);
  await assertSameAsCommandLine(page, profile);
});

test("a drop finds every file of a folder that the browser lists in several batches", async (t) => {
  const profile = simulated("sample", "host-bound-gpu");
  for (let i = 0; i < 250; i++) fs.writeFileSync(path.join(profile, `note-${i}.txt`), `note ${i}`);
  const page = await openSite(t);
  await drop(page, profile);
  await assertSameAsCommandLine(page, profile);
});

test("added files join the open analysis, and chosen ones replace it", async (t) => {
  const [first, second] = fs.readdirSync(lateRank).map((rank) => path.join(lateRank, rank));
  const page = await openSite(t);
  const ranks = async () => {
    await verdict(page);
    return (await downloadJson(page)).coverage.ranks;
  };
  await pick(page, first);
  assert.deepEqual(await ranks(), [0]);
  await drop(page, second, { add: true });
  assert.deepEqual(await ranks(), [0, 1]);
  await pick(page, second);
  assert.deepEqual(await ranks(), [1]);
});

test("files that are no profile are named, and the next drop still works", async (t) => {
  const note = path.join(scratchFolder(), "shopping.txt");
  fs.writeFileSync(note, "milk");
  const page = await openSite(t);
  await pick(page, note);
  await reaches(page, "failed");
  assert.match(await page.getByRole("alert").innerText(), /Nothing in the input can be analysed/);
  assert.match(await page.locator("body").innerText(), /shopping\.txt/);
  await pick(page, lateRank);
  assert.match(await verdict(page), /rank/i);
});

test("folders of one name, dropped together, are not mixed", async (t) => {
  const folders = fs.readdirSync(lateRank).map((rank) => {
    const copy = path.join(scratchFolder(), "profile");
    fs.cpSync(path.join(lateRank, rank), copy, { recursive: true });
    return copy;
  });
  const page = await openSite(t);
  await drop(page, folders);
  await verdict(page);
  assert.deepEqual((await downloadJson(page)).ranks, commandLineJson(lateRank).ranks);
});
