//! The messages between the page and the worker.
//!
//! The page posts once the worker has said [`Reply::Ready`]. The worker takes calls in order, and ends each with
//! exactly one of `Answer`, `Report`, `SavedReport`, `File` or `Refused`. Bodies cross as JSON text, which the
//! browser copies far faster than a tree of objects, and which keeps 64-bit integers whole.

use serde::{Deserialize, Serialize};
use web_sys::File;
use web_sys::js_sys::Uint8Array;

/// A file that the user handed over. Posting it copies no bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct PickedFile {
    /// Relative to what was dropped, with `/` between its parts.
    pub path: String,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub file: File,
}

/// A message from the page.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// Some of the next call's files. Posting thousands at once would stall the page.
    Files(Vec<PickedFile>),
    /// A [`slowstep::requests::Call`], as JSON.
    Call(String),
}

/// A file for the user to save.
#[derive(Serialize, Deserialize)]
pub struct Download {
    pub name: String,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub bytes: Uint8Array,
}

/// A message from the worker. Strings are JSON, except a panic's.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// A message posted before this one is lost.
    Ready,
    /// How far the current call has come.
    Progress(String),
    /// Some of the next report's `coverage.files`, which come ahead of it so that no message takes long to read.
    Coverage(String),
    /// Some of its `step_list`, likewise.
    Steps(String),
    /// The summary of a report that the current call will still improve on.
    Revision(String),
    /// The summary of the final report. Like a revision, it has no `steps`.
    Report(String),
    /// The same, where the files are a saved report.
    SavedReport(String),
    /// The answer to a request for a file.
    File(Download),
    /// The answer to any other request.
    Answer(String),
    /// Why there is no answer.
    Refused(String),
    /// The panic's message. The worker's error event follows.
    Panicked(String),
}
