//! Selects a named range or a stretch of time in place of the steps.

use std::rc::Rc;

use leptos::ev::KeyboardEvent;
use slowstep::report::NamedRange;

use crate::prelude::*;
use crate::selection::parse_milliseconds;

/// From the first step's start to the last one's end; `None` where the input has only totals.
pub(super) fn extent_us(report: &Report) -> Option<(f64, f64)> {
    // Digests hold whole steps only.
    let steps = if report.coverage.digested_ranks.is_empty() { &report.step_list[..] } else { &[] };
    let (first, last) = steps.first().zip(steps.last())?;
    Some((first.start_us?, last.start_us? + last.us + last.between_us))
}

pub(super) fn tools(current: Memo<Selection>) -> AnyView {
    block("cuts", vec![range(current), stretch(current)])
}

fn range(current: Memo<Selection>) -> AnyView {
    let shell = use_shell();
    let known =
        memo(move || shell.report.read().as_deref().map(|report| report.ranges.clone()).unwrap_or_default());
    let chosen = memo(move || current.read().range.as_deref().map(|range| split(range, &known.read())));
    let choices = memo(move || {
        let choice = |range: &NamedRange| {
            let (name, time) = (word(&range.name), Value::Duration(range.us));
            (range.name.clone(), t!("strip.range-choice", name = name, count = range.count, time = time))
        };
        let mut choices = vec![(String::new(), t!("strip.no-range").to_owned())];
        choices.extend(known.read().iter().map(choice));
        // A link can name a range that is too short to be listed, or give part of a name.
        if let Some((name, _)) = chosen.get().filter(|(name, _)| choices.iter().all(|(own, _)| own != name)) {
            choices.push((name.clone(), name));
        }
        choices
    });
    let labels = Signal::derive(move || choices.get().into_iter().map(|(_, label)| label).collect());
    let place = Signal::derive(move || {
        let name = chosen.get().unwrap_or_default().0;
        choices.read().iter().position(|(own, _)| *own == name).unwrap_or(0)
    });
    let select = move |range: Option<String>| shell.pick(Selection { range, ..Selection::default() });
    let pick = move |place: usize| {
        select(choices.get_untracked().into_iter().nth(place).filter(|_| place > 0).map(|(name, _)| name));
    };

    let nth = RwSignal::new(String::new());
    effect(move || nth.set(chosen.get().unwrap_or_default().1));
    let select_nth: Rc<dyn Fn()> = Rc::new(move || {
        let nth = nth.get_untracked();
        select(
            chosen
                .get_untracked()
                .map(|(name, _)| if nth.is_empty() { name } else { format!("{name}#{nth}") }),
        );
    });
    let hint = Signal::stored(t!("strip.every-call").to_owned());
    let call = vec![
        field(t!("strip.call"), nth, hint, select_nth.clone()),
        button("", t!("strip.select-call"), move || select_nth()),
    ];
    let call = view! { <div class="row" hidden=move || chosen.read().is_none()>{call}</div> };
    row(vec![picker(t!("strip.range"), labels, place, pick), call.into_any()])
}

/// The name and the number of `NAME#N`. A name can end in a number of its own.
fn split(range: &str, known: &[NamedRange]) -> (String, String) {
    let is_whole = known.iter().any(|known| known.name == range);
    let numbered = range.rsplit_once('#').filter(|(_, nth)| !is_whole && nth.parse::<u32>().is_ok());
    let (name, nth) = numbered.unwrap_or((range, ""));
    (name.to_owned(), nth.to_owned())
}

/// An empty field stands for that end of the steps.
fn stretch(current: Memo<Selection>) -> AnyView {
    let shell = use_shell();
    let extent = memo(move || shell.report.read().as_deref().and_then(extent_us).unwrap_or_default());
    let (from, to) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    effect(move || {
        let ends = current.read().time_us.map(|(from, to)| [from, to].map(|us| (us / 1000.0).to_string()));
        let [start, end] = ends.unwrap_or_default();
        from.set(start);
        to.set(end);
    });
    let select: Rc<dyn Fn()> = Rc::new(move || {
        let end = |field: RwSignal<String>, or| parse_milliseconds(&field.get_untracked()).unwrap_or(or);
        let (first, last) = extent.get_untracked();
        shell.pick(Selection::of_time(end(from, first), end(to, last)));
    });
    let hint =
        |end: fn((f64, f64)) -> f64| Signal::derive(move || format!("{:.1}", end(extent.get()) / 1000.0));
    row(vec![
        field(t!("strip.from"), from, hint(|extent| extent.0), select.clone()),
        field(t!("strip.to"), to, hint(|extent| extent.1), select.clone()),
        button("", t!("strip.select-time"), move || select()),
    ])
}

/// Not in a form, which a sandboxed frame could not submit.
fn field(label: &'static str, text: RwSignal<String>, hint: Signal<String>, enter: Rc<dyn Fn()>) -> AnyView {
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            enter();
        }
    };
    view! {
        <label class="picker">
            <span>{label}</span>
            <input
                type="number"
                step="any"
                placeholder=move || hint.get()
                prop:value=move || text.get()
                on:change=move |event| text.set(event_target_value(&event))
                on:keyup=pressed
            />
        </label>
    }
    .into_any()
}
