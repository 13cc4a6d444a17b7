//! Critical path, host, stream, communication, idle and Python lanes of a few ranks, on one clock.

mod axis;
mod event;
mod keys;
mod kinds;
mod lanes;
mod layout;
mod marks;
mod movement;
mod pointer;
mod search;
mod state;
mod stretch;
mod sums;
mod tools;

use pointer::Pointer;
use state::{Panel, State};

use crate::prelude::*;

/// With the rank that an event is on, as many as fit on a screen.
const MOST_RANKS_BESIDE: usize = 1;

/// The address that marks `range_us` of `rank`'s own time, with other ranks to hold it against.
pub(super) fn show_on_timeline(route: Route, rank: u32, range_us: (f64, f64), beside: &[u32]) -> String {
    let others = beside.iter().filter(|other| **other != rank).take(MOST_RANKS_BESIDE);
    let ranks: Vec<String> = [&rank].into_iter().chain(others).map(u32::to_string).collect();
    let (from, to) = (format!("{:.3}", range_us.0), format!("{:.3}", range_us.1));
    route.on(Tab::Timeline).with("on", ranks.join(",")).with("from", from).with("to", to).href()
}

/// The address that shows these ranks, or the usual ones if there are none.
pub(super) fn ranks_on_timeline(route: Route, ranks: &[u32]) -> String {
    let (route, ranks) = (route.on(Tab::Timeline), Vec::from_iter(ranks.iter().map(u32::to_string)));
    if ranks.is_empty() { route.href() } else { route.with("on", ranks.join(",")).href() }
}

#[component]
pub(super) fn Timeline() -> impl IntoView {
    let shell = use_shell();
    if shell.is_saved() {
        return empty(t!("timeline.saved"));
    }
    if let Some(notice) = shell.report.get_untracked().as_deref().and_then(super::coverage::needs_profile) {
        return notice;
    }
    // Picking the rank that the report is already about brings no new report, and so no new view.
    let picked = memo(move || shell.route.with(|route| (route.capture, route.rank, route.selection.clone())));
    live(move || {
        picked.track();
        let state = untrack(State::new);
        let has_lanes = memo(move || state.drawn.get().map(|timeline| !timeline.available_ranks.is_empty()));
        let content = live(move || {
            has_lanes.get().map(|has_lanes| if has_lanes { panel(state) } else { empty(t!("timeline.none")) })
        });
        vec![state.drawn.status(), content]
    })
}

fn panel(state: State) -> AnyView {
    let pointer = Pointer::new(state);
    keys::listen(state);
    view! {
        <section class="card timeline" aria-label=t!("tab.timeline")>
            {tools::tools(state)}
            <div
                class="lanes"
                tabindex="0"
                role="group"
                aria-label=t!("timeline.help")
                node_ref=state.surface
                on:scroll=move |event| state.scrolled.set(event_target::<web_sys::Element>(&event).scroll_top().into())
                on:wheel=move |event| pointer.wheel(&event)
                on:pointerdown=move |event| pointer.press(&event)
                on:pointermove=move |event| pointer.drag(&event)
                on:pointerup=move |_| pointer.release()
                on:pointercancel=move |_| pointer.release()
                on:dblclick=move |_| state.fit_selection()
            >
                {block("ruler", vec![axis::ruler(state)])}
                {lanes::lanes(state)}
            </div>
            {block("row apart under-lanes", vec![kinds::key(state), stretch::actions(state)])}
            {without_events(state)}
            {details(state)}
        </section>
    }
    .into_any()
}

fn without_events(state: State) -> AnyView {
    let ranks = memo(move || {
        let timeline = state.drawn.get()?;
        let shown = timeline.ranks.iter().map(|rank| rank.rank);
        Some(Vec::from_iter(shown.filter(|rank| !timeline.available_ranks.contains(rank))))
    });
    live(move || {
        let ranks = ranks.get().filter(|ranks| !ranks.is_empty())?;
        Some(note(&t!("timeline.summaries-only", ranks = Value::Ranks(ranks))))
    })
}

/// The selected event or the measured stretch, whichever was asked for last.
fn details(state: State) -> AnyView {
    const PANELS: [Panel; 2] = [Panel::Event, Panel::Stretch];
    let present = memo(move || (state.selected.read().is_some(), state.measured.read().is_some()));
    let shown = memo(move || match present.get() {
        (true, true) => Some(state.panel.get()),
        (true, false) => Some(Panel::Event),
        (false, true) => Some(Panel::Stretch),
        (false, false) => None,
    });
    let choice = live(move || {
        let chosen = Signal::derive(move || usize::from(state.panel.get() == Panel::Stretch));
        let labels = [t!("timeline.selected"), t!("timeline.measured")];
        (present.get() == (true, true)).then(|| {
            segmented(t!("timeline.details"), &labels, chosen, move |at| state.panel.set(PANELS[at]))
        })
    });
    let content = live(move || match shown.get() {
        Some(Panel::Event) => event::selected(state),
        Some(Panel::Stretch) => stretch::measured(state),
        None => block("row hints", t!("timeline.help").split(" · ").map(note).collect()),
    });
    view! { <div class="event" class:open=move || shown.read().is_some()>{choice}{content}</div> }.into_any()
}
