//! Reads gains and the plan off a report, in one way for the renderers and the page.

use super::{
    CriticalPath, Finding, Gain, GainBasis, PathPart, PhaseFinding, RankOnPath, Report, StepBasis, WhatIf,
};

/// The path without the profiler is worth showing once a part differs by this share of the step.
const NOTABLE_DIFFERENCE: f64 = 0.02;
/// A rank is named from this share of the path.
const NOTABLE_RANK: f64 = 0.005;

impl Gain {
    /// Whether it is only the most that a fix could save.
    #[doc(hidden)]
    pub fn is_bound(&self) -> bool {
        self.basis != GainBasis::Replay
    }

    /// Whether its cautious and its hopeful end are worth stating.
    #[doc(hidden)]
    pub fn has_range(&self) -> bool {
        !self.is_bound() && self.low_us < self.high_us
    }

    /// What the impact was in reports that were saved without gains.
    fn at_most(us: f64) -> Self {
        Self { us, low_us: 0.0, high_us: us, basis: GainBasis::Bound, per_sample: false }
    }
}

impl Finding {
    /// Whether its impact and evidence are sums over more steps than the one that `gain` is for.
    #[doc(hidden)]
    pub fn adds_up_steps(&self, gain: Gain) -> bool {
        // A gain is rounded to the nanosecond.
        gain.us + 0.001 < self.impact_us
    }
}

impl PhaseFinding {
    /// Its gain, also in a report that was saved without one.
    #[doc(hidden)]
    pub fn stated_gain(&self) -> Gain {
        self.gain.unwrap_or(Gain::at_most(self.per_step.us))
    }
}

impl Report {
    /// A finding's gain, and whether that is of one step and not of all the time. `None` for a flaw in the data.
    #[doc(hidden)]
    pub fn gain_of(&self, finding: &Finding) -> Option<(Gain, bool)> {
        let has_steps = self.typical_step.as_ref().is_some_and(|typical| typical.basis != StepBasis::None);
        match (finding.gain, &finding.per_step) {
            (Some(gain), _) => Some((gain, has_steps)),
            _ if finding.impact_us <= 0.0 => None,
            (None, Some(step)) => Some((Gain::at_most(step.us), has_steps)),
            (None, None) => Some((Gain::at_most(finding.impact_us), false)),
        }
    }

    /// For each step of the plan, the place of its finding. A rule's findings are planned in their order.
    #[doc(hidden)]
    pub fn planned_findings(&self) -> Vec<Option<usize>> {
        let mut places = Vec::new();
        for step in self.what_if.iter().flat_map(|what_if| &what_if.plan) {
            let is_next = |(place, finding): (usize, &Finding)| {
                let is_replayed = finding.gain.is_some_and(|gain| !gain.is_bound());
                finding.rule == step.rule && is_replayed && !places.contains(&Some(place))
            };
            let next = self.findings.iter().enumerate().position(is_next);
            places.push(next);
        }
        places
    }
}

impl WhatIf {
    /// The ranks that have more than a moment of the critical path.
    #[doc(hidden)]
    pub fn notable_ranks(&self) -> impl Iterator<Item = &RankOnPath> {
        self.path_ranks.iter().filter(|on| on.us >= NOTABLE_RANK * self.critical_path.total_us())
    }

    /// Whether the critical path without the profiler tells more than the recorded one.
    #[doc(hidden)]
    pub fn paths_differ(&self) -> bool {
        let mut pairs = self.critical_path.parts().into_iter().zip(self.unprofiled_path.parts());
        pairs.any(|(recorded, own)| (recorded.1 - own.1).abs() > NOTABLE_DIFFERENCE * self.step_us)
    }
}

impl CriticalPath {
    /// The whole path's time.
    #[doc(hidden)]
    pub fn total_us(&self) -> f64 {
        self.parts().iter().map(|(_, us)| us).sum()
    }

    /// The largest part; `None` for a path of no length.
    #[doc(hidden)]
    pub fn limit(&self) -> Option<PathPart> {
        let parts = self.parts().into_iter().filter(|(_, us)| *us > 0.0);
        parts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(part, _)| part)
    }
}
