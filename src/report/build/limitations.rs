//! Lists what this input cannot show.

use crate::analysis::job::JobFacts;
use crate::analysis::steps::Source;
use crate::model::{Capability, RankId, Repairs};
use crate::report::{Check, Level, Outcome, Report};
use crate::text::{Text, Value, text};

/// Kernels without an operator are mentioned from this share of kernel time.
const WORTH_NOTING: f64 = 0.01;

pub(super) fn limitations(job: &JobFacts, report: &Report) -> Vec<Text> {
    let coverage = &report.coverage;
    let target = job.target().map(|facts| &facts.rank);
    let mut limits = Vec::new();
    let mut state = |holds: bool, limit: Text| limits.extend(holds.then_some(limit));

    let missing = Value::Ranks(coverage.missing_ranks.clone());
    state(!coverage.missing_ranks.is_empty(), text!("limit.missing-ranks", ranks = missing));
    let is_untimed = |id: &RankId| report.ranks.binary_search_by_key(id, |row| row.rank).is_err();
    let untimed: Vec<RankId> = coverage.ranks.iter().copied().filter(is_untimed).collect();
    let some_untimed = !untimed.is_empty() && !report.ranks.is_empty();
    state(some_untimed, text!("limit.untimed-ranks", ranks = Value::Ranks(untimed)));
    state(coverage.level == Some(Level::Level0), text!("limit.level0"));
    state(target.is_some_and(|rank| rank.types_inferred), text!("limit.types-inferred"));
    let isolated = job.has(Capability::IsolatedKernels);
    state(isolated, text!("limit.isolated"));
    state(target.is_some_and(|rank| rank.starts_lost) && !isolated, text!("need.starts"));
    let dependents = target.map_or(0, |rank| rank.repairs.count(Repairs::DEPENDENT_LAUNCH));
    state(dependents > 0, text!("limit.dependent-launch", count = dependents));
    state(report.computation.is_none() && job.sketched.is_empty(), text!("limit.no-kernels"));
    let shortened = job.digests.iter().filter(|digest| digest.steps.are_shortened);
    let last =
        shortened.filter_map(|digest| digest.steps.last()?.id).max().map(|step| Value::Id(step.into()));
    state(last.is_some(), text!("digest.shortened", step = last));
    state(report.ranks.is_empty() && report.computation.is_some(), text!("limit.no-timing"));
    let lacks_steps = job.digests.iter().all(|digest| digest.steps.source == Source::None);
    let once = text!(if lacks_steps { "limit.one-window" } else { "limit.one-step" });
    state(report.ranks.iter().map(|row| row.step_count).max() == Some(1), once);
    let recomputed = job.digests.iter().flat_map(|digest| digest.steps.iter()).any(|step| !step.delivered);
    state(recomputed && job.has(Capability::StepTotals), text!("limit.recomputed"));
    let examined: Vec<RankId> =
        coverage.ranks.iter().copied().filter(|id| job.in_order.contains(id)).collect();
    let some_unexamined =
        (report.computation.is_some() || !job.sketched.is_empty()) && examined.len() < coverage.ranks.len();
    state(some_unexamined, text!("limit.examined", ranks = Value::Ranks(examined)));
    let damaged = coverage.lost_files().count();
    state(damaged > 0, text!("limit.damaged-files", count = damaged));
    state(coverage.captures.len() > 1, text!("limit.other-captures", count = coverage.captures.len()));
    let is_unchecked = |check: &&Check| matches!(check.outcome, Outcome::MissingData | Outcome::Error);
    let unchecked = report.checks.iter().filter(is_unchecked).count();
    state(unchecked > 0, text!("limit.unchecked", count = unchecked, all = report.checks.len()));
    let by_name = report.categories.iter().flat_map(|categories| &categories.unattributed);
    limits.extend(
        by_name.filter(|by_name| by_name.share >= WORTH_NOTING).flat_map(|by_name| by_name.notes.clone()),
    );
    limits
}
