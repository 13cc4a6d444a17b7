//! What the rules about one kind of host call share: a draft from the gaps, or failing that from totals.

use super::callers::{MOST_ROWS, idle_by_name, longest, operator_of};
use super::{MOST_OF_IT, idle_draft, without};
use crate::analysis::idle::Cause;
use crate::analysis::intervals::Intervals;
use crate::model::{CallId, CallKind, HostTotal};
use crate::rules::claims::Claim;
use crate::rules::prelude::*;
use crate::rules::wording::missing_data;

/// Without any device timing, less than this in all is not worth a finding.
const LEAST_TOTAL: Nanos = 10_000_000;
/// Nor is less than one part in this many of all host calls.
const MINOR: Nanos = 10;

/// The draft of `rule`, whose messages `title`, `title-from-totals`, `explanation` and `none` it uses.
pub(super) fn draft(rule: &str, cause: Cause, facts: &RankFacts, claims: &Claims) -> RuleResult {
    if facts.rank.host.is_empty() || !facts.idle_causes().has_gaps {
        return from_totals(rule, cause, facts);
    }
    let has = |wanted: &[CallKind]| facts.rank.host.kind.iter().any(|kind| wanted.contains(kind));
    let blame = facts.idle_causes().blame(cause);
    if blame.calls.is_empty() && blame.idle.is_empty() {
        return Err(match cause {
            Cause::DataLoader if !has(&[CallKind::Operator, CallKind::Step]) => {
                missing_data("need.host-calls", facts.profiler())
            }
            Cause::Compile | Cause::Allocation if !has(&[CallKind::Launch, CallKind::GraphLaunch]) => {
                missing_data("host.no-runtime-calls", facts.profiler())
            }
            _ => NoFinding::Passed(text!(format!("{rule}.none"))),
        });
    }
    Ok(from_gaps(rule, cause, facts, claims.on(facts.rank.id)))
}

fn from_gaps(rule: &str, cause: Cause, facts: &RankFacts, claimed: &Claim) -> Draft {
    let (rank, idle) = (&facts.rank, facts.idle_causes().blame(cause).idle.subtract(&claimed.idle));
    let calls = &facts.idle_causes().blame(cause).calls;
    let durations = || calls.iter().map(|&(call, _)| rank.host.get(call).span().duration());
    let (time, count) = (Value::nanos(idle.total()), calls.iter().filter(|call| call.1 > 0).count());
    let mut draft = idle_draft(&format!("{rule}.title"), Confidence::Measured, rank.id, idle.total(), count);
    draft.explanation.push(text!(format!("{rule}.explanation")));
    let cited = |key, value: Value| Evidence::new(text!(key), value).citing(rank, Part::HostCalls);
    draft.evidence = vec![
        Evidence::new(text!("host.idle-caused"), time)
            .against(text!("host.of-idle", idle = facts.idle_causes().total.map(Value::nanos)))
            .citing(rank, Part::Kernels),
        cited("host.calls", calls.len().into()),
        cited("host.time-in-calls", Value::nanos(total(durations()))),
        cited("host.longest-call", durations().max().map(Value::nanos).into()),
    ];
    let named = calls.iter().map(|&(call, idle)| {
        let own = rank.host.get(call);
        let inside_operator = !matches!(cause, Cause::GarbageCollection | Cause::DataLoader);
        (inside_operator.then(|| operator_of(rank, call)).flatten().unwrap_or(own.name), Some(call), idle)
    });
    draft.tables.extend(idle_by_name(rank, text!("host.by-caller"), named));
    draft.events = longest(rank.id, &idle);
    let spans =
        calls.iter().map(|&(call, _)| rank.host.span(call)).collect::<Intervals>().subtract(&claimed.host);
    draft.change = Change::at_most(without(&spans, 1.0), MOST_OF_IT);
    (draft.claim.idle, draft.claim.host) = (idle, spans);
    draft
}

/// The call of one cause that costs most.
pub(super) fn costliest(facts: &RankFacts, cause: Cause) -> Option<CallId> {
    facts.idle_causes().blame(cause).calls.iter().max_by_key(|(_, idle)| *idle).map(|&(call, _)| call)
}

/// The totals of the calls of one cause. They cover the whole capture, so a single step has none.
pub(super) fn totals_of(facts: &RankFacts, cause: Cause) -> impl Iterator<Item = &HostTotal> + Clone {
    let whole = facts.selection.has_all_steps() || facts.rank.step_totals.len() <= 1;
    facts.rank.host_totals.iter().filter(move |calls| {
        let mean = calls.total / Nanos::try_from(calls.count.max(1)).unwrap_or(Nanos::MAX);
        whole && Cause::of(calls.kind, mean) == Some(cause)
    })
}

/// Totals do not say whether the device was idle meanwhile, so they give an upper bound.
fn from_totals(rule: &str, cause: Cause, facts: &RankFacts) -> RuleResult {
    let rank = &facts.rank;
    let own = totals_of(facts, cause);
    let layer = if cause == Cause::DataLoader { CallKind::Operator } else { CallKind::Launch };
    let recorded =
        cause != Cause::GarbageCollection && rank.host_totals.iter().any(|calls| calls.kind == layer);
    if own.clone().next().is_none() {
        return Err(match (recorded && facts.selection.has_all_steps(), rank.host.is_empty()) {
            (true, _) => NoFinding::Passed(text!(format!("{rule}.none"))),
            (_, true) => missing_data("need.host-calls", facts.profiler()),
            (_, false) => missing_data("need.timeline", facts.profiler()),
        });
    }
    let time = total(own.clone().map(|calls| calls.total));
    let idle = facts.idle_causes().total;
    let all_calls = rank.host_totals.iter().filter(|calls| calls.kind != CallKind::Step);
    if idle.is_none() && time < LEAST_TOTAL.max(total(all_calls.map(|calls| calls.total)) / MINOR) {
        return Err(NoFinding::Passed(text!("host.small-total", time = Value::nanos(time))));
    }
    let count = own.clone().fold(0, |count: u64, calls| count.saturating_add(calls.count));
    let title = text!(format!("{rule}.title-from-totals"), time = Value::nanos(time), count = count);
    let mut draft =
        Draft::new(title, Confidence::Possible, rank.id, idle.map_or(time, |idle| idle.min(time)));
    draft.explanation = vec![text!(format!("{rule}.explanation")), text!("host.from-totals")];
    draft.evidence = vec![
        Evidence::new(text!("host.time-in-calls"), Value::nanos(time)).citing(rank, Part::HostTotals),
        Evidence::new(text!("host.idle"), idle.map(Value::nanos)).citing(rank, Part::StepTotals),
    ];
    let mut rows: Vec<&HostTotal> = own.collect();
    rows.sort_by_key(|calls| (std::cmp::Reverse(calls.total), &rank.strings[calls.name]));
    let rows = rows.into_iter().take(MOST_ROWS).map(|calls| {
        vec![Value::name(&rank.strings[calls.name]), calls.count.into(), Value::nanos(calls.total)]
    });
    draft.tables.push(Table::new(text!("host.calls"), &["name", "count", "total"]).with_rows(rows));
    Ok(draft)
}
