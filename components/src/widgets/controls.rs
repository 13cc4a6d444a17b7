//! Buttons, links and form fields.

use std::rc::Rc;

use leptos::prelude::*;

use crate::reactive::{live, memo};

/// A longer list is filled when it gets the focus, since laying it out would stall the page.
const MOST_CHOICES_AT_ONCE: usize = 200;

pub(crate) fn button(class: &'static str, label: &str, act: impl Fn() + 'static) -> AnyView {
    // Boxed, so that the markup is compiled once for all buttons.
    let act: Box<dyn Fn()> = Box::new(act);
    view! { <button class=class on:click=move |_| act()>{label.to_owned()}</button> }.into_any()
}

pub(crate) fn link(class: &'static str, label: &str, href: String) -> AnyView {
    view! { <a class=class href=href>{label.to_owned()}</a> }.into_any()
}

pub(crate) fn checkbox(label: &'static str, checked: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    let changed = move |event| set(event_target_checked(&event));
    view! {
        <label class="check"><input type="checkbox" prop:checked=move || checked.get() on:change=changed />{label}</label>
    }
    .into_any()
}

/// A drop-down list that deals in positions. It hides itself while there is nothing to choose.
pub(crate) fn picker(
    label: &'static str,
    choices: Signal<Vec<String>>,
    chosen: Signal<usize>,
    pick: impl Fn(usize) + 'static,
) -> AnyView {
    let chosen = memo(move || chosen.get());
    let approached = RwSignal::new(false);
    let is_whole = memo(move || approached.get() || choices.read().len() <= MOST_CHOICES_AT_ONCE);
    let options = live(move || {
        let only = (!is_whole.get()).then(|| chosen.get());
        let (choices, selected) = (choices.read(), chosen.get_untracked());
        let shown = choices.iter().enumerate().filter(|(index, _)| only.is_none_or(|only| only == *index));
        let option = |(index, choice): (usize, &String)| {
            view! { <option value=index.to_string() prop:selected=index == selected>{choice.clone()}</option> }
        };
        shown.map(option).collect::<Vec<_>>()
    });
    let changed = move |event| pick(event_target_value(&event).parse().unwrap_or(0));
    view! {
        <label class="picker" hidden=move || choices.read().len().lt(&2)>
            <span>{label}</span>
            <select aria-label=label prop:value=move || chosen.get().to_string() on:change=changed on:focus=move |_| approached.set(true)>
                {options}
            </select>
        </label>
    }
    .into_any()
}

/// A few choices side by side, one of them pressed.
pub(crate) fn segmented(
    label: &'static str,
    choices: &[&str],
    chosen: Signal<usize>,
    pick: impl Fn(usize) + 'static,
) -> AnyView {
    let pick: Rc<dyn Fn(usize)> = Rc::new(pick);
    let choice = |(index, choice): (usize, &&str)| {
        let pressed = move || if chosen.get() == index { "true" } else { "false" };
        let pick = pick.clone();
        view! { <button aria-pressed=pressed on:click=move |_| pick(index)>{choice.to_string()}</button> }
    };
    let choices: Vec<_> = choices.iter().enumerate().map(choice).collect();
    view! { <div class="segmented" role="group" aria-label=label>{choices}</div> }.into_any()
}

/// The same, for a choice that is only a signal.
pub(crate) fn switch(label: &'static str, choices: &[&str], chosen: RwSignal<usize>) -> AnyView {
    segmented(label, choices, chosen.into(), move |index| chosen.set(index))
}

/// `label` is also what the empty field shows.
pub(crate) fn search_field(label: &'static str, text: RwSignal<String>) -> AnyView {
    let typed = move |event| text.set(event_target_value(&event));
    view! { <input type="search" aria-label=label placeholder=label prop:value=move || text.get() on:input=typed /> }
        .into_any()
}
