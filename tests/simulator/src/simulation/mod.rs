//! A small event-driven model of a distributed job.
//!
//! A scenario becomes one program for each rank. The engine runs them against host and stream cursors and
//! a fabric. A fault changes only what it would change physically, such as one card's speed or one link's
//! rate; who then waits for whom follows from the run.

mod draw;
mod engine;
mod fabric;
mod fault;
mod network;
mod process;
mod program;
mod random;
mod samples;

pub use fault::{Fault, FaultKind};
pub use samples::Sample;

use crate::{Job, Parallel, ns};
pub(crate) use random::Random;

#[derive(Clone, Debug)]
pub struct Scenario {
    /// Decides the noise and the clock offsets.
    pub seed: u64,
    /// In Megatron's order: `tp` varies fastest, then `dp`, then `pp`.
    pub parallel: Parallel,
    pub ranks_per_host: u32,
    pub steps: u32,
    /// Healthy links run at this many times their usual rate.
    pub link_speed: f64,
    pub workload: Workload,
    pub faults: Vec<Fault>,
}

/// A transformer whose attention and MLP run side by side, so that a layer needs one all-reduce each way.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub training: bool,
    /// On each pipeline stage.
    pub layers: u32,
    pub hidden: u64,
    /// In each micro-batch; a multiple of 2048, the sequence length, or less than that.
    pub tokens: u64,
    pub micro_batches: u32,
    /// How many different token counts the micro-batches and layers cycle through.
    pub shape_variants: u32,
    /// Whether a one-way transfer between stages is a `batchSendRecv`, or a send and a receive.
    pub batched_p2p: bool,
}

pub struct Outcome {
    pub job: Job,
    /// The mean over ranks and steps.
    pub step_us: f64,
}

impl Scenario {
    /// A well-tuned training job of this layout, with no fault.
    pub fn healthy(seed: u64, parallel: Parallel) -> Self {
        let Parallel { tp, pp, ep, .. } = parallel;
        let workload = Workload {
            training: true,
            layers: 2,
            // Models are split when they are large, which is also what keeps their transfers cheap.
            hidden: match (tp, pp * ep) {
                (1, 1) => 4096,
                (1, _) => 8192,
                _ => 16_384,
            },
            tokens: 16_384,
            micro_batches: if pp == 1 { 1 } else { 4 * pp },
            shape_variants: 1,
            batched_p2p: true,
        };
        Self { seed, parallel, ranks_per_host: 8, steps: 3, link_speed: 1.0, workload, faults: Vec::new() }
    }

    pub fn with(mut self, fault: Fault) -> Self {
        self.faults.push(fault);
        self
    }

    /// The same job once one fault is mended. A heavy stage's work does not vanish: all stages share it.
    pub fn without_fault(&self, index: usize) -> Self {
        let mut mended = self.clone();
        let fault = &mut mended.faults[index];
        match fault.kind {
            FaultKind::UnbalancedStage => {
                (fault.ranks, fault.severity) = (Vec::new(), fault.severity / f64::from(self.parallel.pp));
            }
            _ => fault.severity = 0.0,
        }
        mended
    }

    pub fn ranks(&self) -> u32 {
        self.parallel.tp * self.parallel.dp * self.parallel.pp
    }

    pub fn run(&self) -> Outcome {
        let mut job = Job::new(self.ranks()).ranks_per_host(self.ranks_per_host);
        job.parallel = Some(self.parallel);
        for rank in &mut job.ranks {
            let host = Random::of(self.seed, "host clock", rank.id / self.ranks_per_host).between(-2e4, 2e4);
            rank.clock_offset =
                ns(host + Random::of(self.seed, "device clock", rank.id).between(-10.0, 10.0));
        }
        let programs = program::build(self, &mut job);
        engine::run(self, &programs, &mut job.ranks, job.device.rated_mhz);
        let steps = job.ranks.iter().flat_map(|rank| &rank.steps);
        let total: f64 = steps.map(|step| step.span.length() as f64 / 1000.0).sum();
        Outcome { step_us: total / f64::from(self.steps * self.ranks()), job }
    }

    fn stage_of(&self, rank: u32) -> u32 {
        rank / (self.parallel.tp * self.parallel.dp)
    }

    fn fault(&self, kind: FaultKind) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.kind == kind)
    }

    /// How hard a fault hits a rank: zero where it does not.
    fn severity(&self, kind: FaultKind, rank: u32) -> f64 {
        let fault = self.fault(kind).filter(|fault| fault.ranks.is_empty() || fault.ranks.contains(&rank));
        fault.map_or(0.0, |fault| fault.severity)
    }
}
