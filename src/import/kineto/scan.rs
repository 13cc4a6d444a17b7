//! Streams a trace's events into a [`Recording`], with no allocation for an event that is like an earlier one.

use rustc_hash::FxHashMap;

use super::header;
use crate::import::gpu::calls::{Layer, call_kind, without_address};
use crate::import::gpu::memory::MemoryEvent;
use crate::import::gpu::recording::{CollectiveArguments, DeviceEvent, DeviceWork, Recording, SyncRecord};
use crate::import::gpu::split::{Lane, Thread};
use crate::import::pytorch::{ArgumentText, data_type, is_view};
use crate::import::signature::rank_id;
use crate::import::trace_fields::{Fields, Pairs};
use crate::model::{CallId, CallKind, HostCall, RankId, RowId, Span, StrId, Strings};
use crate::source::{Damage, Event, InputFile, Json, SourceError, TraceItem, TraceScanner};

/// Of a graph capture, the kernel names on launches are kept too.
pub(super) fn scan(
    file: &InputFile,
    is_capture: bool,
    strings: &mut Strings,
) -> Result<(Recording, Damage), SourceError> {
    let mut scanner = TraceScanner::open(file)?;
    let (recording, [processes, threads, lanes], launcher, foreign, buffer, kinds, work) = Default::default();
    let mut reader = Reader {
        recording,
        strings,
        is_capture,
        processes,
        threads,
        lanes,
        launcher,
        foreign,
        buffer,
        kinds,
        work,
    };
    let mut pairs = Pairs::default();
    while let Some(item) = scanner.next_item() {
        match item {
            TraceItem::Event(event) => pairs.add(event, |fields| reader.event(fields)),
            TraceItem::Metadata(key, value) => header::read(&mut reader.recording.header, key, value),
        }
    }
    if let Some(name) = reader.foreign.filter(|_| reader.recording.device.is_empty()) {
        return Err(SourceError::UnknownAccelerator { name });
    }
    pairs.finish(&mut reader.recording.repairs);
    Ok((reader.recording, scanner.finish()))
}

struct Reader<'a> {
    recording: Recording,
    strings: &'a mut Strings,
    is_capture: bool,
    /// Host processes, their threads and devices' processes as written, which can be names.
    processes: Strings,
    threads: Strings,
    lanes: Strings,
    /// The thread of the latest runtime call.
    launcher: Option<u32>,
    /// The first category of another vendor's device.
    foreign: Option<String>,
    buffer: String,
    kinds: FxHashMap<(Layer, StrId), CallKind>,
    work: FxHashMap<StrId, DeviceWork>,
}

enum Place {
    Host(Layer),
    Kernel,
    Copy,
}

