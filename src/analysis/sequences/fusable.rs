//! Finds the known patterns, and chains of elementwise calls, in one stream's calls.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::call::{Call, time_of};
use super::patterns::{Fusion, PATTERNS, Pattern, Remains, size};
use super::tally::{SequenceKind, Tally};
use crate::analysis::audience::Purpose;
use crate::model::{Category, Hardware, KernelId, Nanos, OpKind, Rank};

/// How many calls may stand between two members of a pattern, and how many small ones.
const MOST_BETWEEN: usize = 10;
const MOST_SMALL: usize = 48;
/// A call this many times shorter than a pattern's first is small.
const SMALL_FACTOR: Nanos = 20;
const SHORTEST_CHAIN: usize = 3;

/// One place where fusing would help.
#[derive(Debug)]
pub(crate) struct Occurrence {
    pub fusion: Fusion,
    /// By start.
    pub kernels: Vec<KernelId>,
    pub remains: Remains,
}

impl Occurrence {
    /// Ascend's fused add and RMS norm has no backward pass, so training has nothing to put in their place.
    pub fn can_fuse(&self, rank: &Rank, purpose: Option<Purpose>) -> bool {
        let is_rms_norm = |&kernel: &KernelId| rank.operator_of(kernel).kind == OpKind::RmsNorm;
        (self.fusion, rank.setup.hardware, purpose)
            != (Fusion::AddNorm, Some(Hardware::Ascend), Some(Purpose::Training))
            || !self.kernels.iter().any(is_rms_norm)
    }
}

pub(super) fn find(calls: &[Call], tally: &mut Tally, found: &mut Vec<Occurrence>) {
    let mut taken = vec![false; calls.len()];
    let mut record = |fusion: Fusion, remains: Remains, members: &[Call]| {
        tally.add(SequenceKind::Fusable(fusion), members, 1, time_of(members));
        let kernels = members.iter().flat_map(|call| call.kernels).copied().collect();
        found.push(Occurrence { fusion, kernels, remains });
    };
    let present: FxHashSet<OpKind> = calls.iter().map(|call| call.kind).collect();
    let occurs = |kinds: &&[OpKind]| kinds.iter().any(|kind| present.contains(kind));
    for pattern in PATTERNS.iter().filter(|pattern| pattern.core.iter().all(occurs)) {
        for start in (0..calls.len()).filter(|&start| pattern.core[0].contains(&calls[start].kind)) {
            let Some(range) = pattern.find_at(calls, &taken, start) else { continue };
            let is_member = |call: &&Call| !pattern.is_small(call, &calls[start]);
            let members: Vec<Call> = calls[range.clone()].iter().filter(is_member).copied().collect();
            record(pattern.fusion, pattern.remains, &members);
            taken[range].fill(true);
        }
    }
    let mut start = 0;
    while start < calls.len() {
        let chain = chain_at(&calls[start..], &taken[start..]);
        let computes = |call: &&Call| !matches!(call.kind, OpKind::Cast);
        // One kernel over and over is a loop around it, with nothing to hand on.
        let is_loop = chain.iter().all(|call| call.op_type == chain[0].op_type && call.kind == chain[0].kind);
        if !is_loop && chain.len() >= SHORTEST_CHAIN && chain.iter().filter(computes).count() >= 2 {
            record(Fusion::Chain, Remains::Passes(3), chain);
        }
        start += chain.len().max(1);
    }
}

fn chain_at<'c, 'a>(calls: &'c [Call<'a>], taken: &[bool]) -> &'c [Call<'a>] {
    let is_alike = |at: usize| at == 0 || size(&calls[at]) == size(&calls[0]);
    &calls[..(0..calls.len()).take_while(|&at| !taken[at] && is_link(&calls[at]) && is_alike(at)).count()]
}

/// Copies and fills in a row are usually of different tensors, and so have nothing to hand on.
fn is_link(call: &Call) -> bool {
    call.kind.category() == Category::Elementwise
        && !matches!(call.kind, OpKind::Copy | OpKind::Fill | OpKind::MultiTensor | OpKind::Rotary)
}

impl Pattern {
    fn is_small(&self, call: &Call, first: &Call) -> bool {
        self.passes_over_small && call.duration < first.duration / SMALL_FACTOR
    }

    /// The calls of an occurrence whose core begins at `start`.
    fn find_at(&self, calls: &[Call], taken: &[bool], start: usize) -> Option<Range<usize>> {
        let first = calls.get(start).filter(|_| !taken[start])?;
        // The next call after `last` that is one of `wanted`, if only what may be passed over stands before it.
        let next = |last: usize, wanted: &[OpKind], between: &[OpKind]| {
            let ahead = (last + 1..calls.len()).take(MOST_BETWEEN + MOST_SMALL);
            let mut ahead = ahead.filter(|&at| !self.is_small(&calls[at], first)).take(MOST_BETWEEN + 1);
            let stop = ahead.find(|&at| {
                taken[at] || wanted.contains(&calls[at].kind) || !between.contains(&calls[at].kind)
            });
            stop.filter(|&at| !taken[at] && wanted.contains(&calls[at].kind))
        };
        let mut last = next(start, self.core.get(1)?, self.between)?;
        let mut core = vec![*first, calls[last]];
        for wanted in &self.core[2..] {
            last = next(last, wanted, self.between)?;
            core.push(calls[last]);
        }
        if !(self.accepts)(&core) {
            return None;
        }
        let ((lead, most_before), (tail, most_after)) = (self.lead, self.tail);
        let before =
            (0..start).rev().take(most_before).take_while(|&at| !taken[at] && lead.contains(&calls[at].kind));
        let after = std::iter::successors(Some(last), |&last| next(last, tail, &[]));
        Some(start - before.count()..after.take(most_after.saturating_add(1)).last()? + 1)
    }
}
