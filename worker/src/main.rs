//! The Web Worker: holds the analysis, so that the page never waits for it.

mod blocks;
mod browser_file;
mod convoy;
mod flow;
mod host;
mod news;
mod session;
mod warm_up;

use std::cell::RefCell;

use session::Session;
use slowstep_worker::Reply;
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

fn main() {
    std::panic::set_hook(Box::new(|panic| post(&Reply::Panicked(panic.to_string()))));
    post(&Reply::Ready);
    warm_up::run();
}

/// Answers the page's next message. The host calls it once for each, and never while an earlier call is suspended.
#[wasm_bindgen]
pub fn answer() {
    thread_local! {
        static SESSION: RefCell<Session> = RefCell::default();
    }
    let call = serde_wasm_bindgen::from_value(host::next_message()).expect("the page posts only calls");
    post(&SESSION.with_borrow_mut(|session| session.answer(call)));
    browser_file::rest();
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(reply: &Reply) {
    let message = serde_wasm_bindgen::to_value(reply).map_err(JsValue::from);
    // Thrown, so that the page hears of it as the worker's death and does not wait for ever.
    if let Err(error) = message.and_then(|message| scope().post_message(&message)) {
        wasm_bindgen::throw_val(error);
    }
}
