//! What a right answer is, and which formats record the evidence for it.

use crate::FaultKind::*;
use crate::{Fault, Format, Scenario};

/// Cheaper faults count only towards wrongly named ranks.
const SMALLEST_SHARE: f64 = 0.05;
/// Of two faults, either may come first if the cheaper costs this share of the other.
const NEAR_TIE: f64 = 0.75;

pub(super) const LATE_RANK: &str = "late-rank";

pub(super) struct Truth<'a> {
    pub scenario: &'a Scenario,
    pub format: Format,
    pub missing: &'a [u32],
    pub step_us: f64,
    /// For each fault, how much shorter the step is once it is mended.
    pub costs_us: &'a [f64],
}

/// A finding that would rightly come first.
pub(super) struct Answer<'a> {
    pub fault: &'a Fault,
    pub rule: &'static str,
    /// Where the profile shows who is late but not why, the rules that say as much as can be told.
    pub symptoms: &'static [&'static str],
    pub is_recorded: bool,
    pub cost_us: f64,
}

impl<'a> Truth<'a> {
    /// Empty when the costliest fault is too cheap, or leaves no evidence in these files.
    pub fn answers(&self) -> Vec<Answer<'a>> {
        let highest = self.costs_us.iter().copied().fold(0.0, f64::max);
        let floor = (NEAR_TIE * highest).max(SMALLEST_SHARE * self.step_us);
        let faults = self.scenario.faults.iter().zip(self.costs_us).filter(|(_, cost)| **cost >= floor);
        let answers: Vec<Answer> = faults.map(|(fault, &cost_us)| self.answer(fault, cost_us)).collect();
        let is_scored = answers.iter().any(|answer| answer.cost_us == highest && answer.is_recorded);
        if is_scored { answers } else { Vec::new() }
    }

    fn answer(&self, fault: &'a Fault, cost_us: f64) -> Answer<'a> {
        use Format::*;
        let format = self.format;
        let shows_host = format != TextNoTrace;
        let shows_device_tasks = shows_host && !format.is_gpu();
        let shows_links = matches!(format, Db | Text | TextNoTrace);
        let is_present =
            fault.ranks.is_empty() || fault.ranks.iter().any(|rank| !self.missing.contains(rank));
        let has_witness = self.has_witness(fault);
        let (rule, shows_cause) = match fault.kind {
            SlowCard => (LATE_RANK, has_witness),
            ThrottledCard => ("frequency-drop", shows_device_tasks),
            SlowHost => ("host-bound", shows_host || fault.ranks.is_empty()),
            LoaderStall => ("data-loading", shows_host),
            GcPause => ("garbage-collection", shows_host),
            UnbalancedStage => ("pipeline-imbalance", has_witness),
            OverloadedExpert => ("expert-imbalance", has_witness && !format.is_level0()),
            SlowLink => ("slow-link", shows_links),
            Congestion => ("congestion", shows_links),
            Retry => ("retry", shows_device_tasks),
            Relay => ("relay", shows_device_tasks),
            SmallPackets => ("small-packets", format != TextLevel0),
            Contention => ("bandwidth-contention", shows_links),
            Misalignment => ("misaligned-transfer", shows_links),
            AicpuFallback => ("aicpu-fallback", shows_links || format == DbLevel0),
            RedundantConversion => ("layout-conversion", !format.is_gpu()),
            CrossStreamWait => ("cross-stream-wait", shows_device_tasks),
        };
        let shows_cause = shows_cause && is_present;
        let shows_lateness =
            makes_late(fault) && if is_present { has_witness } else { self.names_absent_culprit(fault) };
        let symptoms: &[&str] = match fault.kind {
            _ if shows_cause => &[],
            LoaderStall | GcPause => &[LATE_RANK, "host-bound"],
            _ => &[LATE_RANK],
        };
        Answer { fault, rule, symptoms, is_recorded: shows_cause || shows_lateness, cost_us }
    }

    /// Whether a rank is present that the culprit can be compared with.
    fn has_witness(&self, fault: &Fault) -> bool {
        let Some(&culprit) = fault.ranks.first() else { return false };
        let parallel = self.scenario.parallel;
        let peers = match fault.kind {
            UnbalancedStage => self.scenario.ranks(),
            OverloadedExpert => parallel.ep,
            // Stages hold different work, so a rank's like is on its own stage, unless it is alone there.
            _ if parallel.tp * parallel.dp > 1 => parallel.tp * parallel.dp,
            _ => self.scenario.ranks(),
        };
        let first = culprit / peers * peers;
        (first..first + peers).any(|rank| !fault.ranks.contains(&rank) && !self.missing.contains(&rank))
    }

    /// Waits name their peer at Level1. That peer is surely the culprit only if no other absent rank can
    /// stand between them: none is absent, or all ranks share one mesh.
    fn names_absent_culprit(&self, fault: &Fault) -> bool {
        let scenario = self.scenario;
        let is_one_mesh = scenario.ranks() <= scenario.ranks_per_host
            && scenario.parallel.ep == 1
            && [scenario.parallel.dp, scenario.parallel.tp].contains(&scenario.ranks());
        matches!(self.format, Format::Db | Format::Text) && (is_one_mesh || self.missing == fault.ranks)
    }

    /// Whether a finding accuses a rank that has no part in any fault.
    pub fn is_false_accusation(&self, rule: &str, named: &[u32]) -> bool {
        let faults = &self.scenario.faults;
        let is_guilty = |rank: &u32| {
            faults.iter().any(|fault| match fault.kind {
                SlowHost | LoaderStall if fault.ranks.is_empty() => true,
                _ if fault.ranks.is_empty() => self.answer(fault, 0.0).rule == rule,
                _ => fault.ranks.contains(rank),
            })
        };
        // A link that is slow because of one end is still rightly named by both.
        let one_end_is_at_fault = faults.iter().any(|fault| matches!(fault.kind, Retry | Relay));
        if rule == "slow-link" && one_end_is_at_fault && named.iter().any(is_guilty) {
            return false;
        }
        !named.iter().all(is_guilty)
    }
}

/// Whether the fault's effect on the other ranks is that they wait for its own.
pub(super) fn makes_late(fault: &Fault) -> bool {
    let kinds = [SlowCard, ThrottledCard, SlowHost, LoaderStall, GcPause, UnbalancedStage, OverloadedExpert];
    !fault.ranks.is_empty() && kinds.contains(&fault.kind)
}
