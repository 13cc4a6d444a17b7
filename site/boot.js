// Starts the page, and lends it what differs between the hosted site and the single file:
// where assets come from, and how a worker is made.
"use strict";

(() => {
  /** This script's address, beside the other assets. It is empty in the single file, which carries them inside. */
  const scriptUrl = /** @type {HTMLScriptElement} */ (document.currentScript).src;

  /**
   * @param {string} name
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  async function asset(name) {
    const response = scriptUrl ? await fetch(new URL(name, scriptUrl)) : unpack(name);
    if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  }

  /** @param {string} name */
  function unpack(name) {
    const packed = document.querySelector(`script[data-asset="${CSS.escape(name)}"]`);
    if (!packed) return new Response(null, { status: 404 });
    const text = atob(packed.textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  }

  async function loadEngine() {
    const [bindings, host, module] = await Promise.all([
      asset("worker.js"),
      asset("worker-host.js"),
      asset("worker_bg.wasm").then((bytes) => WebAssembly.compile(bytes)),
    ]);
    // A worker made from a blob inherits the page's security policy. One loaded by address would not.
    const script = new Blob([bindings, ";", host], { type: "text/javascript" });
    return { url: URL.createObjectURL(script), module };
  }

  /**
   * Kept for the life of the page, so that a new worker needs no network and is always of the page's version.
   * @type {ReturnType<typeof loadEngine> | undefined}
   */
  let engine;

  async function startWorker() {
    engine ??= loadEngine();
    try {
      const { url, module } = await engine;
      const worker = new Worker(url);
      worker.postMessage({ module, canWait: "Suspending" in WebAssembly });
      return worker;
    } catch (error) {
      engine = undefined;
      throw error;
    }
  }

  /** The hosted site fetches them only when they are asked for. */
  async function locateLicences() {
    const name = "THIRD-PARTY-LICENSES.txt";
    return scriptUrl ? new URL(name, scriptUrl).href : URL.createObjectURL(new Blob([await asset(name)]));
  }

  /** A timer would wait milliseconds, and in a hidden tab a second. */
  function nextTask() {
    const { port1, port2 } = new MessageChannel();
    port2.postMessage(null);
    return new Promise((resolve) => (port1.onmessage = resolve)).finally(() => port1.close());
  }

  /** @param {unknown} error */
  function showFailure(error) {
    const message = document.createElement("p");
    message.setAttribute("role", "alert");
    message.textContent = `Slowstep could not start. Reload the page. Slowstep 无法启动，请刷新页面。(${error})`;
    document.body.prepend(message);
  }

  Promise.all([asset("page_bg.wasm"), locateLicences()])
    .then(([bytes, licences]) => {
      const isHosted = () => scriptUrl !== "";
      Object.assign(window, { slowstepBoot: { asset, startWorker, nextTask, isHosted, licencesUrl: () => licences } });
      return wasm_bindgen({ module_or_path: bytes });
    })
    .catch(showFailure);
})();
