//! Collects a snapshot's segments, history and marks, as `torch/csrc/cuda/memory_snapshot.cpp` lays them out.
//!
//! torch_npu writes the same, and some of its releases have no times and no settings.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::device::{Action, Device, Entry, Mark, Segment};
use super::frames::{StackId, Stacks};
use crate::import::memory::size;
use crate::model::Hardware;
use crate::source::{PickleVisitor, Scalar};

/// No host has more devices.
const MOST_DEVICES: u32 = 1024;

#[derive(Default)]
pub(super) struct Snapshot {
    pub devices: BTreeMap<u32, Device>,
    pub stacks: Stacks,
    pub marks: Vec<Mark>,
    pub hardware: Option<Hardware>,
    /// Entries and blocks without a believable size.
    pub unusable: u64,
    open: Vec<Record>,
    seen: FxHashSet<u64>,
    /// Of the segment that is being read.
    blocks: Vec<Record>,
    /// The place of the list in `device_traces` that is being read.
    traced: u32,
    /// Of the frame or the mark that is being read.
    name: String,
    file: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Root,
    Segments,
    Segment,
    Blocks,
    Block,
    Traces,
    Trace,
    Entry,
    Frames,
    Frame,
    Marks,
    Mark,
    Settings,
}

#[derive(Clone, Copy, Default)]
struct Record {
    kind: Kind,
    shared: Option<u64>,
    action: Option<Action>,
    address: Option<i64>,
    bytes: Option<u64>,
    time_us: Option<i64>,
    /// A segment's or a mark's device, or a frame's line.
    number: Option<u32>,
    stack: Option<StackId>,
    /// A segment is expandable, or a mark is an end.
    flag: bool,
}

impl Record {
    fn entry(self) -> Option<Entry> {
        let Self { address, time_us, stack, .. } = self;
        Some(Entry { action: self.action?, address, bytes: self.bytes?, time_us, stack })
    }
}

impl PickleVisitor for Snapshot {
    #[rustfmt::skip]
    const KEYS: &[&str] = &[
        "action", "addr", "size", "time_us", "frames", "name", "filename", "line", "device_free", "address", "state",
        "total_size", "device", "is_expandable", "blocks", "stage", "segments", "device_traces", "external_annotations",
        "allocator_settings", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF", "PYTORCH_NPU_ALLOC_CONF",
    ];

    fn open(&mut self, key: &'static str, shared: Option<u64>) -> bool {
        let kind = match (self.open.last().map(|outer| outer.kind), key) {
            (None, _) => Kind::Root,
            (Some(Kind::Root), "segments") => Kind::Segments,
            // `memory_snapshot()` returns the list of segments alone.
            (Some(Kind::Root | Kind::Segments), "") => Kind::Segment,
            (Some(Kind::Segment), "blocks") => Kind::Blocks,
            (Some(Kind::Blocks), "") => Kind::Block,
            (Some(Kind::Root), "device_traces") => Kind::Traces,
            (Some(Kind::Traces), "") if self.traced < MOST_DEVICES => Kind::Trace,
            (Some(Kind::Trace), "") => Kind::Entry,
            (Some(Kind::Block | Kind::Entry), "frames") => Kind::Frames,
            (Some(Kind::Frames), "") => Kind::Frame,
            (Some(Kind::Root), "external_annotations") => Kind::Marks,
            (Some(Kind::Marks), "") => Kind::Mark,
            (Some(Kind::Root), "allocator_settings") => Kind::Settings,
            _ => return false,
        };
        match kind {
            Kind::Frames if let Some(stack) = self.stacks.shared(shared) => {
                self.set_stack(stack);
                return false;
            }
            Kind::Frame if self.stacks.add_shared_frame(shared) => return false,
            // Only call stacks are meant to be shared. Anything else counts once, or a small file could fill memory.
            _ if shared
                .is_some_and(|id| kind != Kind::Frames && kind != Kind::Frame && !self.seen.insert(id)) =>
            {
                self.traced += u32::from(kind == Kind::Trace);
                return false;
            }
            Kind::Frame | Kind::Mark => [&mut self.name, &mut self.file].into_iter().for_each(String::clear),
            _ => {}
        }
        self.open.push(Record { kind, shared, ..Record::default() });
        true
    }