impl Reader<'_> {
    fn event(&mut self, fields: &Fields) {
        if matches!(fields.phase, "i" | "I") && matches!(fields.name.unquoted(), "[memory]" | "[OutOfMemory]")
        {
            return self.memory_event(fields);
        }
        if !matches!(fields.phase, "X" | "") {
            return;
        }
        if fields.category == "cuda_sync" {
            return self.recording.syncs.extend(sync_record(fields.args));
        }
        let Some(place) = self.place(fields) else { return };
        let Some(span) = fields.span(&mut self.recording.repairs) else { return };
        if span == Span::default() {
            return self.recording.repairs.add("zero-timestamp", 1);
        }
        match place {
            Place::Host(layer) => self.host_call(layer, span, fields),
            Place::Kernel | Place::Copy => self.device_event(place, span, fields),
        }
    }

    fn memory_event(&mut self, fields: &Fields) {
        self.recording.records_memory = true;
        if self.is_capture || MemoryEvent::is_of_host(fields.args) {
            return;
        }
        let (thread, failed) = (self.thread(fields), fields.name.unquoted() == "[OutOfMemory]");
        match fields.start().and_then(|time| MemoryEvent::of(time, thread, fields.args, failed)) {
            Some(event) => self.recording.memory.push(event),
            None => self.recording.repairs.add("bad-memory-event", 1),
        }
    }

    fn place(&mut self, fields: &Fields) -> Option<Place> {
        Some(match fields.category {
            "python_function" => {
                self.recording.records_stacks = true;
                Place::Host(Layer::Python)
            }
            "cpu_op" | "Operator" | "operator" => Place::Host(Layer::Operator),
            "cuda_runtime" | "cuda_driver" | "Runtime" | "runtime" | "hip_runtime" => {
                Place::Host(Layer::Runtime)
            }
            "kernel" | "Kernel" | "gpu_memset" | "Memset" | "memset" => Place::Kernel,
            "gpu_memcpy" | "Memcpy" | "memcpy" => Place::Copy,
            "user_annotation" => Place::Host(Layer::Annotation),
            // A full command buffer only shows that the host is ahead.
            "overhead" if !fields.name.raw().contains("Command Buffer Full") => Place::Host(Layer::Runtime),
            "" if fields.process.unquoted() == "CPU functions" => Place::Host(Layer::Operator),
            other => {
                if self.foreign.is_none() && is_foreign(other, fields.args) {
                    self.foreign = Some(other.to_owned());
                }
                return None;
            }
        })
    }

    fn thread(&mut self, fields: &Fields) -> u32 {
        self.buffer.clear();
        self.buffer.extend([fields.process.unquoted(), " ", fields.thread.unquoted()]);
        let (thread, places) = (self.threads.intern(&self.buffer).index(), &mut self.recording.places);
        if thread == places.threads.len() {
            let process = self.processes.intern(fields.process.unquoted()).index();
            places.pids.extend((process == places.pids.len()).then(|| fields.process.as_i64()));
            places.threads.push(Thread { process: process as u32, rank: merged_rank(fields.args) });
        }
        thread as u32
    }

    fn lane(&mut self, fields: &Fields) -> u32 {
        let (lane, places) =
            (self.lanes.intern(fields.process.unquoted()).index(), &mut self.recording.places);
        if lane == places.lanes.len() {
            // Merging moves a device's process to another id.
            let (rank, stated) = (merged_rank(fields.args), fields.args.number("device"));
            places.lanes.push(Lane { device: stated.or(small(fields.process)), rank });
        }
        let process = self.launcher.map(|thread| places.threads[thread as usize].process);
        if places.runs.last().is_none_or(|(_, last)| *last != process) {
            places.runs.push((self.recording.device.len(), process));
        }
        lane as u32
    }

    fn host_call(&mut self, layer: Layer, span: Span, fields: &Fields) {
        let name =
            self.strings.intern(without_address(&fields.name.as_str().unwrap_or_default(), &mut self.buffer));
        let kind = *self.kinds.entry((layer, name)).or_insert_with(|| call_kind(layer, &self.strings[name]));
        let thread = self.thread(fields);
        let row =
            HostCall { start: span.start, end: span.end, thread, name, kind, parent: None, stack: None };
        let call = self.recording.host.push(row);
        self.recording.call_arguments.push(None);
        match layer {
            Layer::Operator => self.operator(call, name, fields.args),
            Layer::Runtime => self.runtime_call(call, fields.args),
            // A collective's range has the size of its message.
            Layer::Annotation
                if ["nccl:", "gloo:"].iter().any(|start| self.strings[name].starts_with(start)) =>
            {
                self.keep_arguments(call, fields.args);
            }
            Layer::Annotation | Layer::Python => {}
        }
    }

    fn operator(&mut self, call: CallId, name: StrId, args: Event) {
        let collective = self.collective(args);
        let recording = &mut self.recording;
        recording.operators.extend(external_id(args).map(|id| (id, call)));
        if let Some(frames) = args.string("Call stack").filter(|frames| !frames.is_empty()) {
            recording.host.set_stack(call, self.strings.intern(&frames.trim_matches(';').replace(';', "\n")));
            recording.records_stacks = true;
        }
        let (name, sequence) = (&self.strings[name], args.number("Sequence number").map(|it| (it, call)));
        if name.starts_with("autograd::engine::evaluate_function") {
            recording.backward.extend(sequence);
        } else if args.get("Fwd thread id").is_none_or(|thread| thread.raw() == "0") {
            recording.forward.extend(sequence);
        }
        if let Some(collective) = collective {
            recording.collective_calls.insert(call, collective);
        } else if !is_view(name) {
            self.keep_arguments(call, args);
        }
    }

    fn keep_arguments(&mut self, call: CallId, args: Event) {
        let dims = args.get("Input Dims").or_else(|| args.get("Input dims")).map_or("", Json::raw);
        if !dims.is_empty() {
            let [types, strides, values] = ["Input type", "Input Strides", "Concrete Inputs"]
                .map(|key| args.get(key).map_or("", Json::raw));
            let text = ArgumentText { dims, types, strides, values };
            self.recording.call_arguments[call.index()] = Some(self.recording.arguments.intern(text));
        }
    }

    fn runtime_call(&mut self, call: CallId, args: Event) {
        if self.is_capture
            && let Some(kernel) = args.string("kernel").filter(|name| !name.is_empty())
        {
            self.recording.launched_names.insert(call, self.strings.intern(&kernel));
        }
        match args.number("correlation") {
            Some(id) => {
                self.launcher = Some(self.recording.host.thread(call));
                self.recording.correlated.push((id, call));
            }
            None => self.recording.uncorrelated.extend(external_id(args).map(|id| (id, call))),
        }
    }

    fn device_event(&mut self, place: Place, span: Span, fields: &Fields) {
        let (name, args) = (self.strings.intern(&fields.name.as_str().unwrap_or_default()), fields.args);
        let mut work = match place {
            Place::Copy => DeviceWork::Copy,
            _ => *self.work.entry(name).or_insert_with(|| DeviceWork::of_kernel(&self.strings[name])),
        };
        let collective = self.collective(args);
        if collective.is_some() && work == DeviceWork::Kernel && !self.strings[name].contains("at::native") {
            work = DeviceWork::Communication;
        }
        let device = self.lane(fields);
        self.recording.device.push(DeviceEvent {
            start: span.start,
            duration: span.duration(),
            name,
            work,
            device,
            stream: small(fields.thread).or_else(|| small(args.get("stream")?)).unwrap_or(0),
            correlation: args.number("correlation"),
            external_id: external_id(args),
            bytes: args.number("bytes"),
            collective,
            launch: None,
        });
    }

    /// Adds the arguments of a collective, if `args` are that, and returns their place.
    fn collective(&mut self, args: Event) -> Option<u32> {
        args.get("Collective name").or_else(|| args.get("Process Group Name"))?;
        // Some releases write these as numbers or lists.
        let mut text = |key| {
            let text = args.get(key).map(|value| value.as_str().unwrap_or(value.raw().into()))?;
            (!text.is_empty()).then(|| self.strings.intern(&text))
        };
        self.recording.collectives.push(CollectiveArguments {
            name: text("Collective name"),
            dtype: args.string("dtype").and_then(|name| data_type(&name)),
            sent: args.number("In msg nelems"),
            received: args.number("Out msg nelems"),
            bytes: None,
            group_name: text("Process Group Name"),
            group_label: text("Process Group Description"),
            group_ranks: text("Process Group Ranks"),
            group_size: args.number("Group size"),
        });
        Some(self.recording.collectives.len() as u32 - 1)
    }
}

