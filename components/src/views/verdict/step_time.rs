//! The field for the step's time without the profiler.

use std::cell::Cell;

use leptos::ev::KeyboardEvent;
use leptos::html::Input;
use slowstep::report::TypicalStep;

use crate::prelude::*;
use crate::selection::parse_milliseconds;

thread_local! {
    /// What the field last asked for. The report on that replaces the field, and the new one takes over the focus.
    static ASKED: Cell<Option<Option<f64>>> = const { Cell::new(None) };
}

/// `None` where a step time could change nothing.
pub(super) fn field(report: &Report, typical: &TypicalStep) -> Option<AnyView> {
    let shell = use_shell();
    report.what_if.as_ref().filter(|_| !shell.is_saved())?;
    let given = memo(move || shell.route.read().step_time_us);
    let (text, is_bad, input) = (RwSignal::new(String::new()), RwSignal::new(false), NodeRef::<Input>::new());
    effect(move || text.set(given.get().map(|us| (us / 1000.0).to_string()).unwrap_or_default()));
    effect(move || {
        if let Some(input) = input.get().filter(|_| ASKED.take() == Some(given.get_untracked())) {
            // A field that cannot take the focus is still there to be clicked.
            let _ = input.focus();
        }
    });
    let set = move |us: Option<f64>| {
        ASKED.set((us != given.get_untracked()).then_some(us));
        shell.go(|route| route.step_time_us = us);
    };
    let submit = move || {
        let text = text.get_untracked();
        let us = parse_milliseconds(&text).map(f64::round).filter(|&us| us > 0.0);
        is_bad.set(us.is_none() && !text.trim().is_empty());
        if !is_bad.get_untracked() {
            set(us);
        }
    };
    let typed = move |event| {
        text.set(event_target_value(&event));
        is_bad.set(false);
    };
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            submit();
        }
    };
    let estimate = format!("{:.1}", typical.unprofiled_us.unwrap_or(typical.mean.us) / 1000.0);
    // Not a form, which a sandboxed frame could not submit.
    let field = view! {
        <div class="row step-time">
            <label class="picker" title=t!("step-time.about")>
                <span>{t!("step-time.label")}</span>
                <input
                    type="text"
                    inputmode="decimal"
                    placeholder=estimate
                    aria-invalid=move || is_bad.get().to_string()
                    node_ref=input
                    prop:value=move || text.get()
                    on:input=typed
                    on:keydown=pressed
                />
            </label>
            {button("", t!("step-time.use"), submit)}
            {live(move || given.get().map(|_| button("", t!("step-time.forget"), move || set(None))))}
            {live(move || is_bad.get().then(|| invalid(t!("step-time.bad"))))}
        </div>
    };
    Some(field.into_any())
}
