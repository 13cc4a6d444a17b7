//! The named jobs: the landing page's samples and a cluster of 64 ranks.

use super::{Fault, FaultKind, Scenario};
use crate::{Format, Parallel};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sample {
    /// Four data-parallel ranks, of which rank 2 stalls in its data loader.
    LateRank,
    /// Two pipeline stages of two ranks; the last also holds the output head.
    PipelineImbalance,
    /// One GPU that serves small batches faster than its host can launch them.
    HostBoundGpu,
    /// TP4 x PP2 x DP8 on eight hosts, with a throttled card on rank 37.
    #[value(name = "cluster-64")]
    Cluster64,
}

impl Sample {
    pub fn scenario(self) -> Scenario {
        let job = |tp, pp, dp| Scenario::healthy(1, Parallel { tp, pp, dp, ep: 1 });
        match self {
            Self::LateRank => {
                let mut scenario = job(1, 1, 4).with(Fault::new(FaultKind::LoaderStall, &[2], 90.0));
                scenario.steps = 2;
                scenario.workload.layers = 1;
                scenario
            }
            Self::PipelineImbalance => {
                let mut scenario = job(1, 2, 2).with(Fault::new(FaultKind::UnbalancedStage, &[2, 3], 12.0));
                scenario.steps = 2;
                scenario.workload.layers = 1;
                scenario
            }
            Self::HostBoundGpu => {
                let mut scenario = job(1, 1, 1).with(Fault::new(FaultKind::SlowHost, &[], 1.2));
                let workload = &mut scenario.workload;
                (workload.training, workload.layers, workload.hidden, workload.tokens) =
                    (false, 24, 1024, 512);
                scenario
            }
            Self::Cluster64 => job(4, 2, 8).with(Fault::new(FaultKind::ThrottledCard, &[37], 0.3)),
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::LateRank => Format::Text,
            Self::PipelineImbalance => Format::TextNoTrace,
            Self::Cluster64 => Format::Db,
            Self::HostBoundGpu => Format::Kineto,
        }
    }
}
