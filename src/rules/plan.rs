//! Puts the fixes in order, and says what the step takes and what limits it after each.

use std::sync::Arc;

use super::job::Job;
use crate::analysis::communication::labels::group_label;
use crate::analysis::replay::{Fix, Load, Parts, Replay, Size, Unprofiled};
use crate::analysis::statistics::us;
use crate::finding::{CriticalPath, PathPart, PlanStep, RankOnPath, WhatIf};
use crate::model::RankId;
use crate::text::{Text, Value, text};

/// A fix joins the plan once it saves this share of the step as it then is.
const WORTH_A_STEP: f64 = 0.02;
const LEAST_LEFT: f64 = 0.5;
const MOST_STEPS: usize = 6;
const MOST_RANKS: usize = 8;
/// The replay's error is mentioned from here.
const NOTABLE_ERROR: f64 = 0.03;

/// Predicts a typical step of one rank with any of the findings' fixes.
#[derive(Debug)]
pub(crate) struct Planner {
    pub replay: Arc<Replay>,
    pub rank: RankId,
    /// In the findings' order, each with its rule and whether it is a symptom of another.
    pub fixes: Vec<(&'static str, Fix, bool)>,
    /// The groups that the job's graph has, each with its name.
    pub groups: Vec<(usize, Text)>,
    pub steps: f64,
    /// The recorded step.
    step: f64,
}

impl Planner {
    pub(super) fn new(job: &Job, rank: RankId, fixes: Vec<(&'static str, Fix, bool)>) -> Option<Self> {
        let replay = job.replay().filter(|replay| replay.has(rank))?.clone();
        let steps = job.step_count(rank)? as f64;
        let groups =
            replay.members().1.into_iter().map(|group| (group, group_label(&job.cluster, group))).collect();
        Some(Self { replay, rank, fixes, groups, steps, step: job.wall(rank) as f64 / steps })
    }

    pub fn unprofiled(&self) -> Option<Unprofiled> {
        self.replay.unprofiled(self.rank)
    }

    fn step_us(&self, fixes: &[&Fix]) -> f64 {
        self.after(self.replay.gain(fixes, Size::Expected, Load::Expected))
    }

    /// The shortest, the expected and the longest step with `fixes`.
    pub fn steps_us(&self, fixes: &[&Fix]) -> [f64; 3] {
        let gain = |size, load| self.replay.gain(fixes, size, load);
        let expected = gain(Size::Expected, Load::Expected);
        // A scale is exact, so it alone has no range.
        if fixes.iter().all(|fix| fix.change.cautious == fix.change.hopeful) {
            return [self.after(expected); 3];
        }
        let range = self.replay.range(self.rank, expected, gain);
        let [shortest, step, longest] = [range.high, expected, range.low].map(|gain| self.after(gain));
        // The largest gain belongs to a longer step than the estimated one, so it would leave nothing of this.
        [shortest.max(LEAST_LEFT * step), step, longest]
    }

    fn after(&self, gain: f64) -> f64 {
        us((self.replay.base(self.rank, Load::Expected) - gain).max(0.0) * self.step)
    }

    pub fn path(&self, fixes: &[&Fix], step_us: f64) -> CriticalPath {
        path(&self.replay.limits(self.rank, fixes), step_us)
    }

    pub fn what_if(&self) -> WhatIf {
        let (recorded, by_rank) = self.replay.recorded_path(self.rank);
        let on_path = |(rank, share): (RankId, f64)| RankOnPath { rank, us: us(share * self.step) };
        let mut path_ranks: Vec<RankOnPath> = by_rank.into_iter().map(on_path).collect();
        path_ranks.sort_by(|a, b| b.us.total_cmp(&a.us));
        path_ranks.truncate(MOST_RANKS);
        let (error, step_us) = (self.replay.error(self.rank), self.step_us(&[]));
        let misses = (error > NOTABLE_ERROR).then(|| text!("what-if.error", error = Value::Ratio(error)));
        WhatIf {
            error: (error * 1e6).round() / 1e6,
            step_us,
            critical_path: path(&recorded, us(self.step)),
            unprofiled_path: self.path(&[], step_us),
            path_ranks,
            plan: self.plan(step_us),
            notes: [self.basis()].into_iter().chain(misses).chain(self.sampled()).collect(),
        }
    }

    /// Each time, the first finding that is worth making. One that gains nothing now may once another is made.
    fn plan(&self, mut step_us: f64) -> Vec<PlanStep> {
        let mut open: Vec<_> = self.fixes.iter().filter(|(.., is_symptom)| !is_symptom).collect();
        let (mut made, mut plan): (Vec<&Fix>, _) = (Vec::new(), Vec::new());
        while plan.len() < MOST_STEPS {
            let after = |fix| self.step_us(&[&made[..], &[fix]].concat());
            let mut tried = open.iter().enumerate().map(|(place, (_, fix, _))| (place, after(fix)));
            let Some((place, shorter)) = tried.find(|&(_, us)| us < step_us * (1.0 - WORTH_A_STEP)) else {
                break;
            };
            let (rule, fix, _) = open.remove(place);
            made.push(fix);
            step_us = shorter;
            plan.push(PlanStep {
                rule: (*rule).to_owned(),
                step_us,
                limit: self.replay.limits(self.rank, &made).leading(),
            });
        }
        plan
    }

    fn basis(&self) -> Text {
        let time = |share: f64| Value::Duration(us(share * self.step));
        match self.unprofiled() {
            None => text!("what-if.basis.profiled"),
            Some(given) if given.is_given => text!("what-if.basis.given", time = time(given.share)),
            Some(own) if own.is_weak() => {
                text!(
                    "what-if.basis.weak",
                    time = time(own.share),
                    low = time(own.low),
                    high = time(own.high)
                )
            }
            Some(own) => text!("what-if.basis.estimated", time = time(own.share)),
        }
    }

    fn sampled(&self) -> Option<Text> {
        let share = self.replay.fit(self.rank)?.coverage;
        (share < 1.0).then(|| text!("what-if.sampled", share = Value::Ratio(share)))
    }
}

fn path(parts: &Parts, step_us: f64) -> CriticalPath {
    let time = |part| us(parts.share(part) * step_us * 1000.0);
    CriticalPath {
        host_us: time(PathPart::Host),
        compute_us: time(PathPart::Compute),
        communication_us: time(PathPart::Communication),
        copy_us: time(PathPart::Copy),
        launch_us: time(PathPart::Launch),
    }
}
