//! Adds up the places where a fused operator would help, for the rules that propose one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::case::is_claimed;
use super::cases::{frame_of, launched_from, time_evidence};
use super::fused::saving;
use crate::analysis::audience::Purpose;
use crate::analysis::sequences::{Fusion, Occurrence, Remains};
use crate::model::{KernelId, KernelSpec, RowId, Span};
use crate::rules::baselines::{Band, is_substantial};
use crate::rules::prelude::*;

const MOST_NAMES: usize = 10;

/// The occurrences of one pattern that no earlier finding touches.
pub(super) struct Fusable<'a> {
    pub fusion: Fusion,
    pub count: usize,
    pub time: Nanos,
    pub gain: Nanos,
    pub longest: &'a Occurrence,
    longest_time: Nanos,
    /// Those that it explains.
    kernels: Vec<KernelId>,
    /// Forward and backward, each with the share of its time that goes.
    pub shares: Vec<(KernelId, f32)>,
    fused_launches: usize,
}

/// Largest gain first.
pub(super) fn fusable<'a>(
    facts: &'a RankFacts,
    claims: &Claims,
    wanted: fn(Fusion) -> bool,
) -> Vec<Fusable<'a>> {
    let (rank, stats, purpose) = (&*facts.rank, facts.operators(), Purpose::of(&facts.rank));
    let mut occurrences: Vec<&Occurrence> =
        facts.sequences().fusable.iter().filter(|occurrence| wanted(occurrence.fusion)).collect();
    // A known pattern's backward half is a chain too, and belongs to the pattern.
    occurrences.sort_by_key(|occurrence| occurrence.fusion == Fusion::Chain);
    let mut sums: BTreeMap<Fusion, Fusable> = BTreeMap::new();
    let mut taken: FxHashSet<KernelId> = FxHashSet::default();
    for occurrence in occurrences {
        let &Occurrence { fusion, ref kernels, remains } = occurrence;
        let is_gemm = |kernel: &KernelId| rank.operator_of(*kernel).kind.uses_matrix_units();
        let is_open = |kernel: &KernelId| !taken.contains(kernel) && !is_claimed(facts, claims, *kernel);
        // GEMMs can have a fault of their own, which leaves the kernels between them as they are.
        if !occurrence.can_fuse(rank, purpose)
            || !kernels.iter().all(|kernel| is_open(kernel) || is_gemm(kernel))
        {
            continue;
        }
        let mut backward = match remains {
            Remains::Passes(_) | Remains::Attention => facts.backward().half_of(rank, kernels),
            _ => Vec::new(),
        };
        backward.retain(|kernel| is_open(kernel) && (fusion == Fusion::Attention || !is_gemm(kernel)));
        let forward: Vec<KernelId> = kernels.iter().copied().filter(is_open).collect();
        let saving = saving(facts, remains, &forward, &backward);
        let sum = sums.entry(fusion).or_insert_with(|| Fusable::new(occurrence));
        let mut time = 0;
        for &kernel in forward.iter().chain(&backward) {
            // A chain is only a guess, so a large kernel far below the roofline stays a case of its own.
            let poor = if fusion == Fusion::Chain { poor_efficiency(facts, kernel) } else { None };
            let (exposed, share) = (stats.exposed(rank, kernel), saving * poor.unwrap_or(1.0));
            sum.kernels.extend(poor.is_none().then_some(kernel));
            sum.shares.push((kernel, share as f32));
            sum.gain = sum.gain.saturating_add((exposed as f64 * share) as Nanos);
            time = total([time, exposed]);
            taken.insert(kernel);
        }
        sum.count += 1;
        sum.fused_launches += 1 + usize::from(!backward.is_empty());
        sum.time = sum.time.saturating_add(time);
        if time > sum.longest_time {
            (sum.longest, sum.longest_time) = (occurrence, time);
        }
    }
    let mut sums: Vec<Fusable> = sums.into_values().filter(|sum| sum.gain > 0).collect();
    sums.sort_by_key(|sum| Reverse(sum.gain));
    sums
}

