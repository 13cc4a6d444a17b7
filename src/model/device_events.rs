//! What ran on the device, apart from communication.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{CallId, Core, Nanos, OperatorId, Span, StrId, column_table, row_id};

row_id!(KernelId);
row_id!(SpecId);

/// A device queue, by the profile's own number.
pub(crate) type StreamId = u32;

column_table! {
    /// A rank's kernels, by start once the rank is finished. Collectives are never here.
    Kernels[KernelId] of
    /// One run of a kernel.
    Kernel {
        start: Nanos,
        duration: Nanos,
        stream: Option<StreamId>,
        spec: SpecId,
        /// The innermost host call that launched it; its parents lead to the user's code.
        launch: Option<CallId>,
        /// The host call of its operator. Kernels that share one are one call; without one each is its own.
        operator_call: Option<CallId>,
    }
}

impl Kernels {
    /// Calls `each` with every kernel that has one before it on its stream: that one first.
    pub fn each_successor(streams: &[Option<StreamId>], each: &mut dyn FnMut(usize, usize)) {
        let mut last = BTreeMap::new();
        for (index, stream) in streams.iter().enumerate() {
            if let Some(before) = stream.and_then(|stream| last.insert(stream, index)) {
                each(before, index);
            }
        }
    }

    pub fn span(&self, index: usize) -> Span {
        Span::lasting(self.start[index], self.duration[index])
    }

    pub fn spans_of(&self, rows: Range<usize>) -> impl Iterator<Item = Span> + '_ {
        let times = self.start[rows.clone()].iter().zip(&self.duration[rows]);
        times.map(|(&start, &duration)| Span::lasting(start, duration))
    }
}

impl Kernel {
    pub fn span(&self) -> Span {
        Span::lasting(self.start, self.duration)
    }
}

/// What the runs of one kernel on one shape have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KernelSpec {
    pub name: StrId,
    /// Without a template's arguments, or a graph node's number.
    pub short_name: StrId,
    /// The vendor's operator type, or on a GPU the launching operator, or else the kernel's name.
    pub op_type: StrId,
    pub operator: OperatorId,
    pub core: Option<Core>,
    pub blocks: Option<u32>,
    pub dynamic_shape: Option<bool>,
    /// Replayed from a recorded graph, not launched by itself.
    pub from_graph: bool,
    /// It only rearranges memory, whatever its operator is: a convolution's transposes, a strided copy.
    pub converts_layout: bool,
}

/// A copy that is not part of a collective.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MemoryCopy {
    pub span: Span,
    pub stream: Option<StreamId>,
    pub name: StrId,
    pub direction: Option<CopyDirection>,
    pub bytes: Option<u64>,
    pub pageable: Option<bool>,
    pub launch: Option<CallId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum CopyDirection {
    HostToDevice,
    DeviceToHost,
    OnDevice,
}

/// One stream signalling to, or blocked by, another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StreamEvent {
    pub span: Span,
    pub stream: StreamId,
    pub kind: StreamEventKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StreamEventKind {
    Record,
    Wait,
}

/// The core clock from `time` until the next sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClockSample {
    pub time: Nanos,
    pub megahertz: u32,
}

/// A host call that makes a stream, or the host itself, wait for a stream. Most profiles record only the call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dependency {
    pub call: CallId,
    pub waiter: Option<StreamId>,
    pub awaited: Option<StreamId>,
    /// The call that recorded the event: the wait is for the work launched before it.
    pub recorded: Option<CallId>,
}
