//! Hands the user a file made in the browser.

use std::time::Duration;

use js_sys::Array;
use leptos::prelude::{document, set_timeout};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, Url};

/// Long enough for a "Save as" dialog to be answered.
const LINK_LIFETIME: Duration = Duration::from_secs(300);

/// `content` is a string or bytes.
pub(super) fn save(name: &str, content: &JsValue) -> Result<(), JsValue> {
    let options = BlobPropertyBag::new();
    // Never a type that a browser would render with the page's origin.
    options.set_type("application/octet-stream");
    let blob = Blob::new_with_u8_array_sequence_and_options(&Array::of1(content), &options)?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    set_timeout(move || drop(Url::revoke_object_url(&url)), LINK_LIFETIME);
    Ok(())
}
