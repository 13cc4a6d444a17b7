// Prints THIRD-PARTY-LICENSES.txt: the licence files of every crate that the page or the command line links.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** @typedef {{ name: string, version: string, source: string | null, license: string | null, authors: string[], repository: string | null, manifest_path: string }} Crate */

/** What is distributed: each package, with the targets that it is built for. */
const PRODUCTS = {
  slowstep: ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"],
  "slowstep-page": ["wasm32-unknown-unknown"],
  "slowstep-worker": ["wasm32-unknown-unknown"],
};
const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)([-_.].*)?$/i;
const NOT_LINKED = /(^|\/)(tests?|examples|benches|sqlcipher)\/|\.rs$/;
const RULE = "=".repeat(80);
const PREFACE = `Third-party licences

Slowstep's page and command line include the Rust crates below, each under the licence named beside it. Their
licence files follow the list. They also include:

- SQLite, which is in the public domain (https://sqlite.org/copyright.html).
- The Rust standard library, copyright The Rust Project Developers, under MIT OR Apache-2.0.
- In the page, through sqlite-wasm-rs and under MIT: parts of musl, copyright Rich Felker, Valentin Ochs and others,
  and printf, copyright Marco Paland.

This file is generated from Cargo.lock by \`./dev licenses\`.`;

/** @param {string[]} call */
const cargo = (...call) => execFileSync("cargo", [...call, "--locked"], { encoding: "utf8", maxBuffer: 1 << 28 });

/** @param {Crate} crate */
const label = (crate) => `${crate.name} v${crate.version}`;

/** @returns {Crate[]} in order of name */
function linkedCrates() {
  const linked = Object.entries(PRODUCTS).flatMap(([name, targets]) => {
    const flags = ["--edges=normal,no-proc-macro", "--prefix=none", ...targets.map((target) => `--target=${target}`)];
    const lines = cargo("tree", `--package=${name}`, ...flags).split("\n");
    return lines.map((line) => line.split(" ", 2).join(" "));
  });
  /** @type {Crate[]} */
  const all = JSON.parse(cargo("metadata", "--format-version=1")).packages;
  return all.filter((crate) => crate.source && linked.includes(label(crate))).sort((a, b) => (label(a) < label(b) ? -1 : 1));
}

/**
 * Those in its folders too, where a crate keeps the licences of the C code that it bundles.
 * @param {Crate} crate
 */
function licenceFiles(crate) {
  const folder = path.dirname(crate.manifest_path);
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return names
    .filter((name) => name.split("/").some((part) => LICENCE_FILE.test(part)) && !NOT_LINKED.test(name))
    .filter((name) => fs.statSync(path.join(folder, name)).isFile())
    .map((name) => ({ name, text: fs.readFileSync(path.join(folder, name), "utf8") }));
}

/** @type {Map<string, { text: string, users: string[] }>} Texts that differ only in spacing are one. */
const texts = new Map();
const list = linkedCrates().map((crate) => {
  const files = licenceFiles(crate);
  if (!crate.license && files.length === 0) throw new Error(`${label(crate)} states no licence`);
  for (const { name, text } of files) {
    const key = text.replace(/\s+/g, "");
    const entry = texts.get(key) ?? { text: text.replace(/[^\S\n]+$/gm, "").replace(/^\n+|\n+$/g, ""), users: [] };
    entry.users.push(`${label(crate)}, ${name}`);
    texts.set(key, entry);
  }
  const authors = crate.authors.map((author) => author.replace(/\s*<.*>/, "")).join(", ") || "its contributors";
  const notice = files.length === 0 ? `\n    By ${authors}. Its package has no licence file; the standard text applies.` : "";
  return [label(crate), crate.license, crate.repository].filter(Boolean).join("  ") + notice;
});
const sections = [...texts.values()].map(({ text, users }) => `${RULE}\n${users.join("\n")}\n${RULE}\n\n${text}`);
process.stdout.write(`${[PREFACE, list.join("\n"), ...sections].join("\n\n")}\n`);