/// PyTorch's plug-ins for other accelerators have categories of their own, such as `mtia_ccp_events` and `hpu_op`.
fn is_foreign(category: &str, args: Event) -> bool {
    const STARTS: [&str; 5] = ["mtia", "hpu", "xpu", "mlu", "privateuse1"];
    const ENDS: [&str; 3] = ["_runtime", "_driver", "_kernel"];
    let is_on_stream =
        !matches!(category, "" | "gpu_user_annotation" | "overhead") && args.get("stream").is_some();
    is_on_stream
        || STARTS.iter().any(|start| category.starts_with(start))
        || ENDS.iter().any(|end| category.ends_with(end))
}

fn small(value: Json) -> Option<u32> {
    value.unquoted().trim_start_matches("stream ").trim_end_matches(".0").parse().ok()
}

/// An unknown stream is -1, which some releases write unsigned.
fn sync_record(args: Event) -> Option<SyncRecord> {
    let stream = |key| args.number(key).filter(|&stream| stream != u32::MAX);
    let event = stream("wait_on_stream").zip(args.number("wait_on_cuda_event_record_corr_id"));
    Some(SyncRecord { call: args.number("correlation")?, stream: stream("stream"), event })
}

fn merged_rank(args: Event) -> Option<RankId> {
    rank_id(args.number("rank")?)
}

fn external_id(args: Event) -> Option<i64> {
    args.number("External id").or_else(|| args.number("external id"))
}
