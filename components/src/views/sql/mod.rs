//! A read-only SQL console over the normalised tables and the input's own databases.

mod result;
mod schema;

use leptos::ev::KeyboardEvent;
use slowstep::requests::DescribeTables;

use self::result::Outcome;
use crate::prelude::*;

#[component]
pub(super) fn Sql() -> impl IntoView {
    let shell = use_shell();
    if shell.is_saved() {
        return empty(t!("sql.saved"));
    }
    let (tables, outcome) = (remote(|| Some(DescribeTables {})), Outcome::new());
    let draft = remembered("sql.draft", Lasts::Files, String::new());
    effect(move || {
        let first = tables.get().and_then(|tables| tables.examples.first().cloned());
        if let Some(first) = first.filter(|_| draft.read_untracked().is_empty()) {
            draft.set(first.query);
        }
    });
    let run = move |query: String| {
        draft.set(query.clone());
        outcome.run(shell, query);
    };
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            run(draft.get_untracked());
        }
    };
    let editor = view! {
        <textarea
            rows="7"
            spellcheck="false"
            aria-label=t!("sql.query")
            prop:value=move || draft.get()
            on:input=move |event| draft.set(event_target_value(&event))
            on:keydown=pressed
        ></textarea>
    };
    let tools =
        vec![button("primary", t!("sql.run"), move || run(draft.get_untracked())), note(t!("sql.hint"))];
    let examples = live(move || tables.get().map(|tables| schema::examples(&tables, draft, run)));
    let editor =
        card(t!("sql.query"), vec![editor.into_any(), block("row apart", vec![row(tools), examples])]);
    let browser = tables.view(move |tables| schema::browser(tables, run));
    block("sql", vec![block("stack", vec![editor, outcome.view()]), browser])
}
