//! `python-loop`: a loop over experts, time steps or tensors, where one grouped or fused operator exists.

use std::collections::{BTreeMap, BTreeSet};

use super::callers::{frame_of, longest};
use crate::analysis::intervals::Intervals;
use crate::analysis::loops::{Called, Loop, called, loops, outermost_operator};
use crate::model::{Category, Idiom, KernelId, OpKind, Problem, Rank, RowId, Span};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("python-loop", Family::Host, check).needing(&[Need::Timeline, Need::HostCalls]);

/// One call in place of the loop leaves this much less of the host's work, of the small kernels that gather,
/// scatter and add up its results, and of the GEMMs, which fill the device better.
const HOST_SAVED: f32 = 0.9;
const GLUE_SAVED: f32 = 0.65;
const GEMMS_SAVED: f32 = 0.2;
/// A loop without a GEMM, or one that is written out, takes this many turns to be told from a model's layers.
const MANY_TURNS: usize = 16;
/// Nanoseconds. Longer kernels keep the device busy by themselves.
const SMALL_KERNEL: Nanos = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Over {
    Experts,
    TimeSteps,
    /// Gradients, for their norms.
    Norms,
    Tensors,
}

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, claimed) = (&*facts.rank, claims.on(facts.rank.id));
    super::need_gaps(facts, claims)?;
    let passed = || NoFinding::Passed(text!("python-loop.none"));
    let calls = if facts.idle.total() > facts.wall / 100 { called(facts) } else { Vec::new() };
    let span = |it: &Loop| {
        rank.host.span(calls[it.calls.start].call).hull(rank.host.span(calls[it.calls.end - 1].call))
    };
    let mut by_kind: BTreeMap<Over, Vec<Loop>> = BTreeMap::new();
    for found in
        loops(&calls).into_iter().filter(|it| claimed.host.total_within(span(it)) < span(it).duration() / 2)
    {
        if let Some(over) = over(rank, &calls[found.calls.clone()], &found) {
            by_kind.entry(over).or_default().push(found);
        }
    }
    // Clipping scales the gradients in a second loop.
    if let Some(scaling) =
        by_kind.contains_key(&Over::Norms).then(|| by_kind.remove(&Over::Tensors)).flatten()
    {
        by_kind.entry(Over::Norms).or_default().extend(scaling);
    }
    let time = |found: &[Loop]| total(found.iter().map(|it| span(it).duration()));
    let (over, found) = by_kind.into_iter().max_by_key(|(_, found)| time(found)).ok_or_else(passed)?;
    let forward: Intervals = found.iter().map(span).collect();
    let mirrored =
        rank.forward_calls.iter().filter(|(_, call)| forward.contains(rank.host.span(**call).start));
    let backward = mirrored.map(|(&node, _)| rank.host.span(outermost_operator(rank, node).unwrap_or(node)));
    let spans = forward.union(&joined(backward.collect())).subtract(&claimed.host);
    let inside = facts
        .kernels_of(|_| true)
        .filter(|(_, it)| it.launch.is_some_and(|call| spans.contains(rank.host.span(call).start)));
    let kernels: Vec<KernelId> = inside.map(|(id, _)| id).collect();
    let idle = facts.idle_causes().starved.intersect(&spans).subtract(&claimed.idle);
    let (first, key) = (&found[0], ["experts", "time-steps", "norms", "tensors"][over as usize]);
    let body = &calls[first.calls.start..][..first.body];
    let names: Vec<Value> = body.iter().map(|call| Value::name(&rank.strings[call.name])).collect();
    let title = text!(
        format!("python-loop.{key}.title"),
        turns = first.turns(),
        count = kernels.len(),
        name = names[0].clone()
    );
    let mut draft = Draft::new(title, Confidence::likely_if(over != Over::Tensors), rank.id, idle.total());
    draft.explanation.push(text!("python-loop.explanation"));
    let cited = |key, value: Value| Evidence::new(text!(key), value).citing(rank, Part::HostCalls);
    draft.evidence = vec![
        cited("python-loop.body", names.into()),
        cited("python-loop.loops", found.len().into()),
        cited("python-loop.time", Value::nanos(spans.total())),
        Evidence::new(text!("host.idle-caused"), Value::nanos(idle.total())).citing(rank, Part::Kernels),
    ];
    let how =
        (over == Over::Experts).then(|| for_hardware("python-loop.grouped", facts.hardware())).flatten();
    let change = Experiment::model(&format!("python-loop.{key}"), &[("how", how.into())]);
    draft.experiments.push(change.at(frame_of(rank, body[0].call)));
    let saved =
        |&id: &KernelId| (id, if kind(rank, id).uses_matrix_units() { GEMMS_SAVED } else { GLUE_SAVED });
    let shares = Edit::Kernels(kernels.iter().map(saved).collect());
    draft.change = Change::of([Edit::Host(spans.clone(), HOST_SAVED), Edit::Waits(spans.clone()), shares]);
    draft.events = longest(rank.id, &forward);
    draft.claim.kernels.extend(kernels);
    (draft.claim.idle, draft.claim.host) = (idle, spans);
    Ok(draft)
}

/// With the short stretches between them, in which autograd picks the next node.
fn joined(nodes: Intervals) -> Intervals {
    const BETWEEN_NODES: Nanos = 100_000;
    let gaps = nodes.iter().zip(nodes.iter().skip(1)).map(|(one, next)| Span::new(one.end, next.start));
    nodes.iter().chain(gaps.filter(|gap| gap.duration() < BETWEEN_NODES)).collect()
}

fn kind(rank: &Rank, kernel: KernelId) -> OpKind {
    rank.operators[rank.spec_of(kernel).operator].kind
}

/// `None` for a model's layers, each of which needs the one before.
fn over(rank: &Rank, calls: &[Called], found: &Loop) -> Option<Over> {
    let (body, kernels) = (&calls[..found.body], || calls.iter().flat_map(|call| &call.kernels).copied());
    let kinds: BTreeSet<OpKind> =
        body.iter().flat_map(|call| &call.kernels).map(|&id| kind(rank, id)).collect();
    let shows = |idiom| body.iter().any(|call| rank.is(call.name, idiom));
    let is_layer = |kind: &OpKind| {
        matches!(kind.category(), Category::Attention | Category::Convolution | Category::Normalisation)
    };
    let rows = kernels().filter_map(|id| {
        match rank.operators[rank.spec_of(id).operator].workload.as_ref()?.problem {
            Problem::MatMul { m, .. } => Some(m),
            _ => None,
        }
    });
    let is_small = total(kernels().map(|id| rank.kernels.duration[id.index()]))
        < SMALL_KERNEL * kernels().count() as Nanos;
    let is_long = found.turns() >= MANY_TURNS && is_small;
    match kinds.contains(&OpKind::MatMul) {
        _ if shows(Idiom::RecurrentCell) => Some(Over::TimeSteps),
        _ if kinds.iter().any(is_layer) || kinds.contains(&OpKind::Softmax) => None,
        true if shows(Idiom::Routing) || rows.collect::<BTreeSet<u64>>().len() > found.turns() / 2 => {
            Some(Over::Experts)
        }
        true => (is_long && shows(Idiom::Gate)).then_some(Over::TimeSteps),
        false if !is_long || kinds.contains(&OpKind::MultiTensor) || kinds.contains(&OpKind::Compiled) => {
            None
        }
        false => Some(if kinds.contains(&OpKind::VectorNorm) && rank.trains() {
            Over::Norms
        } else {
            Over::Tensors
        }),
    }
}
