//! How the address, or the page around the frame, wants Slowstep to look.

use leptos::prelude::window;
use serde::Deserialize;
use slowstep::Language;
use web_sys::UrlSearchParams;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Theme {
    Light,
    Dark,
}

/// Where a field is set, it wins over the user's stored preference and is not stored itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Presentation {
    /// Leave out the header, the footer and the landing page's explanations.
    pub(crate) compact: bool,
    pub(crate) theme: Option<Theme>,
    pub(crate) language: Option<Language>,
}

pub(super) fn parameters() -> Option<UrlSearchParams> {
    UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()
}

impl Presentation {
    pub(super) fn from_address() -> Self {
        let Some(parameters) = parameters() else { return Self::default() };
        Self {
            compact: parameters.get("compact").is_some_and(|value| value != "0" && value != "false"),
            theme: parameters.get("theme").and_then(named),
            language: parameters.get("lang").and_then(named),
        }
    }
}

fn named<T: for<'de> Deserialize<'de>>(name: String) -> Option<T> {
    serde_wasm_bindgen::from_value(name.into()).ok()
}
