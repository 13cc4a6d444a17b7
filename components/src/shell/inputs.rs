//! The two ways in for a user's files: the file inputs, and a drop anywhere on the window.

use std::future::ready;

use leptos::ev::{self, DragEvent};
use leptos::html::Input;
use leptos::prelude::*;

use super::{Failure, Shell, picking, use_shell};

/// What chosen files are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// They replace what is open.
    #[default]
    Open,
    /// They join what is open.
    Add,
    /// They are another run, to compare with what is open.
    Compare,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Inputs {
    files: NodeRef<Input>,
    folder: NodeRef<Input>,
    purpose: StoredValue<Purpose>,
}

impl Shell {
    /// Shows the browser's file chooser. Call it from a click.
    pub(crate) fn choose_files(self, purpose: Purpose) {
        self.choose(self.inputs.files, purpose);
    }

    /// Shows the browser's folder chooser. Call it from a click.
    pub(crate) fn choose_folder(self, purpose: Purpose) {
        self.choose(self.inputs.folder, purpose);
    }

    fn choose(self, input: NodeRef<Input>, purpose: Purpose) {
        self.inputs.purpose.set_value(purpose);
        if let Some(input) = input.get_untracked() {
            input.click();
        }
    }
}

/// The real, hidden inputs behind the choosers. Mount it once.
#[component]
pub(crate) fn FileInputs() -> impl IntoView {
    let shell = use_shell();
    let Inputs { files, folder, purpose } = shell.inputs;
    let chosen = move |event: ev::Event| {
        let files = picking::take_chosen(&event_target(&event));
        let purpose = std::mem::take(&mut *purpose.write_value());
        if !files.is_empty() {
            shell.open(ready(Ok(files)), purpose, None);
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
            let files = picking::dropped(&transfer);
            let purpose = if event.shift_key() { Purpose::Add } else { shell.drop_purpose.get_untracked() };
            shell.open(async move { files.await.map_err(Failure::Unreadable) }, purpose, None);
        }
    });
}
