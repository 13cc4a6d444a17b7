//! The patterns that each category's analyzer knows. Their advice is in the catalog, under `advice.{name}`.

use std::collections::{BTreeMap, BTreeSet};

use super::matches::Concern::{Expected, Known, Unexplained};
use super::matches::{Match, Member, Operators, Pattern, summed, time_of};
use crate::analysis::hardware::Tiling;
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::{Bound, Roofline};
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::sequences::{Fusion, SequenceKind};
use crate::analysis::statistics::fraction;
use crate::model::{Category, ConvolutionProblem, Idiom, Nanos, OpKind, Problem, RowId, Workload, total};
use crate::rules::baselines::{
    Band, FAR_BELOW_PEAK, FEW_CHANNELS, NEAR_PEAK, USUAL_BANDWIDTH, few_tiles, is_impossible, is_short,
    usual_convolution,
};

const MANY_CALLS: u64 = 1000;
/// Transposes are worth naming from this share of the convolutions, and batch norm from this share of all operators.
const NOTABLE: f64 = 0.10;
/// An expert layer of this many different operators is not fused.
const MANY_STAGES: usize = 3;

/// Each operator shows one pattern of its own, and can be part of others that span several.
pub(super) fn find(all: Operators, category: Category, members: &[Member]) -> Vec<Match> {
    let facts = all.facts;
    let mut by_pattern: BTreeMap<Pattern, Vec<Member>> = BTreeMap::new();
    let measured = members.iter().filter(|(_, row)| row.roofline.is_some());
    let measured = total(measured.map(|(_, row)| row.times.total));
    let mostly_measured = measured > time_of(members) - measured;
    for &member in members {
        // Kernels that were queued before recording began are the same work as their measured neighbours.
        let unlaunched =
            member.1.longest_kernel.is_some_and(|kernel| facts.rank.kernels.launch[kernel.index()].is_none());
        let repeats = mostly_measured && unlaunched && member.1.roofline.is_none();
        let pattern = if repeats { ("unlaunched", Expected) } else { own_pattern(facts, member.1) };
        by_pattern.entry(pattern).or_default().push(member);
    }
    let mut matches: Vec<Match> =
        by_pattern.into_iter().map(|(pattern, rows)| Match::of(all, pattern, &rows)).collect();
    matches.extend(spanning(all, category, members));
    matches
}

fn own_pattern(facts: &RankFacts, row: &OperatorFacts) -> Pattern {
    let workload = facts.rank.operators[row.id].workload.as_ref();
    let (category, short) = (row.kind.category(), is_short(row));
    // An open bandwidth or a refuted cost leaves no efficiency to judge by.
    let is_rated =
        |roofline: &&Roofline| row.efficiency().is_some() || is_impossible(row) && !roofline.refutes_cost();
    let Some((roofline, workload)) = row.roofline.as_ref().filter(is_rated).zip(workload) else {
        return match category {
            Category::Attention if row.kind == OpKind::CacheWrite => ("attention.cache-writes", Unexplained),
            Category::Triton if row.kind == OpKind::SuperKernel => ("triton.super-kernel", Unexplained),
            Category::Gemm if short => ("gemm.tiny", Known),
            Category::Elementwise | Category::Reduce | Category::Normalisation if short => ("short", Known),
            Category::Triton if short => ("triton.tiny", Known),
            Category::Attention => ("attention.unmeasured", Unexplained),
            Category::Moe => ("moe.unmeasured", Unexplained),
            Category::Movement if row.kind == OpKind::Embedding => ("movement.embedding", Unexplained),
            Category::Movement => ("other.memory", Unexplained),
            Category::Sampling if row.kind == OpKind::Sort => ("sampling.sort", Unexplained),
            Category::Sampling => ("sampling.tokens", Unexplained),
            Category::Communication => ("communication.in-kernels", Unexplained),
            Category::Scheduling => ("scheduling.tasks", Expected),
            Category::Other => ("other.miscellaneous", Unexplained),
            Category::Gemm => ("gemm.unmeasured", Unexplained),
            Category::Convolution => ("convolution.unmeasured", Unexplained),
            _ => ("unmeasured", Unexplained),
        };
    };
    let (efficiency, memory_bound) = (roofline.efficiency, roofline.bound == Bound::Memory);
    match (&workload.problem, category) {
        (_, Category::Moe) if is_impossible(row) => ("moe.unmeasured", Unexplained),
        _ if is_impossible(row) => ("above-roof", Expected),
        _ if efficiency >= NEAR_PEAK => ("near-roof", Expected),
        (Problem::Attention(_), _) if efficiency >= Band::of(facts, row).floor => {
            ("attention.normal", Expected)
        }
        (Problem::Attention(problem), _) if problem.query_length == 1 => ("attention.decode", Known),
        (Problem::Attention(_), _) => ("attention.below-band", Known),
        (Problem::Convolution(problem), _) => convolution(problem, efficiency),
        (_, Category::Gemm) if short => ("gemm.tiny", Known),
        (_, Category::Gemm) => gemm(facts, workload, memory_bound),
        (_, Category::Triton) if short => ("triton.tiny", Known),
        _ if short => ("short", Known),
        _ if efficiency >= USUAL_BANDWIDTH => ("in-band", Expected),
        (_, Category::Moe) if memory_bound => ("moe.memory-bound", Known),
        (_, Category::Moe) => ("moe.compute-bound", Known),
        (_, Category::Triton) if efficiency < FAR_BELOW_PEAK => ("triton.low", Known),
        (_, Category::Triton) => ("in-band", Expected),
        (_, Category::Normalisation) => ("normalisation.low", Known),
        (_, Category::Reduce) => ("reduce.low", Known),
        (_, Category::Elementwise) => ("elementwise.low", Known),
        (_, Category::Movement) => ("other.memory", Unexplained),
        _ => ("other.low", Known),
    }
}

