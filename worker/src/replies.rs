//! Posts answers, progress and revisions to the page.

use std::sync::{Mutex, PoisonError};

use js_sys::Date;
use serde::Serialize;
use slowstep::report::Report;
use slowstep::{Error, Observer, Progress, Response, Stage};
use slowstep_worker::{Download, Reply};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use crate::host;

const FILES_PER_MESSAGE: usize = 400;
const PROGRESS_EVERY_MS: f64 = 100.0;
/// Less takes under a second to read, of which making and drawing a revision would add a third.
const WORTH_A_REVISION_BYTES: u64 = 128 << 20;

pub(crate) fn post(reply: &Reply) {
    let scope: DedicatedWorkerGlobalScope = js_sys::global().unchecked_into();
    let message = serde_wasm_bindgen::to_value(reply).map_err(JsValue::from);
    // Thrown, so that the page sees the worker crash and does not wait for ever.
    if let Err(error) = message.and_then(|message| scope.post_message(&message)) {
        wasm_bindgen::throw_val(error);
    }
}

pub(crate) fn post_response(response: Result<Response<'_>, Error>) {
    match response {
        Ok(Response::Report(report)) => post_summary(report, Reply::Report),
        Ok(Response::File(file)) => {
            let name = file.path.rsplit('/').next().unwrap_or_default().to_owned();
            post(&Reply::File(Download { name, bytes: file.bytes.as_slice().into() }));
        }
        Ok(Response::Json(json)) => post(&Reply::Answer(json)),
        Err(error) => post(&Reply::Refused(json(&error))),
    }
}

fn post_summary(report: &Report, reply: fn(String) -> Reply) {
    let mut summary = report.summary();
    summary.steps = Vec::new();
    for files in std::mem::take(&mut summary.coverage.files).chunks(FILES_PER_MESSAGE) {
        post(&Reply::Coverage(json(&files)));
    }
    post(&reply(json(&summary)));
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("replies have no map whose keys are not text")
}

#[derive(Default)]
pub(crate) struct ProgressSink {
    /// The stage last posted, and when.
    last: Mutex<(Stage, f64)>,
}

impl Observer for ProgressSink {
    fn progress(&self, progress: Progress) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Date::now();
        if progress.stage != last.0 || (now - last.1).abs() >= PROGRESS_EVERY_MS {
            *last = (progress.stage, now);
            post(&Reply::Progress(json(&progress)));
            host::pause();
        }
    }

    fn wants_revision(&self, bytes_ahead: u64) -> bool {
        bytes_ahead >= WORTH_A_REVISION_BYTES
    }

    fn revision(&self, report: &Report) {
        post_summary(report, Reply::Revision);
    }
}
