//! The Web Worker: holds the session, so that the page never waits for it.

mod blob_reader;
mod block_cache;
mod browser_file;
mod helpers;
mod host;
mod observer;
mod prefetch;
mod replies;
mod warm_up;

use std::cell::RefCell;
use std::sync::Arc;

use observer::PageObserver;
use replies::{post, post_response};
use slowstep::Session;
use slowstep_worker::{Message, PickedFile, Reply};
use wasm_bindgen::prelude::*;

thread_local! {
    static SESSION: RefCell<Session> = RefCell::default();
    /// The files of the next call.
    static FILES: RefCell<Vec<PickedFile>> = RefCell::default();
}

fn main() {
    std::panic::set_hook(Box::new(|panic| post(&Reply::Panicked(panic.to_string()))));
    post(&Reply::Ready);
    if !host::IS_HELPER.with(|is| *is) {
        warm_up::run();
    }
}

/// Handles the page's next message. The host calls it once for each, and never while an earlier call is suspended.
#[wasm_bindgen]
pub fn answer() {
    match serde_wasm_bindgen::from_value(host::next_message()) {
        Ok(Message::Files(picked)) => FILES.with_borrow_mut(|files| files.extend(picked)),
        Ok(Message::Call(call)) => {
            let picked = FILES.take();
            let files = picked.iter().cloned().map(browser_file::input_file).collect();
            SESSION.with_borrow_mut(|session| {
                session.observe(Arc::new(PageObserver::new(picked)));
                post_response(session.answer(&call, files));
            });
            browser_file::release();
        }
        // It may have been a call, so later replies could no longer be matched to theirs.
        Err(error) => wasm_bindgen::throw_val(error.into()),
    }
}
