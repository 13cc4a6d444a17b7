//! The choice of other operations to examine, by a part of their names.

use slowstep::report::{Candidate, Communication};

use crate::prelude::*;

pub(super) fn chooser(communication: &Communication) -> AnyView {
    let shell = use_shell();
    let typed = remembered("communication.search", Lasts::Files, String::new());
    let examine = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let names: Vec<String> =
            typed.read().split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        shell.select(|options| options.op_names = names);
    };
    let suggestion =
        |op: &Candidate| view! { <option value=op.name.clone()>{duration(op.max_us)}</option> }.into_any();
    let suggestions: Vec<_> = communication.candidates.iter().map(suggestion).collect();
    let reset = move || {
        typed.set(String::new());
        shell.select(|options| options.op_names.clear());
    };
    let is_by_name = !shell.options.read_untracked().op_names.is_empty();
    let form = view! {
        <form class="row" role="search" on:submit=examine>
            <input
                type="search"
                class="wide"
                list="operation-names"
                aria-label=t!("selected.names")
                placeholder=t!("selected.name-part")
                prop:value=move || typed.get()
                on:input=move |event| typed.set(event_target_value(&event))
            />
            <datalist id="operation-names">{suggestions}</datalist>
            <button>{t!("selected.examine")}</button>
        </form>
    };
    row(vec![form.into_any(), is_by_name.then(|| button("", t!("selected.reset"), reset)).into_any()])
}
