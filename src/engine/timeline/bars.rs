//! Reduces the visible events of a lane to a few bars a pixel, in time that follows the pixels and not the events.

use std::ops::Range;

use super::detail::unnamed;
use super::shown::ShownRank;
use crate::analysis::lanes::{Event, Track};
use crate::api::{Bar, Lane, RankTimeline, TimelineQuery};
use crate::model::{Nanos, Span, micros};
use crate::text::{Language, Text, Value, text};

const WIDEST: u32 = 8192;
/// An event narrower than this many pixels joins its neighbours.
const OWN_BAR_PIXELS: Nanos = 2;
/// Bars whose events fill them this nearly alike are drawn as one.
const ALIKE_PERCENT: u8 = 15;
const LABEL_PIXELS: Nanos = 16;
const LONGEST_LABEL: usize = 120;

pub(super) fn draw(
    shown: &ShownRank,
    range_us: (f64, f64),
    query: &TimelineQuery,
    language: Language,
) -> RankTimeline {
    let window = Span::new(shown.own_time(range_us.0), shown.own_time(range_us.1));
    let pixel = (window.duration() / Nanos::from(query.pixels.clamp(1, WIDEST))).max(1);
    let all = &shown.lanes.lanes;
    let lane = |place: usize| {
        let events = &all[place].events;
        let bar = |run: Range<usize>| {
            let first = events[run.start];
            let span = shown.span(first).hull(shown.span(events[run.end - 1]));
            let (start_us, end_us) = shown.on_axis(span);
            let labelled = run.len() == 1 && span.duration() >= pixel.saturating_mul(LABEL_PIXELS);
            let name = || match shown.name(first) {
                Some(name) => shown.rank.strings[name].chars().take(LONGEST_LABEL).collect(),
                None => unnamed(shown, first).render(language),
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
        let mut label = opens_track.then(|| label(all[place].track));
        label.iter_mut().for_each(|label| label.translate(language));
        Lane { label, bars: joined(runs(shown, events, window, pixel).into_iter().map(bar), micros(pixel)) }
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

fn runs(shown: &ShownRank, events: &[Event], window: Span, pixel: Nanos) -> Vec<Range<usize>> {
    let cell = pixel.saturating_mul(OWN_BAR_PIXELS);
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
fn joined(bars: impl Iterator<Item = Bar>, pixel_us: f64) -> Vec<Bar> {
    let is_narrow =
        |bar: &Bar| bar.count > 1 || bar.end_us - bar.start_us <= pixel_us * OWN_BAR_PIXELS as f64;
    let mut joined: Vec<Bar> = Vec::new();
    for bar in bars {
        let touches = |last: &&mut Bar| {
            let alike = is_narrow(last)
                && is_narrow(&bar)
                && (last.kind, last.part, last.matched) == (bar.kind, bar.part, bar.matched);
            alike
                && last.filled.abs_diff(bar.filled) <= ALIKE_PERCENT
                && bar.start_us - last.end_us < pixel_us / 2.0
        };
        match joined.last_mut().filter(touches) {
            Some(last) => (last.end_us, last.count) = (bar.end_us, last.count + bar.count),
            None => joined.push(bar),
        }
    }
    joined
}

fn label(track: Track) -> Text {
    match track {
        Track::Thread(number) => text!("timeline.thread", number = number),
        Track::Stream(Some(stream)) => text!("timeline.stream", stream = Value::Id(stream.into())),
        Track::Stream(None) => text!("timeline.device"),
        Track::Collectives => text!("timeline.collectives"),
        Track::Tasks => text!("timeline.tasks"),
        Track::Idle => text!("timeline.idle"),
        Track::Path => text!("timeline.path"),
    }
}
