//! Folds the step rows of the ranks that the report does not single out.

use std::collections::BTreeMap;

use crate::report::{Report, StepTimes, Times};

const MOST_STEP_ROWS: usize = 65_536;

pub(super) fn has_tail(steps: &[StepTimes]) -> bool {
    steps.len() > MOST_STEP_ROWS && steps.iter().all(|row| row.folded == 0)
}

/// Keeps the selected step, and the steps of the target and the ranks at fault.
pub(super) fn fold(report: &mut Report) {
    let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
    report.steps.iter().for_each(|row| *counts.entry(row.rank).or_default() += 1);
    let at_fault = report.findings.iter().flat_map(|finding| finding.ranks.first().copied());
    let (mut allowances, mut room) = (BTreeMap::new(), MOST_STEP_ROWS);
    for rank in report.target.iter().map(|target| target.rank).chain(at_fault) {
        let allowance = counts.remove(&rank).unwrap_or(0).min(room);
        *allowances.entry(rank).or_insert(0) += allowance;
        room -= allowance;
    }
    let mut remainders = BTreeMap::new();
    report.steps.retain(|row| {
        if let Some(left @ 1..) = allowances.get_mut(&row.rank) {
            *left -= 1;
            return true;
        }
        let is_selected = report.step.is_some() && row.step == report.step;
        if !is_selected {
            let empty = StepTimes { rank: row.rank, step: None, times: Times::default(), folded: 0 };
            let rest = remainders.entry(row.rank).or_insert(empty);
            (rest.times, rest.folded) = (sum(&rest.times, &row.times), rest.folded + 1);
        }
        is_selected
    });
    report.steps.extend(remainders.into_values());
    report.steps.shrink_to_fit();
}

fn sum(a: &Times, b: &Times) -> Times {
    Times {
        span_us: a.span_us + b.span_us,
        computing_us: a.computing_us + b.computing_us,
        exposed_communication_us: a.exposed_communication_us + b.exposed_communication_us,
        exposed_copy_us: a.exposed_copy_us + b.exposed_copy_us,
        free_us: a.free_us + b.free_us,
        preparing_us: a.preparing_us + b.preparing_us,
        lead_in_us: a.lead_in_us + b.lead_in_us,
        communication_us: a.communication_us + b.communication_us,
        copy_us: a.copy_us + b.copy_us,
    }
}
