//! Why there is no answer.

use js_sys::Reflect;
use slowstep::Error;
use wasm_bindgen::JsValue;

use crate::words::t;

/// Strings are technical detail, in the browser's words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    /// The engine says why.
    Refused(Error),
    /// The worker crashed, most likely out of memory. The next request starts a new one.
    Crashed(String),
    /// The worker panicked, or sent something that the page cannot read.
    Bug(String),
    /// A part of the site could not be fetched: the network is down or the site was upgraded.
    NotLoaded(String),
    /// This dropped path or `src` address could not be read.
    Unreadable(String),
    /// The user cancelled, or opened something else.
    Cancelled,
}

impl Failure {
    /// The cause, and the technical detail.
    pub(crate) fn words(&self) -> (&str, &str) {
        match self {
            Self::Refused(error) => (&error.message.text, ""),
            Self::Crashed(detail) => (t!("failure.crashed"), detail),
            Self::Bug(detail) => (t!("failure.bug"), detail),
            Self::NotLoaded(detail) => (t!("failure.not-loaded"), detail),
            Self::Unreadable(detail) => (t!("failure.unreadable"), detail),
            Self::Cancelled => (t!("failure.cancelled"), ""),
        }
    }
}

/// The words of a JavaScript error or error event.
pub(crate) fn message_of(error: &JsValue) -> String {
    let message = Reflect::get(error, &"message".into()).ok().and_then(|message| message.as_string());
    message.or_else(|| error.as_string()).unwrap_or_default()
}
