//! Finds operators that took one another's place: the same work under another name, or a fused operator and
//! the sequence that it replaces.

use std::collections::BTreeMap;

use super::types::TypePair;
use crate::model::OpKind::{self, *};
use crate::report::OperatorChangeKind;

/// A fusion turns at least this many calls into one.
const FEWER_CALLS: f64 = 1.5;

struct Fusion {
    fused: OpKind,
    /// One of these must go for the fused operator to count as a replacement.
    telltale: &'static [OpKind],
    /// These may go with it.
    helpers: &'static [OpKind],
}

const FUSIONS: [Fusion; 10] = [
    Fusion {
        fused: Attention,
        telltale: &[Softmax],
        helpers: &[MatMul, Mask, Dropout, Multiply, Divide, Transpose],
    },
    Fusion { fused: Rotary, telltale: &[Negate], helpers: &[Slice, Concat, Multiply, Add, Compiled] },
    Fusion {
        fused: RmsNorm,
        telltale: &[Rsqrt, Sqrt, ReduceMean],
        helpers: &[Power, Add, Multiply, Divide, Cast],
    },
    Fusion {
        fused: LayerNorm,
        telltale: &[Rsqrt, Sqrt, ReduceMean],
        helpers: &[Subtract, Power, Add, Multiply, Divide],
    },
    Fusion {
        fused: Loss,
        telltale: &[Exp, Softmax],
        helpers: &[ReduceMax, ReduceSum, Subtract, Divide, Log, Cast],
    },
    Fusion { fused: Softmax, telltale: &[Exp], helpers: &[ReduceMax, ReduceSum, Subtract, Divide] },
    Fusion { fused: Silu, telltale: &[Sigmoid, Silu], helpers: &[Multiply, Slice] },
    Fusion { fused: FusedOptimizer, telltale: &[MultiTensor, Sqrt], helpers: &[Add, Multiply, Divide] },
    Fusion { fused: Moe, telltale: &[Moe, GroupedMatMul], helpers: &[Sort, Index, Silu] },
    Fusion {
        fused: Compiled,
        telltale: &[
            Add,
            Subtract,
            Multiply,
            Divide,
            Power,
            Exp,
            Rsqrt,
            Sigmoid,
            Silu,
            Gelu,
            OtherElementwise,
            Cast,
        ],
        helpers: &[Negate, Mask, Copy, ReduceMean, ReduceSum, Softmax, LayerNorm, RmsNorm],
    },
];

/// Positions in the list of types.
pub(super) struct Substitution {
    pub kind: OperatorChangeKind,
    pub gave_way: Vec<usize>,
    pub took_over: Vec<usize>,
}

/// No type takes part in two substitutions.
pub(super) fn find(types: &[TypePair]) -> Vec<Substitution> {
    let mut search = Search { types, is_taken: vec![false; types.len()], found: Vec::new() };
    for fusion in &FUSIONS {
        search.fusion(fusion, OperatorChangeKind::Fused);
        search.fusion(fusion, OperatorChangeKind::Unfused);
    }
    search.renamed();
    search.found
}

struct Search<'a> {
    types: &'a [TypePair<'a>],
    is_taken: Vec<bool>,
    found: Vec<Substitution>,
}

impl Search<'_> {
    fn unmatched(&self, kinds: &[OpKind], wanted: impl Fn(&TypePair) -> bool) -> Vec<usize> {
        let names: Vec<String> = kinds.iter().map(|kind| kind.name()).collect();
        let is_of_kind = |pair: &TypePair| names.iter().any(|name| name == pair.kind);
        let candidates = self.types.iter().zip(&self.is_taken).enumerate();
        candidates
            .filter(|(_, (pair, taken))| !**taken && is_of_kind(pair) && wanted(pair))
            .map(|(index, _)| index)
            .collect()
    }

    /// How many calls these types gained or lost.
    fn calls(&self, members: &[usize]) -> f64 {
        members.iter().map(|&index| (self.types[index].new.count - self.types[index].base.count).abs()).sum()
    }

    fn fusion(&mut self, fusion: &Fusion, kind: OperatorChangeKind) {
        let is_fusing = kind == OperatorChangeKind::Fused;
        let grew = |pair: &TypePair| if is_fusing { pair.gained_calls() } else { pair.lost_calls() };
        let shrank = |pair: &TypePair| if is_fusing { pair.lost_calls() } else { pair.gained_calls() };
        let fused = self.unmatched(&[fusion.fused], |pair| grew(pair) && !pair.is_in_both());
        // Calls that only moved to another name of their own kind were not fused away.
        let dwindled = |kinds: &[OpKind]| -> Vec<usize> {
            let of_kind = |kind: &OpKind| {
                let (lost, gained) = (self.unmatched(&[*kind], shrank), self.unmatched(&[*kind], grew));
                let is_net_loss =
                    *kind == fusion.fused || self.calls(&lost) >= FEWER_CALLS * self.calls(&gained);
                if is_net_loss { lost } else { Vec::new() }
            };
            kinds.iter().flat_map(of_kind).collect()
        };
        let telltales = dwindled(fusion.telltale);
        let mut pieces = [telltales.as_slice(), &dwindled(fusion.helpers)].concat();
        pieces.sort_unstable();
        // One operator for one is a change of name, which is looked for afterwards.
        if fused.is_empty() || telltales.is_empty() || self.calls(&pieces) < FEWER_CALLS * self.calls(&fused)
        {
            return;
        }
        let (gave_way, took_over) = if is_fusing { (pieces, fused) } else { (fused, pieces) };
        self.add(Substitution { kind, gave_way, took_over });
    }

    /// Calls that moved between types of one kind, of which at least one is missing from a run.
    fn renamed(&mut self) {
        // These kinds lump unlike operators together.
        let vague = [Other, OtherElementwise, OtherReduce].map(OpKind::name);
        let mut by_kind: BTreeMap<(&str, bool), Vec<usize>> = BTreeMap::new();
        for (index, pair) in self.types.iter().enumerate().filter(|(index, _)| !self.is_taken[*index]) {
            if vague.iter().all(|kind| kind != pair.kind) {
                by_kind
                    .entry((pair.kind, pair.backward))
                    .or_default()
                    .extend((pair.gained_calls() || pair.lost_calls()).then_some(index));
            }
        }
        for members in by_kind.into_values() {
            let has_stranger = members.iter().any(|&index| !self.types[index].is_in_both());
            let (gave_way, took_over): (Vec<usize>, Vec<usize>) =
                members.into_iter().partition(|&index| self.types[index].lost_calls());
            if has_stranger && !gave_way.is_empty() && !took_over.is_empty() {
                self.add(Substitution { kind: OperatorChangeKind::Matched, gave_way, took_over });
            }
        }
    }

    fn add(&mut self, substitution: Substitution) {
        substitution
            .gave_way
            .iter()
            .chain(&substitution.took_over)
            .for_each(|&index| self.is_taken[index] = true);
        self.found.push(substitution);
    }
}
