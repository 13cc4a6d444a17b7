//! What a user asks of the timeline: a stretch's sums, a gap's cause, an event's launch, and a Chrome trace.

mod chrome_trace;
mod events;
mod gaps;
mod measuring;

use slowstep::{Analysis, Bar, BarKind, EventDetail, EventKey, InputFile, Options, TimelineQuery};

use crate::gpu::trace::Trace;
use crate::support::in_memory;

fn open(files: Vec<InputFile>) -> Analysis {
    Analysis::open(files, &Options::default()).unwrap()
}

fn open_trace(trace: &Trace) -> Analysis {
    open(in_memory([("trace.json", trace.json())]))
}

fn over(range_us: Option<(f64, f64)>) -> TimelineQuery {
    let mut query = TimelineQuery::default();
    (query.range_us, query.pixels, query.python_frames) = (range_us, 8000, true);
    query
}

/// The first shown rank's bars of this kind, over the whole capture.
fn bars(analysis: &mut Analysis, kind: BarKind) -> Vec<(EventKey, Bar)> {
    let extent_us = analysis.timeline(&over(None)).unwrap().extent_us;
    let rank = analysis.timeline(&over(Some(extent_us))).unwrap().ranks.remove(0);
    let keyed = (0..).zip(rank.lanes).flat_map(|(lane, own)| {
        own.bars.into_iter().map(move |bar| (EventKey { rank: rank.rank, lane, index: bar.index }, bar))
    });
    keyed.filter(|(_, bar)| bar.kind == kind).collect()
}

fn names(analysis: &mut Analysis, kind: BarKind) -> Vec<String> {
    bars(analysis, kind).into_iter().filter_map(|(_, bar)| bar.name).collect()
}

/// The first event whose name holds `search`.
fn found(analysis: &mut Analysis, search: &str) -> EventDetail {
    let mut query = over(None);
    query.search = search.into();
    let place = analysis.timeline_search(&query, 0).unwrap().found.unwrap_or_else(|| panic!("no {search}"));
    analysis.timeline_event(place.key).unwrap()
}

fn related(detail: &EventDetail) -> Vec<(&str, &str)> {
    let relations = detail.related.iter();
    relations.map(|it| (it.relation.key.trim_start_matches("timeline.relation."), &*it.name)).collect()
}

fn stack(detail: &EventDetail) -> Vec<String> {
    detail.fields.last().unwrap().1.format(Default::default()).lines().map(str::to_owned).collect()
}