fn gemm(facts: &RankFacts, workload: &Workload, memory_bound: bool) -> Pattern {
    let fragment = facts.hardware().map_or(1, |hardware| Tiling::of(hardware).fragment);
    let name = match workload.problem {
        _ if memory_bound => "gemm.memory-bound",
        _ if workload.dtype.bytes() <= 1.0 => "gemm.quantised",
        _ if few_tiles(facts, &workload.problem).is_some() => "gemm.few-tiles",
        Problem::MatMul { n, k, .. } if n % fragment != 0 || k % fragment != 0 => "gemm.misaligned",
        _ => "gemm.compute-bound",
    };
    (name, Known)
}

fn convolution(problem: &ConvolutionProblem, efficiency: f64) -> Pattern {
    let channels = problem.weight_dims.get(1).copied().unwrap_or(0);
    match () {
        () if efficiency >= usual_convolution(problem) => ("in-band", Expected),
        () if channels == 1 && problem.groups > 1 => ("convolution.depthwise", Known),
        () if problem.transposed => ("convolution.transposed", Known),
        () if channels < FEW_CHANNELS => ("convolution.few-channels", Known),
        () => ("convolution.below-band", Known),
    }
}

fn spanning(all: Operators, category: Category, members: &[Member]) -> Option<Match> {
    let facts = all.facts;
    let rank = &facts.rank;
    let of_kind = |name, kind: OpKind| {
        let rows: Vec<Member> = members.iter().copied().filter(|(_, row)| row.kind == kind).collect();
        Match::of(all, (name, Known), &rows)
    };
    // The same operators, with the time and count of the part of their work that shows the pattern.
    let narrowed = |found: Match, (calls, time): (u64, Nanos)| {
        let priority = all.priority(time, None, Known);
        (time > 0).then_some(Match { calls, time, efficiency: None, priority, ..found })
    };
    let whole = |name| Match::of(all, (name, Known), members);
    let sequences = |wanted: &dyn Fn(Fusion) -> bool| {
        let is_wanted = |kind| matches!(kind, SequenceKind::Fusable(fusion) if wanted(fusion));
        let found = facts.sequences().summaries.iter().filter(|run| is_wanted(run.kind));
        summed(found.map(|run| (run.count, run.total)))
    };
    match category {
        Category::Attention => narrowed(whole("attention.copies"), copies_around_attention(facts)),
        Category::Convolution => {
            let kernels =
                members.iter().flat_map(|(_, row)| &row.kernels).map(|&kernel| rank.kernels.get(kernel));
            let transposes = kernels.filter(|kernel| rank.specs[kernel.spec].converts_layout);
            narrowed(whole("convolution.transposes"), summed(transposes.map(|kernel| (1, kernel.duration))))
                .filter(|found| fraction(found.time, time_of(members)) > NOTABLE)
        }
        Category::Normalisation => Some(of_kind("normalisation.batch-norm", OpKind::BatchNorm))
            .filter(|found| fraction(found.time, all.time) >= NOTABLE),
        Category::Elementwise => {
            let chains = sequences(&|fusion| {
                !matches!(fusion, Fusion::Attention | Fusion::ExpertLayer | Fusion::TokenRouting)
            });
            let many = whole("elementwise.many");
            narrowed(whole("elementwise.chains"), chains).or((many.calls > MANY_CALLS).then_some(many))
        }
        Category::Reduce => narrowed(
            of_kind("reduce.attention", OpKind::Softmax),
            sequences(&|fusion| fusion == Fusion::Attention),
        ),
        Category::Moe => {
            let names: BTreeSet<_> = members.iter().map(|(_, row)| rank.operators[row.id].name).collect();
            (names.len() >= MANY_STAGES && !rank.shows(Idiom::FusedExperts)).then(|| whole("moe.staged"))
        }
        _ => None,
    }
}

/// Copies that run just before or just after an attention kernel, which reads any stride by itself.
fn copies_around_attention(facts: &RankFacts) -> (u64, Nanos) {
    let rank = &facts.rank;
    let kind = |index: usize| rank.operators[rank.specs[rank.kernels.spec[index]].operator].kind;
    let is_copy = |index: &usize| matches!(kind(*index), OpKind::Copy | OpKind::Transpose);
    let mut copies = Vec::new();
    for (id, _) in facts.kernels_of(|spec| rank.operators[spec.operator].kind == OpKind::Attention) {
        let at = id.index();
        let before: Vec<usize> = (at.saturating_sub(3)..at).rev().take_while(is_copy).collect();
        if before.len() > 1 {
            copies.extend(before.into_iter().chain((at + 1..rank.kernels.len()).take(1).filter(is_copy)));
        }
    }
    summed(copies.into_iter().map(|index| (1, rank.kernels.duration[index])))
}
