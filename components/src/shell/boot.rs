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

    #[wasm_bindgen(js_namespace = slowstepBoot, js_name = nextTask)]
    fn next_task() -> Promise;

    #[wasm_bindgen(js_namespace = slowstepBoot, js_name = isHosted)]
    fn is_hosted() -> bool;

    /// The address of the dependencies' licence notices.
    #[wasm_bindgen(js_namespace = slowstepBoot, js_name = licencesUrl)]
    pub(crate) fn licences_url() -> String;
}

/// The address of the single-file page, unless this is it.
pub(crate) fn offline_copy() -> Option<&'static str> {
    is_hosted().then_some("slowstep.html")
}

/// Gives the browser a turn, so that two long pieces of work do not stall the page as one.
pub(super) async fn pause() {
    let _ = wasm_bindgen_futures::JsFuture::from(next_task()).await;
}
