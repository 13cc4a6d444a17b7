//! `host-device-copy`: nothing computes while data moves between host and device.

use super::callers::{idle_by_name, longest, operator_of, outermost_operator};
use super::{cause, idle_draft};
use crate::analysis::idle::{Cause, host_transfers};
use crate::analysis::intervals::Intervals;
use crate::model::{CopyDirection, MemoryCopy};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("host-device-copy", Family::Host, check);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let activity = &facts.activity;
    let exposed = host_transfers(facts)
        .intersect(&facts.window)
        .subtract(&activity.computing)
        .subtract(&activity.communication);
    let mut draft = if exposed.is_empty() || !facts.idle_causes().has_gaps {
        cause::draft(RULE.name, Cause::Copy, facts, claims)?
    } else {
        let lost = exposed.union(&facts.idle_causes().blame(Cause::Copy).idle);
        from_copies(facts, &exposed, lost.subtract(&claims.on(facts.rank.id).idle))?
    };
    draft.experiments = vec![
        Experiment::model("host-device-copy.overlap", &[]),
        Experiment::model("host-device-copy.stay", &[]),
    ];
    Ok(draft)
}

fn from_copies(facts: &RankFacts, exposed: &Intervals, lost: Intervals) -> RuleResult {
    let rank = &facts.rank;
    let shows = |copy: &&MemoryCopy| {
        copy.direction != Some(CopyDirection::OnDevice) && exposed.within(copy.span).next().is_some()
    };
    let copies: Vec<&MemoryCopy> = rank.copies.iter().filter(shows).collect();
    if lost.is_empty() {
        return Err(NoFinding::Passed(text!("host-device-copy.none")));
    }
    let mut draft =
        idle_draft("host-device-copy.title", Confidence::Measured, rank.id, lost.total(), copies.len());
    draft.explanation.push(text!("host-device-copy.explanation"));
    let mut add = |key, value: Value| {
        draft.evidence.push(Evidence::new(text!(key), value).citing(rank, Part::Copies));
    };
    add("host-device-copy.exposed", Value::nanos(exposed.total()));
    add("host-device-copy.in-calls", Value::nanos(lost.subtract(exposed).total()));
    let sized = || copies.iter().filter_map(|copy| Some((copy.bytes?, copy.span.duration())));
    let (bytes, busy) =
        (sized().fold(0, |sum: u64, copy| sum.saturating_add(copy.0)), total(sized().map(|copy| copy.1)));
    if bytes > 0 && busy > 0 {
        add("host-device-copy.bytes", Value::Bytes(bytes));
        add("host-device-copy.bandwidth", Value::Bandwidth(bytes as f64 / busy as f64));
    }
    let pageable = copies.iter().filter(|copy| copy.pageable == Some(true)).count();
    if pageable > 0 {
        add("host-device-copy.pageable", pageable.into());
    }
    let named = copies.iter().map(|copy| {
        let name = copy.launch.and_then(|call| operator_of(rank, call)).unwrap_or(copy.name);
        (name, copy.launch, exposed.total_within(copy.span))
    });
    draft.tables.extend(idle_by_name(rank, text!("host.by-caller"), named));
    draft.events = longest(rank.id, &lost);
    // A copy from pinned memory on a stream of its own holds up neither the host nor the model.
    let calls = copies.iter().filter_map(|copy| outermost_operator(rank, copy.launch?).or(copy.launch));
    let calls: Intervals = calls.map(|call| rank.host.span(call)).collect();
    let moved = Edit::Copies(copies.iter().map(|copy| copy.span).collect(), 1.0);
    draft.change = Change::at_most([moved, Edit::Waits(calls.clone()), Edit::Host(calls.clone(), 1.0)], 0.6);
    (draft.claim.idle, draft.claim.host) = (lost, calls);
    Ok(draft)
}
