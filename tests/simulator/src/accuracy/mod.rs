//! Scores a diagnosis against simulated faults.
//!
//! The analyser is a function from files to the report's JSON, so nothing here sees its reasoning.

mod cases;
pub mod measured;
mod score;
mod tally;
mod truth;
pub mod vendor;

use serde_json::Value;

pub use cases::{Case, cases};
pub use score::Score;
pub use tally::{Rate, Tally, table};

use crate::simulation::Random;
use crate::{Fault, Scenario};
use truth::Truth;

/// A profile's files, as paths and bytes.
pub type Files = Vec<(String, Vec<u8>)>;

/// Which ranks' profiles the analyser is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    NoCulprit,
    Half,
}

impl Case {
    /// Scores the whole job, then the job without the culprit's profile, then a random half of the ranks.
    pub fn run(&self, analyse: &dyn Fn(Files) -> Value) -> Vec<Score> {
        let scenario = self.scenario();
        let mut outcome = scenario.run();
        let mended = (0..scenario.faults.len()).map(|index| scenario.without_fault(index).run().step_us);
        let costs_us: Vec<f64> = mended.map(|step_us| outcome.step_us - step_us).collect();
        let files: Vec<Files> = std::mem::take(&mut outcome.job.ranks)
            .into_iter()
            .map(|rank| {
                outcome.job.ranks = vec![rank];
                outcome.job.files(self.format)
            })
            .collect();

        let score = |(coverage, missing): (Coverage, Vec<u32>)| {
            let present = (0..).zip(&files).filter(|(rank, _)| !missing.contains(rank));
            let report = analyse(present.flat_map(|(_, files)| files.clone()).collect());
            let (scenario, step_us) = (&scenario, outcome.step_us);
            let truth =
                Truth { scenario, format: self.format, missing: &missing, step_us, costs_us: &costs_us };
            Score::of(self, coverage, &truth, &report)
        };
        views(&scenario).into_iter().map(score).collect()
    }
}

fn views(scenario: &Scenario) -> Vec<(Coverage, Vec<u32>)> {
    let mut views = vec![(Coverage::Whole, Vec::new())];
    if let Some(Fault { kind, ranks, .. }) = scenario.faults.iter().find(|fault| !fault.ranks.is_empty()) {
        let count = if *kind == crate::FaultKind::SlowLink { 1 } else { ranks.len() };
        views.push((Coverage::NoCulprit, ranks[..count].into()));
    }
    let mut random = Random::of(scenario.seed, "missing ranks", 0);
    let mut half: Vec<u32> = (0..scenario.ranks()).collect();
    for _ in 0..scenario.ranks() / 2 {
        half.remove(random.below(half.len() as u32) as usize);
    }
    views.push((Coverage::Half, half));
    views
}
