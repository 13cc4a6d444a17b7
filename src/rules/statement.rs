//! Turns a draft and its gain into a finding, with its priority and its figures for one step, and orders findings.

use super::claims::{Family, Found};
use super::draft::Draft;
use super::gain::Estimate;
use super::job::Job;
use super::priority::{STEP_FLOOR, priority};
use super::rule::Rule;
use crate::analysis::replay::MOST_RECORDS;
use crate::analysis::statistics::{ratio, us};
use crate::finding::{Confidence, EventRange, Finding, Gain, GainBasis, PerStep};
use crate::model::{Nanos, RankId, Span, micros};
use crate::text::{Language, Text, Value, text};

pub(super) const MOST_EVENTS: usize = 20;
/// Two replays of one delay differ by up to this factor.
const SAME_DELAY: f64 = 1.25;

pub(super) fn computing(job: &Job, rank: RankId) -> Nanos {
    job.fact(rank, |facts| facts.computing(), |it| it.scaled(it.sketch.computing)).unwrap_or(0)
}

/// From the rank's first collective to its last, where it has no step times.
pub(super) fn extent(job: &Job, rank: RankId) -> Nanos {
    job.cluster.rank(rank).map_or(0, |view| view.wall as Nanos)
}

/// The rule looked at `job`, and `steady` is the typical step's.
pub(super) fn finding(
    rule: &Rule,
    (job, steady): (&Job, &Job),
    mut draft: Draft,
    estimate: &Estimate,
    doubted: bool,
) -> Finding {
    let (rank, is_cause) = (draft.worst_hit, rule.family != Family::Trust);
    let share_of = |whole: Nanos| ratio(estimate.expected as f64, whole as f64);
    let step_share = share_of(estimate.wall);
    // Without step times, the kernels' total or the collectives' extent stands in for the step.
    let share = step_share.or_else(|| share_of(computing(job, rank).max(extent(job, rank)))).unwrap_or(0.0);
    if doubted || estimate.is_unsure {
        draft.confidence =
            if draft.confidence == Confidence::Measured { Confidence::Likely } else { Confidence::Possible };
    }
    let is_replayed = estimate.fix.is_some();
    let why_bound =
        if job.cluster.records.len() > MOST_RECORDS { "what-if.too-many" } else { "what-if.bound" };
    for (applies, key) in [
        (doubted, "check.doubted"),
        (estimate.is_unsure, "what-if.unsure"),
        (is_replayed && share < STEP_FLOOR && estimate.expected < draft.impact / 2, "what-if.off-path"),
        (is_cause && !is_replayed, why_bound),
        (draft.change.per_sample, "what-if.per-sample"),
    ] {
        draft.explanation.extend(applies.then(|| text!(key)));
    }
    let steps = steady.step_count(rank).map(|steps| steps as f64);
    // Ranks that were compared over the whole capture lose the same share of a typical step.
    let steps_covered =
        steps.and_then(|steps| ratio(steps * job.wall(rank) as f64, steady.wall(rank) as f64));
    let a_step = |time: Nanos| us(time as f64 / steps_covered.unwrap_or(1.0));
    let gain = is_cause.then(|| Gain {
        us: a_step(estimate.expected),
        low_us: a_step(estimate.low),
        high_us: a_step(estimate.high),
        basis: if is_replayed { GainBasis::Replay } else { GainBasis::Bound },
        per_sample: draft.change.per_sample,
    });
    let event = |&(rank, span): &(RankId, Span)| {
        let origin = job.digest(rank)?.time_origin?;
        let since_origin = |time: Nanos| micros(time.saturating_sub(origin));
        Some(EventRange { rank, start_us: since_origin(span.start), end_us: since_origin(span.end) })
    };
    let impact_us = micros(estimate.expected);
    let typical_steps = steps.filter(|_| is_cause && job.selection == steady.selection);
    Finding {
        rule: rule.name.to_owned(),
        title: draft.title.text.clone(),
        per_step: typical_steps.map(|steps| PerStep {
            us: impact_us / steps,
            message: divided(&draft.title, rule.family, steps),
        }),
        message: draft.title,
        priority: priority(share, draft.risky || draft.confidence == Confidence::Possible),
        confidence: draft.confidence,
        impact_us,
        gain,
        step_share,
        ranks: draft.ranks,
        peer: draft.peer,
        caused_by: draft.caused_by.map(str::to_owned),
        doubted,
        explanation: draft.explanation,
        evidence: draft.evidence,
        tables: draft.tables,
        experiments: draft.experiments,
        events: draft.events.iter().filter_map(event).take(MOST_EVENTS).collect(),
    }
}

/// A title that covers this many `steps`, restated for one.
pub(super) fn divided(title: &Text, family: Family, steps: f64) -> Text {
    // Elsewhere a title counts ranks, or places in the model.
    let counts_calls = matches!(family, Family::Host | Family::Transfer);
    let restate = |name: &str, value: &Value| match *value {
        // An outlier's title has single times, and every other title sums.
        Value::Duration(us) if family != Family::Outliers => Value::Duration(us / steps),
        Value::Count(count) if counts_calls && name == "count" && count as f64 >= steps => {
            Value::Count((count as f64 / steps).round() as u64)
        }
        _ => value.clone(),
    };
    let mut title = title.clone();
    if steps != 1.0 {
        title.args.iter_mut().for_each(|(name, value)| *value = restate(name, value));
        title.translate(Language::En);
    }
    title
}

/// By gain. Of equal gains, the surer comes before the less sure, a cause before its symptom, and then the one
/// that names more time.
pub(super) fn put_in_order(found: &mut [Found]) {
    (0..found.len()).for_each(|symptom| share_gain(found, symptom));
    let tie = |found: &Found| (found.finding.confidence, found.finding.caused_by.is_none(), found.impact);
    found.sort_by(|a, b| b.finding.impact_us.total_cmp(&a.finding.impact_us).then(tie(b).cmp(&tie(a))));
}

/// A cause and its symptom that are one delay have one gain, the surer one's, so that neither leads by a hair.
fn share_gain(found: &mut [Found], symptom: usize) {
    let own = &found[symptom].finding;
    let is_same_delay = |cause: &Found| {
        let [one, other] = [own.impact_us, cause.finding.impact_us];
        own.caused_by.as_deref() == Some(cause.rule)
            && own.ranks == cause.finding.ranks
            && one.max(other) <= SAME_DELAY * one.min(other)
    };
    let Some(cause) = found.iter().position(is_same_delay) else { return };
    let (from, to) =
        if own.confidence > found[cause].finding.confidence { (symptom, cause) } else { (cause, symptom) };
    let Finding { impact_us, gain, step_share, priority, ref per_step, .. } = found[from].finding;
    let a_step = per_step.as_ref().map(|step| step.us);
    let to = &mut found[to].finding;
    (to.impact_us, to.gain, to.step_share, to.priority) =
        (impact_us, gain, step_share, priority.min(to.priority));
    to.per_step.iter_mut().zip(a_step).for_each(|(own, us)| own.us = us);
}
