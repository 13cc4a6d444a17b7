//! The benchmark's list of scenarios.

use crate::FaultKind::{self, *};
use crate::{Format, Scenario};

pub(super) const FORMATS: [Format; 6] =
    [Format::Db, Format::DbLevel0, Format::Text, Format::TextLevel0, Format::TextNoTrace, Format::Kineto];
const HEALTHY_JOBS: usize = 4;
const PAIRED_JOBS: usize = 3;

/// Every fault, beside one that can occur in the same job.
const PAIRS: [[FaultKind; 2]; 11] = [
    [SlowCard, RedundantConversion],
    [ThrottledCard, AicpuFallback],
    [SlowHost, SlowLink],
    [LoaderStall, CrossStreamWait],
    [GcPause, Congestion],
    [UnbalancedStage, Retry],
    [OverloadedExpert, LoaderStall],
    [Relay, SlowCard],
    [SmallPackets, ThrottledCard],
    [Contention, GcPause],
    [Misalignment, AicpuFallback],
];

/// One scenario, written in one format.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub faults: Vec<FaultKind>,
    pub format: Format,
}

impl Case {
    pub fn scenario(&self) -> Scenario {
        Scenario::draw(self.seed, &self.faults)
    }

    pub fn ranks(&self) -> u32 {
        Scenario::draw_job(self.seed, &self.faults).ranks()
    }

    /// The fault's name, `healthy` or `two faults`.
    pub fn family(&self) -> String {
        match self.faults[..] {
            [] => "healthy".into(),
            [fault] => fault.name(),
            _ => "two faults".into(),
        }
    }
}

/// Each round has 144 cases: in each of six formats, every fault alone, three pairs and four healthy jobs.
/// Seeds count up from `first_seed`, so no two cases share a job.
pub fn cases(first_seed: u64, rounds: usize) -> Vec<Case> {
    let mut pairs = PAIRS.iter().cycle();
    let mut cases = Vec::new();
    for format in FORMATS.into_iter().cycle().take(rounds * FORMATS.len()) {
        let mut faults: Vec<Vec<FaultKind>> = FaultKind::all().iter().map(|&fault| vec![fault]).collect();
        faults.extend(pairs.by_ref().take(PAIRED_JOBS).map(|pair| pair.to_vec()));
        faults.extend(vec![Vec::new(); HEALTHY_JOBS]);
        let seeds = first_seed + cases.len() as u64..;
        cases.extend(faults.into_iter().zip(seeds).map(|(faults, seed)| Case { seed, faults, format }));
    }
    cases
}
