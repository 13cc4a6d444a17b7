//! Streams a trace's events into a [`Recording`], with no allocation for an event that is like an earlier one.

use rustc_hash::FxHashMap;

use super::header;
use crate::import::gpu::calls::{Layer, call_kind, without_address};
use crate::import::gpu::recording::{CollectiveArguments, DeviceEvent, DeviceWork, Recording};
use crate::import::pytorch::{ArgumentText, data_type, is_communication};
use crate::import::trace_fields::Fields;
use crate::model::{CallId, CallKind, HostCall, RowId, Span, StrId, Strings};
use crate::source::{Damage, Event, InputFile, Json, SourceError, TraceItem, TraceScanner};

/// Operators that never launch anything, so their arguments are not worth keeping.
const VIEWS: &[&str] = &[
    "aten::as_strided",
    "aten::empty",
    "aten::empty_like",
    "aten::empty_strided",
    "aten::expand",
    "aten::narrow",
    "aten::permute",
    "aten::select",
    "aten::slice",
    "aten::t",
    "aten::transpose",
    "aten::unsqueeze",
    "aten::view",
];

/// Of a graph capture, the kernel names on launches are kept too.
pub(super) fn scan(
    file: &InputFile,
    is_capture: bool,
    strings: &mut Strings,
) -> Result<(Recording, Damage), SourceError> {
    let mut scanner = TraceScanner::open(file)?;
    let (recording, threads, buffer, kinds, work) = Default::default();
    let mut reader = Reader { recording, strings, is_capture, threads, buffer, kinds, work };
    while let Some(item) = scanner.next_item() {
        match item {
            TraceItem::Event(event) => reader.event(&Fields::of(event)),
            TraceItem::Metadata(key, value) => header::read(&mut reader.recording.header, key, value),
        }
    }
    Ok((reader.recording, scanner.finish()))
}

