//! The bar at the top, and the line at the bottom.

use leptos::html::Div;
use slowstep::Language;
use wasm_bindgen::JsCast;

use super::exports::Exports;
use crate::preferences::use_preferences;
use crate::prelude::*;
use crate::shell::{Theme, licences_url, offline_copy};

#[component]
pub(crate) fn Header() -> impl IntoView {
    let shell = use_shell();
    let is_saved = memo(move || shell.report.read().as_ref().map(|_| shell.is_saved()));
    let capture = live(move || {
        let report = shell.report.get()?;
        Some(report.coverage.captures.get(report.coverage.capture)?.path.clone())
    });
    let actions = live(move || is_saved.get().map(|is_saved| view! { {files(is_saved)} <Exports /> }));
    view! {
        <header class="header">
            <h1 class="brand"><span class="logo" aria-hidden="true"></span>"Slowstep"</h1>
            <span class="capture">{capture}</span>
            <div class="actions">{actions} <Switches /></div>
        </header>
    }
}

/// Buttons in the bar, or in a menu where the window is narrow. Nothing can be added to a saved report.
fn files(is_saved: bool) -> AnyView {
    let shell = use_shell();
    let mut buttons = vec![button("quiet", t!("header.open-another"), move || shell.go_home())];
    if !is_saved {
        buttons.push(button("quiet", t!("header.add-files"), move || shell.choose_files(Purpose::Add)));
        buttons.push(button("quiet", t!("header.add-folder"), move || shell.choose_folder(Purpose::Add)));
    }
    let menu = NodeRef::<Div>::new();
    let close = move |_| menu.try_get_untracked().flatten().iter().for_each(|menu| _ = menu.hide_popover());
    view! {
        <button popovertarget="files" class="quiet opens-menu if-narrow">{t!("header.files")}</button>
        <div id="files" class="menu" popover="auto" node_ref=menu on:click=close>{buttons}</div>
    }
    .into_any()
}

#[component]
fn Switches() -> impl IntoView {
    let preferences = use_preferences();
    let (other, tag) = match preferences.language.get_untracked() {
        Language::Zh => ("English", "en"),
        _ => ("中文", "zh-CN"),
    };
    let switch_language = move |_| {
        preferences.switch_language();
        // The page is built anew, and this button with it.
        request_animation_frame(|| {
            if let Some(button) = document().get_element_by_id("language") {
                let _ = button.unchecked_into::<web_sys::HtmlElement>().focus();
            }
        });
    };
    let theme =
        move || if preferences.theme.get() == Theme::Dark { t!("header.light") } else { t!("header.dark") };
    view! {
        <button id="language" class="quiet" lang=tag on:click=switch_language>{other}</button>
        <button class="quiet theme" aria-label=theme title=theme on:click=move |_| preferences.switch_theme()></button>
    }
}

#[component]
pub(crate) fn Footer() -> impl IntoView {
    let offline = offline_copy().map(|href| view! { <a href=href download="">{t!("footer.offline")}</a> });
    view! {
        <footer class="footer">
            <span>{concat!("Slowstep ", env!("CARGO_PKG_VERSION"))}</span>
            <span>{t!("footer.private")}</span>
            {offline}
            <a href=licences_url() download="THIRD-PARTY-LICENSES.txt">{t!("footer.licences")}</a>
        </footer>
    }
}
