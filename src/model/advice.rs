//! What the vendor's advisor said about a profile, reduced to what can be checked.

use std::collections::BTreeSet;

use super::{Nanos, RankId};

#[derive(Debug)]
pub(crate) struct Advice {
    pub path: String,
    pub items: Vec<AdviceItem>,
}

#[derive(Debug)]
pub(crate) struct AdviceItem {
    /// `None` for a kind of advice that is not known here.
    pub topic: Option<Topic>,
    /// The advisor's own heading.
    pub heading: String,
    pub rank: Option<RankId>,
    /// The kernels or operator types that it lists.
    pub operators: BTreeSet<String>,
    /// The time of the transfers that it lists, where it lists them.
    pub time: Option<Nanos>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Environment,
    DynamicShape,
    MatrixKernels,
    AttentionKernels,
    VectorKernels,
    /// The three above, not told apart.
    Kernels,
    DeviceCpu,
    BlockCount,
    NoBound,
    Frequency,
    FusedOptimizer,
    FusedAttention,
    Fusion,
    Dispatch,
    Synchronization,
    SyncBatchNorm,
    GarbageCollection,
    Allocation,
    DataLoader,
    Alignment,
    Contention,
    SmallPackets,
    Retransmission,
    SlowRank,
    SlowLink,
}
