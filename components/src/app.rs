//! The root component.

use crate::frame::{DropOverlay, Footer, Header, Navigation, Place, Status, Strip};
use crate::preferences::provide_preferences;
use crate::prelude::*;
use crate::shell::{FileInputs, State, is_embedded, provide_shell};
use crate::views::{self, Landing};
use crate::words::set_language;

#[component]
pub(crate) fn App() -> impl IntoView {
    let shell = provide_shell();
    let preferences = provide_preferences(shell);
    let compact = memo(move || shell.presentation.read().compact);
    let page = live(move || {
        set_language(preferences.language.get());
        view! { <Page compact=compact.get() /> }
    });
    view! {
        <FileInputs />
        {page}
    }
}

#[component]
fn Page(compact: bool) -> impl IntoView {
    let shell = use_shell();
    let tab = memo(move || shell.route.read().tab);
    let selection = memo(move || shell.route.read().selection.clone());
    let has_report = memo(move || shell.report.read().is_some());
    let is_loading = memo(move || shell.state.get() == State::Loading);
    effect(move || {
        let title = has_report.get().then(|| format!("{} · Slowstep", tab.get().title()));
        document().set_title(title.as_deref().unwrap_or("Slowstep"));
        selection.track();
        window().scroll_to_with_x_and_y(0.0, 0.0);
    });

    let place = Place::new();
    let content = live(move || {
        place.hold(has_report.get().then(|| tab.get()));
        match shell.report.get() {
            Some(report) => views::view_of(tab.get(), report),
            None if is_loading.get() => ().into_any(),
            None => view! { <Landing compact /> }.into_any(),
        }
    });
    view! {
        <div class="page" class:compact=compact class:embedded=is_embedded()>
            {(!compact).then(Header)}
            {live(move || has_report.get().then(Navigation))}
            {live(move || has_report.get().then(Strip))}
            <main
                data-view=move || has_report.get().then(|| tab.get().name())
                tabindex="-1"
                node_ref=place.main
                on:focusin=move |event| place.note_focus(&event)
            >
                <Status />
                {content}
            </main>
            {(!compact).then(Footer)}
            <DropOverlay />
        </div>
    }
}
