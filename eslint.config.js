import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools", "dist", "target", "**/target"] },
  js.configs.recommended,
  // Tests and benchmarks run in Node and hand functions to the browser.
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["site/boot.js", "site/worker-host.js"], languageOptions: { sourceType: "script", globals: { wasm_bindgen: "readonly" } } },
];
