//! Whether the data can be believed. These findings save no time; they lower the confidence of others.

pub(super) mod implausible_data;
pub(super) mod incomplete_capture;
mod lost_work;
pub(super) mod profiler_overhead;
mod summaries;
mod unread_work;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::gravity::{Gravity, Warning};
use crate::rules::prelude::*;

const DEVICE_WORK: &[Family] = &[Family::Host, Family::Computation];
const EVERYTHING: &[Family] = &[Family::Host, Family::Computation, Family::Waiting, Family::Transfer];

/// One thing that is wrong with the data.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Flaw {
    gravity: Gravity,
    /// One line, without a full stop.
    summary: Text,
    evidence: Evidence,
    doubts: Vec<Family>,
    /// Work is missing from the timeline, so its gaps are not idle time.
    fakes_idle: bool,
    /// The ranks that have it. None are listed for a flaw of the target's or of the whole job's.
    ranks: Vec<RankId>,
    /// The verdict speaks of it in any case.
    is_told: bool,
}

impl Flaw {
    fn new(gravity: Gravity, summary: Text, evidence: Evidence, doubts: &'static [Family]) -> Self {
        Self {
            gravity,
            summary,
            evidence,
            doubts: doubts.to_vec(),
            fakes_idle: false,
            ranks: Vec::new(),
            is_told: false,
        }
    }

    fn faking_idle(self) -> Self {
        Self { fakes_idle: true, ..self }
    }
}

/// What is wrong with one rank's events.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct OwnFlaws {
    incomplete: Vec<Flaw>,
    implausible: Vec<Flaw>,
    has_kernels: bool,
}

impl OwnFlaws {
    pub fn of(job: &Job, facts: &RankFacts) -> Self {
        Self {
            incomplete: incomplete_capture::flaws(job, facts),
            implausible: implausible_data::flaws(facts),
            has_kernels: !facts.rank.kernels.is_empty(),
        }
    }
}

/// The flaws of the examined ranks, the target's first. `kept` takes them from a digest.
fn of_examined(
    job: &Job,
    find: impl Fn(&RankFacts) -> Vec<Flaw>,
    kept: fn(&OwnFlaws) -> &[Flaw],
) -> Vec<Flaw> {
    let of_rank = |&id: &RankId| {
        let flaws = job.fact(id, &find, |it| kept(&job.examinations[it.place].flaws).to_vec());
        flaws.into_iter().flatten().map(move |flaw| Flaw { ranks: vec![id], ..flaw })
    };
    job.in_order.iter().flat_map(of_rank).collect()
}

/// One finding from all flaws, named after the gravest. A flaw that several ranks have is told once.
fn report(rule: &str, job: &Job, target: RankId, mut flaws: Vec<Flaw>) -> RuleResult {
    flaws.sort_by_key(|flaw| flaw.gravity);
    let summary = |flaw: &Flaw| match flaw.ranks.is_empty() || flaw.ranks.contains(&target) {
        true => flaw.summary.clone(),
        false => {
            text!("trust.on-ranks", flaw = flaw.summary.clone(), ranks = Value::Ranks(flaw.ranks.clone()))
        }
    };
    let Some(gravest) = flaws.first() else { return Err(NoFinding::Passed(text!(format!("{rule}.none")))) };
    let mut draft = Draft::job_wide(summary(gravest), Confidence::Measured, target, 0);
    let mut told: Vec<&str> = Vec::new();
    for flaw in &flaws {
        let is_faked =
            |id: &&RankId| if flaw.ranks.is_empty() { **id == target } else { flaw.ranks.contains(id) };
        let gaps = |&id: &RankId| (id, job.examined(id).map(|facts| facts.idle.clone()).unwrap_or_default());
        draft
            .job_claim
            .unreal_idle
            .extend(job.in_order.iter().filter(|id| flaw.fakes_idle && is_faked(id)).map(gaps));
        draft.job_claim.doubts.extend(&flaw.doubts);
        if told.contains(&&*flaw.summary.key) {
            continue;
        }
        draft.explanation.extend((!told.is_empty()).then(|| text!("trust.also", flaw = summary(flaw))));
        told.push(&flaw.summary.key);
        draft.evidence.push(flaw.evidence.clone());
        // A lost file has a notice of its own, which leaves room for the next flaw.
        if !flaw.is_told || flaw.gravity == Gravity::NoDeviceData {
            let summary = (!flaw.is_told).then(|| summary(flaw));
            draft.job_claim.warnings.push(Warning {
                gravity: flaw.gravity,
                summary,
                doubts: flaw.doubts.clone(),
            });
        }
    }
    draft.explanation.push(text!(match &draft.job_claim {
        claim if !claim.unreal_idle.is_empty() => "trust.gaps-ignored",
        claim if claim.doubts.is_empty() => "trust.rest-stands",
        _ => "trust.lowered",
    }));
    draft.experiments.push(Experiment::measure(&format!("{rule}.again"), &[]));
    Ok(draft)
}
