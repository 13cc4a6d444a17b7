//! `trace_view.json` and `msprof_*.json`, streamed.
//!
//! Tracks can be named after their events, or in another slice, so each event is told by its own content.

mod calls;
mod overlap;

use std::collections::BTreeMap;

use self::calls::Calls;
use self::overlap::Overlap;
use super::communication::CommunicationTracks;
use super::hardware::{self, HardwareTask, Role};
use super::host_calls::copy_direction;
use super::specs::{as_id, in_graph};
use super::supplies;
use crate::import::Depth;
use crate::model::{ClockSample, CopyDirection, Nanos, Part, Rank, Span};
use crate::source::{Damage, Event, InputFile, Json, SourceError, TraceItem, TraceScanner};

/// Gathers the slices of one export.
pub(super) struct Trace {
    calls: Calls,
    /// By process, of which each device has one.
    tasks: BTreeMap<i64, Vec<HardwareTask>>,
    clocks: BTreeMap<i64, Vec<ClockSample>>,
    overlap: Overlap,
    communication: CommunicationTracks,
}

/// The members of an event, each looked up once.
struct Fields<'a> {
    phase: &'a str,
    category: &'a str,
    name: Option<Json<'a>>,
    process: i64,
    thread: i64,
    time: Option<Json<'a>>,
    duration: Option<Json<'a>>,
    id: Option<Json<'a>>,
    args: Event<'a>,
}

impl<'a> Fields<'a> {
    fn of(event: &Event<'a>) -> Self {
        let (name, time, duration, id, args) = (None, None, None, None, event.arguments());
        let mut fields =
            Self { phase: "", category: "", process: 0, thread: 0, name, time, duration, id, args };
        for (key, value) in event.members() {
            match key {
                "ph" => fields.phase = value.raw().trim_matches('"'),
                "cat" => fields.category = value.raw().trim_matches('"'),
                "name" => fields.name = Some(value),
                "pid" => fields.process = value.as_i64().unwrap_or(0),
                "tid" => fields.thread = value.as_i64().unwrap_or(0),
                "ts" => fields.time = Some(value),
                "dur" => fields.duration = Some(value),
                "id" => fields.id = Some(value),
                _ => {}
            }
        }
        fields
    }

    /// The name as written, for comparing with names that need no escapes.
    fn raw_name(&self) -> &'a str {
        self.name.map_or("", |name| name.raw().trim_matches('"'))
    }

    fn start(&self) -> Option<Nanos> {
        self.time?.micros_as_ns()
    }

    fn span(&self, rank: &mut Rank) -> Option<Span> {
        let timed = self.start().zip(self.duration.and_then(Json::micros_as_ns).filter(|&time| time >= 0));
        rank.repairs.add("bad-event-time", timed.is_none().into());
        timed.map(|(start, duration)| Span::lasting(start, duration))
    }

    fn arg(&self, key: &str) -> Option<Json<'a>> {
        self.args.get(key)
    }
}

impl Trace {
    pub fn new(depth: Depth, rank: &Rank) -> Self {
        let calls = Calls::new(depth, rank);
        Self {
            calls,
            tasks: BTreeMap::new(),
            clocks: BTreeMap::new(),
            overlap: Overlap::default(),
            communication: CommunicationTracks::default(),
        }
    }

    pub fn read(&mut self, file: &InputFile, rank: &mut Rank) -> Result<Damage, SourceError> {
        let mut scanner = TraceScanner::open(file)?;
        while let Some(item) = scanner.next_item() {
            if let TraceItem::Event(event) = item {
                self.event(&event, rank);
            }
        }
        Ok(scanner.finish())
    }

    fn event(&mut self, event: &Event, rank: &mut Rank) {
        let fields = Fields::of(event);
        match fields.phase {
            "s" | "f" => self.calls.flow(&fields),
            "C" if fields.raw_name().starts_with("AI Core Freq") => self.clock(&fields),
            "X" if self.calls.take(&fields, rank) => {}
            "X" if self.overlap.take(&fields, rank) => {}
            "X" if self.task(&fields, rank) => {}
            "X" => self.communication_event(&fields, rank),
            _ => {}
        }
    }

    fn communication_event(&mut self, fields: &Fields, rank: &mut Rank) {
        if CommunicationTracks::holds(fields.raw_name(), fields.args)
            && let Some(span) = fields.span(rank)
        {
            let track = self.communication.of(fields.process);
            track.add_event(fields.raw_name(), fields.thread, span, fields.args, &mut rank.strings);
        }
    }

    fn clock(&mut self, fields: &Fields) {
        let megahertz = fields.arg("MHz").and_then(Json::as_f64).filter(|&rate| rate >= 1.0);
        if let (Some(time), Some(megahertz)) = (fields.start(), megahertz) {
            self.clocks
                .entry(fields.process)
                .or_default()
                .push(ClockSample { time, megahertz: megahertz as u32 });
        }
    }

    /// Takes the event if it is a device task.
    fn task(&mut self, fields: &Fields, rank: &mut Rank) -> bool {
        let (mut task_type, mut model, mut connection, mut bytes, mut direction) =
            (None, None, None, None, None);
        for (key, value) in fields.args.members() {
            match key {
                "Task Type" => task_type = value.as_str(),
                "Model Id" => model = value.as_i64(),
                "connection_id" => connection = value.as_i64(),
                "size(B)" => bytes = value.as_i64().and_then(|size| size.try_into().ok()),
                "operation" => direction = copy_direction(value.raw()),
                _ => {}
            }
        }
        let Some(task_type) = task_type else { return false };
        let name = fields.name.and_then(Json::as_str).unwrap_or_else(|| task_type.clone());
        if let Some(span) = fields.span(rank) {
            self.tasks.entry(fields.process).or_default().push(HardwareTask {
                span,
                role: Role::of(&name, &task_type),
                name: rank.strings.intern(&name),
                task_type: rank.strings.intern(&task_type),
                stream: as_id(fields.thread),
                from_graph: in_graph(model),
                connection,
                launch: None,
                direction: direction.or((task_type == "SDMA_SQE").then_some(CopyDirection::OnDevice)),
                bytes,
            });
        }
        true
    }

    /// Adds to the rank what better files have not supplied, citing `file`.
    pub fn finish(mut self, file: &InputFile, rank: &mut Rank) {
        let mut tasks = self.take_own_tasks(rank);
        tasks.sort_by_key(|task| (task.span, task.stream));
        self.communication.finish(&tasks, file.path(), rank);
        self.calls.link(&mut tasks, file, rank);
        hardware::merge(rank, file, "Ascend Hardware", &tasks);
        if let Some((_, clock)) = self.clocks.pop_first()
            && self.clocks.is_empty()
            && supplies(rank, Part::Clock, file, "AI Core Freq")
        {
            rank.clock = clock;
        }
        self.overlap.store(file, rank);
    }

    /// Of several devices' tasks, those that hold the rank's first kernel, or else the most.
    fn take_own_tasks(&mut self, rank: &mut Rank) -> Vec<HardwareTask> {
        let first = rank.kernels.start.first();
        let fit = |tasks: &Vec<HardwareTask>| {
            (tasks.iter().any(|task| Some(&task.span.start) == first), tasks.len())
        };
        if first.is_none() {
            rank.repairs.add("other-device", self.tasks.len().saturating_sub(1) as u64);
        }
        std::mem::take(&mut self.tasks).into_values().rev().max_by_key(fit).unwrap_or_default()
    }
}
