//! The Web Worker: holds the analysis, so that the page never waits for it.

mod blocks;
mod browser_file;
mod news;
mod session;

use session::Session;
use slowstep_worker::Reply;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

fn main() {
    std::panic::set_hook(Box::new(|panic| post(&Reply::Panicked(panic.to_string()))));
    let mut session = Session::default();
    let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let call = serde_wasm_bindgen::from_value(event.data()).expect("the page posts only calls");
        post(&session.answer(call));
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    post(&Reply::Ready);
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
