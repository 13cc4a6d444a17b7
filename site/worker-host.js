// Runs inside the worker, after its bindings: starts the engine and hands it the page's messages in turn.
//
// The engine is synchronous. Where the browser can suspend WebAssembly, it still waits for promises, which lets it
// stream files. wasm-bindgen's own support for that would shut out the browsers that cannot.
"use strict";

(() => {
  /** @type {unknown[]} */
  const inbox = [];
  const { port1, port2 } = new MessageChannel();
  const host = {
    canWait: false,
    nextMessage: () => inbox.shift(),
    nextTask: () => new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(null))),
    /** @param {Promise<unknown>} promise */
    waitFor: (promise) => promise.catch((error) => error),
  };
  Object.assign(self, { slowstepHost: host });

  /**
   * @param {WebAssembly.Module} module
   * @returns {Promise<() => unknown>} what answers the next message
   */
  async function start(module) {
    const { instantiate } = WebAssembly;
    if (host.canWait) {
      // The bindings offer no other way to their imports.
      /** @type {(module: WebAssembly.Module, imports: WebAssembly.Imports) => unknown} */
      const suspending = (module, imports) => {
        for (const { module: from, name } of WebAssembly.Module.imports(module)) {
          if (name.startsWith("__wbg_waitFor_")) imports[from][name] = new WebAssembly.Suspending(imports[from][name]);
        }
        return instantiate(module, imports);
      };
      Object.assign(WebAssembly, { instantiate: suspending });
    }
    const { answer } = await wasm_bindgen({ module_or_path: module });
    return host.canWait ? WebAssembly.promising(answer) : answer;
  }

  self.onmessage = ({ data: { module, canWait } }) => {
    host.canWait = canWait;
    const started = start(module);
    /** @type {Promise<unknown>} */
    let turn = started.catch(reportError);
    self.onmessage = ({ data }) => {
      inbox.push(data);
      turn = turn.then(async () => (await started)()).catch(reportError);
    };
  };
})();