fn poor_efficiency(facts: &RankFacts, kernel: KernelId) -> Option<f64> {
    let row = facts.operators().row_of(facts.rank.kernels.spec[kernel.index()])?;
    row.efficiency().filter(|&efficiency| efficiency < Band::BANDWIDTH.floor && is_substantial(facts, row))
}

impl<'a> Fusable<'a> {
    fn new(longest: &'a Occurrence) -> Self {
        let (count, time, gain, longest_time, kernels, shares, fused_launches) = Default::default();
        Self {
            fusion: longest.fusion,
            longest,
            count,
            time,
            gain,
            longest_time,
            kernels,
            shares,
            fused_launches,
        }
    }

    /// The kernel that speaks for the longest occurrence: its ends can belong to the neighbouring layers.
    pub fn middle(&self) -> Option<KernelId> {
        self.longest.kernels.get(self.longest.kernels.len() / 2).copied()
    }

    pub fn frame<'f>(&self, facts: &'f RankFacts) -> Option<&'f str> {
        frame_of(facts, self.middle())
    }

    fn edits(&self) -> Vec<Edit> {
        let fewer = 1.0 - self.fused_launches as f32 / self.shares.len().max(1) as f32;
        let launches = self.shares.iter().map(|&(kernel, _)| kernel).collect();
        vec![Edit::Kernels(self.shares.clone()), Edit::Launches(launches, fewer.max(0.0))]
    }

    pub fn replacement(&self, facts: &RankFacts) -> Option<Text> {
        self.fusion.replacement(facts.hardware())
    }

    /// Shapes confirm that the kernels work on the same tensor.
    pub fn has_shapes(&self, facts: &RankFacts) -> bool {
        let rank = &facts.rank;
        self.longest.kernels.iter().all(|&kernel| !rank.operator_of(kernel).inputs.is_empty())
    }

    fn names(&self, facts: &RankFacts) -> Vec<Value> {
        let rank = &facts.rank;
        let has_operators = facts.has(Capability::FrameworkOperators);
        let name =
            |spec: &KernelSpec| if has_operators { rank.operators[spec.operator].name } else { spec.op_type };
        let call = |kernel: &KernelId| rank.kernels.operator_call[kernel.index()];
        let calls = self.longest.kernels.chunk_by(|one, next| call(one).is_some() && call(one) == call(next));
        calls
            .take(MOST_NAMES)
            .map(|kernels| Value::name(&rank.strings[name(rank.spec_of(kernels[0]))]))
            .collect()
    }

    fn span(&self, facts: &RankFacts) -> Option<Span> {
        self.longest.kernels.iter().map(|&kernel| facts.rank.kernels.get(kernel).span()).reduce(Span::hull)
    }
}

/// Each pattern takes a change of its own, so the gain is that of the first.
pub(super) fn draft(facts: &RankFacts, found: &[Fusable], title: Text, confidence: Confidence) -> Draft {
    let rank = facts.rank.id;
    let mut draft = Draft::new(title, confidence, rank, total(found.iter().map(|sum| sum.gain)));
    let count: usize = found.iter().map(|sum| sum.count).sum();
    let label = text!("kernels.sequence-time", count = count, rank = Value::Rank(rank));
    draft.evidence.push(time_evidence(facts, label, total(found.iter().map(|sum| sum.time))));
    let row = |sum: &Fusable| {
        vec![
            sum.fusion.label().into(),
            sum.names(facts).into(),
            sum.count.into(),
            Value::nanos(sum.time),
            Value::nanos(sum.gain),
            sum.replacement(facts).into(),
            launched_from(facts, sum.middle()),
        ]
    };
    let columns = [
        "computation.sequence",
        "computation.operators",
        "count",
        "time",
        "computation.gain",
        "computation.replacement",
        "stack",
    ];
    draft.tables.push(Table::new(text!("kernels.sequences"), &columns).with_rows(found.iter().map(row)));
    draft.events = found.iter().filter_map(|sum| Some((rank, sum.span(facts)?))).collect();
    draft.change.edits = found.first().map(Fusable::edits).unwrap_or_default();
    draft.claim.kernels = found.iter().flat_map(|sum| &sum.kernels).copied().collect();
    draft
}
