//! Describes one selected event, with the ways to its launch or to what it launched.

use super::facts::facts;
use super::gap::Gap;
use super::names::{Name, short_name};
use super::shown::ShownRank;
use super::stack::Stack;
use crate::analysis::lanes::Event;
use crate::api::{EventDetail, EventKey, EventPlace, RelatedEvent};
use crate::model::{CallId, CallKind, RowId, total};
use crate::text::{Language, Value, text};

const MOST_ARROWS: usize = 64;
/// Of what one call launched.
const MOST_RELATED: usize = 3;

pub(super) fn detail(shown: &ShownRank, key: EventKey, language: Language) -> Option<EventDetail> {
    let place = shown.place(key.lane as usize, key.index as usize)?;
    let event = shown.lanes.lanes[key.lane as usize].events[key.index as usize];
    let detail = EventDetail {
        name: Name::of(&shown.rank, event).value(shown).render(language),
        place,
        fields: Vec::new(),
        arrows: Vec::new(),
        related: Vec::new(),
        user_frames: Vec::new(),
        explanation: None,
        host_work: Vec::new(),
    };
    let mut draft = Draft { shown, language, detail };
    draft.field("time", Value::nanos(shown.span(event).duration()));
    facts(&shown.rank, event).into_iter().for_each(|(column, value)| draft.field(column, value));
    match event {
        Event::Call(call) => draft.call(call),
        Event::Gap(_) => draft.gap(&Gap::of(shown, shown.span(event))),
        Event::Task(index) => {
            let whole = shown.rank.communication.tasks.get(index as usize).collective;
            draft.relate("part-of", Event::Collective(whole.index() as u32));
        }
        Event::Kernel(_) | Event::Copy(_) | Event::Collective(_) => draft.device_work(event),
        Event::Path(_) => {}
    }
    Some(draft.detail)
}

struct Draft<'a> {
    shown: &'a ShownRank,
    language: Language,
    detail: EventDetail,
}

impl Draft<'_> {
    fn device_work(&mut self, work: Event) {
        let (shown, host) = (self.shown, &self.shown.rank.host);
        let Some(launch) = work.launch(&shown.rank) else { return };
        let queued = shown.span(work).start.saturating_sub(host.span(launch).end);
        if queued > 0 {
            self.field("timeline.queued", Value::nanos(queued));
        }
        self.launch_of(work);
        let operator = host.lineage(launch).find(|id| host.kind[id.index()] == CallKind::Operator);
        if let Some(operator) = operator.filter(|&operator| operator != launch) {
            self.relate("operator", Event::Call(operator));
        }
        self.stack("stack", launch);
    }

    fn call(&mut self, call: CallId) {
        let shown = self.shown;
        let work = launched_within(shown, call);
        if !work.is_empty() {
            self.field("timeline.launched", work.len().into());
            let time = total(work.iter().map(|&work| shown.span(work).duration()));
            self.field("timeline.device-time", Value::nanos(time));
        }
        work.iter().take(MOST_RELATED).for_each(|&work| self.relate("launches", work));
        let arrow = |&work: &Event| Some((drawn_launch(shown, work)?.1, shown.locate(work)?));
        self.detail.arrows = work.iter().filter_map(arrow).take(MOST_ARROWS).collect();
        self.stack("timeline.stack", call);
    }

    fn gap(&mut self, gap: &Gap) {
        let mut explanation = gap.explanation(self.language);
        explanation.translate(self.language);
        self.detail.explanation = Some(explanation);
        self.detail.host_work = gap.host_work(self.language);
        if let Some(next) = gap.next {
            self.relate("ended-by", next);
            self.launch_of(next);
        }
        match (gap.longest_call(), gap.launch) {
            (Some(call), _) => self.stack("timeline.host-stack", call),
            (None, Some(launch)) => self.stack("timeline.next-stack", launch),
            (None, None) => {}
        }
    }

    fn launch_of(&mut self, work: Event) {
        if let Some((launch, from)) = drawn_launch(self.shown, work) {
            self.relate("launched-by", launch);
            self.detail.arrows.extend(self.shown.locate(work).map(|to| (from, to)));
        }
    }

    fn stack(&mut self, column: &str, call: CallId) {
        let stack = Stack::of(&self.shown.rank, call);
        if !stack.lines.is_empty() {
            let column = if stack.is_of_forward { "timeline.forward-stack" } else { column };
            self.field(column, Value::Stack(stack.lines.join("\n")));
            self.detail.user_frames = stack.user_frames;
        }
    }

    fn field(&mut self, column: &str, value: Value) {
        let mut label = text!(format!("column.{column}"));
        label.translate(self.language);
        self.detail.fields.push((label, value));
    }

    fn relate(&mut self, relation: &str, other: Event) {
        let Some(place) = self.shown.locate(other) else { return };
        let mut relation = text!(format!("timeline.relation.{relation}"));
        relation.translate(self.language);
        let name = short_name(self.shown, other, self.language);
        self.detail.related.push(RelatedEvent { relation, name, place });
    }
}

/// The launch of `work`, or the nearest call around it that is drawn.
fn drawn_launch(shown: &ShownRank, work: Event) -> Option<(Event, EventPlace)> {
    let mut calls = shown.rank.host.lineage(work.launch(&shown.rank)?).map(Event::Call);
    calls.find_map(|call| Some((call, shown.locate(call)?)))
}

/// The device work that `outer`, or a call inside it, launched, by start.
fn launched_within(shown: &ShownRank, outer: CallId) -> Vec<Event> {
    let (rank, host) = (&shown.rank, &shown.rank.host);
    let (span, thread) = (host.span(outer), host.thread(outer));
    // Most launches are told apart by their time, without a walk through every frame around them.
    let may_be_inside = |&call: &CallId| {
        host.thread(call) != thread || (span.start..=span.end).contains(&host.span(call).start)
    };
    let is_inside = |launch: CallId| host.lineage(launch).take_while(may_be_inside).any(|id| id == outer);
    let mut work: Vec<Event> =
        Event::device_work(rank).filter(|work| work.launch(rank).is_some_and(is_inside)).collect();
    work.sort_by_key(|&work| shown.span(work).start);
    work
}
