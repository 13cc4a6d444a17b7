//! Whether the data can be believed. These findings save no time; they lower the confidence of others.

pub(super) mod implausible_data;
pub(super) mod incomplete_capture;
pub(super) mod profiler_overhead;

use crate::rules::prelude::*;

const DEVICE_WORK: &[Family] = &[Family::Host, Family::Computation];
const EVERYTHING: &[Family] = &[Family::Host, Family::Computation, Family::Waiting, Family::Transfer];

/// One thing that is wrong with the data.
struct Flaw {
    /// One line, without a full stop.
    summary: Text,
    evidence: Evidence,
    doubts: &'static [Family],
    /// Work is missing from the target's timeline, so its gaps are not idle time.
    fakes_idle: bool,
    /// The verdict opens with such a file in any case.
    is_lost_file: bool,
}

impl Flaw {
    fn new(summary: Text, evidence: Evidence, doubts: &'static [Family]) -> Self {
        Self { summary, evidence, doubts, fakes_idle: false, is_lost_file: false }
    }

    fn faking_idle(self) -> Self {
        Self { fakes_idle: true, ..self }
    }
}

/// One finding from all flaws, named after the gravest.
fn report(rule: &str, target: &RankFacts, mut flaws: Vec<Flaw>) -> RuleResult {
    flaws.sort_by_key(|flaw| std::cmp::Reverse((flaw.fakes_idle, flaw.doubts.len())));
    let Some(gravest) = flaws.first() else { return Err(NoFinding::Passed(text!(format!("{rule}.none")))) };
    let mut draft = Draft::job_wide(gravest.summary.clone(), Confidence::Measured, target.rank.id, 0);
    draft.claim.idle_unreal = gravest.fakes_idle;
    draft
        .explanation
        .extend(flaws.iter().skip(1).map(|flaw| text!("trust.also", flaw = flaw.summary.clone())));
    draft.explanation.push(text!(match gravest {
        Flaw { fakes_idle: true, .. } => "trust.gaps-ignored",
        Flaw { doubts: [], .. } => "trust.rest-stands",
        _ => "trust.lowered",
    }));
    if gravest.fakes_idle {
        draft.claim.idle = target.idle.clone();
    }
    for flaw in flaws {
        draft.evidence.push(flaw.evidence);
        draft.job_claim.doubts.extend(flaw.doubts);
        if !flaw.is_lost_file {
            draft.job_claim.warnings.push((flaw.summary, flaw.doubts));
        }
    }
    draft.experiments.push(Experiment::measure(&format!("{rule}.again"), &[]));
    Ok(draft)
}
