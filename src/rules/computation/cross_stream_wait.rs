//! The main stream standing still while small kernels run on another.

use super::cases::{Case, Cases};
use super::passed;
use crate::analysis::intervals::Intervals;
use crate::model::{Kernel, KernelId, OpKind, RowId, Span, StreamEventKind, StreamId};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("cross-stream-wait", Family::Computation, check).needing(&[Need::Timeline]);

/// A stream resumes within this long after the work that it waits for has ended.
const HANDOVER: Nanos = 20_000;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, stats) = (&*facts.rank, facts.operators());
    let main =
        stats.main_stream.ok_or_else(|| NoFinding::MissingData(text!("cross-stream-wait.no-streams")))?;
    let aside = facts.stream_runs().filter(|(stream, _)| *stream != Some(main)).flat_map(|(_, run)| run);
    let aside = aside.map(KernelId::from_index).map(|id| (id, rank.kernels.get(id)));
    let side: Vec<(KernelId, Kernel)> = aside.filter(|(_, kernel)| is_side_task(facts, kernel)).collect();
    if side.is_empty() {
        return Err(passed(RULE.name));
    }
    let is_recorded = rank.stream_events.iter().any(|event| event.kind == StreamEventKind::Wait);
    let stops = if is_recorded { recorded_waits(facts, main) } else { gaps(facts, main) };
    let side_ends = sorted(side.iter().map(|(_, kernel)| kernel.span().end));
    let collective_ends = sorted(rank.communication.collectives.iter().filter_map(|op| Some(op.span()?.end)));
    // No event says what a stream waits for, but it resumes just after that ends.
    let ends_after_side_task = |stop: &Span| {
        let last = |ends: &[Nanos]| ends[..ends.partition_point(|&end| end <= stop.end)].last().copied();
        let task =
            last(&side_ends).filter(|&end| end > stop.start && stop.end.saturating_sub(end) <= HANDOVER);
        task.is_some() && task > last(&collective_ends)
    };
    let waits: Intervals = stops.into_iter().filter(ends_after_side_task).collect();
    let blocked = |(id, kernel): &(KernelId, Kernel)| {
        (*id, waits.total_within(kernel.span()).min(stats.exposed(rank, *id)))
    };
    let blocking = Case::of_kernels(facts, claims, side.iter().map(blocked).filter(|(_, time)| *time > 0));
    let cases = Cases::new(&RULE, facts, blocking)?;
    let count = waits.len();
    let title = text!("cross-stream-wait.title", count = count, subject = cases.subject());
    let stream = |case: &Case| Some(Value::Id(rank.kernels.get(case.row.longest_kernel?).stream?.into()));
    let mut draft = cases.draft(title, Confidence::likely_if(is_recorded), "stream", stream);
    draft.explanation.push(text!("cross-stream-wait.explanation"));
    draft.explanation.extend((!is_recorded).then(|| text!("cross-stream-wait.inferred")));
    let label = text!("cross-stream-wait.blocked", stream = Value::Id(main.into()), count = count);
    let part = if is_recorded { Part::StreamEvents } else { Part::Kernels };
    draft.evidence.push(Evidence::new(label, Value::nanos(waits.total())).citing(rank, part));
    draft.experiments.push(cases.change_model(None));
    Ok(draft)
}

/// Matrix work has to be done on some stream, and a replayed graph spreads its branches as it likes.
fn is_side_task(facts: &RankFacts, kernel: &Kernel) -> bool {
    let spec = &facts.rank.specs[kernel.spec];
    let kind = facts.operators().row_of(kernel.spec).map_or(OpKind::Other, |row| row.kind);
    !spec.from_graph
        && !kind.uses_matrix_units()
        && !matches!(kind, OpKind::Communication | OpKind::Scheduler)
}

fn recorded_waits(facts: &RankFacts, main: StreamId) -> Vec<Span> {
    let on_main = facts.rank.stream_events.iter().filter(|event| event.stream == main);
    on_main.filter(|event| event.kind == StreamEventKind::Wait).map(|event| event.span).collect()
}

/// A gap also ends where a collective starts, since the stream that launched it had resumed by then.
fn gaps(facts: &RankFacts, main: StreamId) -> Vec<Span> {
    let on_main = facts.stream_runs().filter(|(stream, _)| *stream == Some(main));
    let launches =
        facts.rank.communication.collectives.iter().filter_map(|op| Some(Span::lasting(op.start?, 1)));
    let busy: Intervals =
        on_main.flat_map(|(_, run)| facts.rank.kernels.spans_of(run)).chain(launches).collect();
    busy.iter().zip(busy.iter().skip(1)).map(|(before, after)| Span::new(before.end, after.start)).collect()
}

fn sorted(times: impl Iterator<Item = Nanos>) -> Vec<Nanos> {
    let mut times: Vec<Nanos> = times.collect();
    times.sort_unstable();
    times
}
