//! Which device's peaks the efficiencies are held against, and how to choose others.

use leptos::html::Input;
use slowstep::report::Computation;
use slowstep::requests::DecodeText;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;

use crate::failure::Failure;
use crate::prelude::*;

/// A peak file is a few lines. Reading no more keeps a wrongly chosen trace from filling the page's memory.
const LONGEST_FILE_BYTES: i32 = 1 << 20;

pub(super) fn choice(computation: &Computation) -> AnyView {
    let shell = use_shell();
    let about = computation.peaks.as_ref().map(|peaks| &*peaks.description.text);
    if shell.is_saved() {
        return vec![note(about.unwrap_or_default()), note(t!("peaks.saved"))].into_any();
    }
    let options = shell.options.get_untracked();
    let devices = computation.devices.clone();
    let has_file = options.device_spec.is_some();
    let chosen =
        devices.iter().position(|name| options.device.as_ref() == Some(name)).map_or(0, |index| index + 1);
    let default = if has_file { t!("peaks.from-file") } else { t!("peaks.detect") };
    let choices = [default.to_owned()].into_iter().chain(devices.clone()).collect();
    let pick = move |index: usize| {
        let device = index.checked_sub(1).and_then(|index| devices.get(index)).cloned();
        shell.select(|options| (options.device, options.device_spec) = (device, None));
    };
    let input = NodeRef::<Input>::new();
    let read = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
        input.set_value("");
        let start = file.slice_with_i32_and_i32(0, LONGEST_FILE_BYTES);
        let text = async move {
            let buffer = JsFuture::from(start.ok()?.array_buffer()).await.ok()?;
            shell.request(DecodeText { bytes: js_sys::Uint8Array::new(&buffer).to_vec() }).await.ok()
        };
        spawn_local(async move {
            match text.await {
                Some(text) => {
                    shell.select(|options| (options.device, options.device_spec) = (None, Some(text)))
                }
                None => shell.fail(Failure::Unreadable(file.name())),
            }
        });
    };
    let forget = move || shell.select(|options| options.device_spec = None);
    let tools = vec![
        picker(t!("coverage.device"), Signal::stored(choices), Signal::stored(chosen), pick),
        button("", t!("peaks.load"), move || input.get_untracked().iter().for_each(|input| input.click())),
        has_file.then(|| button("", t!("peaks.forget"), forget)).into_any(),
        view! { <input type="file" hidden node_ref=input on:change=read /> }.into_any(),
    ];
    vec![note(about.unwrap_or(t!("peaks.unknown"))), row(tools)].into_any()
}
