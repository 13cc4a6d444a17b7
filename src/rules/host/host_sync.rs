//! `host-sync`: the host stops for the device, whose queue is then empty.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::callers::{MOST_ROWS, frame_of, longest, stack_of};
use super::cause;
use crate::analysis::idle::Cause;
use crate::analysis::intervals::Intervals;
use crate::analysis::loops::outermost_operator;
use crate::model::{CallId, CallKind, HostTotal};
use crate::rules::prelude::*;
use crate::rules::wording::change_for_hardware;

pub(crate) static RULE: Rule = Rule::per_rank("host-sync", Family::Host, check);

/// With this many waits per launch, something makes every launch block.
const WAITS_PER_LAUNCH: f64 = 0.5;
const LEAST_LAUNCHES: u64 = 20;
/// A wait ends its step when under one in this many of the step's kernels follow it.
const LAST: usize = 50;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    let from_events = !rank.host.is_empty() && facts.idle_causes().has_gaps;
    let (waits, launches) = if from_events {
        (facts.idle_causes().blame(Cause::Synchronize).calls.len() as u64, facts.kernel_count() as u64)
    } else {
        let count = |count: u64, calls: &HostTotal| count.saturating_add(calls.count);
        let launches = rank.host_totals.iter().filter(|calls| calls.kind == CallKind::Launch).fold(0, count);
        (cause::totals_of(facts, Cause::Synchronize).fold(0, count), launches)
    };
    let per_launch = waits as f64 / launches.max(1) as f64;
    let every_launch = launches >= LEAST_LAUNCHES && per_launch > WAITS_PER_LAUNCH;
    // The total of a few waits is mostly the device's own work, and says nothing about idle time.
    if !from_events && waits > 0 && !every_launch {
        return Err(NoFinding::MissingData(text!("host-sync.totals-only", count = waits)));
    }
    let mut draft = match from_events && waits > 0 {
        true => from_calls(facts, claims)?,
        false => cause::draft(RULE.name, Cause::Synchronize, facts, claims)?,
    };
    if every_launch {
        let part = if from_events { Part::HostCalls } else { Part::HostTotals };
        draft.evidence.push(
            Evidence::new(text!("host-sync.per-launch"), Value::Number(per_launch))
                .against(text!("host-sync.blocking-from", least = Value::Number(WAITS_PER_LAUNCH)))
                .citing(rank, part),
        );
        draft.experiments.splice(..0, change_for_hardware("host-sync.blocking", facts.hardware()));
    }
    draft.experiments.extend((!from_events).then(|| Experiment::model("host-sync.defer", &[])));
    Ok(draft)
}

/// Under the profiler a slow host may never have to wait, so every call counts, and the replay says what it costs.
fn from_calls(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, claimed) = (&*facts.rank, claims.on(facts.rank.id));
    let blame = facts.idle_causes().blame(Cause::Synchronize);
    let mut calls: BTreeMap<CallId, Nanos> = BTreeMap::new();
    for &(call, idle) in &blame.calls {
        if !claimed.host.contains(rank.host.span(call).start) && !ends_step(facts, rank.host.span(call).end) {
            let time = calls
                .entry(outermost_operator(rank, call).filter(|&it| !rank.is_backward(it)).unwrap_or(call))
                .or_default();
            *time = time.saturating_add(idle);
        }
    }
    let mut groups: BTreeMap<_, Vec<CallId>> = BTreeMap::new();
    for &call in calls.keys() {
        groups.entry((&rank.strings[rank.host.get(call).name], frame_of(rank, call))).or_default().push(call);
    }
    let idle_of = |own: &[CallId]| total(own.iter().map(|call| calls[call]));
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, own)| Reverse((own.len(), idle_of(own))));
    let &((name, frame), _) = groups.first().ok_or_else(|| NoFinding::Passed(text!("host-sync.at-ends")))?;
    let spans: Intervals = calls.keys().map(|&call| rank.host.span(call)).collect();
    let idle = blame.idle.union(&facts.idle_causes().starved.intersect(&spans)).subtract(&claimed.idle);
    let key = if groups.iter().all(|((other, _), _)| *other == name) {
        "host-sync.title-in"
    } else {
        "host-sync.title-mostly"
    };
    let mut draft = Draft::new(
        text!(key, count = calls.len(), name = Value::name(name)),
        Confidence::Likely,
        rank.id,
        idle.total(),
    );
    draft.explanation.push(text!("host-sync.explanation"));
    draft.evidence = vec![
        Evidence::new(text!("host.calls"), calls.len()).citing(rank, Part::HostCalls),
        Evidence::new(text!("host.time-in-calls"), Value::nanos(spans.total())).citing(rank, Part::HostCalls),
        Evidence::new(text!("host.idle-caused"), Value::nanos(idle.total()))
            .against(text!("host.of-idle", idle = facts.idle_causes().total.map(Value::nanos)))
            .citing(rank, Part::Kernels),
    ];
    let rows = groups.iter().take(MOST_ROWS).map(|((name, _), own)| {
        vec![Value::name(*name), own.len().into(), Value::nanos(idle_of(own)), stack_of(rank, own[0])]
    });
    draft.tables.push(
        Table::new(text!("host.by-caller"), &["name", "count", "device-idle", "stack"]).with_rows(rows),
    );
    draft.experiments.push(Experiment::model("host-sync.defer", &[]).at(frame));
    // An operator that waits may do other work too.
    draft.change =
        Change { cautious: 0.4, ..Change::of([Edit::Waits(spans.clone()), Edit::Host(spans.clone(), 0.8)]) };
    draft.events = longest(rank.id, if idle.is_empty() { &spans } else { &idle });
    (draft.claim.idle, draft.claim.host) = (idle, spans);
    Ok(draft)
}

/// Nearly every job reads a result when a step ends.
fn ends_step(facts: &RankFacts, time: Nanos) -> bool {
    let begun = facts.steps.partition_point(|step| step.window().is_none_or(|window| window.start < time));
    let Some(step) = facts.steps[..begun].last().and_then(|step| step.window()) else { return true };
    let before = |time: Nanos| facts.rank.kernels.start.partition_point(|&start| start < time);
    let is_at_start = before(time) == before(step.start) && begun > 1;
    is_at_start
        || before(step.end).saturating_sub(before(time)) <= (before(step.end) - before(step.start)) / LAST
}
