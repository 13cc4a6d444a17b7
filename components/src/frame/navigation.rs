//! The tabs, and the pickers that hold for all of them.

use leptos::html::Nav;

use super::strip::steps_of;
use crate::prelude::*;

#[component]
pub(crate) fn Navigation() -> impl IntoView {
    let shell = use_shell();
    let route = shell.route;
    let tab = move |tab: Tab| {
        let href = move || route.get().on(tab).href();
        let current = move || (route.read().tab == tab).then_some("page");
        view! { <a href=href aria-current=current>{tab.title()}</a> }
    };
    let (tabs, current) = (NodeRef::<Nav>::new(), memo(move || route.read().tab));
    effect(move || {
        current.get();
        request_animation_frame(move || _ = centre_current(tabs));
    });
    let is_saved = memo(move || shell.report.with(|_| shell.is_saved()));
    // A memo, so that a picker keeps the focus while the report that it asked for comes in.
    let choices = |of: fn(&Report) -> Vec<String>| {
        memo(move || shell.report.read().as_deref().filter(|_| !is_saved.get()).map(of).unwrap_or_default())
    };
    let report = move || shell.report.get_untracked();
    let position = move |of: fn(&Report) -> &[u32], id: Option<u32>| {
        let report = shell.report.get();
        report
            .and_then(|report| of(&report).iter().position(|other| Some(*other) == id))
            .map_or(0, |at| at + 1)
    };
    let nth =
        move |of: fn(&Report) -> &[u32], index: usize| of(&*report()?).get(index.checked_sub(1)?).copied();

    let capture = Signal::derive(move || route.read().capture.unwrap_or(0));
    let rank = Signal::derive(move || position(ranks, route.read().rank));
    let step = Signal::derive(move || position(steps, route.read().selection.step));
    let pick_capture = move |index| {
        let capture = (index > 0).then_some(index);
        shell.go(|route| {
            *route = Route {
                capture,
                rank: None,
                selection: Selection::default(),
                step_time_us: None,
                ..route.clone()
            }
        });
    };
    let pick_rank = move |index| {
        shell.go(|route| {
            route.rank = nth(ranks, index);
            // The timeline would stay on the ranks that a link named.
            route.details.retain(|(name, _)| !["on", "from", "to"].contains(name));
        });
    };
    let pick_step = move |index| shell.pick(Selection::of_steps(nth(steps, index).as_slice()));
    view! {
        <div class="navigation">
            <nav class="tabs" aria-label=t!("tab.label") node_ref=tabs>{Vec::from(Tab::ALL.map(tab))}</nav>
            <div class="pickers">
                {live(move || is_saved.get().then(|| note(t!("picker.saved"))))}
                {picker(t!("picker.capture"), choices(capture_choices).into(), capture, pick_capture)}
                {picker(t!("picker.rank"), choices(rank_choices).into(), rank, pick_rank)}
                {picker(t!("picker.step"), choices(step_choices).into(), step, pick_step)}
            </div>
        </div>
    }
}

/// Where the tabs do not fit, they scroll.
fn centre_current(tabs: NodeRef<Nav>) -> Option<()> {
    let tabs = tabs.try_get_untracked()??;
    let middle = |area: web_sys::DomRect| area.left() + area.width() / 2.0;
    let current = tabs.query_selector("[aria-current]").ok()??.get_bounding_client_rect();
    tabs.scroll_by_with_x_and_y(middle(current) - middle(tabs.get_bounding_client_rect()), 0.0);
    Some(())
}

fn ranks(report: &Report) -> &[u32] {
    &report.coverage.ranks
}

/// Those that the strip cannot offer, since the input does not time them.
fn steps(report: &Report) -> &[u32] {
    if steps_of(report).is_empty() { &report.coverage.steps } else { &[] }
}

fn capture_choices(report: &Report) -> Vec<String> {
    let captures = report.coverage.captures.iter();
    captures
        .map(|one| t!("picker.capture-choice", path = Value::Path(one.path.clone()), ranks = one.rank_count))
        .collect()
}

fn rank_choices(report: &Report) -> Vec<String> {
    with_default(t!("picker.rank-auto"), ranks(report), rank_name)
}

fn step_choices(report: &Report) -> Vec<String> {
    with_default(t!("picker.all-steps"), steps(report), step_name)
}

/// With one rank or step there is nothing to choose.
fn with_default(default: &str, ids: &[u32], name: fn(u32) -> String) -> Vec<String> {
    if ids.len() < 2 {
        return Vec::new();
    }
    [default.to_owned()].into_iter().chain(ids.iter().copied().map(name)).collect()
}
