// Trunk's last step: turns its output into the hosted site, the single-file page and a zip of both.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";

/** @typedef {Map<string, Buffer>} Files Contents by relative path. */

const SCRIPTS = ["page.js", "boot.js"];
const STYLE_SHEET = "style.css";
const STYLE_SOURCES = "components/styles";
const LICENCES = "THIRD-PARTY-LICENSES.txt";
const RECORDED_SAMPLE = "tests/fixtures/measured/bert_fp32/slow.json.gz";
const SIMULATED_SAMPLES = ["late-rank", "pipeline-imbalance", "host-bound-gpu"];

const staging = process.env.TRUNK_STAGING_DIR;
if (!staging) throw new Error("Trunk runs this script: use ./dev build");
const level = process.env.TRUNK_PROFILE === "release" ? 9 : 1;

/**
 * @param {string} folder
 * @returns {Files} in order of name
 */
function readFolder(folder) {
  const names = fs.readdirSync(folder).sort();
  return new Map(names.map((name) => [name, fs.readFileSync(path.join(folder, name))]));
}

/**
 * Replaces the one place where `mark` stands, taking `text` literally.
 * @param {string} html
 * @param {string} mark
 * @param {string} text
 */
function fill(html, mark, text) {
  const parts = html.split(mark);
  if (parts.length !== 2) throw new Error(`index.html must hold ${mark} exactly once`);
  return parts.join(text);
}

/**
 * Every asset goes into a folder named after all of them, so that no cache can pair files of two versions.
 * @param {string} template
 * @param {Files} assets
 * @returns {Files}
 */
function hostedSite(template, assets) {
  const hash = createHash("sha256");
  for (const [name, bytes] of assets) hash.update(name).update(bytes);
  const folder = `app-${hash.digest("hex").slice(0, 12)}`;
  let html = fill(template, "<!-- styles -->", `<link rel="stylesheet" href="${folder}/${STYLE_SHEET}" />`);
  html = fill(html, "<!-- scripts -->", SCRIPTS.map((name) => `<script src="${folder}/${name}"></script>`).join(""));
  const site = new Map([...assets].map(([name, bytes]) => [`${folder}/${name}`, bytes]));
  return site.set("index.html", Buffer.from(html));
}

/**
 * The page with its assets inside, under a policy that allows no connection at all.
 * @param {string} template
 * @param {Files} assets
 */
function singleFile(template, assets) {
  const allow = (/** @type {string} */ code) => `'sha256-${createHash("sha256").update(code).digest("base64")}'`;
  // The browser hashes the text after it has normalised line ends.
  const source = (/** @type {string} */ name) => String(assets.get(name)).replaceAll("\r\n", "\n");
  const style = source(STYLE_SHEET);
  const scripts = SCRIPTS.map(source);
  if (/<\/(script|style)|<!--/i.test(style + scripts.join(""))) throw new Error("an asset would end its own element");
  const packed = [...assets]
    .filter(([name]) => name !== STYLE_SHEET && !SCRIPTS.includes(name))
    .map(([name, bytes]) => {
      const base64 = gzipSync(bytes, { level }).toString("base64");
      return `<script type="application/gzip" data-asset="${name}">${base64}</script>`;
    });
  let html = fill(template, "script-src 'self'", `script-src ${scripts.map(allow).join(" ")}`);
  html = fill(html, "style-src 'self'", `style-src ${allow(style)}`);
  html = fill(html, "connect-src 'self'", "connect-src 'none'");
  html = fill(html, "<!-- styles -->", `<style>${style}</style>`);
  return fill(html, "<!-- scripts -->", [...packed, ...scripts.map((code) => `<script>${code}</script>`)].join("\n"));
}

for (const sample of SIMULATED_SAMPLES) {
  const out = path.join(staging, `simulated-${sample}.zip`);
  execFileSync("cargo", ["run", "--quiet", "--package", "slowstep-simulator", "--", "sample", sample, "--out", out]);
}
fs.copyFileSync(RECORDED_SAMPLE, path.join(staging, "recorded-bert-fp32.json.gz"));
fs.copyFileSync(LICENCES, path.join(staging, LICENCES));
const assets = readFolder(staging);
const template = String(assets.get("index.html"));
for (const name of assets.keys()) fs.rmSync(path.join(staging, name));
assets.delete("index.html");
assets.set(STYLE_SHEET, Buffer.concat([...readFolder(STYLE_SOURCES).values()]));

const site = hostedSite(template, assets).set("slowstep.html", Buffer.from(singleFile(template, assets)));
const zip = zipSync(Object.fromEntries(site), { level: level === 9 ? 9 : 0 });
for (const [name, bytes] of site.set("slowstep-site.zip", Buffer.from(zip))) {
  const file = path.join(staging, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, bytes);
}
