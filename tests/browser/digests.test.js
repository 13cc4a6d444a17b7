// Digests on the page, and a full profile that is added to them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { TARGET, choose, commandLineJson, downloadJson, leavingState, opened, scratchFolder, settled, show, simulated, verdict } from "./harness/index.js";

const profile = simulated("sample", "late-rank");
const digests = path.join(scratchFolder(), "digests");
execFileSync(path.join(TARGET, "debug/slowstep"), ["digest", profile, "--out", digests]);

test("digests give the verdict and the what-if, and the profile that they name deepens the report", async (t) => {
  const page = await opened(t, digests);
  assert.match(await verdict(page), /rank 2 idles .* data loader[^]*This is from digests/);
  const { findings, coverage } = await downloadJson(page);
  assert.deepEqual(findings, commandLineJson(digests).findings);
  assert.equal(await page.getByRole("link", { name: "Show me" }).count(), 0);
  const prediction = page.locator(".prediction [aria-live]");
  const before = await prediction.innerText();
  await page.locator("[data-fix=data-loading] input").click();
  await settled(page);
  assert.notEqual(await prediction.innerText(), before);

  const [{ path: folder }] = coverage.worth_fetching;
  for (const view of ["model", "operators", "timeline"]) {
    await show(page, view);
    assert.match(await page.locator("main").innerText(), new RegExp(`worth fetching: rank 2 \\(${folder}`));
  }
  await leavingState(page, () => choose(page, "Add a folder", path.join(profile, path.basename(folder))));
  await show(page, "verdict");
  await verdict(page);
  const deep = await downloadJson(page);
  assert.deepEqual([deep.findings[0].rule, deep.computation.rank, deep.coverage.digested_ranks], ["data-loading", 2, [0, 1, 3]]);
  await page.getByRole("link", { name: "Show me" }).first().click();
  await page.locator(".lanes canvas").first().waitFor();
});
