//! Reduces the visible events of a lane to a few bars a pixel, in time that follows the pixels and not the events.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::names::{Name, short_name, track_label};
use super::shown::ShownRank;
use crate::analysis::lanes::{Event, Track};
use crate::api::{Bar, Lane, RankTimeline, TimelineQuery};
use crate::model::{Nanos, Span, micros};
use crate::text::Language;

const WIDEST: u32 = 8192;
/// An event narrower than this many pixels joins its neighbours. Python has dozens of rows, so it is coarser.
const OWN_BAR_PIXELS: Nanos = 2;
const OWN_FRAME_PIXELS: Nanos = 6;
/// Bars whose events fill them this nearly alike are drawn as one.
const ALIKE_PERCENT: u8 = 15;

pub(super) fn draw(
    shown: &ShownRank,
    range_us: (f64, f64),
    query: &TimelineQuery,
    language: Language,
) -> RankTimeline {
    let window = shown.window(range_us);
    let pixel = (window.duration() / Nanos::from(query.pixels.clamp(1, WIDEST))).max(1);
    let all = &shown.lanes.lanes;
    let mut names = FxHashMap::default();
    let lane = |place: usize| {
        let is_python = matches!(all[place].track, Track::Python(_));
        let events = if is_python && !query.python_frames { &[] } else { &all[place].events[..] };
        let cell = pixel.saturating_mul(if is_python { OWN_FRAME_PIXELS } else { OWN_BAR_PIXELS });
        let bar = |run: Range<usize>| {
            let first = events[run.start];
            let span = shown.span(first).hull(shown.span(events[run.end - 1]));
            let (start_us, end_us) = shown.on_axis(span);
            let labelled = run.len() == 1 && span.duration() > cell;
            let name = || match first {
                Event::Collective(_) => short_name(shown, first, language),
                _ => {
                    let known = names.entry(Name::of(&shown.rank, first));
                    known.or_insert_with(|| short_name(shown, first, language)).clone()
                }
            };
            let matched = shown.matches.get(place).map_or(&[][..], Vec::as_slice);
            let next_match = matched.get(matched.partition_point(|&at| (at as usize) < run.start));
            let percent = shown.busy(place, &run).saturating_mul(100).checked_div(span.duration());
            Bar {
                start_us,
                end_us,
                kind: shown.kind(events[run.start.midpoint(run.end)]),
                part: (all[place].track == Track::Path).then(|| shown.part(&run)).flatten(),
                count: run.len() as u32,
                filled: percent.map_or(100, |percent| percent.clamp(0, 100) as u8),
                index: run.start as u32,
                name: labelled.then(name),
                matched: next_match.is_some_and(|&at| (at as usize) < run.end),
            }
        };
        let opens_track = place == 0 || all[place - 1].track != all[place].track;
        let mut label = opens_track.then(|| track_label(all[place].track));
        label.iter_mut().for_each(|label| label.translate(language));
        let bars = joined(runs(shown, events, window, cell).into_iter().map(bar), micros(cell));
        Lane { label, event_count: all[place].events.len(), bars }
    };
    let step = |step: &crate::analysis::steps::StepFacts| {
        let (start_us, end_us) =
            shown.on_axis(step.window().filter(|span| span.clip(window).duration() > 0)?);
        Some((step.id?, start_us, end_us))
    };
    RankTimeline {
        rank: shown.rank.id,
        shift_us: shown.shift_us,
        steps: shown.steps.iter().filter_map(step).collect(),
        lanes: (0..all.len()).map(lane).collect(),
    }
}

fn runs(shown: &ShownRank, events: &[Event], window: Span, cell: Nanos) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut next = events.partition_point(|&event| shown.span(event).end < window.start);
    while let Some(first) =
        events.get(next).map(|&event| shown.span(event)).filter(|span| span.start <= window.end)
    {
        // Events do not overlap, so those that end within one cell are all narrow.
        let cell_end = first.start.saturating_add(cell);
        let count = events[next..].partition_point(|&event| shown.span(event).end <= cell_end).max(1);
        runs.push(next..next + count);
        next += count;
    }
    runs
}

/// Joins narrow bars that would look like one, so that a dense lane is a few bars and not one a pixel.
fn joined(bars: impl Iterator<Item = Bar>, cell_us: f64) -> Vec<Bar> {
    let is_narrow = |bar: &Bar| bar.name.is_none();
    let mut joined: Vec<Bar> = Vec::new();
    for bar in bars {
        let touches = |last: &&mut Bar| {
            let alike = is_narrow(last)
                && is_narrow(&bar)
                && (last.kind, last.part, last.matched) == (bar.kind, bar.part, bar.matched);
            alike
                && last.filled.abs_diff(bar.filled) <= ALIKE_PERCENT
                && bar.start_us - last.end_us < cell_us / 4.0
        };
        match joined.last_mut().filter(touches) {
            Some(last) => (last.end_us, last.count) = (bar.end_us, last.count + bar.count),
            None => joined.push(bar),
        }
    }
    joined
}
