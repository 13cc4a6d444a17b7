//! Critical path, host, stream, communication and idle lanes of a few ranks, on one clock.

mod gestures;
mod lanes;
mod state;
mod tools;

use leptos::html::Div;
use slowstep::EventDetail;

use state::State;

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
    let state = State::new();
    let has_lanes = memo(move || state.drawn.get().map(|timeline| !timeline.available_ranks.is_empty()));
    let content = live(move || {
        has_lanes.get().map(|has_lanes| if has_lanes { panel(state) } else { empty(t!("timeline.none")) })
    });
    view! {
        {state.drawn.status()}
        {content}
    }
}

fn panel(state: State) -> AnyView {
    let surface = NodeRef::<Div>::new();
    let key = [
        (Hue::Host, t!("timeline.host")),
        (Hue::Muted, t!("timeline.stall")),
        (Hue::Launch, t!("timeline.launch")),
        (Hue::Computing, t!("part.computing")),
        (Hue::Copy, t!("operators.copies")),
        (Hue::Communication, t!("timeline.collective")),
        (Hue::Waiting, t!("part.waiting")),
        (Hue::Transfer, t!("part.transfer")),
        (Hue::Idle, t!("timeline.idle")),
    ];
    let pointer = gestures::Pointer::new(state, surface);
    gestures::listen_to_keys(state, surface);
    let selection = move || state.detail.get().and_then(|detail| Option::as_ref(&detail).map(event_detail));
    view! {
        <section class="card timeline" aria-label=t!("tab.timeline")>
            {tools::tools(state)}
            <div
                class="lanes"
                tabindex="0"
                role="group"
                aria-label=t!("timeline.help")
                node_ref=surface
                on:wheel=move |event| pointer.wheel(&event)
                on:pointerdown=move |event| pointer.press(&event)
                on:pointermove=move |event| pointer.drag(&event)
                on:dblclick=move |_| state.fit_selection()
            >
                {block("ruler", vec![lanes::ruler(state)])}
                {lanes::lanes(state)}
            </div>
            {legend(key.map(|(hue, label)| (hue, label, String::new())))}
            <div class="event" aria-live="polite">{live(move || selection().unwrap_or_else(|| note(t!("timeline.help"))))}</div>
        </section>
    }
    .into_any()
}

fn event_detail(detail: &EventDetail) -> AnyView {
    let mut pairs = vec![(t!("column.rank"), Some(Value::Rank(detail.place.key.rank)))];
    let mut stack = None;
    for (label, value) in &detail.fields {
        match value {
            Value::Stack(lines) => stack = Some(code_block(&label.text, lines)),
            value => pairs.push((&label.text, Some(value.clone()))),
        }
    }
    let facts = vec![paragraph("name full-name", &detail.name.replace('`', "'")), figures("figures", pairs)];
    block("halves", [block("stack close", facts)].into_iter().chain(stack).collect())
}