    fn scalar(&mut self, key: &'static str, value: Scalar) {
        const LONGEST_NAME: usize = 512;
        let Some(record) = self.open.last_mut() else { return };
        let short = |text: &str| text[..text.floor_char_boundary(LONGEST_NAME)].to_owned();
        match (key, value) {
            ("action" | "state", Scalar::Text(word)) => {
                record.action = Action::of(word);
                self.hardware = (word == "workspace_snapshot").then_some(Hardware::Ascend).or(self.hardware);
            }
            ("addr" | "address" | "device_free", Scalar::Integer(address)) => record.address = Some(address),
            ("size" | "total_size", Scalar::Integer(bytes)) => record.bytes = size(bytes),
            ("time_us", Scalar::Integer(time)) => record.time_us = Some(time),
            ("device" | "line", Scalar::Integer(number)) => record.number = number.try_into().ok(),
            ("is_expandable", Scalar::Flag(flag)) => record.flag = flag,
            ("stage", Scalar::Text(stage)) => record.flag = stage == "END",
            ("name", Scalar::Text(name)) => self.name = short(name),
            ("filename", Scalar::Text(file)) => self.file = short(file),
            ("PYTORCH_CUDA_ALLOC_CONF" | "PYTORCH_HIP_ALLOC_CONF", _) => {
                self.hardware = self.hardware.or(Some(Hardware::Gpu))
            }
            ("PYTORCH_NPU_ALLOC_CONF", _) => self.hardware = Some(Hardware::Ascend),
            _ => {}
        }
    }

    fn close(&mut self) {
        let Some(record) = self.open.pop() else { return };
        match record.kind {
            Kind::Frame => self.stacks.add_frame(record.shared, &self.file, record.number, &self.name),
            Kind::Frames => {
                let stack = self.stacks.finish(record.shared);
                self.set_stack(stack);
            }
            Kind::Block => self.blocks.push(record),
            Kind::Segment => self.add_segment(record),
            Kind::Entry => match record.entry() {
                Some(entry) => self.devices.entry(self.traced).or_default().entries.push(entry),
                None => self.unusable += u64::from(record.action.is_some()),
            },
            Kind::Trace => self.traced += 1,
            Kind::Mark if record.flag => {
                let mark =
                    |time_us| Mark { name: std::mem::take(&mut self.name), device: record.number, time_us };
                self.marks.extend(record.time_us.map(mark));
            }
            _ => {}
        }
    }
}

impl Snapshot {
    fn set_stack(&mut self, stack: StackId) {
        self.open.last_mut().into_iter().for_each(|record| record.stack = Some(stack));
    }

    fn add_segment(&mut self, segment: Record) {
        let blocks = std::mem::take(&mut self.blocks);
        let Some((bytes, id)) = segment.bytes.zip(segment.number.or(Some(0)).filter(|&id| id < MOST_DEVICES))
        else {
            return self.unusable += 1;
        };
        let device = self.devices.entry(id).or_default();
        let (mut offset, mut allocated) = (segment.address, 0_u64);
        for block in blocks {
            // Early releases give only the segment's address.
            if let Some(entry) = (Record { address: block.address.or(offset), ..block }).entry() {
                allocated = allocated.saturating_add(entry.bytes);
                device.blocks.push(entry);
            }
            offset = offset.zip(block.bytes).and_then(|(offset, bytes)| offset.checked_add_unsigned(bytes));
        }
        device.segments.push(Segment { bytes, allocated, is_expandable: segment.flag });
    }
}
