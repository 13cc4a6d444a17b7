//! Runs every rule, applies floors, and keeps one rule's failure from the others.

use std::mem::take;

use super::claims::{Claim, Claims, Family, Found};
use super::draft::{Draft, NoFinding, RuleResult};
use super::gain::Estimate;
use super::gravity::opening;
use super::job::Job;
use super::memory::headroom::Headroom;
use super::plan::Planner;
use super::priority::{COMPUTATION_FLOOR, STEP_FLOOR};
use super::rule::{Rule, Scope, guarded};
use super::statement::{self, computing, extent};
use super::wording::missing_data;
use crate::analysis::modules::Explained;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Check, Finding, Outcome};
use crate::model::{Nanos, RankId, micros};
use crate::text::{Text, Value, text};

/// A suspect replaces the target in a finding only when it is hit clearly harder.
const CLEARLY_WORSE: f64 = 1.25;

/// What the rules say of a job.
pub(crate) struct Judgement {
    /// Largest gain first.
    pub findings: Vec<Finding>,
    pub checks: Vec<Check>,
    /// The flaw in the data that a reader must know of before the findings.
    pub warning: Option<Text>,
    /// The rank whose step the verdict is about: that of the first cause, where it lies in a rank's own work.
    pub shown: Option<RankId>,
    /// What the causes are about on that rank.
    pub explained: Vec<Explained>,
    /// `None` without events.
    pub planner: Option<Planner>,
}

/// Sees each draft before its floor is applied, with the findings so far.
pub(super) type Watch<'a> = &'a mut dyn FnMut(&Rule, &Draft, &Claims);

/// `job_of` gives the part of the capture that a rule looks at, and `steady` is the typical step's.
pub(super) fn run<'a>(
    rules: &[&Rule],
    steady: &Job,
    job_of: &dyn Fn(&Rule) -> Option<&'a Job<'a>>,
    watch: Watch,
) -> Judgement {
    let target = steady.target_id();
    let (mut claims, mut checks) = (Claims::default(), Vec::new());
    claims.unprofiled = guarded(|| steady.replay()?.unprofiled(target?)).flatten();
    claims.headroom = Headroom::of_job(steady.digests);
    for rule in rules {
        let job = job_of(rule).ok_or_else(|| NoFinding::MissingData(text!("steps.unmatched")));
        let (outcome, message, impact_us) =
            match job.and_then(|job| settle(rule, job, steady, &mut claims, watch)) {
                Ok(found) => {
                    let message = found.finding.message.clone();
                    claims.found.push(found);
                    (Outcome::Finding, message, None)
                }
                Err(NoFinding::Passed(why)) => (Outcome::Passed, why, None),
                Err(NoFinding::UnderFloor(why, impact)) => (Outcome::Passed, why, Some(micros(impact))),
                Err(NoFinding::NotApplicable(why)) => (Outcome::NotApplicable, why, None),
                Err(NoFinding::MissingData(why)) => (Outcome::MissingData, why, None),
                Err(NoFinding::Error(why)) => (Outcome::Error, why, None),
            };
        let (label, note) = (text!(format!("{}.label", rule.name)), message.text.clone());
        checks.push(Check { rule: rule.name.to_owned(), label, outcome, note, message, impact_us });
    }
    let causes =
        claims.found.iter().map(|found| found.family.rests_on()).filter(|family| *family != Family::Trust);
    let warning = opening(&claims.job.warnings, &causes.collect::<Vec<_>>());
    let mut found = take(&mut claims.found);
    statement::put_in_order(&mut found);
    let first = found.iter().find(|found| found.finding.per_step.is_some());
    let is_own =
        |first: &&Found| rules.iter().any(|it| it.name == first.rule && matches!(it.check, Scope::Rank(_)));
    let shown = first
        .filter(|_| steady.selection.rank.is_none())
        .filter(is_own)
        .map(|first| first.worst_hit)
        .or(target);
    // A fix that was measured over other steps is to other graphs.
    let typical = found.iter_mut().filter(|found| found.finding.per_step.is_some());
    let fixes =
        typical.filter_map(|found| Some((found.rule, found.fix.take()?, found.finding.caused_by.is_some())));
    let rank =
        shown.or(steady.digests.first().map(|digest| digest.id)).filter(|&id| !claims.on(id).idle_unreal);
    let planner = rank.and_then(|rank| Planner::new(steady, rank, fixes.collect()));
    let on_shown =
        found.iter_mut().filter(|found| Some(found.worst_hit) == shown && found.family != Family::Trust);
    Judgement {
        explained: on_shown.map(|found| take(&mut found.explained)).collect(),
        findings: found.into_iter().map(|found| found.finding).collect(),
        checks,
        warning,
        shown,
        planner,
    }
}

