//! Explains an idle gap: what ended it, and what the host did meanwhile.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::meanwhile::host_times;
use super::names::short_name;
use super::short_names;
use super::shown::ShownRank;
use super::stack::Stack;
use crate::analysis::lanes::Event;
use crate::analysis::statistics::fraction;
use crate::api::HostWork;
use crate::model::{CallId, Nanos, Span, micros, total};
use crate::text::{Language, Text, Value, text};

const MOST_NAMES: usize = 8;

pub(super) struct Gap<'a> {
    shown: &'a ShownRank,
    span: Span,
    /// The device work that ended it, and that work's launch.
    pub next: Option<Event>,
    pub launch: Option<CallId>,
    /// For each name its time and its longest call, longest first. `None` stands for the time without a call.
    names: Vec<(Nanos, Option<CallId>)>,
}

impl<'a> Gap<'a> {
    pub fn of(shown: &'a ShownRank, span: Span) -> Self {
        let rank = &shown.rank;
        let next = Event::device_work(rank).find(|&work| shown.span(work).start == span.end);
        let launch = next.and_then(|next| next.launch(rank));
        let mut calls = Vec::from_iter(host_times(shown, span, launch));
        let order =
            |&(call, time): &(Option<CallId>, Nanos)| (Reverse(time), call.map(|id| rank.host.span(id)));
        calls.sort_by_key(order);
        let (mut names, mut places) = (Vec::new(), FxHashMap::default());
        for (call, time) in calls {
            let place = *places.entry(call.map(|id| rank.host.get(id).name)).or_insert_with(|| {
                names.push((0, call));
                names.len() - 1
            });
            names[place].0 = time.saturating_add(names[place].0);
        }
        names.sort_by_key(|&(time, _)| Reverse(time));
        Self { shown, span, next, launch, names }
    }

    /// The call that accounts for most of the gap, unless most of it has none.
    pub fn longest_call(&self) -> Option<CallId> {
        self.names.first()?.1
    }

    pub fn explanation(&self, language: Language) -> Text {
        let Some(next) = self.next else { return text!("timeline.gap.last") };
        let name = Value::name(short_name(self.shown, next, language));
        let Some(launch) = self.launch else { return text!("timeline.gap.unlinked", name = name) };
        let launched = self.shown.rank.host.span(launch).end.min(self.span.end);
        let (starved, queued) =
            (launched.saturating_sub(self.span.start), self.span.end.saturating_sub(launched));
        if starved >= queued {
            text!("timeline.gap.starved", name = name, time = Value::nanos(starved))
        } else {
            text!("timeline.gap.queued", name = name, time = Value::nanos(queued))
        }
    }

    /// Empty for a profile without the host's calls.
    pub fn host_work(&self, language: Language) -> Vec<HostWork> {
        let rank = &self.shown.rank;
        if rank.host.is_empty() {
            return Vec::new();
        }
        let row = |mut name: Value, time: Nanos, call: Option<CallId>| {
            name.translate(language);
            HostWork {
                name,
                time_us: micros(time),
                share: fraction(time, self.span.duration()),
                frame: call.and_then(|call| Stack::of(rank, call).user_frame()).map(short_names::of_call),
                longest: call.and_then(|call| self.shown.locate(Event::Call(call))),
            }
        };
        let named = |&(time, call): &(Nanos, Option<CallId>)| {
            let name = call.map(|id| Value::name(short_name(self.shown, Event::Call(id), language)));
            row(name.unwrap_or_else(|| text!("timeline.gap.no-call").into()), time, call)
        };
        let (longest, rest) = self.names.split_at(self.names.len().min(MOST_NAMES));
        let others = (!rest.is_empty()).then(|| {
            let name = text!("timeline.gap.others", count = rest.len());
            row(name.into(), total(rest.iter().map(|&(time, _)| time)), None)
        });
        longest.iter().map(named).chain(others).collect()
    }
}
