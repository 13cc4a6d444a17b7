//! The root component.

use leptos::prelude::*;
use slowstep::Format;
use slowstep_worker::SaveReport;

use crate::shell::{FileInputs, Purpose, provide_shell};

#[component]
pub(crate) fn App() -> impl IntoView {
    let shell = provide_shell();
    let verdict = move || {
        let sentences = shell.report.get()?.verdict.iter().map(ToString::to_string).collect::<Vec<_>>();
        Some(view! { <p id="verdict">{sentences.join(" ")}</p> })
    };
    let failure =
        move || shell.failure.get().map(|failure| view! { <p role="alert">{format!("{failure:?}")}</p> });
    view! {
        <FileInputs />
        <main>
            <h1>"Slowstep"</h1>
            <button on:click=move |_| shell.choose_folder(Purpose::Open)>"Choose a folder"</button>
            <button on:click=move |_| shell.choose_files(Purpose::Add)>"Add files"</button>
            <button on:click=move |_| shell.cancel()>"Cancel"</button>
            <button on:click=move |_| shell.retry()>"Try again"</button>
            <button on:click=move |_| shell.download(SaveReport { format: Format::Json })>"Download JSON"</button>
            {failure}
            {verdict}
        </main>
    }
}
