// A smoke test in Firefox, which Playwright cannot drive unpatched, so this speaks WebDriver to geckodriver.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { SITE, commandLineJson, simulated } from "./harness/inputs.js";
import { serve } from "./harness/server.js";

async function startFirefox(t) {
  const driver = spawn("geckodriver", ["--port", "0", "--websocket-port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  const [greeting] = await once(driver.stdout, "data");
  driver.stdout.resume();
  let address = `http://${/Listening on (\S+)/.exec(greeting)[1]}/session`;
  const command = async (name, body, method = "POST") => {
    const response = await fetch(address + name, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
    const { value } = await response.json();
    assert.ok(response.ok, value?.message);
    return value;
  };
  t.after(() => command("", undefined, "DELETE").finally(() => driver.kill()));
  const firefox = { args: ["-headless"], binary: process.env.FIREFOX, prefs: { "intl.accept_languages": "en-US" } };
  const alwaysMatch = { "moz:firefoxOptions": firefox, timeouts: { implicit: 180_000 } };
  address += `/${(await command("", { capabilities: { alwaysMatch } })).sessionId}`;
  return command;
}

test("Firefox reads a chosen database and shows the verdict", async (t) => {
  const job = simulated("sample", "late-rank", "--format", "db");
  const profile = path.join(job, fs.readdirSync(job, { recursive: true }).find((name) => name.endsWith("profiler_0.db")));
  const server = await serve({ "/": SITE });
  t.after(server.close);
  const command = await startFirefox(t);
  const find = async (value) => `/element/${Object.values(await command("/element", { using: "css selector", value }))}`;

  await command("/url", { url: server.origin });
  await command(`${await find("input[type=file][multiple]")}/value`, { text: profile });
  const shown = await command(`${await find("[data-state=ready] #verdict, [data-state=failed] body")}/text`, undefined, "GET");
  const words = (text) => text.replace(/[`\s]/g, "");
  assert.ok(words(shown).includes(words(commandLineJson(profile).verdict[0].text)), shown);
});
