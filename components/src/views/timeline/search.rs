//! The search field, and the way from match to match. The address's `find` fills it.

use leptos::ev::KeyboardEvent;
use slowstep::requests::FindEvent;

use super::state::{State, query};
use crate::prelude::*;

pub(super) fn search(state: State) -> AnyView {
    // Which match of which search is shown; none while typing, so that the view does not jump.
    let visited = remembered("timeline.match", Lasts::Selection, None::<(String, usize)>);
    let nth = memo(move || visited.get().filter(|(of, _)| *of == *state.search.read()).map(|(_, nth)| nth));
    // Not for the match that the view was left on, which the user may have moved away from.
    let follows = StoredValue::new(false);
    let visit = move |nth: usize| {
        follows.set_value(true);
        visited.set(Some((state.search.get_untracked(), nth)));
    };
    follow_address(state, move || visit(0));
    let result = remote(move || {
        visited.track();
        let mut query = query(state.ranks.get(), None);
        query.search = state.search.get();
        (!query.search.trim().is_empty()).then(|| FindEvent { query, nth: nth.get().unwrap_or(0) })
    });
    effect(move || {
        let found = result.get().and_then(|result| result.found);
        found.filter(|_| follows.get_value() && nth.get_untracked().is_some()).inspect(|it| state.go_to(*it));
    });
    let go = move |forward: bool| {
        let total = result.get_untracked().map_or(0, |result| result.total).max(1);
        let next = |nth: usize| (nth + if forward { 1 } else { total - 1 }) % total;
        visit(nth.get_untracked().map_or(if forward { 0 } else { total - 1 }, next));
    };
    let count = live(move || {
        let total = result.get()?.total;
        Some(match nth.get().and_then(|nth| nth.checked_rem(total)) {
            Some(nth) => t!("timeline.match", nth = nth + 1, count = total),
            None => t!("timeline.matches", count = total),
        })
    });
    let has_matches = memo(move || result.get().is_some_and(|result| result.total > 0));
    let steps = live(move || {
        has_matches.get().then(|| {
            vec![
                button("", t!("timeline.previous"), move || go(false)),
                button("", t!("timeline.next"), move || go(true)),
            ]
        })
    });
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            go(!event.shift_key());
        }
    };
    view! {
        <div class="row" role="search">
            <span on:keydown=pressed>{search_field(t!("timeline.search"), state.search)}</span>
            <span class="note" role="status">{count}</span>
            {steps}
        </div>
    }
    .into_any()
}

/// A link's search opens on its first match, unless it marks a stretch too. It leaves the address once it is edited.
fn follow_address(state: State, visit_first: impl Fn() + 'static) {
    let shell = use_shell();
    let linked = memo(move || shell.route.read().detail::<String>("find"));
    effect(move || {
        let Some(find) = linked.get() else { return };
        state.search.set(find);
        if shell.route_now().detail::<f64>("from").is_none() {
            visit_first();
        }
    });
    effect(move || {
        let typed = state.search.get();
        if linked.get_untracked().is_some_and(|find| find != typed) {
            let mut route = shell.route_now();
            route.details.retain(|(name, _)| *name != "find");
            shell.navigate(route);
        }
    });
}
