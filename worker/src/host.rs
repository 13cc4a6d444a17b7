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

    /// Whether another worker started this one, and not the page.
    #[wasm_bindgen(thread_local_v2, js_namespace = slowstepHost, js_name = isHelper)]
    pub(crate) static IS_HELPER: bool;

    /// Starts helpers, which take the `opening` messages and then share the `calls` with this worker.
    #[wasm_bindgen(js_namespace = slowstepHost, js_name = shareCalls)]
    pub(crate) fn share_calls(opening: JsValue, calls: JsValue);

    /// Resolves to the place of a call and a helper's answer, to the place alone if the call is left to this
    /// worker, and to nothing once all are done.
    #[wasm_bindgen(js_namespace = slowstepHost, js_name = nextShared)]
    pub(crate) fn next_shared() -> Promise;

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
