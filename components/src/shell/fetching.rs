//! Profiles that are served with the page: the samples, and what `?src=` names.

use js_sys::{Array, decode_uri_component};
use leptos::prelude::window;
use slowstep_worker::PickedFile;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, Response, Url};

use super::boot;
use crate::failure::{Failure, message_of};

#[derive(Clone)]
pub(super) enum Served {
    Asset(String),
    Addresses(Vec<String>),
}

impl Served {
    pub(super) async fn files(self) -> Result<Vec<PickedFile>, Failure> {
        match self {
            Self::Asset(name) => asset(name).await,
            Self::Addresses(addresses) => sources(addresses).await,
        }
    }
}

/// A file made of a string, bytes or a blob.
pub(super) fn file_from(path: &str, content: &JsValue) -> Result<PickedFile, JsValue> {
    Ok(PickedFile { path: path.to_owned(), file: File::new_with_blob_sequence(&Array::of1(content), path)? })
}

async fn asset(name: String) -> Result<Vec<PickedFile>, Failure> {
    let file = JsFuture::from(boot::asset(&name)).await.and_then(|bytes| file_from(&name, &bytes));
    file.map(|file| vec![file]).map_err(|error| Failure::NotLoaded(message_of(&error)))
}

async fn sources(addresses: Vec<String>) -> Result<Vec<PickedFile>, Failure> {
    let mut files = Vec::new();
    for address in addresses {
        let unreadable = |error| Failure::Unreadable(format!("{address} ({})", message_of(&error)));
        files.push(source(&address).await.map_err(unreadable)?);
    }
    Ok(files)
}

async fn source(address: &str) -> Result<PickedFile, JsValue> {
    let location = window().location();
    let url = Url::new_with_base(address, &location.href()?)?;
    // The security policy would refuse it too, but without saying why.
    if url.origin() != location.origin()? {
        return Err("src must be on the page's own origin".into());
    }
    let response: Response = JsFuture::from(window().fetch_with_str(&url.href())).await?.unchecked_into();
    if !response.ok() {
        return Err(format!("HTTP {}", response.status()).into());
    }
    let path = String::from(decode_uri_component(url.pathname().trim_start_matches('/'))?);
    file_from(&path, &JsFuture::from(response.blob()?).await?)
}
