//! Sums what a stretch holds, by kind and by name. It goes by the rank's tables, so what is not drawn counts too.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::names::Name;
use super::shown::ShownRank;
use crate::analysis::lanes::Event;
use crate::analysis::statistics::fraction;
use crate::api::{BarKind, EventSum, KindSum, RankMeasurement};
use crate::model::{Nanos, Span, micros};
use crate::text::Language;

const MOST_NAMES: usize = 200;
const KINDS: [BarKind; 11] = {
    use BarKind::*;
    [Kernel, Collective, Wait, Transfer, Copy, Idle, Host, Stall, Module, Python, Library]
};

pub(super) fn measure(shown: &ShownRank, range_us: (f64, f64), language: Language) -> RankMeasurement {
    let (events, window) = (&shown.lanes.events, shown.window(range_us));
    let mut by_kind: FxHashMap<BarKind, Vec<Event>> = FxHashMap::default();
    for event in events.all().filter(|&event| events.is_in(event, window)) {
        by_kind.entry(shown.kind(event)).or_default().push(event);
    }
    let recorded = window.clip(events.recorded);
    let parts = shown.activity.breakdown(recorded);
    let sum = |kind| Some(kind_sum(shown, kind, by_kind.remove(&kind)?, window, language));
    RankMeasurement {
        rank: shown.rank.id,
        computing_us: micros(parts.computing),
        exposed_communication_us: micros(parts.exposed_communication),
        exposed_copy_us: micros(parts.exposed_copy),
        idle_us: micros(parts.free),
        unrecorded_us: micros(window.duration() - recorded.duration()),
        kinds: KINDS.into_iter().filter_map(sum).collect(),
    }
}

fn kind_sum(
    shown: &ShownRank,
    kind: BarKind,
    mut events: Vec<Event>,
    window: Span,
    language: Language,
) -> KindSum {
    events.sort_by_key(|&event| shown.span(event).start);
    let (mut all, mut names) = (Tally::default(), Vec::<(String, Tally)>::new());
    // The instances of a template share a short name, and so a row.
    let (mut rows, mut rows_by_text) = (FxHashMap::default(), FxHashMap::default());
    for event in events {
        let row = *rows.entry(Name::shared(&shown.rank, event)).or_insert_with_key(|name| {
            *rows_by_text.entry(name.short(shown, event, language)).or_insert_with_key(|text| {
                names.push((text.clone(), Tally::default()));
                names.len() - 1
            })
        });
        let span = shown.span(event).clip(window);
        all.add(event, span);
        names[row].1.add(event, span);
    }
    names.sort_by(|a, b| (Reverse(a.1.total), &a.0).cmp(&(Reverse(b.1.total), &b.0)));
    let sum = |tally: &Tally| EventSum {
        count: tally.count,
        total_us: micros(tally.total),
        share: fraction(tally.covered, window.duration()),
        longest: tally.longest.and_then(|(_, event)| shown.locate(event)),
    };
    KindSum {
        kind,
        sum: sum(&all),
        names_omitted: names.len().saturating_sub(MOST_NAMES),
        names: names.into_iter().take(MOST_NAMES).map(|(name, tally)| (name, sum(&tally))).collect(),
    }
}

#[derive(Default)]
struct Tally {
    count: u64,
    total: Nanos,
    /// The time in which at least one ran, and when the last ended.
    covered: Nanos,
    end: Option<Nanos>,
    longest: Option<(Nanos, Event)>,
}

impl Tally {
    /// Events come by start.
    fn add(&mut self, event: Event, span: Span) {
        let new = Span::new(self.end.map_or(span.start, |end| end.max(span.start)), span.end);
        let own = if matches!(event, Event::Call(_)) { new } else { span };
        self.count += 1;
        self.total = self.total.saturating_add(own.duration());
        (self.covered, self.end) = (self.covered.saturating_add(new.duration()), Some(new.end));
        if self.longest.is_none_or(|(longest, _)| longest < span.duration()) {
            self.longest = Some((span.duration(), event));
        }
    }
}
