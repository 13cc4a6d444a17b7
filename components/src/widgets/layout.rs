//! Containers.

use leptos::prelude::*;

use crate::reactive::{live, memo};

pub(crate) fn block(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

/// Controls side by side.
pub(crate) fn row(children: Vec<AnyView>) -> AnyView {
    block("row", children)
}

/// A heading and what belongs to it, on the page's background.
pub(crate) fn section(title: &str, children: Vec<AnyView>) -> AnyView {
    titled("section", title, children)
}

/// The same on a panel.
pub(crate) fn card(title: &str, children: Vec<AnyView>) -> AnyView {
    titled("card", title, children)
}

fn titled(class: &'static str, title: &str, children: Vec<AnyView>) -> AnyView {
    view! { <section class=class><h2>{title.to_owned()}</h2>{children}</section> }.into_any()
}

/// Closed until asked for, and only then built.
pub(crate) fn fold(summary: String, content: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    fold_from(false, summary, content)
}

/// The same, and open from the start if `is_open`.
pub(crate) fn fold_from(
    is_open: bool,
    summary: String,
    content: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    let opened = RwSignal::new(is_open);
    let once = memo(move || opened.get());
    view! {
        <details class="fold" open=is_open on:toggle=move |_| opened.set(true)>
            <summary>{summary}</summary>
            {live(move || once.get().then(&content))}
        </details>
    }
    .into_any()
}

pub(crate) fn list(class: &'static str, items: Vec<AnyView>) -> AnyView {
    let items: Vec<_> = items.into_iter().map(|item| view! { <li>{item}</li> }.into_any()).collect();
    view! { <ul class=class>{items}</ul> }.into_any()
}

pub(crate) fn subheading(title: &str) -> AnyView {
    view! { <h3 class="subheading">{title.to_owned()}</h3> }.into_any()
}
