// Adding ranks one at a time, through the choosers, which hand over bare file names.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { accessibilityViolations, choose, commandLineJson, downloadJson, openSite, pick, realProfile, simulated, verdict, written } from "./harness/index.js";

const rankFolders = (job) => fs.readdirSync(job).filter((name) => name.endsWith("_ascend_pt")).sort().map((name) => path.join(job, name));
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name)).filter((file) => fs.statSync(file).isFile());
const output = (folder) => path.join(folder, "ASCEND_PROFILER_OUTPUT");
const story = ({ verdict, ranks, findings }) => ({ verdict, ranks, findings: findings.map(({ rule, ranks, impact_us }) => ({ rule, ranks, impact_us })) });

const lateRank = simulated("sample", "late-rank", "--format", "text-no-trace");
const ranks = rankFolders(lateRank);
const real = realProfile("ascend/llm-pp2-dp2");

async function answer(page, question, rank) {
  await page.getByRole("group", { name: question }).getByLabel("Rank").fill(String(rank));
  await page.keyboard.press("Enter");
}

for (const [name, job, skip] of [["a simulated job", lateRank, false], ["a real job", real.path, real.skip]]) {
  test(`ranks of ${name}, added as files and as a folder, give the verdict of all at once`, { skip }, async (t) => {
    const [first, second, third, fourth] = rankFolders(job);
    const page = await openSite(t);
    await pick(page, first);
    for (const [button, paths] of [["Add files", filesIn(second)], ["Add files", filesIn(third)], ["Add a folder", [fourth]]]) {
      await verdict(page);
      await choose(page, button, ...paths);
    }
    await verdict(page);
    const added = story(await downloadJson(page));
    assert.equal(added.ranks.length, 4);
    assert.deepEqual(added, story(commandLineJson(job)));
  });
}

test("files that do not state their rank wait for the user to name it", async (t) => {
  const page = await openSite(t);
  await pick(page, ...filesIn(output(ranks[1])));
  const alone = await verdict(page);
  await choose(page, "Add files", ...filesIn(output(ranks[2])));
  await page.getByRole("group", { name: /added files/ }).waitFor();
  assert.equal(await verdict(page), alone);
  assert.deepEqual(await accessibilityViolations(page), []);
  await answer(page, /added files/, 2);
  await answer(page, /already open/, 1);
  await page.getByRole("combobox", { name: "Rank" }).waitFor();
  for (const rank of [0, 3]) {
    await verdict(page);
    await choose(page, "Add a folder", output(ranks[rank]));
    await answer(page, /added files/, rank);
    await page.getByRole("option", { name: `Rank ${rank}` }).waitFor({ state: "attached" });
  }
  await verdict(page);
  const times = (report) => report.ranks.map(({ rank, computing_us, free_us }) => ({ rank, computing_us, free_us }));
  const [added, atOnce] = [await downloadJson(page), commandLineJson(lateRank)];
  assert.ok(times(added)[0].computing_us > 0);
  assert.deepEqual(times(added), times(atOnce));
  assert.deepEqual(added.findings[0].ranks, atOnce.findings[0].ranks);
});

test("an unanswered question adds nothing, and a separate capture is said to be one", async (t) => {
  const page = await openSite(t);
  await pick(page, ranks[0]);
  await verdict(page);
  const before = await downloadJson(page);
  const press = (name) => page.locator(".rank-question").getByRole("button", { name }).click();
  await choose(page, "Add a folder", output(ranks[1]));
  await press("Use this rank");
  await press("Cancel");
  assert.deepEqual(await downloadJson(page), before);
  await choose(page, "Add a folder", output(ranks[1]));
  await press("separate capture");
  await page.locator(".notice", { hasText: "Capture picker" }).waitFor();
  assert.equal((await downloadJson(page)).coverage.captures.length, 2);
});

test("an archive that cannot be read is named at the top, and the report stays", async (t) => {
  const page = await openSite(t);
  await pick(page, ranks[0]);
  const before = await verdict(page);
  await choose(page, "Add files", written("rank1.7z", Buffer.concat([Buffer.from("377abcaf271c0004", "hex"), Buffer.alloc(600, 7)])));
  assert.match(await page.locator("main > :first-child[role=alert]").innerText(), /rank1\.7z/);
  assert.equal(await verdict(page), before);
});
