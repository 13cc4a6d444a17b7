//! What `site/boot.js` lends the page.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Resolves to the bytes of one of the site's own files.
    #[wasm_bindgen(js_namespace = slowstepBoot)]
    pub(super) fn asset(name: &str) -> Promise;

    /// Resolves to a new `Worker` that is still starting.
    #[wasm_bindgen(js_namespace = slowstepBoot, js_name = startWorker)]
    pub(super) fn start_worker() -> Promise;

    /// Resolves once the browser has had its turn.
    #[wasm_bindgen(js_namespace = slowstepBoot, js_name = nextTask)]
    pub(super) fn next_task() -> Promise;

    /// False in the single-file page.
    #[wasm_bindgen(js_namespace = slowstepBoot, js_name = isHosted)]
    pub(super) fn is_hosted() -> bool;
}