/// Runs `rule` wherever it applies, records what it explains, and reports its worst case.
fn settle(
    rule: &Rule,
    job: &Job,
    steady: &Job,
    claims: &mut Claims,
    watch: Watch,
) -> Result<Found, NoFinding> {
    let needs_met = |facts: &RankFacts| rule.needs.iter().try_for_each(|need| need.check(facts));
    let mut checked = |check: &dyn Fn() -> RuleResult| {
        let watched = || check().inspect(|draft| watch(rule, draft, claims));
        let weighed = guarded(watched).and_then(|draft| guarded(|| above_floor(rule, job, draft?, claims)));
        weighed.unwrap_or_else(|| Err(NoFinding::Error(text!("check.failed"))))
    };
    let mut results = Vec::new();
    // What the profiler cost is judged on the target alone.
    let ranks =
        &job.in_order[..job.in_order.len().min(if rule.family == Family::Trust { 1 } else { usize::MAX })];
    let is_on_nodes =
        rule.is_local && !job.sketched.is_empty() && ranks.iter().all(|&id| job.examined(id).is_none());
    if let (Scope::Job(check), false) = (&rule.check, is_on_nodes) {
        results.push(checked(&|| job.target().map_or(Ok(()), needs_met).and_then(|()| check(job, claims))));
    }
    for &rank in ranks.iter().filter(|_| rule.is_local) {
        if let (Scope::Rank(check), Some(facts)) = (&rule.check, job.examined(rank)) {
            results.push(checked(&|| needs_met(facts).and_then(|()| check(facts, claims))));
        } else if let Some(sketched) = job.sketched.iter().find(|it| it.sketch.rank == rank) {
            results.push(checked(&|| job.examinations[sketched.place].result(rule, sketched)));
        }
    }
    let (mut drafts, mut first_refusal) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(draft) => drafts.push(draft),
            Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
        }
    }
    let doubted = claims.job.doubts.contains(&rule.family.rests_on());
    for (draft, _) in &mut drafts {
        claims.record(draft.worst_hit, &draft.claim, take(&mut draft.job_claim));
    }
    let blamed: Vec<(Nanos, Vec<RankId>)> =
        drafts.iter().map(|(draft, _)| (draft.impact, draft.ranks.clone())).collect();
    let worse = |kept: (Draft, Estimate), next: (Draft, Estimate)| {
        let is_worse = |own: Nanos, other: Nanos| own as f64 > other as f64 * CLEARLY_WORSE;
        let gains_more =
            is_worse(next.1.expected, kept.1.expected) && !is_worse(kept.0.impact, next.0.impact);
        if gains_more || is_worse(next.0.impact, kept.0.impact) && next.1.expected >= kept.1.expected {
            next
        } else {
            kept
        }
    };
    let Some((mut worst, mut estimate)) = drafts.into_iter().reduce(worse) else {
        return Err(first_refusal.unwrap_or_else(|| missing_data("need.operators", job.profiler())));
    };
    let hit_alike = blamed.into_iter().filter(|(impact, _)| *impact >= worst.impact / 2);
    worst.ranks = hit_alike.flat_map(|(_, ranks)| ranks).collect();
    worst.ranks.sort_unstable();
    worst.ranks.dedup();
    if rule.family == Family::Computation && matches!(rule.check, Scope::Rank(_)) {
        worst.ranks.retain(|&rank| super::computation::is_singled_out(job, rank, worst.impact));
    }
    if rule.family == Family::Host && job.all_idle_alike(worst.worst_hit, worst.impact / 2) {
        worst.ranks.clear();
        worst.title = worst.job_title.take().unwrap_or(worst.title);
        worst.explanation.push(text!("host.every-rank"));
    }
    estimate.add_range(job);
    let (family, impact, worst_hit) = (rule.family, worst.impact, worst.worst_hit);
    let Claim { operators, kernels, idle, .. } = take(&mut worst.claim);
    // Other rules' events are kernels, and the collectives beside those are not meant.
    let is_of_collectives = matches!(family, Family::Waiting | Family::Transfer);
    let events =
        worst.events.iter().filter(|event| is_of_collectives && event.0 == worst_hit).map(|event| event.1);
    let explained = Explained { rule: rule.name, operators, kernels, spans: idle.union(&events.collect()) };
    let finding = statement::finding(rule, (job, steady), worst, &estimate, doubted);
    Ok(Found { rule: rule.name, family, impact, worst_hit, finding, fix: estimate.fix, explained })
}

