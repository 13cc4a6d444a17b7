//! Runs every rule, applies floors and priorities, and keeps one rule's failure from the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Claims, Draft, Family, NoFinding, RULES, Rule, RuleResult, Scope};
use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Check, Confidence, EventRange, Finding, Outcome, Priority};
use crate::model::{Nanos, RankId, micros};
use crate::text::{Text, Value, text};

pub(crate) const COMPUTATION_FLOOR: f64 = 0.05;
pub(crate) const STEP_FLOOR: f64 = 0.03;
/// A suspect replaces the target in a finding only when it is hit clearly harder.
const CLEARLY_WORSE: f64 = 1.25;
const MOST_EVENTS: usize = 20;

#[derive(Debug)]
pub(crate) struct Diagnosis {
    /// Largest impact first.
    pub findings: Vec<Finding>,
    pub checks: Vec<Check>,
    /// The flaw in the data that a reader must know of before the findings.
    pub warning: Option<Text>,
}

pub(crate) fn diagnose(job: &JobFacts) -> Diagnosis {
    run(RULES, job)
}

fn run(rules: &[&Rule], job: &JobFacts) -> Diagnosis {
    let mut claims = Claims::default();
    let (mut checks, mut causes) = (Vec::new(), Vec::new());
    for rule in rules {
        let (outcome, message) = match settle(rule, job, &mut claims) {
            Ok(finding) => {
                let message = finding.message.clone();
                claims.findings.push(finding);
                causes.extend(Some(rule.family).filter(|family| *family != Family::Trust));
                (Outcome::Finding, message)
            }
            Err(NoFinding::Passed(why)) => (Outcome::Passed, why),
            Err(NoFinding::NotApplicable(why)) => (Outcome::NotApplicable, why),
            Err(NoFinding::MissingData(why)) => (Outcome::MissingData, why),
            Err(NoFinding::Error(why)) => (Outcome::Error, why),
        };
        let label = text!(format!("{}.label", rule.name));
        checks.push(Check {
            rule: rule.name.to_owned(),
            label,
            outcome,
            note: message.text.clone(),
            message,
        });
    }
    let mut findings = claims.findings;
    findings.sort_by(|a, b| b.impact_us.total_cmp(&a.impact_us).then(b.confidence.cmp(&a.confidence)));
    // A flaw that no finding rests on is listed, but does not open the verdict.
    let matters = |doubts: &[Family]| causes.is_empty() || causes.iter().any(|cause| doubts.contains(cause));
    let warning = claims.warnings.into_iter().find(|(_, doubts)| matters(doubts)).map(|(summary, _)| summary);
    Diagnosis { findings, checks, warning }
}

/// Runs `rule` wherever it applies, records what it explains, and reports its worst case.
fn settle(rule: &Rule, job: &JobFacts, claims: &mut Claims) -> Result<Finding, NoFinding> {
    let needs_met = |facts: &RankFacts| rule.needs.iter().try_for_each(|need| need.check(facts));
    let results: Vec<RuleResult> = match rule.check {
        Scope::Job(check) => {
            vec![guarded(|| job.target().map_or(Ok(()), needs_met).and_then(|()| check(job, claims)))]
        }
        Scope::Rank(check) => job
            .examined
            .iter()
            .map(|facts| guarded(|| needs_met(facts).and_then(|()| check(facts, claims))))
            .collect(),
    };
    let (mut drafts, mut first_refusal) = (Vec::new(), None);
    for result in results {
        match result.and_then(|draft| above_floor(rule, job, draft)) {
            Ok(draft) => drafts.push(draft),
            Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
        }
    }
    let doubted = claims.doubts.contains(&rule.family);
    for draft in &mut drafts {
        claims.record(draft.worst_hit, std::mem::take(&mut draft.claim));
    }
    let blamed: Vec<(Nanos, Vec<RankId>)> =
        drafts.iter().map(|draft| (draft.impact, draft.ranks.clone())).collect();
    let worse = |kept: Draft, next: Draft| {
        if next.impact as f64 > kept.impact as f64 * CLEARLY_WORSE { next } else { kept }
    };
    let Some(mut worst) = drafts.into_iter().reduce(worse) else {
        return Err(first_refusal.unwrap_or_else(|| NoFinding::MissingData(text!("need.operators.ascend"))));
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
    Ok(into_finding(rule, job, worst, doubted))
}

/// Where panics unwind, a faulty rule becomes an `error` outcome.
fn guarded(check: impl FnOnce() -> RuleResult) -> RuleResult {
    catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| Err(NoFinding::Error(text!("check.failed"))))
}

