// The published JSON Schema accepts what the command line writes, and refuses a report that lacks a field.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import { ROOT, commandLineJson, realProfile, simulated } from "./harness/inputs.js";

const schema = JSON.parse(fs.readFileSync(path.join(ROOT, "docs/report.schema.json"), "utf8"));
const isValid = new Ajv2020({ validateFormats: false }).compile(schema);

function assertValid(report) {
  assert.ok(isValid(report), JSON.stringify(isValid.errors));
}

for (const sample of ["late-rank", "pipeline-imbalance", "host-bound-gpu"]) {
  test(`the report on the simulated ${sample} job satisfies the schema`, () => {
    const profile = simulated("sample", sample);
    assertValid(commandLineJson(profile, "--redact-names"));
    const report = commandLineJson(profile);
    assertValid(report);
    delete report.findings[0].impact_us;
    assert.equal(isValid(report), false);
  });
}

for (const name of ["ascend/alexnet/db-level1", "ascend/excerpts/tuning-before", "gpu/08-cpu-only"]) {
  const profile = realProfile(name);
  test(`the report on ${name} satisfies the schema`, { skip: profile.skip }, () => {
    assertValid(commandLineJson(profile.path));
  });
}
