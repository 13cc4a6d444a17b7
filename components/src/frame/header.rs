//! The bar at the top, and the line at the bottom.

use slowstep::Language;
use wasm_bindgen::JsCast;

use super::exports::Exports;
use crate::preferences::use_preferences;
use crate::prelude::*;
use crate::shell::{Theme, offline_copy};

#[component]
pub(crate) fn Header() -> impl IntoView {
    let shell = use_shell();
    let has_report = memo(move || shell.report.read().is_some());
    let capture = live(move || {
        let report = shell.report.get()?;
        Some(report.coverage.captures.get(report.coverage.capture)?.path.clone())
    });
    let actions = live(move || {
        has_report.get().then(|| {
            view! {
                {button("quiet", t!("header.open-another"), move || shell.go_home())}
                {button("quiet", t!("header.add-files"), move || shell.choose_files(Purpose::Add))}
                {button("quiet", t!("header.add-folder"), move || shell.choose_folder(Purpose::Add))}
                <Exports />
            }
        })
    });
    view! {
        <header class="header">
            <h1 class="brand"><span class="logo" aria-hidden="true"></span>"Slowstep"</h1>
            <span class="capture">{capture}</span>
            <div class="actions">{actions} <Switches /></div>
        </header>
    }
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
        </footer>
    }
}
