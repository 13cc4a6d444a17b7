//! One rank as a process: its threads' names, a complete event for each slice, and a flow for each launch.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::ser::SerializeSeq;
use serde_json::{Value as Json, json};

use super::file::Trace;
use super::slices::{Slice, Thread};
use crate::analysis::lanes::Event;
use crate::api::BarKind;
use crate::engine::timeline::names::track_label;
use crate::model::{Nanos, Span, micros};
use crate::text::{Value, text};

#[derive(Default, Serialize)]
struct TraceEvent<'a> {
    ph: &'static str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cat: Option<BarKind>,
    pid: u32,
    tid: usize,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bp: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Cow<'a, Json>>,
}

/// Its first thread has the steps.
pub(super) struct Process<'a, S> {
    pub trace: &'a Trace<'a>,
    pub threads: &'a [Thread<'a>],
    pub first_tid: usize,
    pub events: &'a mut S,
}

impl<'a, S: SerializeSeq> Process<'a, S> {
    /// `place` is the rank's among the processes, and `flows` counts the flows of all.
    pub fn write(&mut self, place: usize, flows: &mut usize) -> Result<(), S::Error> {
        self.names(place)?;
        self.steps()?;
        self.slices()?;
        self.flows(flows)
    }

    fn numbered(&self) -> impl Iterator<Item = (usize, &'a Thread<'a>)> + use<'a, S> {
        (self.first_tid + 1..).zip(self.threads)
    }

    fn all_slices(&self) -> impl Iterator<Item = (usize, &'a Slice)> + use<'a, S> {
        self.numbered().flat_map(|(tid, thread)| thread.slices.iter().map(move |slice| (tid, slice)))
    }

    fn event<'n>(&self, ph: &'static str, name: &'n str, tid: usize, time: Option<Nanos>) -> TraceEvent<'n> {
        let shown = self.threads[0].shown;
        // In whole nanoseconds, so that rounding makes no call outlast the one around it.
        let zero = shown.window((-self.trace.offset_us, 0.0)).start;
        let ts = time.map_or(0.0, |time| micros(time.saturating_sub(zero)));
        TraceEvent { ph, name, pid: shown.rank.id + 1, tid, ts, ..TraceEvent::default() }
    }

    fn complete<'n>(&self, name: &'n str, tid: usize, span: Span) -> TraceEvent<'n> {
        TraceEvent { dur: Some(micros(span.duration())), ..self.event("X", name, tid, Some(span.start)) }
    }

    fn name(&mut self, of: &str, tid: usize, name: String, place: usize) -> Result<(), S::Error> {
        for (what, args) in
            [("name", json!({ "name": name })), ("sort_index", json!({ "sort_index": place }))]
        {
            let what = format!("{of}_{what}");
            let event = TraceEvent { args: Some(Cow::Owned(args)), ..self.event("M", &what, tid, None) };
            self.events.serialize_element(&event)?;
        }
        Ok(())
    }

    fn names(&mut self, place: usize) -> Result<(), S::Error> {
        let (language, rank) = (self.trace.language, Value::Rank(self.threads[0].shown.rank.id));
        self.name(
            "process",
            self.first_tid,
            text!("timeline.export.rank", rank = rank).render(language),
            place,
        )?;
        self.name("thread", self.first_tid, text!("timeline.export.steps").render(language), self.first_tid)?;
        for (tid, thread) in self.numbered() {
            let label = track_label(thread.track).render(language);
            let name = if thread.row == 0 { label } else { format!("{label} ({})", thread.row + 1) };
            self.name("thread", tid, name, tid)?;
        }
        Ok(())
    }

    /// Cut to the events, and to each other.
    fn steps(&mut self) -> Result<(), S::Error> {
        let spans = self.all_slices().map(|(_, slice)| slice.span);
        let mut left = spans.reduce(Span::hull).unwrap_or_default();
        for step in &self.threads[0].shown.steps {
            let span = step.window().map(|window| window.clip(left)).filter(|span| span.duration() > 0);
            let Some((id, span)) = step.id.zip(span) else { continue };
            let name = text!("timeline.export.step", step = Value::Id(id.into())).render(self.trace.language);
            let event = self.complete(&name, self.first_tid, span);
            self.events.serialize_element(&event)?;
            left.start = span.end;
        }
        Ok(())
    }

    fn slices(&mut self) -> Result<(), S::Error> {
        for (tid, Thread { shown, slices, .. }) in self.numbered() {
            for slice in slices {
                let (name, args) = &self.trace.described[slice.description];
                let (mut args, whole) = (Cow::Borrowed(args), shown.span(slice.event));
                if whole != slice.span {
                    args.to_mut()["uncut_duration_us"] = json!(micros(whole.duration()));
                }
                let cat = Some(shown.kind(slice.event));
                let event = TraceEvent { cat, args: Some(args), ..self.complete(name, tid, slice.span) };
                self.events.serialize_element(&event)?;
            }
        }
        Ok(())
    }

    /// Each end binds to the slice that is open on its thread at its time.
    fn flows(&mut self, count: &mut usize) -> Result<(), S::Error> {
        let shown = self.threads[0].shown;
        let calls = self.all_slices().filter(|(_, it)| matches!(it.event, Event::Call(_)));
        let calls: FxHashMap<_, _> =
            calls.map(|(tid, slice)| (slice.event, (tid, slice.span.start))).collect();
        for (tid, work) in self.all_slices() {
            // The clocks can put a task just before its launch, and a viewer drops a flow that runs backwards.
            let around =
                work.event.launch(&shown.rank).into_iter().flat_map(|it| shown.rank.host.lineage(it));
            let mut starts = around.filter_map(|call| calls.get(&Event::Call(call)));
            let Some(&launch) = starts.find(|(_, start)| *start <= work.span.start) else { continue };
            *count += 1;
            for (ph, bp, (tid, time)) in [("s", None, launch), ("f", Some("e"), (tid, work.span.start))] {
                let (cat, id) = (Some(shown.kind(work.event)), Some(*count));
                let event = TraceEvent { cat, id, bp, ..self.event(ph, "launch", tid, Some(time)) };
                self.events.serialize_element(&event)?;
            }
        }
        Ok(())
    }
}
