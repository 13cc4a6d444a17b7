//! The bar above the lanes: search, which ranks and rows, and zoom.

use super::layout::{PYTHON, has_track};
use super::movement::ZOOM_STEP;
use super::search::search;
use super::state::State;
use crate::prelude::*;

/// As many as the worker holds at once.
const MOST_RANKS: usize = 8;

pub(super) fn tools(state: State) -> AnyView {
    let has_python = memo(move || state.drawn.get().is_some_and(|timeline| has_track(&timeline, PYTHON)));
    let python = move || checkbox(t!("timeline.python"), state.python.into(), move |on| state.python.set(on));
    let rows = vec![
        live(move || has_python.get().then(python)),
        checkbox(t!("timeline.expand"), state.expanded.into(), move |on| state.expanded.set(on)),
    ];
    let zoom = vec![
        button("", t!("timeline.zoom-in"), move || state.zoom(ZOOM_STEP.powi(-2), 0.5)),
        button("", t!("timeline.zoom-out"), move || state.zoom(ZOOM_STEP.powi(2), 0.5)),
        button("", t!("timeline.fit-all"), move || state.fit_all()),
    ];
    block("row apart", vec![row(vec![search(state), ranks(state)]), row(vec![row(rows), row(zoom)])])
}

fn ranks(state: State) -> AnyView {
    let shell = use_shell();
    let list = move |of: fn(&slowstep::Timeline) -> Vec<u32>| {
        memo(move || state.drawn.get().map(|timeline| of(&timeline)).unwrap_or_default())
    };
    let shown = list(|timeline| timeline.ranks.iter().map(|rank| rank.rank).collect());
    let others = list(|timeline| {
        let is_shown = |id: &u32| timeline.ranks.iter().any(|rank| rank.rank == *id);
        let has_room = timeline.ranks.len() < MOST_RANKS;
        timeline.available_ranks.iter().copied().filter(|id| has_room && !is_shown(id)).collect()
    });
    let show = move |ranks: Vec<u32>| {
        // A marked stretch is in the first rank's own time, and goes with that rank.
        let keeps_mark = state.ranks.read_untracked().first() == ranks.first();
        let route = if keeps_mark { shell.route_now() } else { shell.route_now().on(Tab::Timeline) };
        state.focus_lanes();
        shell.navigate(route.with("on", ranks.iter().map(u32::to_string).collect::<Vec<_>>().join(",")));
    };
    let chip = move |rank: u32| {
        let hide = move || show(shown.get_untracked().into_iter().filter(|other| *other != rank).collect());
        button("chip", &format!("✕ {}", rank_name(rank)), hide)
    };
    let chips = live(move || {
        shown.with(|shown| (shown.len() > 1).then(|| shown.iter().copied().map(chip).collect::<Vec<_>>()))
    });
    let choices = Signal::derive(move || {
        ["…".to_owned()].into_iter().chain(others.get().into_iter().map(rank_name)).collect()
    });
    let add = move |index: usize| {
        let added = index.checked_sub(1).and_then(|index| others.read_untracked().get(index).copied());
        show(shown.get_untracked().into_iter().chain(added).collect());
    };
    let adder =
        live(move || others.with(|_| picker(t!("timeline.add-rank"), choices, Signal::stored(0), add)));
    row(vec![chips, adder])
}
