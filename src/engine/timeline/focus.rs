//! Where the timeline opens: on what is selected.

use super::ranks::clock_offset;
use super::shown::ShownRank;
use crate::analysis::steps::{Cut, StepFacts, Steps};
use crate::api::Options;
use crate::model::{Span, StepId};
use crate::report::Report;

pub(super) enum Focus {
    AllSteps,
    /// Ascending.
    Steps(Vec<StepId>),
    Range(Cut),
    /// On the shared axis.
    Stretch(f64, f64),
}

impl Focus {
    pub fn of(options: &Options, report: &Report) -> Self {
        if let Some((from, to)) = options.time_us {
            let shift = report.target.as_ref().map_or(0.0, |target| clock_offset(report, target.rank));
            return Self::Stretch(from + shift, to + shift);
        }
        if let Some(name) = &options.range {
            return Self::Range(Cut::Range(name.clone()));
        }
        if options.all_steps() == (Options { step_time_us: None, ..options.clone() }) {
            return Self::AllSteps;
        }
        let covered = report.step_list.iter().filter(|step| step.selected).filter_map(|step| step.step);
        let mut steps: Vec<StepId> = covered.chain(options.step).collect();
        steps.sort_unstable();
        Self::Steps(steps)
    }

    /// `None` if this rank has none of it.
    pub fn extent(&self, shown: &ShownRank) -> Option<(f64, f64)> {
        let is_wanted = |step: &&StepFacts| match self {
            Self::Steps(ids) => step.id.is_some_and(|id| ids.binary_search(&id).is_ok()),
            _ => true,
        };
        let hull = |steps: &[StepFacts]| {
            let windows = steps.iter().filter(is_wanted).filter_map(StepFacts::window);
            windows.reduce(Span::hull).map(|span| shown.on_axis(span))
        };
        match self {
            Self::AllSteps => {
                let recorded = Some(shown.lanes.events.recorded).filter(|span| span.duration() > 0);
                recorded.map(|span| shown.on_axis(span)).or_else(|| hull(&shown.steps))
            }
            Self::Steps(_) => hull(&shown.steps),
            Self::Range(cut) => hull(Steps::of(&shown.rank, &shown.activity, Some(cut)).steady()),
            Self::Stretch(from, to) => Some((*from, *to)),
        }
    }
}
