//! One recording as it was written, before its events are joined.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::memory::MemoryEvent;
use super::split::Places;
use crate::import::pytorch::{ArgumentText, is_communication};
use crate::model::{
    CallId, DataType, Device, Distinct, Group, HostCalls, MOST_RANKS, Nanos, Repairs, Span, StrId, StreamId,
    row_id,
};
use crate::source::Json;
use crate::text::{Text, text};

row_id!(ArgumentsId);

#[derive(Default)]
pub(in crate::import) struct Recording {
    pub header: Header,
    pub places: Places,
    pub host: HostCalls,
    /// In step with `host`.
    pub call_arguments: Vec<Option<ArgumentsId>>,
    pub arguments: ArgumentSets,
    pub device: Vec<DeviceEvent>,
    /// When kernels ran on the process's other devices.
    pub sibling_work: Vec<Span>,
    /// Runtime calls by correlation id.
    pub correlated: Vec<(i64, CallId)>,
    /// Runtime calls that have no correlation id, by external id.
    pub uncorrelated: Vec<(i64, CallId)>,
    /// Operators by external id.
    pub operators: Vec<(i64, CallId)>,
    /// Forward operators by autograd's sequence number.
    pub forward: Vec<(i64, CallId)>,
    /// The outermost call of each backward node, by the same number.
    pub backward: Vec<(i64, CallId)>,
    /// The kernel that a launch names. Only ROCm records it, and only a graph capture needs it.
    pub launched_names: FxHashMap<CallId, StrId>,
    pub collectives: Vec<CollectiveArguments>,
    /// The host calls that carry one of `collectives`.
    pub collective_calls: FxHashMap<CallId, u32>,
    pub syncs: Vec<SyncRecord>,
    /// Of the devices, without the host's own.
    pub memory: Vec<MemoryEvent>,
    pub records_memory: bool,
    pub records_stacks: bool,
    pub repairs: Repairs,
}

impl Recording {
    /// What its file supplied, unless that is nothing.
    pub fn supplied(&self) -> Option<Text> {
        match (self.device.len(), self.host.len()) {
            (0, 0) => None,
            (0, calls) => Some(text!("kineto.host-only", calls = calls)),
            (events, 0) => Some(text!("profilers.device-only", events = events)),
            (events, _) => Some(text!("kineto.supplied", events = events)),
        }
    }
}

/// What a waiting call waited for. Calls are named by their correlation ids.
#[derive(Clone, Copy)]
pub(in crate::import) struct SyncRecord {
    pub call: i64,
    pub stream: Option<StreamId>,
    /// The stream that the event was recorded on, and the call that did so.
    pub event: Option<(StreamId, i64)>,
}

#[derive(Clone, Default)]
pub(in crate::import) struct Header {
    pub devices: Vec<Device>,
    pub groups: Vec<Group>,
    pub world_size: Option<u32>,
    pub host_name: Option<String>,
    /// What the events' times count from, unless they are Unix times.
    pub base_time: Option<Nanos>,
    /// The profiler serves AMD's devices alone, whether or not it describes them.
    pub is_amd: bool,
}

/// A group's members. `None` for a long list, which PyTorch shortens with an ellipsis.
/// On-demand tracing writes the list inside a string.
pub(in crate::import) fn ranks(list: Json) -> Option<Vec<u32>> {
    let rank = |rank: Json| u32::try_from(rank.as_i64()?).ok().filter(|&rank| rank < MOST_RANKS);
    Json::parse(list.unquoted()).items().map(rank).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::import) enum DeviceWork {
    Kernel,
    Communication,
    Copy,
}

impl DeviceWork {
    pub fn of_kernel(name: &str) -> Self {
        if name.starts_with("MEMORY_COPY_") || name.starts_with("__amd_rocclr_copyBuffer") {
            Self::Copy
        } else if is_communication(name) {
            Self::Communication
        } else {
            Self::Kernel
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct DeviceEvent {
    pub start: Nanos,
    pub duration: Nanos,
    pub name: StrId,
    pub work: DeviceWork,
    pub device: u32,
    pub stream: StreamId,
    pub correlation: Option<i64>,
    pub external_id: Option<i64>,
    pub bytes: Option<u64>,
    /// An index into the recording's `collectives`.
    pub collective: Option<u32>,
    pub launch: Option<CallId>,
}

impl DeviceEvent {
    pub fn span(&self) -> Span {
        Span::lasting(self.start, self.duration)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::import) struct CollectiveArguments {
    pub name: Option<StrId>,
    pub dtype: Option<DataType>,
    pub sent: Option<u64>,
    pub received: Option<u64>,
    /// Where the profile has the message's size and not its type.
    pub bytes: Option<u64>,
    pub group_name: Option<StrId>,
    pub group_label: Option<StrId>,
    pub group_ranks: Option<StrId>,
    pub group_size: Option<u32>,
}

/// Distinct argument lists, kept as text: few of them belong to an operator that launches anything.
#[derive(Clone, Default)]
pub(in crate::import) struct ArgumentSets {
    texts: Distinct<ArgumentsId, Arc<str>>,
    joined: String,
}

const SEPARATOR: char = '\u{1F}';

impl ArgumentSets {
    pub fn intern(&mut self, text: ArgumentText) -> ArgumentsId {
        self.joined.clear();
        for list in [text.dims, text.types, text.strides, text.values] {
            self.joined.push_str(list);
            self.joined.push(SEPARATOR);
        }
        self.texts.intern_str(&self.joined)
    }

    pub fn get(&self, id: ArgumentsId) -> ArgumentText<'_> {
        let mut lists = self.texts[id].split(SEPARATOR);
        let [dims, types, strides, values] = [(); 4].map(|()| lists.next().unwrap_or_default());
        ArgumentText { dims, types, strides, values }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.len() == 0
    }
}