/// A kernel's fault is also kept while something else sets the pace, as it is the next to fix.
fn above_floor(
    rule: &Rule,
    job: &Job,
    mut draft: Draft,
    claims: &Claims,
) -> Result<(Draft, Estimate), NoFinding> {
    let is_kernel = rule.family == Family::Computation;
    let whole = if is_kernel { computing(job, draft.worst_hit) } else { job.wall(draft.worst_hit) };
    // Summed durations on parallel streams can exceed the wall time that they occupy.
    draft.impact = if whole > 0 { draft.impact.clamp(0, whole) } else { draft.impact.max(0) };
    let estimate = Estimate::of(rule.family, job, &mut draft, claims);
    let step = match estimate.wall {
        0 if matches!(rule.family, Family::Waiting | Family::Transfer) => extent(job, draft.worst_hit),
        wall => wall,
    };
    let reaches = |time: Nanos, whole: Nanos, floor: f64| time > 0 && time as f64 >= whole as f64 * floor;
    let is_reported = match rule.family {
        Family::Trust => true,
        Family::Computation => {
            reaches(draft.impact, whole, COMPUTATION_FLOOR)
                || estimate.fix.is_some() && reaches(estimate.expected, step, COMPUTATION_FLOOR)
        }
        // The job's graph is coarse, so a wait must also show in the recording.
        Family::Waiting => reaches(estimate.expected.min(draft.impact), step, STEP_FLOOR),
        _ => reaches(estimate.expected, step, STEP_FLOOR),
    };
    if is_reported {
        return Ok((draft, estimate));
    }
    let (key, time, whole, floor) = match () {
        () if is_kernel => ("check.under-computation-floor", draft.impact, whole, COMPUTATION_FLOOR),
        () if reaches(draft.impact, whole, STEP_FLOOR) => {
            ("check.no-gain", estimate.expected, step, STEP_FLOOR)
        }
        () => ("check.under-step-floor", estimate.expected.min(draft.impact), step, STEP_FLOOR),
    };
    let (impact, share, recorded) =
        (Value::nanos(time), Value::share(time, whole), Value::nanos(draft.impact));
    let why = match key {
        "check.no-gain" => text!(key, impact = impact, share = share, recorded = recorded),
        _ => text!(key, impact = impact, share = share, floor = Value::Ratio(floor)),
    };
    Err(NoFinding::UnderFloor(why, time))
}
