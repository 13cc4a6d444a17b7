//! All about the selected event: its times, where it leads, why a gap is one, and the call stack.

use slowstep::{EventDetail, EventPlace, HostWork, RelatedEvent};

use super::axis::bounds;
use super::state::{State, range_of};
use crate::prelude::*;

/// The heading can cut a longer name.
const SHOWN_NAME: usize = 80;

pub(super) fn selected(state: State) -> AnyView {
    state.detail.view(move |detail| Option::as_ref(detail).map(|detail| described(state, detail)).into_any())
}

fn described(state: State, detail: &EventDetail) -> AnyView {
    let mut pairs = vec![(t!("column.rank"), Some(Value::Rank(detail.place.key.rank)))];
    pairs.extend(bounds(range_of(&detail.place)));
    let mut stack = None;
    for (label, value) in &detail.fields {
        match value {
            Value::Stack(lines) => stack = Some(call_stack(&label.text, lines, &detail.user_frames)),
            value => pairs.push((&label.text, Some(value.clone()))),
        }
    }
    let summary = view! {
        <div class="stack close" role="status">
            <p class="name full-name">{detail.name.clone()}</p>
            {figures("figures", pairs)}
            {detail.explanation.as_ref().map(|text| paragraph("explanation", &text.text))}
        </div>
    };
    let related = detail.related.iter().map(|related| way_to(state, related)).collect();
    let mut facts =
        vec![summary.into_any(), block("row related", related), host_work(state, &detail.host_work)];
    if detail.name.len() > SHOWN_NAME {
        let name = detail.name.clone();
        facts.push(fold(t!("timeline.whole-name").to_owned(), move || {
            code_block(t!("timeline.whole-name"), &name)
        }));
    }
    block("halves", [block("stack close", facts)].into_iter().chain(stack).collect())
}

fn way_to(state: State, related: &RelatedEvent) -> AnyView {
    let place = related.place;
    view! {
        <button title=related.name.clone() on:click=move |_| jump(state, place)>
            <span class="muted">{related.relation.text.clone()}</span> " " <span class="name">{related.name.clone()}</span>
        </button>
    }
    .into_any()
}

/// The details are built anew for the other event, so the focus goes where that is.
pub(super) fn jump(state: State, place: EventPlace) {
    state.focus_lanes();
    state.go_to(place);
}

fn host_work(state: State, rows: &[HostWork]) -> AnyView {
    if rows.is_empty() {
        return ().into_any();
    }
    let places: Vec<_> = rows.iter().map(|row| row.longest).collect();
    let table = DataTable::new(t!("timeline.meanwhile"), rows)
        .column(t!("timeline.meanwhile"), |row| row.name.clone())
        .column(t!("column.total"), |row| Value::Duration(row.time_us))
        .column(t!("column.share"), |row| Value::Ratio(row.share))
        .column(t!("timeline.own-code"), |row| row.frame.clone().map(Value::Name))
        .on_pick(Signal::stored(None), move |row| {
            places[row].into_iter().for_each(|place| jump(state, place))
        });
    block("meanwhile", vec![table.view()])
}

/// Whole, with the user's frames standing out.
fn call_stack(label: &str, lines: &str, user_frames: &[usize]) -> AnyView {
    let line = |(place, line): (usize, &str)| {
        view! { <li class:own=user_frames.contains(&place)>{line.to_owned()}</li> }.into_any()
    };
    let lines: Vec<_> = lines.lines().enumerate().map(line).collect();
    let list = view! { <ol class="call-stack" aria-label=label.to_owned()>{lines}</ol> };
    block("stack tight", vec![paragraph("caption", label), list.into_any()])
}
