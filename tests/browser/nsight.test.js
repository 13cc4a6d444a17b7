// An Nsight Systems export is read in the tab as on the command line.
import assert from "node:assert/strict";
import { test } from "node:test";
import { commandLineJson, downloadJson, openSite, pick, realProfile, verdict } from "./harness/index.js";

const real = realProfile("gpu/other-profilers/nsys-2gpu-before.sqlite");

test("a real export of two processes is two ranks with the command line's verdict", { skip: real.skip }, async (t) => {
  const page = await openSite(t);
  await pick(page, real.path);
  await verdict(page);
  const [shown, expected] = [await downloadJson(page), commandLineJson(real.path)];
  assert.deepEqual(shown.coverage.ranks, [0, 1]);
  assert.deepEqual([shown.ranks, shown.verdict], [expected.ranks, expected.verdict]);
});
