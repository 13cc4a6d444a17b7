//! The patterns that each category's analyzer knows. Their advice is in the catalog, under `advice.{name}`.

use std::collections::BTreeMap;

use super::{Match, Member, priority, ratio};
use crate::analysis::cost::output_tiles;
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::Bound;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::sequences::{Fusion, SequenceKind};
use crate::model::{
    AttentionProblem, Category, ConvolutionProblem, Kernel, Nanos, OpKind, Problem, RowId, Workload, total,
};
use Concern::{Expected, Known, Unexplained};

/// From here an operator runs well, and tuning wins little.
const GOOD: f64 = 0.60;
/// No kernel passes its roof by this much unless its data stays in cache or the model is wrong.
const ANOMALY: f64 = 1.10;
/// A kernel this short is mostly latency, so its rate says nothing about its code.
const SHORT_NANOS: f64 = 10_000.0;
const MANY_CALLS: u64 = 1000;
/// A typical number of cores.
const CORES: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concern {
    /// It runs as well as its kind does.
    Expected,
    Unexplained,
    Known,
}

pub(super) type Pattern = (&'static str, Concern);

/// Each operator shows one pattern of its own, and can be part of others that span several.
pub(super) fn find(facts: &RankFacts, category: Category, members: &[Member], whole: Nanos) -> Vec<Match> {
    let mut by_pattern: BTreeMap<Pattern, Vec<Member>> = BTreeMap::new();
    let time = |measured| {
        total(
            members
                .iter()
                .filter(|(_, row)| row.roofline.is_some() == measured)
                .map(|(_, row)| row.times.total),
        )
    };
    let mostly_measured = time(true) > time(false);
    for &member in members {
        // Kernels that were queued before recording began are the same work as their measured neighbours.
        let unlaunched =
            member.1.longest_kernel.is_some_and(|kernel| facts.rank.kernels.launch[kernel.index()].is_none());
        let repeats = mostly_measured && unlaunched && member.1.roofline.is_none();
        let pattern = if repeats { ("unlaunched", Expected) } else { own_pattern(facts, member.1) };
        by_pattern.entry(pattern).or_default().push(member);
    }
    let mut matches: Vec<Match> =
        by_pattern.into_iter().map(|(pattern, rows)| Match::of(pattern, &rows, whole)).collect();
    matches.extend(spanning(facts, category, members, whole));
    matches
}

fn own_pattern(facts: &RankFacts, row: &OperatorFacts) -> Pattern {
    let workload = facts.rank.operators[row.id].workload.as_ref();
    let (category, short) = (row.kind.category(), row.times.mean() < SHORT_NANOS);
    let Some((roofline, workload)) = row.roofline.as_ref().zip(workload) else {
        return match category {
            Category::Attention if row.kind == OpKind::CacheWrite => ("attention.cache-writes", Unexplained),
            Category::Gemm if short => ("gemm.tiny", Known),
            Category::Elementwise | Category::Reduce | Category::Normalisation if short => ("short", Known),
            Category::Triton if short => ("triton.tiny", Known),
            Category::Attention => ("attention.unmeasured", Unexplained),
            Category::Moe => ("moe.unmeasured", Unexplained),
            Category::Other if moves_data(row.kind) => ("other.memory", Unexplained),
            Category::Other => ("other.miscellaneous", Unexplained),
            Category::Gemm => ("gemm.unmeasured", Unexplained),
            Category::Convolution => ("convolution.unmeasured", Unexplained),
            _ => ("unmeasured", Unexplained),
        };
    };
    let (efficiency, memory_bound) = (roofline.efficiency, roofline.bound == Bound::Memory);
    match (&workload.problem, category) {
        (_, Category::Moe) if efficiency > ANOMALY => ("moe.unmeasured", Unexplained),
        _ if efficiency > ANOMALY => ("above-roof", Expected),
        (Problem::Attention(problem), _) => attention(problem, efficiency),
        _ if efficiency >= GOOD => ("near-roof", Expected),
        (Problem::Convolution(problem), _) => convolution(problem, efficiency),
        (_, Category::Gemm) if short => ("gemm.tiny", Known),
        (_, Category::Gemm) => {
            gemm(workload, memory_bound, facts.rank.setup.device.matrix_cores.unwrap_or(CORES))
        }
        (_, Category::Triton) if short => ("triton.tiny", Known),
        _ if short => ("short", Known),
        _ if efficiency >= 0.5 => ("in-band", Expected),
        (_, Category::Moe) if memory_bound => ("moe.memory-bound", Known),
        (_, Category::Moe) => ("moe.compute-bound", Known),
        (_, Category::Triton) if efficiency < 0.3 => ("triton.low", Known),
        (_, Category::Triton) => ("in-band", Expected),
        (_, Category::Normalisation) => ("normalisation.low", Known),
        (_, Category::Reduce) => ("reduce.low", Known),
        (_, Category::Elementwise) => ("elementwise.low", Known),
        _ if moves_data(row.kind) => ("other.memory", Unexplained),
        _ => ("other.low", Known),
    }
}

pub(super) fn moves_data(kind: OpKind) -> bool {
    matches!(kind, OpKind::Reformat | OpKind::Transpose | OpKind::Slice | OpKind::Concat | OpKind::Index)
}

fn gemm(workload: &Workload, memory_bound: bool, cores: u32) -> Pattern {
    let name = match workload.problem {
        _ if memory_bound => "gemm.memory-bound",
        _ if workload.dtype.bytes() <= 1.0 => "gemm.quantised",
        Problem::MatMul { batch, m, n, k, .. } => {
            let tiles = output_tiles(batch, m, n);
            match () {
                () if tiles < u64::from(cores) / 2 => "gemm.few-tiles",
                () if n % 8 != 0 || k % 8 != 0 => "gemm.misaligned",
                () => "gemm.compute-bound",
            }
        }
        _ => "gemm.compute-bound",
    };
    (name, Known)
}

/// Short sequences cannot fill the device, so what is normal depends on the length.
fn attention(problem: &AttentionProblem, efficiency: f64) -> Pattern {
    let normal_from = match problem.query_length.min(problem.key_length) {
        ..512 => 0.05,
        512..2048 => 0.20,
        2048..4096 => 0.40,
        4096.. => 0.50,
    };
    match () {
        () if efficiency >= GOOD => ("near-roof", Expected),
        () if efficiency >= normal_from => ("attention.normal", Expected),
        () if problem.query_length == 1 => ("attention.decode", Known),
        () => ("attention.below-band", Known),
    }
}

fn convolution(problem: &ConvolutionProblem, efficiency: f64) -> Pattern {
    let channels = problem.weight_dims.get(1).copied().unwrap_or(0);
    let depthwise = channels == 1 && problem.groups > 1;
    let normal_from = match problem.weight_dims.last() {
        _ if depthwise => 0.30,
        Some(5..) => 0.60,
        Some(2..) => 0.50,
        _ => 0.40,
    };
    match () {
        () if efficiency >= normal_from => ("in-band", Expected),
        () if depthwise => ("convolution.depthwise", Known),
        () if problem.transposed => ("convolution.transposed", Known),
        () if channels < 8 => ("convolution.few-channels", Known),
        () => ("convolution.below-band", Known),
    }
}

fn spanning(facts: &RankFacts, category: Category, members: &[Member], whole: Nanos) -> Vec<Match> {
    let rank = &facts.rank;
    let own = total(members.iter().map(|(_, row)| row.times.total));
    let of_kind = |name, kind: OpKind| {
        let rows: Vec<Member> = members.iter().copied().filter(|(_, row)| row.kind == kind).collect();
        Match::of((name, Known), &rows, whole)
    };
    // The same operators, with the time and count of the part of their work that shows the pattern.
    let narrowed = |found: Match, (calls, time): (u64, Nanos)| {
        (time > 0).then(|| Match {
            calls,
            time,
            efficiency: None,
            priority: priority(ratio(time, whole), None, Known),
            ..found
        })
    };
    let all = |name| Match::of((name, Known), members, whole);
    let sequences = |wanted: &dyn Fn(Fusion) -> bool| {
        let found = facts
            .sequences()
            .summaries
            .iter()
            .filter(|run| matches!(run.kind, SequenceKind::Fusable(fusion) if wanted(fusion)));
        found.fold((0, 0), |(count, time), run| (count + run.count, total([time, run.total])))
    };
    let found = match category {
        Category::Attention => narrowed(all("attention.copies"), copies_around_attention(facts)),
        Category::Convolution => {
            let kernels =
                members.iter().flat_map(|(_, row)| &row.kernels).map(|&kernel| rank.kernels.get(kernel));
            let transposes = counted(kernels.filter(|kernel| rank.specs[kernel.spec].converts_layout));
            narrowed(all("convolution.transposes"), transposes).filter(|found| ratio(found.time, own) > 0.10)
        }
        Category::Normalisation => Some(of_kind("normalisation.batch-norm", OpKind::BatchNorm))
            .filter(|found| ratio(found.time, whole) >= 0.10),
        Category::Elementwise => {
            let chains = sequences(&|fusion| {
                !matches!(fusion, Fusion::Attention | Fusion::ExpertLayer | Fusion::TokenRouting)
            });
            let many = all("elementwise.many");
            narrowed(all("elementwise.chains"), chains).or((many.calls > MANY_CALLS).then_some(many))
        }
        Category::Reduce => narrowed(
            of_kind("reduce.attention", OpKind::Softmax),
            sequences(&|fusion| fusion == Fusion::Attention),
        ),
        Category::Moe => {
            let mut names: Vec<_> = members.iter().map(|(_, row)| rank.operators[row.id].name).collect();
            names.sort_unstable();
            names.dedup();
            (names.len() >= 3).then(|| all("moe.staged"))
        }
        Category::Gemm | Category::Triton | Category::Other => None,
    };
    found.into_iter().collect()
}

fn counted(kernels: impl Iterator<Item = Kernel>) -> (u64, Nanos) {
    kernels.fold((0, 0), |(count, time), kernel| (count + 1, total([time, kernel.duration])))
}

/// Copies that run just before or just after an attention kernel, which reads any stride by itself.
fn copies_around_attention(facts: &RankFacts) -> (u64, Nanos) {
    let rank = &facts.rank;
    let kernel = |index: usize| rank.kernels.get(RowId::from_index(index));
    let kind = |index: usize| rank.operators[rank.specs[rank.kernels.spec[index]].operator].kind;
    let is_copy = |index: &usize| matches!(kind(*index), OpKind::Copy | OpKind::Transpose);
    let mut copies = Vec::new();
    for at in facts
        .kernels_of(|spec| rank.operators[spec.operator].kind == OpKind::Attention)
        .map(|(id, _)| id.index())
    {
        let before: Vec<usize> = (at.saturating_sub(3)..at).rev().take_while(is_copy).collect();
        if before.len() > 1 {
            copies.extend(before.into_iter().chain((at + 1..rank.kernels.len()).take(1).filter(is_copy)));
        }
    }
    counted(copies.into_iter().map(kernel))
}
