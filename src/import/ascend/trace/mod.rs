//! `trace_view.json` and `msprof_*.json`, streamed.
//!
//! Tracks can be named after their events, or in another slice, so each event is told by its own content.

mod calls;
mod overlap;

use std::collections::BTreeMap;

use self::calls::Calls;
use self::overlap::Overlap;
use super::communication::trace::CommunicationTrack;
use super::hardware::{self, HardwareTask, Role};
use super::host_calls::copy_direction;
use super::specs::{as_id, in_graph};
use crate::import::parts::{Outcome, Parts, cite};
use crate::import::trace_fields::Fields;
use crate::model::{ClockSample, CopyDirection, Nanos, Part, Rank};
use crate::source::{Event, InputFile, Json, TraceItem, TraceScanner};

#[derive(Default)]
struct Trace {
    calls: Calls,
    /// By process, of which each device has one.
    tasks: BTreeMap<i64, Vec<HardwareTask>>,
    clocks: BTreeMap<i64, Vec<ClockSample>>,
    communication: BTreeMap<i64, CommunicationTrack>,
    overlap: Overlap,
}

/// Reads the slices of one export.
pub(super) fn read<'a>(slices: impl Iterator<Item = &'a InputFile>, parts: &mut Parts) {
    let mut trace = Trace { calls: Calls::new(parts), ..Trace::default() };
    parts.outcomes.extend(slices.map(|file| (file.clone(), trace.read(file, &mut parts.rank))));
    if let Some((first, _)) = parts.outcomes.iter().find(|(_, outcome)| outcome.is_ok()) {
        trace.finish(&first.clone(), parts);
        parts.rank.host.nest();
    }
}

impl Trace {
    fn read(&mut self, file: &InputFile, rank: &mut Rank) -> Outcome {
        let mut scanner = TraceScanner::open(file)?;
        while let Some(item) = scanner.next_item() {
            if let TraceItem::Event(event) = item {
                self.event(event, rank);
            }
        }
        Ok(scanner.finish())
    }

    fn event(&mut self, event: Event, rank: &mut Rank) {
        let fields = Fields::of(event);
        match fields.phase {
            "s" | "f" => self.calls.flow(&fields),
            "C" if fields.name.unquoted().starts_with("AI Core Freq") => self.clock(&fields),
            "X" if self.calls.take(&fields, rank) => {}
            "X" if self.overlap.take(&fields, rank) => {}
            "X" if self.task(&fields, rank) => {}
            "X" => self.communication_event(&fields, rank),
            _ => {}
        }
    }

    fn communication_event(&mut self, fields: &Fields, rank: &mut Rank) {
        if CommunicationTrack::holds(fields)
            && let Some(span) = fields.span(&mut rank.repairs)
        {
            let track = self.communication.entry(fields.process_id()).or_default();
            track.add_event(fields, span, &mut rank.strings);
        }
    }

    fn clock(&mut self, fields: &Fields) {
        let megahertz = fields.args.get("MHz").and_then(Json::as_f64).filter(|&rate| rate >= 1.0);
        if let (Some(time), Some(megahertz)) = (fields.start(), megahertz) {
            let sample = ClockSample { time, megahertz: megahertz as u32 };
            self.clocks.entry(fields.process_id()).or_default().push(sample);
        }
    }

    /// Takes the event if it is a device task.
    fn task(&mut self, fields: &Fields, rank: &mut Rank) -> bool {
        let args = fields.args;
        let Some(task_type) = args.string("Task Type") else { return false };
        let direction = args.get("operation").and_then(|operation| copy_direction(operation.raw()));
        let name = fields.name.as_str().unwrap_or_else(|| task_type.clone());
        if let Some(span) = fields.span(&mut rank.repairs) {
            self.tasks.entry(fields.process_id()).or_default().push(HardwareTask {
                span,
                role: Role::of(&name, &task_type),
                name: rank.strings.intern(&name),
                task_type: rank.strings.intern(&task_type),
                stream: as_id(fields.thread_id()),
                from_graph: in_graph(args.number("Model Id")),
                connection: args.number("connection_id"),
                launch: None,
                direction: direction.or((task_type == "SDMA_SQE").then_some(CopyDirection::OnDevice)),
                bytes: args.number("size(B)"),
            });
        }
        true
    }

    fn finish(mut self, file: &InputFile, parts: &mut Parts) {
        let mut tasks = self.take_own_tasks(parts.known.kernels.start.first(), &mut parts.rank);
        tasks.sort_by_key(|task| (task.span, task.stream));
        if let Some(track) = self.communication.into_values().rev().max_by_key(|track| track.fit(&tasks)) {
            track.finish(&tasks, file.path(), &mut parts.rank);
        }
        self.calls.link(&mut tasks, file, parts);
        hardware::add(parts, file, "Ascend Hardware", &tasks);
        let rank = &mut parts.rank;
        if self.clocks.len() == 1 {
            rank.clock = self.clocks.into_values().flatten().collect();
            cite(rank, Part::Clock, file.path(), "AI Core Freq");
        }
        if rank.kernels.is_empty() && parts.known.kernels.is_empty() {
            self.overlap.store(file, rank);
        }
    }

    /// Of several devices' tasks, those that hold the start of the first known kernel, or else the most.
    fn take_own_tasks(&mut self, first: Option<&Nanos>, rank: &mut Rank) -> Vec<HardwareTask> {
        let fit = |tasks: &Vec<HardwareTask>| {
            (tasks.iter().any(|task| Some(&task.span.start) == first), tasks.len())
        };
        if first.is_none() {
            rank.repairs.add("other-device", self.tasks.len().saturating_sub(1) as u64);
        }
        std::mem::take(&mut self.tasks).into_values().rev().max_by_key(fit).unwrap_or_default()
    }
}
