//! Posts replies to the page.

use serde::Serialize;
use slowstep::report::Report;
use slowstep::{Error, Response};
use slowstep_worker::{Download, Reply};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

const FILES_PER_MESSAGE: usize = 400;
const STEPS_PER_MESSAGE: usize = 1000;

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
        Ok(Response::SavedReport(report)) => post_summary(report, Reply::SavedReport),
        Ok(Response::File(file)) => {
            let name = file.path.rsplit('/').next().unwrap_or_default().to_owned();
            post(&Reply::File(Download { name, bytes: file.bytes.as_slice().into() }));
        }
        Ok(Response::Json(json)) => post(&Reply::Answer(json)),
        Err(error) => post(&Reply::Refused(json(&error))),
    }
}

pub(crate) fn post_summary(report: &Report, reply: fn(String) -> Reply) {
    let mut summary = report.summary();
    summary.steps = Vec::new();
    for files in std::mem::take(&mut summary.coverage.files).chunks(FILES_PER_MESSAGE) {
        post(&Reply::Coverage(json(&files)));
    }
    for steps in report.step_list.chunks(STEPS_PER_MESSAGE) {
        post(&Reply::Steps(json(&steps)));
    }
    post(&reply(json(&summary)));
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("replies have no map whose keys are not text")
}
