//! One rank's view of communication: its groups, its collectives and what they consisted of.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallId, CommunicationTasks, DataType, LinkKind, Nanos, Span, StepId, StrId, StreamId, row_id};

row_id!(GroupId);

#[derive(Clone, Debug, Default)]
pub(crate) struct Communication {
    pub groups: Vec<Group>,
    /// In the order read; a `CollectiveId` indexes it.
    pub collectives: Vec<Collective>,
    pub tasks: CommunicationTasks,
    /// By start. They are no work of the device.
    pub on_host: Vec<HostCollective>,
    /// Shared with the rank's digest, since there can be dozens for each step.
    pub links: Arc<Vec<LinkTotal>>,
    pub totals: Vec<CollectiveTotal>,
    /// The pipeline stage, where a job-wide summary gives it.
    pub stage: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    /// The same on every member: Ascend's group hash, or a GPU process group's name.
    pub key: String,
    /// The name that the hash was made from. It can hold an address.
    pub raw_name: Option<String>,
    /// The framework's name for it, such as `tp` or `default_group`.
    pub label: Option<String>,
    /// Global ranks by local rank; empty when the input does not list them.
    pub members: Vec<u32>,
    /// Global ranks that a summary saw in it. There may be more.
    pub seen_members: Vec<u32>,
    pub size: Option<u32>,
    /// This rank's own number within the group.
    pub local_rank: Option<u32>,
}

/// This rank's share of one collective or point-to-point operation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Collective {
    /// The same on every member, and unique within a group and step.
    pub name: StrId,
    /// The kernel that carried it out, where `name` is not the profile's own.
    pub kernel: Option<StrId>,
    pub kind: CollectiveKind,
    pub carrier: Carrier,
    /// The vendor's name for its type, where that says more than `kind`.
    pub op_type: Option<StrId>,
    pub group: Option<GroupId>,
    /// The step, where the input names it.
    pub step: Option<StepId>,
    pub start: Option<Nanos>,
    pub duration: Nanos,
    pub stream: Option<StreamId>,
    pub elements: Option<u64>,
    pub dtype: Option<DataType>,
    /// The payload, where the profile has no count and type.
    pub bytes: Option<u64>,
    pub algorithm: Option<StrId>,
    pub retried: Option<bool>,
    pub relayed: Option<bool>,
    pub orchestration: Option<Orchestration>,
    pub launch: Option<CallId>,
    pub stored: Option<StoredTimes>,
    pub traffic: Vec<Traffic>,
}

impl Collective {
    pub fn new(name: StrId, kind: CollectiveKind, start: Option<Nanos>, duration: Nanos) -> Self {
        Self {
            name,
            kind,
            start,
            duration,
            carrier: Carrier::Library,
            kernel: None,
            op_type: None,
            orchestration: None,
            group: None,
            step: None,
            stream: None,
            elements: None,
            dtype: None,
            bytes: None,
            algorithm: None,
            retried: None,
            relayed: None,
            launch: None,
            stored: None,
            traffic: Vec::new(),
        }
    }

    /// In bytes.
    pub fn payload(&self) -> Option<f64> {
        let counted = self.elements.zip(self.dtype).map(|(count, dtype)| count as f64 * dtype.bytes());
        counted.or(self.bytes.map(|bytes| bytes as f64))
    }

    pub fn span(&self) -> Option<Span> {
        Some(Span::lasting(self.start?, self.duration))
    }
}

/// A collective that the host's CPU runs.
#[derive(Clone, Debug)]
pub(crate) struct HostCollective {
    pub op: Collective,
    /// Its last stretch, in which the threads that feed the device did nothing else.
    pub blocking: Span,
}

/// What carries an operation out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Carrier {
    /// The collective library: HCCL, NCCL or RCCL.
    Library,
    /// A framework's own kernel for it, such as a custom all-reduce or DeepEP's dispatch.
    CustomKernel,
    /// Such a kernel, where the profile counts it as computing.
    ComputeKernel,
    /// A kernel that also runs a GEMM, so that its transfer cannot be told from its computation.
    FusedGemm,
    /// The host's CPU, as with Gloo.
    Host,
}

impl Carrier {
    /// Whether a step's breakdown counts it as communication.
    pub fn is_in_breakdown(self) -> bool {
        matches!(self, Self::Library | Self::CustomKernel)
    }

    pub fn is_filed_as_compute(self) -> bool {
        matches!(self, Self::ComputeKernel | Self::FusedGemm)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum CollectiveKind {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    Broadcast,
    Reduce,
    Scatter,
    Barrier,
    Send,
    Receive,
    SendReceive,
    Other,
}

impl CollectiveKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::AllReduce => "allReduce",
            Self::AllGather => "allGather",
            Self::ReduceScatter => "reduceScatter",
            Self::AllToAll => "allToAll",
            Self::Broadcast => "broadcast",
            Self::Reduce => "reduce",
            Self::Scatter => "scatter",
            Self::Barrier => "barrier",
            Self::Send => "send",
            Self::Receive => "receive",
            Self::SendReceive => "batchSendRecv",
            Self::Other => "other",
        }
    }

    pub fn is_point_to_point(self) -> bool {
        matches!(self, Self::Send | Self::Receive | Self::SendReceive)
    }
}

/// Where a collective's algorithm is expanded into tasks. What moves its data is a separate matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Orchestration {
    Host,
    DeviceCpu,
    VectorCores,
}

/// The vendor's own split of an operation. It follows one plane, so it misses waiting on the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct StoredTimes {
    pub transit: Nanos,
    pub wait: Nanos,
}

/// Transfers of one size over one kind of link, with their time summed over links.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Traffic {
    pub link: LinkKind,
    pub packet_bytes: u64,
    pub packets: u64,
    pub time: Nanos,
}

impl Traffic {
    pub fn bytes(&self) -> u64 {
        self.packet_bytes.saturating_mul(self.packets)
    }
}

/// Everything that one step sent over one link for one family of operations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LinkTotal {
    pub group: Option<GroupId>,
    pub step: Option<StepId>,
    pub kind: Option<CollectiveKind>,
    pub source: Endpoint,
    pub destination: Endpoint,
    pub link: LinkKind,
    pub bytes: u64,
    pub time: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Endpoint {
    Local(u32),
    Global(u32),
}

/// A kind of operation's time from an input that has totals and no events.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CollectiveTotal {
    pub name: StrId,
    pub kind: CollectiveKind,
    pub count: u64,
    pub total: Nanos,
    pub shortest: Option<Nanos>,
    pub longest: Option<Nanos>,
}
