//! The strip of all steps, and the other ways to select a part of the capture. It outlives each report, so that the
//! focus stays where the user is selecting.

mod bars;
mod cuts;
mod picking;

use slowstep::report::{ListedStep, Phase};

use crate::prelude::*;

#[component]
pub(crate) fn Strip() -> impl IntoView {
    let shell = use_shell();
    let report = shell.report;
    // A saved report has a selection of its own, which the address does not repeat.
    let current = memo(move || match shell.route.read().selection.clone() {
        asked if asked.is_empty() => report.read().as_deref().map(Selection::in_report).unwrap_or_default(),
        asked => asked,
    });
    let count = memo(move || report.read().as_deref().map_or(0, |report| steps_of(report).len()));
    let is_saved = memo(move || report.with(|_| shell.is_saved()));
    let can_cut =
        memo(move || !is_saved.get() && report.read().as_deref().and_then(cuts::extent_us).is_some());
    let is_hidden = move || {
        matches!(shell.route.read().tab, Tab::Sql | Tab::Coverage)
            || count.get() == 0 && (is_saved.get() || !can_cut.get() && current.read().is_empty())
    };

    let groups = memo(move || report.read().as_deref().map(groups).unwrap_or_default());
    let has_steps = memo(move || count.get() > 0);
    let buttons = live(move || {
        let selects = (!is_saved.get()).then_some(current);
        groups.get().into_iter().map(|group| choice(group, selects)).collect::<Vec<_>>()
    });
    let everything = live(move || {
        let label = if has_steps.get() { t!("strip.all") } else { t!("strip.whole") };
        (!is_saved.get()).then(|| toggle(label.into_any(), Selection::default(), current))
    });
    let is_cut = memo(move || current.read().is_cut());
    let is_open = RwSignal::new(false);
    effect(move || {
        if is_cut.get() {
            is_open.set(true);
        }
    });
    view! {
        <section class="strip" aria-label=t!("strip.label") hidden=is_hidden>
            <div class="choices">
                {everything}
                {buttons}
                <button
                    class="quiet opens-menu"
                    hidden=move || !can_cut.get()
                    aria-expanded=move || is_open.get().to_string()
                    on:click=move |_| is_open.update(|is_open| *is_open = !*is_open)
                >
                    {t!("strip.cuts")}
                </button>
            </div>
            <div class="steps" hidden=move || !has_steps.get()>
                {live(move || picking::steps(current, is_saved.get()))}
            </div>
            {live(move || (is_open.get() && can_cut.get()).then(|| cuts::tools(current)))}
        </section>
    }
}

/// The steps that the strip draws. With one there is nothing to choose.
pub(super) fn steps_of(report: &Report) -> &[ListedStep] {
    if report.step_list.len() > 1 { &report.step_list } else { &[] }
}

/// A phase, or its replayed or its eager steps, and how many steps that is.
type Group = (Phase, Option<bool>, u32);

fn groups(report: &Report) -> Vec<Group> {
    let phases = report.phases.iter().filter(|_| !steps_of(report).is_empty());
    let groups = phases.flat_map(|phase| {
        let modes = phase.modes.iter().map(|mode| (phase.name, mode.graph, mode.steps));
        [(phase.name, None, phase.steps)].into_iter().chain(modes)
    });
    groups.collect()
}

/// The buttons are the strip's legend too. Where nothing can be selected, that is all they are.
fn choice((phase, graph, count): Group, current: Option<Memo<Selection>>) -> AnyView {
    let (mark, name) = match graph {
        None => (swatch(Hue::of_phase(phase)), phase_name(phase).to_owned()),
        Some(true) => (().into_any(), group_name(phase, graph)),
        Some(false) => (view! { <i class="eager"></i> }.into_any(), group_name(phase, graph)),
    };
    let label = view! { {mark} {name} " " <small>{show(&Value::Count(count.into()))}</small> };
    match current {
        Some(current) => toggle(label.into_any(), Selection::of_phase(phase, graph), current),
        None => view! { <span>{label}</span> }.into_any(),
    }
}

fn toggle(label: AnyView, selection: Selection, current: Memo<Selection>) -> AnyView {
    let (shell, own) = (use_shell(), selection.clone());
    let pressed = move || (*current.read() == own).to_string();
    view! { <button aria-pressed=pressed on:click=move |_| shell.pick(selection.clone())>{label}</button> }
        .into_any()
}