struct Reader<'a> {
    recording: Recording,
    strings: &'a mut Strings,
    is_capture: bool,
    /// Each process and thread as written, which can be names.
    threads: Strings,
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
        self.recording.records_memory |= fields.phase == "i" && fields.name.unquoted() == "[memory]";
        if !matches!(fields.phase, "X" | "") {
            return;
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
            "overhead" if fields.name.raw().contains("Loading") => Place::Host(Layer::Runtime),
            "" if fields.process.unquoted() == "CPU functions" => Place::Host(Layer::Operator),
            _ => return None,
        })
    }

    fn text(&mut self, value: Json) -> Option<StrId> {
        value.as_str().filter(|text| !text.is_empty()).map(|text| self.strings.intern(&text))
    }

    fn thread(&mut self, fields: &Fields) -> u32 {
        self.buffer.clear();
        self.buffer.extend([fields.process.unquoted(), " ", fields.thread.unquoted()]);
        self.threads.intern(&self.buffer).index() as u32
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
            Layer::Annotation | Layer::Python => {}
        }
    }

    fn operator(&mut self, call: CallId, name: StrId, args: Event) {
        let (mut text, mut sequence, mut in_backward, mut is_collective) =
            (ArgumentText::default(), None, false, false);
        for (key, value) in args.members() {
            match key {
                "Input Dims" | "Input dims" => text.dims = value.raw(),
                "Input type" => text.types = value.raw(),
                "Input Strides" => text.strides = value.raw(),
                "Concrete Inputs" => text.values = value.raw(),
                "External id" | "external id" => {
                    self.recording.operators.extend(value.as_i64().map(|id| (id, call)))
                }
                "Sequence number" => sequence = value.as_i64().map(|number| (number, call)),
                "Fwd thread id" => in_backward = value.raw() != "0",
                "Call stack" if value.raw().len() > 2 => {
                    let frames = value.as_str().unwrap_or_default().trim_matches(';').replace(';', "\n");
                    self.recording.host.set_stack(call, self.strings.intern(&frames));
                    self.recording.records_stacks = true;
                }
                "Collective name" | "Process Group Name" => is_collective = true,
                _ => {}
            }
        }
        let name = &self.strings[name];
        if name.starts_with("autograd::engine::evaluate_function") {
            self.recording.backward.extend(sequence);
        } else if !in_backward {
            self.recording.forward.extend(sequence);
        }
        if is_collective {
            let collective = self.collective(args);
            self.recording.collective_calls.insert(call, collective);
        } else if !text.dims.is_empty() && !VIEWS.contains(&name) {
            self.recording.call_arguments[call.index()] = Some(self.recording.arguments.intern(text));
        }
    }

    fn runtime_call(&mut self, call: CallId, args: Event) {
        let mut external_id = None;
        let mut correlation = None;
        for (key, value) in args.members() {
            match key {
                "correlation" => correlation = value.as_i64(),
                "External id" | "external id" => external_id = value.as_i64(),
                "kernel" if self.is_capture => {
                    let name = self.text(value);
                    self.recording.launched_names.extend(name.map(|name| (call, name)));
                }
                _ => {}
            }
        }
        match correlation {
            Some(id) => self.recording.correlated.push((id, call)),
            None => self.recording.uncorrelated.extend(external_id.map(|id| (id, call))),
        }
    }

    fn device_event(&mut self, place: Place, span: Span, fields: &Fields) {
        let name = self.strings.intern(&fields.name.as_str().unwrap_or_default());
        let work = match place {
            Place::Copy => DeviceWork::Copy,
            _ => *self.work.entry(name).or_insert_with(|| kernel_work(&self.strings[name])),
        };
        let small = |value: Json| {
            let digits = value.unquoted().trim_start_matches("stream ");
            digits.trim_end_matches(".0").parse::<u32>().ok()
        };
        let mut event = DeviceEvent {
            start: span.start,
            duration: span.duration(),
            name,
            work,
            device: small(fields.process).unwrap_or(0),
            stream: 0,
            correlation: None,
            external_id: None,
            bytes: None,
            collective: None,
            launch: None,
        };
        let mut stream = small(fields.thread);
        for (key, value) in fields.args.members() {
            match key {
                "correlation" => event.correlation = value.as_i64(),
                "External id" | "external id" => event.external_id = value.as_i64(),
                "stream" => stream = stream.or_else(|| small(value)),
                "bytes" => event.bytes = value.as_i64().and_then(|bytes| bytes.try_into().ok()),
                "Collective name" | "Process Group Name" if event.collective.is_none() => {
                    event.collective = Some(self.collective(fields.args));
                    if work == DeviceWork::Kernel && !self.strings[name].contains("at::native") {
                        event.work = DeviceWork::Communication;
                    }
                }
                _ => {}
            }
        }
        event.stream = stream.unwrap_or(0);
        self.recording.device.push(event);
    }

    fn collective(&mut self, args: Event) -> u32 {
        let mut found = CollectiveArguments::default();
        let count = |value: Json| value.as_i64().and_then(|count| u64::try_from(count).ok());
        for (key, value) in args.members() {
            let mut as_written = || {
                self.text(value).or_else(|| {
                    let bare = Some(value.raw()).filter(|raw| !raw.is_empty() && !raw.starts_with('"'));
                    bare.map(|raw| self.strings.intern(raw))
                })
            };
            match key {
                "Collective name" => found.name = as_written(),
                "Process Group Name" => found.group_name = as_written(),
                "Process Group Description" => found.group_label = as_written(),
                "Process Group Ranks" => found.group_ranks = as_written(),
                "dtype" => found.dtype = value.as_str().and_then(|name| data_type(&name)),
                "In msg nelems" => found.sent = count(value),
                "Out msg nelems" => found.received = count(value),
                "Group size" => found.group_size = count(value).and_then(|size| size.try_into().ok()),
                _ => {}
            }
        }
        self.recording.collectives.push(found);
        self.recording.collectives.len() as u32 - 1
    }
}

fn kernel_work(name: &str) -> DeviceWork {
    if name.starts_with("MEMORY_COPY_") || name.starts_with("__amd_rocclr_copyBuffer") {
        DeviceWork::Copy
    } else if is_communication(name) {
        DeviceWork::Communication
    } else {
        DeviceWork::Kernel
    }
}
