//! The two ways in for a user's files: the file inputs, and a drop anywhere on the window.

use std::cell::Cell;
use std::future::ready;

use leptos::ev::{self, DragEvent};
use leptos::prelude::*;

use super::opening::Purpose;
use super::picking;
use super::store::{Shell, use_shell};
use crate::route::Tab;

thread_local! {
    /// What the open chooser is for.
    static PURPOSE: Cell<Purpose> = Cell::default();
}

impl Shell {
    /// Shows the browser's file chooser. Call it from a click.
    pub(crate) fn choose_files(self, purpose: Purpose) {
        self.choose(0, purpose);
    }

    /// Shows the browser's folder chooser. Call it from a click.
    pub(crate) fn choose_folder(self, purpose: Purpose) {
        self.choose(1, purpose);
    }

    fn choose(self, chooser: usize, purpose: Purpose) {
        PURPOSE.set(purpose);
        self.choosers[chooser].get_untracked().iter().for_each(|input| input.click());
    }

    /// What a drop without Shift is for.
    pub(crate) fn drop_purpose(self) -> Purpose {
        let route = self.route.get();
        let takes_a_run =
            route.tab == Tab::Compare && route.detail::<String>("by").is_none_or(|by| by == "run");
        if takes_a_run && self.report.read().is_some() { Purpose::Compare } else { Purpose::Open }
    }
}

/// The real, hidden inputs behind the choosers. Mount it once.
#[component]
pub(crate) fn FileInputs() -> impl IntoView {
    let shell = use_shell();
    let [files, folder] = shell.choosers;
    let chosen = move |event: ev::Event| {
        let (files, purpose) = (picking::take_chosen(&event_target(&event)), PURPOSE.take());
        if !files.is_empty() {
            shell.take(Box::pin(ready(Ok(files))), purpose);
        }
    };
    view! {
        <input type="file" multiple hidden node_ref=files on:change=chosen />
        {view! { <input type="file" hidden node_ref=folder on:change=chosen /> }.attr("webkitdirectory", "")}
    }
}

/// A drop replaces what is open; with Shift held it adds to it.
pub(super) fn accept_drops(shell: Shell) {
    // Dragged text is left to the browser, so that it can still be dropped into a field.
    let files_of = |event: &DragEvent| {
        let transfer =
            event.data_transfer().filter(|transfer| transfer.types().includes(&"Files".into(), 0))?;
        event.prevent_default();
        Some(transfer)
    };
    let set_dragging = move |dragging| {
        if shell.dragging.get_untracked() != dragging {
            shell.dragging.set(dragging);
        }
    };
    window_event_listener(ev::dragover, move |event| set_dragging(files_of(&event).is_some()));
    window_event_listener(ev::dragleave, move |event| {
        if event.related_target().is_none() {
            set_dragging(false);
        }
    });
    window_event_listener(ev::drop, move |event| {
        set_dragging(false);
        if let Some(transfer) = files_of(&event) {
            let purpose = if event.shift_key() { Purpose::Add } else { untrack(|| shell.drop_purpose()) };
            shell.take(Box::pin(picking::dropped(&transfer)), purpose);
        }
    });
}