fn above_floor(rule: &Rule, job: &JobFacts, mut draft: Draft) -> RuleResult {
    let wall = job.wall(draft.worst_hit);
    let (whole, floor, key) = match rule.family {
        Family::Trust => (wall, 0.0, "check.under-step-floor"),
        Family::Computation => {
            (computing(job, draft.worst_hit), COMPUTATION_FLOOR, "check.under-computation-floor")
        }
        _ => (wall, STEP_FLOOR, "check.under-step-floor"),
    };
    // Summed durations on parallel streams can exceed the wall time that they occupy.
    draft.impact = if whole > 0 { draft.impact.clamp(0, whole) } else { draft.impact.max(0) };
    if rule.family != Family::Trust && (draft.impact == 0 || (draft.impact as f64) < whole as f64 * floor) {
        let (impact, share) = (Value::nanos(draft.impact), Value::share(draft.impact, whole));
        return Err(NoFinding::Passed(text!(
            key,
            impact = impact,
            share = share,
            floor = Value::Ratio(floor)
        )));
    }
    Ok(draft)
}

fn computing(job: &JobFacts, rank: RankId) -> Nanos {
    job.examined.iter().find(|facts| facts.rank.id == rank).map_or(0, RankFacts::computing)
}

fn into_finding(rule: &Rule, job: &JobFacts, mut draft: Draft, doubted: bool) -> Finding {
    if doubted {
        draft.confidence = match draft.confidence {
            Confidence::Measured => Confidence::Likely,
            Confidence::Likely | Confidence::Possible => Confidence::Possible,
        };
        draft.explanation.push(text!("check.doubted"));
    }
    let share_of = |whole: Nanos| (whole > 0).then(|| draft.impact as f64 / whole as f64);
    let step_share = share_of(job.wall(draft.worst_hit));
    // Without step times, the kernels' total or the collectives' extent stands in for the step.
    let extent = job.cluster.rank(draft.worst_hit).map_or(0, |view| view.wall as Nanos);
    let share = step_share.or_else(|| share_of(computing(job, draft.worst_hit).max(extent))).unwrap_or(0.0);
    let event = |&(rank, span): &(RankId, crate::model::Span)| {
        let origin = job.digest(rank)?.time_origin?;
        let since_origin = |time: Nanos| micros(time.saturating_sub(origin));
        Some(EventRange { rank, start_us: since_origin(span.start), end_us: since_origin(span.end) })
    };
    let message: Text = draft.title;
    Finding {
        rule: rule.name.to_owned(),
        title: message.text.clone(),
        message,
        priority: priority(share, draft.risky || draft.confidence == Confidence::Possible),
        confidence: draft.confidence,
        impact_us: micros(draft.impact),
        step_share,
        ranks: draft.ranks,
        explanation: draft.explanation,
        evidence: draft.evidence,
        tables: draft.tables,
        experiments: draft.experiments,
        events: draft.events.iter().filter_map(event).take(MOST_EVENTS).collect(),
    }
}

fn priority(share: f64, weak_or_risky: bool) -> Priority {
    match Priority::of_step_share(share) {
        priority if !weak_or_risky => priority,
        Priority::Critical => Priority::High,
        Priority::High => Priority::Medium,
        Priority::Medium | Priority::Low => Priority::Low,
    }
}
