//! `host-device-copy`: nothing computes while data moves between host and device.

use super::callers::{frame_of, idle_by_name, longest, operator_of};
use super::{cause, idle_draft};
use crate::analysis::idle::{Cause, host_transfers};
use crate::analysis::intervals::Intervals;
use crate::analysis::loops::outermost_operator;
use crate::model::{CopyDirection, MemoryCopy};
use crate::rules::claims::Claim;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("host-device-copy", Family::Host, check);

/// A smaller copy takes no time to speak of. What it costs is the wait that comes with it, which is `host-sync`'s.
const BULK: u64 = 16 << 10;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, activity, claimed) = (&facts.rank, &facts.activity, claims.on(facts.rank.id));
    let transfers = host_transfers(facts).intersect(&facts.window);
    let exposed = transfers.subtract(&activity.computing).subtract(&activity.communication);
    let shows = |copy: &&MemoryCopy| {
        let is_open =
            !claimed.host.contains(copy.launch.map_or(copy.span, |call| rank.host.span(call)).start);
        let is_bulk =
            copy.direction != Some(CopyDirection::OnDevice) && copy.bytes.is_none_or(|bytes| bytes >= BULK);
        is_bulk && is_open && exposed.within(copy.span).next().is_some()
    };
    let copies: Vec<&MemoryCopy> = rank.copies.iter().filter(shows).collect();
    let mut draft = match transfers.is_empty() || !facts.idle_causes().has_gaps {
        true => cause::draft(RULE.name, Cause::Copy, facts, claims)?,
        false => from_copies(facts, &copies, &exposed, claimed)?,
    };
    let longest = copies.iter().max_by_key(|copy| copy.span.duration());
    let mut keys = ["host-device-copy.overlap", "host-device-copy.stay"];
    if longest.is_some_and(|copy| copy.direction == Some(CopyDirection::DeviceToHost)) {
        keys = ["host-device-copy.read-back", "host-device-copy.stay"];
    }
    let frame = longest.and_then(|copy| frame_of(rank, copy.launch?));
    draft.experiments = vec![Experiment::model(keys[0], &[]).at(frame), Experiment::model(keys[1], &[])];
    Ok(draft)
}

fn from_copies(
    facts: &RankFacts,
    copies: &[&MemoryCopy],
    exposed: &Intervals,
    claimed: &Claim,
) -> RuleResult {
    let rank = &facts.rank;
    let spans: Intervals = copies.iter().map(|copy| copy.span).collect();
    let calls = copies.iter().filter_map(|copy| outermost_operator(rank, copy.launch?).or(copy.launch));
    let calls: Intervals = calls.map(|call| rank.host.span(call)).collect();
    let exposed = &exposed.intersect(&spans);
    let lost =
        exposed.union(&facts.idle_causes().blame(Cause::Copy).idle.intersect(&calls)).subtract(&claimed.idle);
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
    let moved = Edit::Copies(spans, 1.0);
    draft.change = Change::at_most([moved, Edit::Waits(calls.clone()), Edit::Host(calls.clone(), 1.0)], 0.6);
    (draft.claim.idle, draft.claim.host) = (lost, calls);
    Ok(draft)
}
