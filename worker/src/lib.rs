//! What the page and the worker say to each other.
//!
//! The page posts a [`Call`] once the worker has said [`Reply::Ready`]. The worker takes calls in order,
//! and ends each with exactly one of `Answer`, `File` or `Refused`. Bodies cross as JSON text, which the
//! browser copies far faster than a tree of objects, and which keeps 64-bit integers whole.

mod requests;

pub use requests::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use web_sys::File;
use web_sys::js_sys::Uint8Array;

/// Something that the page can ask.
pub trait Request: Serialize + DeserializeOwned {
    /// What the worker knows it by.
    const NAME: &'static str;
    /// What comes back.
    type Answer;
}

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
pub struct Call {
    /// A [`Request::NAME`].
    pub name: String,
    /// The request, as JSON.
    pub body: String,
    /// They join those of earlier calls, until a request takes them.
    pub files: Vec<PickedFile>,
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
    /// Some of the files in the next report's coverage, which come ahead of it so that none takes long to read.
    Files(String),
    /// A report that the current call will still improve on.
    Revision(String),
    /// The request's [`Request::Answer`].
    Answer(String),
    /// The answer to a request for a [`Download`].
    File(Download),
    /// Why there is no answer.
    Refused(String),
    /// The worker's last words. Its error event follows.
    Panicked(String),
}
