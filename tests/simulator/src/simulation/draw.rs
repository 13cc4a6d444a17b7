//! Turns a seed into a scenario: a layout in which the faults can occur, their places and their strengths.

use super::random::Random;
use super::{Fault, FaultKind, Scenario};
use crate::Parallel;

/// The shares of the step that a drawn fault aims to cost.
const STRENGTHS: [f64; 5] = [0.06, 0.09, 0.14, 0.22, 0.35];
const SEARCH_ROUNDS: usize = 7;

/// TP, PP, DP and EP sizes. Small jobs are listed more often, since they cost less to run.
const DATA_PARALLEL: [[u32; 4]; 10] = [
    [1, 1, 2, 1],
    [1, 1, 2, 1],
    [1, 1, 4, 1],
    [1, 1, 4, 1],
    [1, 1, 4, 1],
    [1, 1, 8, 1],
    [1, 1, 8, 1],
    [1, 1, 8, 1],
    [1, 1, 16, 1],
    [1, 1, 32, 1],
];
const TENSOR_PARALLEL: [[u32; 4]; 7] =
    [[2, 1, 1, 1], [4, 1, 1, 1], [2, 1, 2, 1], [2, 1, 4, 1], [4, 1, 2, 1], [4, 1, 4, 1], [8, 1, 8, 1]];
const PIPELINED: [[u32; 4]; 6] =
    [[1, 2, 1, 1], [1, 2, 2, 1], [1, 2, 4, 1], [1, 4, 1, 1], [1, 4, 2, 1], [2, 2, 2, 1]];
const EXPERT_PARALLEL: [[u32; 4]; 4] = [[1, 1, 4, 4], [1, 1, 8, 4], [1, 1, 8, 8], [1, 1, 16, 8]];

impl Scenario {
    /// A job of 2 to 64 ranks with these faults. With none, it is healthy.
    pub fn draw(seed: u64, kinds: &[FaultKind]) -> Self {
        let mut random = Random::of(seed, "scenario", 0);
        let mut scenario = draw_job(seed, kinds, &mut random);
        for &kind in kinds {
            let ranks = scenario.place(kind, &mut random);
            scenario.faults.push(Fault::new(kind, &ranks, 0.0));
        }
        let alone = |index| {
            scenario.severity_costing(index, Random::of(seed, "strength", index as u32).pick(&STRENGTHS))
        };
        let severities: Vec<f64> = (0..kinds.len()).map(alone).collect();
        scenario.faults.iter_mut().zip(severities).for_each(|(fault, severity)| fault.severity = severity);
        scenario
    }

    /// The layout and workload that [`Scenario::draw`] puts these faults in.
    pub(crate) fn draw_job(seed: u64, kinds: &[FaultKind]) -> Self {
        draw_job(seed, kinds, &mut Random::of(seed, "scenario", 0))
    }

    /// The severity at which a fault costs about this share of the step, or the nearest that is plausible.
    pub fn severity_costing(&self, index: usize, share: f64) -> f64 {
        let (mut trial, mut mended_us) = (self.clone(), None);
        let (mut low, mut high) = trial.faults[index].kind.severities().into_inner();
        for _ in 0..SEARCH_ROUNDS {
            let middle = (low * high).sqrt();
            trial.faults[index].severity = middle;
            if mended_us.is_none() || trial.faults[index].kind == FaultKind::UnbalancedStage {
                mended_us = Some(trial.without_fault(index).run().step_us);
            }
            let goal_us = mended_us.unwrap_or(0.0) / (1.0 - share);
            *(if trial.run().step_us < goal_us { &mut low } else { &mut high }) = middle;
        }
        high
    }

    /// Where a fault of this kind strikes in this job.
    pub fn placement(&self, kind: FaultKind) -> Vec<u32> {
        self.place(kind, &mut Random::of(self.seed, "place", kind as u32))
    }

    fn place(&self, kind: FaultKind, random: &mut Random) -> Vec<u32> {
        use FaultKind::*;
        let Parallel { tp, pp, dp, .. } = self.parallel;
        let rank = random.below(self.ranks());
        match kind {
            SlowHost | LoaderStall if random.chance(0.3) => Vec::new(),
            SlowCard | ThrottledCard | SlowHost | LoaderStall | GcPause | OverloadedExpert | Retry
            | Relay => vec![rank],
            UnbalancedStage => {
                let stage = if random.chance(0.5) { pp - 1 } else { random.below(pp) };
                (stage * tp * dp..(stage + 1) * tp * dp).collect()
            }
            SlowLink => {
                let crosses_hosts = self.ranks_per_host < self.ranks() && random.chance(0.5);
                let stride = if crosses_hosts || self.ranks_per_host == 1 { self.ranks_per_host } else { 1 };
                vec![rank.min(rank ^ stride), rank.max(rank ^ stride)]
            }
            _ => Vec::new(),
        }
    }
}

fn draw_job(seed: u64, kinds: &[FaultKind], random: &mut Random) -> Scenario {
    use FaultKind::*;
    let any = |wanted: &[FaultKind]| kinds.iter().any(|kind| wanted.contains(kind));
    let needs_rdma = any(&[Congestion, Retry, Relay]);
    // Launch and handshake costs matter only where kernels are short, and slow gradients where they barely hide.
    let needs_short_kernels = any(&[SlowHost, SmallPackets]);
    let needs_tight_overlap = any(&[Contention, Misalignment]);
    let layouts: Vec<[u32; 4]> = if any(&[UnbalancedStage]) {
        PIPELINED.into()
    } else if any(&[OverloadedExpert]) {
        EXPERT_PARALLEL.into()
    } else if needs_tight_overlap || any(&[SmallPackets]) {
        DATA_PARALLEL[..5].into()
    } else if needs_short_kernels || any(&[Congestion, Relay]) {
        DATA_PARALLEL.into()
    } else if any(&[SlowLink]) {
        [&DATA_PARALLEL[..], &TENSOR_PARALLEL].concat()
    } else {
        [&DATA_PARALLEL[..], &TENSOR_PARALLEL, &PIPELINED, &EXPERT_PARALLEL].concat()
    };
    let layouts = layouts.into_iter().filter(|[_, pp, dp, ep]| !needs_rdma || pp * dp > *ep);
    let [tp, pp, dp, ep] = random.pick(&layouts.collect::<Vec<_>>());

    let mut scenario = Scenario::healthy(seed, Parallel { tp, pp, dp, ep });
    let ranks = scenario.ranks();
    if needs_rdma || (!needs_tight_overlap && random.chance(0.25)) {
        scenario.ranks_per_host = (ranks / 2).clamp(1, 8).max(tp * ep);
    }
    scenario.steps = if ranks > 16 || pp > 1 { 2 } else { random.pick(&[2, 3, 4]) };
    let workload = &mut scenario.workload;
    workload.batched_p2p = random.chance(0.5);
    if pp == 1 && ranks <= 16 {
        workload.layers = random.pick(&[2, 3, 4]);
    }
    if tp * pp * ep == 1 {
        workload.hidden = if needs_short_kernels { 2048 } else { random.pick(&[2048, 4096, 6144]) };
        let uses_gradients = needs_rdma || needs_tight_overlap || any(&[SlowLink]);
        workload.training = uses_gradients || random.chance(0.75);
    }
    if needs_tight_overlap {
        workload.tokens = if dp == 2 { 12_288 } else { 6144 };
    }
    if pp > 1 {
        workload.micro_batches = pp * random.pick(&[2, 3, 4, 5]);
    }
    scenario.link_speed = random.between(0.92, 1.3);
    scenario
}
