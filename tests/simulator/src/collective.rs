//! Communication: groups, what a collective asks for, and what each member records of it.

use std::sync::Arc;

use crate::{Ns, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Its position among the job's groups.
    pub id: u32,
    /// `tp`, `dp`, `pp`, `exp` or `default_group`.
    pub purpose: Arc<str>,
    /// Global ranks, ascending. Files name a member by its position here.
    pub members: Arc<[u32]>,
}

impl Group {
    pub fn raw_name(&self) -> String {
        format!("group_name_{}", self.id)
    }

    /// The number by which the summaries know the group.
    pub fn hash(&self) -> u64 {
        let fold = |factor: u32| {
            self.raw_name().bytes().fold(0u32, |sum, byte| sum.wrapping_mul(factor).wrapping_add(byte.into()))
        };
        u64::from(fold(29)) << 32 | u64::from(fold(131))
    }

    pub(crate) fn local(&self, rank: u32) -> usize {
        self.members.binary_search(&rank).expect("the rank is a member of the group")
    }

    /// Each group runs on a stream of its own.
    pub(crate) fn stream(&self) -> u32 {
        8 + self.id
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CollectiveKind {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    Broadcast,
    Send,
    Receive,
    BatchSendRecv,
}

impl CollectiveKind {
    pub(crate) fn ascend_type(self) -> &'static str {
        match self {
            Self::AllReduce => "hcom_allReduce_",
            Self::AllGather => "hcom_allGather_",
            Self::ReduceScatter => "hcom_reduceScatter_",
            Self::AllToAll => "hcom_alltoallv_",
            Self::Broadcast => "hcom_broadcast_",
            Self::Send => "hcom_send_",
            Self::Receive => "hcom_receive_",
            Self::BatchSendRecv => "hcom_batchSendRecv_",
        }
    }

    /// The framework op, and the library call inside it.
    pub(crate) fn host_names(self) -> (&'static str, &'static str) {
        match self {
            Self::AllReduce => ("c10d::allreduce_", "HcclAllreduce"),
            Self::AllGather => ("c10d::_allgather_base_", "HcclAllGather"),
            Self::ReduceScatter => ("c10d::_reduce_scatter_base_", "HcclReduceScatter"),
            Self::AllToAll => ("c10d::alltoall_base_", "HcclAlltoAllV"),
            Self::Broadcast => ("c10d::broadcast_", "HcclBroadcast"),
            Self::Send => ("c10d::send", "HcclSend"),
            Self::Receive => ("c10d::recv_", "HcclRecv"),
            Self::BatchSendRecv => ("c10d::batch_isend_irecv", "HcclBatchSendRecv"),
        }
    }

    pub(crate) fn is_p2p(self) -> bool {
        matches!(self, Self::Send | Self::Receive | Self::BatchSendRecv)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    OnChip,
    Hccs,
    /// Between the dies of an A3 server.
    SwitchedHccs,
    Pcie,
    Rdma,
}

/// A collective for [`Job::collective`](crate::Job::collective) to play out. Ranks are global.
#[derive(Clone, Debug)]
pub struct Collective {
    pub kind: CollectiveKind,
    pub group: Group,
    /// Who takes part: the whole group, or the sender then the receiver.
    pub ranks: Arc<[u32]>,
    /// Elements: one rank's share for an all-gather or reduce-scatter, else the whole tensor.
    pub count: u64,
    /// `BFP16`, `FP16`, `FP32`, `INT32`, `INT64` or `INT8`.
    pub dtype: &'static str,
    /// A ring within a host too, where the default is a mesh.
    pub ring: bool,
    pub blocks_compute: bool,
    pub retry: Vec<u32>,
    pub relay: Vec<u32>,
    /// GB/s on every link, in place of the usual rates.
    pub bandwidth: Option<f64>,
    /// GB/s between two ranks, both ways.
    pub slow_links: Vec<(u32, u32, f64)>,
    /// The kind of every link, in place of HCCS within a host and RDMA between hosts.
    pub link: Option<Link>,
}

impl Collective {
    pub fn new(kind: CollectiveKind, group: &Group, count: u64) -> Self {
        Self {
            kind,
            group: group.clone(),
            ranks: group.members.clone(),
            count,
            dtype: "BFP16",
            ring: false,
            blocks_compute: true,
            retry: Vec::new(),
            relay: Vec::new(),
            bandwidth: None,
            slow_links: Vec::new(),
            link: None,
        }
    }

    pub fn all_reduce(group: &Group, count: u64) -> Self {
        Self::new(CollectiveKind::AllReduce, group, count)
    }

    pub fn all_gather(group: &Group, count: u64) -> Self {
        Self::new(CollectiveKind::AllGather, group, count)
    }

    pub fn reduce_scatter(group: &Group, count: u64) -> Self {
        Self::new(CollectiveKind::ReduceScatter, group, count)
    }

    pub fn all_to_all(group: &Group, count: u64) -> Self {
        Self::new(CollectiveKind::AllToAll, group, count)
    }

    /// A send on `from` and its receive on `to`.
    pub fn send(group: &Group, from: u32, to: u32, count: u64) -> Self {
        Self { ranks: [from, to].into(), ..Self::new(CollectiveKind::Send, group, count) }
    }

    pub fn batch_send_recv(group: &Group, one: u32, other: u32, count: u64) -> Self {
        Self { ranks: [one, other].into(), ..Self::new(CollectiveKind::BatchSendRecv, group, count) }
    }

    pub fn dtype(self, dtype: &'static str) -> Self {
        Self { dtype, ..self }
    }

    pub fn ring(self) -> Self {
        Self { ring: true, ..self }
    }

    /// Lets the kernels that follow run beside it, until [`Rank::join`](crate::Rank::join).
    pub fn overlapped(self) -> Self {
        Self { blocks_compute: false, ..self }
    }

    /// Sets the retry flag on a rank. The flag alone costs no time.
    pub fn retry(mut self, rank: u32) -> Self {
        self.retry.push(rank);
        self
    }

    /// Sets the relay flag on a rank. The flag alone costs no time.
    pub fn relay(mut self, rank: u32) -> Self {
        self.relay.push(rank);
        self
    }

    pub fn bandwidth(self, gb_per_s: f64) -> Self {
        Self { bandwidth: Some(gb_per_s), ..self }
    }

    pub fn slow_link(mut self, one: u32, other: u32, gb_per_s: f64) -> Self {
        self.slow_links.push((one, other, gb_per_s));
        self
    }

    pub fn over(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.count * element_bytes(self.dtype)
    }
}

pub(crate) fn element_bytes(dtype: &str) -> u64 {
    match dtype {
        "INT8" => 1,
        "FP32" | "INT32" => 4,
        "INT64" => 8,
        _ => 2,
    }
}

/// One rank's record of a collective.
#[derive(Clone, Debug)]
pub struct CollectiveOp {
    pub kind: CollectiveKind,
    pub group: Group,
    /// How many ops this rank had run in the group before it.
    pub index: u32,
    pub count: u64,
    pub dtype: &'static str,
    pub algorithm: &'static str,
    pub retry: bool,
    pub relay: bool,
    pub span: Span,
    pub launch: Span,
    /// In time order within each plane.
    pub tasks: Vec<SubTask>,
}

impl CollectiveOp {
    /// Its name in Ascend's files.
    pub fn name(&self) -> String {
        format!("{}_{:03}_{}_1", self.kind.ascend_type(), self.group.hash() % 1000, self.index)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SubTask {
    pub kind: SubTaskKind,
    pub link: Link,
    pub plane: u16,
    /// The global rank that is awaited, notified or sent to.
    pub peer: u32,
    pub bytes: u64,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubTaskKind {
    NotifyRecord,
    NotifyWait,
    Memcpy,
    ReduceInline,
    RdmaNotify,
    /// Only rings the doorbell: the transfer's time is in the waits that follow it.
    RdmaPayload,
}

/// How long a healthy link takes, fitted to transfers of 2 to 21 MB recorded on a 910B.
pub(crate) fn usual_transfer_time(link: Link, bytes: u64, reduces: bool) -> Ns {
    let (latency_ns, gb_per_s) = match link {
        Link::OnChip => (600.0, 520.0),
        Link::Hccs if reduces => (18_000.0, 14.9),
        Link::Hccs | Link::SwitchedHccs | Link::Pcie => (18_000.0, 21.3),
        Link::Rdma => (25_000.0, 25.0),
    };
    (latency_ns + bytes as f64 / gb_per_s) as Ns
}
