//! Forward operators that run again in the backward pass, because their results were not kept.

use rustc_hash::FxHashSet;

use super::cases::{Case, Cases};
use crate::analysis::memory::recomputed_bytes;
use crate::model::{KernelId, OpKind, Operator, Problem, Rank, RowId, SpecId};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("recomputation", Family::Computation, check).needing(&[Need::Timeline]);

/// With fewer forward calls for each backward one, they may be those of a pipeline's other micro-batches.
const FORWARDS_PER_BACKWARD: f64 = 1.5;
/// No layer has more kernels on either side of its attention.
const LONGEST_LAYER: usize = 128;
/// With room for a smaller share of the activations, checkpointing is needed.
const WORTH_KEEPING: f64 = 0.1;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    if !facts.rank.trains() {
        return Err(NoFinding::NotApplicable(text!("recomputation.no-backward")));
    }
    let is_linked = !facts.backward().nodes.is_empty();
    let repeated = if is_linked { inside_backward_nodes(facts) } else { repeated_sequences(facts)? };
    let room = claims.headroom.zip(recomputed_bytes(&facts.rank, &repeated));
    // The share of the layers that could keep their activations.
    let fits = room.map_or(1.0, |(room, needed)| (room.bytes() as f64 / needed as f64).min(1.0));
    if let Some((room, needed)) = room.filter(|_| fits < WORTH_KEEPING) {
        let (needed, room) = (Value::Memory(needed), Value::Memory(room.bytes()));
        return Err(NoFinding::Passed(text!("recomputation.needed", needed = needed, room = room)));
    }
    let found = Case::of_shares(facts, claims, repeated.into_iter().map(|kernel| (kernel, fits)));
    let cases = Cases::new(&RULE, facts, found)?;
    let title = text!("recomputation.title", share = cases.share());
    let confidence = if is_linked { Confidence::Measured } else { Confidence::Likely };
    let mut draft =
        cases.draft(title, confidence, "computation.work", |case| Value::word(case.row.kind.name()));
    // Without memory events, whether the activations would fit is not known.
    draft.risky = room.is_none();
    draft.change.edits.push(cases.launches(fits as f32));
    draft.explanation.push(text!("recomputation.explanation"));
    let [off, less] =
        ["off", "less"].map(|change| Experiment::model(&format!("recomputation.{change}"), &[]));
    draft.experiments = match room {
        None => vec![off, less],
        Some((room, needed)) if fits >= 1.0 => {
            vec![room.noted(off, "recomputation.fits", Value::Memory(needed))]
        }
        Some((room, _)) => {
            vec![room.noted(
                Experiment::model("recomputation.some", &[]),
                "recomputation.partly",
                Value::Ratio(fits),
            )]
        }
    };
    Ok(draft)
}

/// No gradient's formula calls these.
fn is_forward_only(operator: &Operator) -> bool {
    use OpKind::*;
    let adds_bias = matches!(
        operator.workload.as_ref().map(|work| &work.problem),
        Some(Problem::MatMul { bias: true, .. })
    );
    let is_layer = matches!(
        operator.kind,
        Attention | Softmax | LayerNorm | RmsNorm | BatchNorm | Gelu | Silu | Convolution
    );
    !operator.backward && (is_layer || adds_bias)
}

/// What the forward pass also runs, in the nodes that run a forward layer.
fn inside_backward_nodes(facts: &RankFacts) -> Vec<KernelId> {
    let (rank, nodes) = (&*facts.rank, &facts.backward().nodes);
    let backward: FxHashSet<usize> = nodes.values().flatten().map(|kernel| kernel.index()).collect();
    let outside = facts.kernel_runs().flatten().filter(|index| !backward.contains(index));
    let forward: FxHashSet<SpecId> = outside.map(|index| rank.kernels.spec[index]).collect();
    let repeats = |kernel: &KernelId| forward.contains(&rank.kernels.spec[kernel.index()]);
    let recomputes = |kernels: &&Vec<KernelId>| {
        kernels.iter().any(|kernel| repeats(kernel) && is_forward_only(rank.operator_of(*kernel)))
    };
    nodes.values().filter(recomputes).flatten().copied().filter(repeats).collect()
}

/// Without links between the passes: a forward attention call among the backward ones, with the kernels
/// around it that also surround one in the forward pass.
fn repeated_sequences(facts: &RankFacts) -> Result<Vec<KernelId>, NoFinding> {
    let (rank, main) = (&*facts.rank, facts.operators().main_stream);
    let on_main = facts.stream_runs().filter(|(stream, _)| *stream == main);
    let kernels: Vec<KernelId> = on_main.flat_map(|(_, run)| run).map(KernelId::from_index).collect();
    let operator = |at: usize| rank.operator_of(kernels[at]);
    let attention: Vec<usize> =
        (0..kernels.len()).filter(|&at| operator(at).kind == OpKind::Attention).collect();
    // A call can have several kernels, so only the costliest of each direction is counted.
    let leading = |backward: bool| {
        let calls = attention.iter().copied().filter(|&at| operator(at).backward == backward);
        calls
            .max_by_key(|&at| rank.kernels.duration[kernels[at].index()])
            .map(|at| rank.spec_of(kernels[at]).op_type)
    };
    let Some(types) = leading(false).zip(leading(true)).map(<[_; 2]>::from) else {
        return Err(NoFinding::MissingData(text!("recomputation.unlinked")));
    };
    let calls: Vec<usize> =
        attention.iter().copied().filter(|&at| types.contains(&rank.spec_of(kernels[at]).op_type)).collect();
    let runs = calls.chunk_by(|&one, &next| operator(one).backward == operator(next).backward);
    let forward: Vec<&[usize]> = runs.filter(|run| !operator(run[0]).backward).collect();
    let count: usize = forward.iter().map(|run| run.len()).sum();
    let pass = forward.iter().copied().max_by_key(|run| run.len()).unwrap_or_default();
    let mut repeated = Vec::new();
    if count as f64 >= (calls.len() - count) as f64 * FORWARDS_PER_BACKWARD {
        let again = forward.iter().filter(|run| run.len() <= pass.len() / 2).flat_map(|run| run.iter());
        // The last layer's repeat directly follows the forward pass, and joins its run.
        let last = forward.iter().filter(|run| run.len() > pass.len() / 2).filter_map(|run| run.last());
        let is_interleaved = again.clone().next().is_some();
        for &at in again.chain(last.filter(|_| is_interleaved)) {
            repeated.extend_from_slice(alike_around(rank, &kernels, at, pass[(pass.len() - 1) / 2]));
        }
    }
    repeated.sort_unstable();
    repeated.dedup();
    Ok(repeated)
}

/// The kernels around `at` that are the same as those around `model`.
fn alike_around<'a>(rank: &Rank, kernels: &'a [KernelId], at: usize, model: usize) -> &'a [KernelId] {
    let is_same = |&(&one, &other): &(&KernelId, &KernelId)| {
        rank.spec_of(one).op_type == rank.spec_of(other).op_type
            && rank.operator_of(one).inputs == rank.operator_of(other).inputs
    };
    let before =
        kernels[..at].iter().rev().zip(kernels[..model].iter().rev()).take(LONGEST_LAYER).take_while(is_same);
    let after = kernels[at..].iter().zip(&kernels[model..]).take(LONGEST_LAYER).take_while(is_same);
    &kernels[at - before.count()..at + after.count()]
}
