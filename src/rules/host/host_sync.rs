//! `host-sync`: the host stops for the device, whose queue is then empty.

use super::cause;
use crate::analysis::idle::Cause;
use crate::analysis::intervals::Intervals;
use crate::model::CallKind;
use crate::rules::prelude::*;
use crate::rules::wording::change_for_hardware;

pub(crate) static RULE: Rule = Rule::per_rank("host-sync", Family::Host, check);

/// With this many waits per launch, something makes every launch block.
const WAITS_PER_LAUNCH: f64 = 0.5;
const LEAST_LAUNCHES: u64 = 20;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    let from_events = !rank.host.is_empty() && facts.idle_causes().has_gaps;
    let (waits, launches) = if from_events {
        (facts.idle_causes().blame(Cause::Synchronize).calls.len() as u64, facts.kernel_count() as u64)
    } else {
        let count = |count: u64, calls: &crate::model::HostTotal| count.saturating_add(calls.count);
        let launches = rank.host_totals.iter().filter(|calls| calls.kind == CallKind::Launch).fold(0, count);
        (cause::totals_of(facts, Cause::Synchronize).fold(0, count), launches)
    };
    let per_launch = waits as f64 / launches.max(1) as f64;
    let every_launch = launches >= LEAST_LAUNCHES && per_launch > WAITS_PER_LAUNCH;
    // The total of a few waits is mostly the device's own work, and says nothing about idle time.
    if !from_events && waits > 0 && !every_launch {
        return Err(NoFinding::MissingData(text!("host-sync.totals-only", count = waits)));
    }
    let mut draft: Draft = cause::draft(RULE.name, Cause::Synchronize, facts, claims)?;
    if from_events {
        let calls = facts.idle_causes().blame(Cause::Synchronize).calls.iter().filter(|(_, idle)| *idle > 0);
        let spans: Intervals = calls.map(|&(call, _)| rank.host.span(call)).collect();
        draft.change = Change::at_most([Edit::Waits(spans.clone()), Edit::Host(spans, 1.0)], 0.5);
    }
    draft.confidence = draft.confidence.min(Confidence::Likely);
    if every_launch {
        let part = if from_events { Part::HostCalls } else { Part::HostTotals };
        draft.evidence.push(
            Evidence::new(text!("host-sync.per-launch"), Value::Number(per_launch))
                .against(text!("host-sync.blocking-from", least = Value::Number(WAITS_PER_LAUNCH)))
                .citing(rank, part),
        );
        draft.experiments.extend(change_for_hardware("host-sync.blocking", facts.hardware()));
    }
    draft.experiments.push(Experiment::model("host-sync.defer", &[]));
    Ok(draft)
}
