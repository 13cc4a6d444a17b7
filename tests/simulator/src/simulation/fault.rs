//! What can be wrong with a job, in physical terms.

use std::ops::RangeInclusive;

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The ranks at fault, or none when it affects the whole job. For a slow link, its two ends.
    pub ranks: Vec<u32>,
    /// In the kind's own unit. Zero is no fault.
    pub severity: f64,
}

impl Fault {
    pub fn new(kind: FaultKind, ranks: &[u32], severity: f64) -> Self {
        Self { kind, ranks: ranks.into(), severity }
    }
}

/// Below, `s` is the fault's severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum FaultKind {
    /// Kernels take 1 + s times as long, at the rated clock.
    SlowCard,
    /// The core clock is divided by 1 + s.
    ThrottledCard,
    /// Launches take 1 + s times as long.
    SlowHost,
    /// The data loader blocks for about s ms in each step.
    LoaderStall,
    /// The garbage collector stops the host for about s ms in each step.
    GcPause,
    /// One pipeline stage also holds an output head of s times the hidden size.
    UnbalancedStage,
    /// One rank's experts receive 1 + s times the tokens of each other rank's.
    OverloadedExpert,
    /// Transfers between two ranks take 1 + s times as long.
    SlowLink,
    /// Other traffic makes RDMA transfers take 1 + s times as long on average, in bursts.
    Congestion,
    /// Once in the capture, an RDMA transfer times out for s ms and is sent again.
    Retry,
    /// A rank's RDMA traffic goes through a neighbour's port and takes 1 + s times as long.
    Relay,
    /// Per-tensor statistics are reduced in 1 + s collectives, where one would do.
    SmallPackets,
    /// While a matrix product runs, transfers within the host take 1 + s times as long.
    Contention,
    /// Gradient buckets are not padded, and unaligned transfers within a host take 1 + s times as long.
    Misalignment,
    /// An indexing op runs on the AI CPU and takes 1 + s times as long as on the vector cores.
    AicpuFallback,
    /// Each matrix product's input and output change layout, at s times the cost of a plain copy.
    RedundantConversion,
    /// In each layer the main stream waits about s ms for side-stream tasks that could run beside it.
    CrossStreamWait,
}

impl FaultKind {
    pub fn all() -> &'static [Self] {
        clap::ValueEnum::value_variants()
    }

    /// As the command line spells it.
    pub fn name(self) -> String {
        crate::spelling(&self)
    }

    /// The severities that a drawn scenario may use.
    pub(super) fn severities(self) -> RangeInclusive<f64> {
        match self {
            Self::SlowCard | Self::ThrottledCard => 0.02..=1.25,
            Self::OverloadedExpert => 0.02..=4.0,
            Self::SlowHost => 4.0..=120.0,
            Self::LoaderStall | Self::GcPause => 1.0..=4000.0,
            Self::UnbalancedStage => 0.5..=32.0,
            Self::SlowLink | Self::Congestion | Self::Relay => 0.5..=24.0,
            Self::Retry => 100.0..=8000.0,
            Self::SmallPackets => 20.0..=300.0,
            Self::Contention | Self::Misalignment => 0.3..=4.0,
            Self::AicpuFallback => 5.0..=2000.0,
            Self::RedundantConversion => 0.3..=6.0,
            Self::CrossStreamWait => 0.1..=100.0,
        }
    }
}
