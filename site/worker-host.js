// Runs inside the worker, after its bindings: starts the engine and hands it the page's messages in turn.
//
// The engine is synchronous. Where the browser can suspend WebAssembly, it still waits for promises, which lets it
// stream files. wasm-bindgen's own support for that would shut out the browsers that cannot.
"use strict";

(() => {
  /** Each holds a rank in memory of its own. */
  const MOST_HELPERS = 3;

  /** @type {unknown[]} */
  const inbox = [];
  const { port1, port2 } = new MessageChannel();
  const host = {
    canWait: false,
    nextMessage: () => inbox.shift(),
    nextTask: () => new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(null))),
    /** @param {Promise<unknown>} promise */
    waitFor: (promise) => promise.catch((error) => error),
    isHelper: false,
    /** @type {(opening: unknown[], calls: unknown[]) => void} */
    shareCalls: () => {},
    /** @type {() => Promise<unknown>} */
    nextShared: async () => undefined,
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

  /**
   * Starts more workers like this one, each of which takes the next call whenever it is free. They end with the
   * last call, or with this worker.
   * @param {unknown[]} opening messages, of which two are answered
   * @param {unknown[]} calls
   * @param {() => Promise<unknown>} nextTask
   */
  function shareWithHelpers(opening, calls, nextTask) {
    const waiting = [...calls.keys()];
    /** @type {[number, string | undefined][]} */
    const finished = [];
    /** @type {Map<Worker, number>} */
    const busy = new Map();
    let wake = () => {};
    const helpers = Array.from({ length: Math.min(navigator.hardwareConcurrency - 1, MOST_HELPERS) }, () => {
      const helper = new Worker(location.href);
      let unanswered = 2;
      /** @param {string} [answer] without one the helper has failed, and its call falls to this worker */
      const settle = (answer) => {
        const place = busy.get(helper);
        if (place !== undefined) finished.push([place, answer]);
        busy.delete(helper);
        wake();
        if (answer === undefined) return helper.terminate();
        const next = --unanswered > 0 ? undefined : waiting.pop();
        if (next === undefined) return;
        busy.set(helper, next);
        helper.postMessage(calls[next]);
      };
      helper.onmessage = ({ data }) => (data.Answer ?? data.Refused) && settle(data.Answer);
      helper.onerror = (event) => (event.preventDefault(), settle());
      opening.forEach((message) => helper.postMessage(message));
      return helper;
    });
    return async () => {
      await nextTask();
      while (finished.length + waiting.length === 0 && busy.size > 0) await new Promise((resolve) => (wake = () => resolve(null)));
      const next = finished.pop() ?? (waiting.length > 0 ? [waiting.shift(), undefined] : undefined);
      if (!next) helpers.forEach((helper) => helper.terminate());
      return next;
    };
  }

  self.onmessage = ({ data: { module, canWait, isHelper = false } }) => {
    Object.assign(host, { canWait, isHelper });
    host.shareCalls = (opening, calls) => {
      host.nextShared = shareWithHelpers([{ module, canWait, isHelper: true }, ...opening], calls, host.nextTask);
    };
    const started = start(module);
    /** @type {Promise<unknown>} */
    let turn = started.catch(reportError);
    self.onmessage = ({ data }) => {
      inbox.push(data);
      turn = turn.then(async () => (await started)()).catch(reportError);
    };
  };
})();
