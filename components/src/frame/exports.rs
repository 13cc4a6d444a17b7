//! The one menu through which results leave.

use slowstep::Format;
use slowstep::requests::{ListArtifacts, SaveArtifact, SaveReport};

use crate::prelude::*;

#[component]
pub(super) fn Exports() -> impl IntoView {
    let shell = use_shell();
    let save = move |format| move || shell.download(SaveReport { format });
    let redact = Signal::derive(move || shell.options.with(|options| options.redact || options.redact_names));
    let redact_names = Signal::derive(move || shell.options.read().redact_names);
    let set_redact = move |on| {
        shell.select(|options| (options.redact, options.redact_names) = (on, on && options.redact_names));
    };
    let set_redact_names = move |on| {
        shell.select(|options| (options.redact, options.redact_names) = (on || options.redact, on));
    };
    view! {
        {button("quiet if-wide", t!("export.json"), save(Format::Json))}
        <button popovertarget="exports" class="opens-menu">{t!("export.menu")}</button>
        <div id="exports" class="menu" popover="auto" role="group" aria-label=t!("export.menu")>
            <p class="menu-title">{t!("export.report")}</p>
            {item(t!("export.html"), t!("export.html-note"), save(Format::Html))}
            {item(t!("export.markdown"), t!("export.markdown-note"), save(Format::Markdown))}
            {item(t!("export.saved"), t!("export.saved-note"), save(Format::Json))}
            <p class="menu-title">{t!("export.artifacts")}</p>
            {item(t!("export.zip"), t!("export.zip-note"), move || shell.download(SaveArtifact { path: None }))}
            {live(move || shell.report.with(|_| fold(t!("export.single").to_owned(), single_files)))}
            <p class="menu-title">{t!("export.before-sharing")}</p>
            {checkbox(t!("export.redact"), redact, set_redact)}
            {checkbox(t!("export.redact-names"), redact_names, set_redact_names)}
        </div>
    }
}

fn single_files() -> AnyView {
    let shell = use_shell();
    let file = move |path: &String| {
        let wanted = path.clone();
        button("quiet", path, move || shell.download(SaveArtifact { path: Some(wanted.clone()) }))
    };
    // Redaction renames the replay packages.
    remote(move || shell.options.with(|_| Some(ListArtifacts {}))).view(move |paths| {
        let (in_folders, on_top): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.contains('/'));
        list("single-files", on_top.into_iter().chain(in_folders).map(file).collect())
    })
}

fn item(title: &'static str, note: &'static str, act: impl Fn() + 'static) -> AnyView {
    let act: Box<dyn Fn()> = Box::new(act);
    view! { <button class="menu-item" on:click=move |_| act()><b>{title}</b><small>{note}</small></button> }
        .into_any()
}
