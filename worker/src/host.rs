//! What `site/worker-host.js` lends the engine.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = slowstepHost, js_name = nextMessage)]
    pub(crate) fn next_message() -> JsValue;

    /// Whether [`wait_for`] may be called.
    #[wasm_bindgen(thread_local_v2, js_namespace = slowstepHost, js_name = canWait)]
    pub(crate) static CAN_WAIT: bool;

    /// Suspends the engine until the promise settles, and returns its value or its error.
    #[wasm_bindgen(js_namespace = slowstepHost, js_name = waitFor)]
    pub(crate) fn wait_for(promise: &Promise) -> JsValue;

    #[wasm_bindgen(js_namespace = slowstepHost, js_name = nextTask)]
    fn next_task() -> Promise;
}

/// Gives the browser a turn. It ends a cancelled worker only then, or two seconds later by force.
pub(crate) fn pause() {
    if CAN_WAIT.with(|can| *can) {
        wait_for(&next_task());
    }
}
