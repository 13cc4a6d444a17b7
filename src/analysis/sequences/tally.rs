//! Adds up the occurrences of each sequence.

use std::collections::BTreeMap;

use super::call::Call;
use super::patterns::Fusion;
use crate::model::{Nanos, Rank, StrId, StreamId};

/// The longest list of types that names a sequence.
pub(super) const MOST_TYPES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SequenceKind {
    Fusable(Fusion),
    /// Conversions directly before or after a matrix kernel.
    Conversion,
    ShortRun,
    Repeated,
}

/// Every occurrence of one sequence.
#[derive(Debug)]
pub(crate) struct Summary {
    pub kind: SequenceKind,
    /// Of the longest occurrence, as is `stream`.
    pub op_types: Vec<StrId>,
    pub stream: Option<StreamId>,
    pub count: u64,
    pub total: Nanos,
    longest: Nanos,
}

/// Adds up occurrences by kind and, apart from known patterns, by their types.
pub(super) struct Tally<'a> {
    pub rank: &'a Rank,
    pub stream: Option<StreamId>,
    pub sums: BTreeMap<(SequenceKind, Vec<&'a str>), Summary>,
}

impl Tally<'_> {
    /// `times` occurrences like `calls`, which last `time` in all.
    pub fn add(&mut self, kind: SequenceKind, calls: &[Call], times: u64, time: Nanos) {
        let op_types = || calls.iter().take(MOST_TYPES).map(|call| call.op_type);
        let names = match kind {
            SequenceKind::Fusable(_) => Vec::new(),
            _ => op_types().map(|name| &self.rank.strings[name]).collect(),
        };
        let empty = || Summary { kind, op_types: Vec::new(), stream: None, count: 0, total: 0, longest: -1 };
        let sum = self.sums.entry((kind, names)).or_insert_with(empty);
        sum.count += times;
        sum.total = sum.total.saturating_add(time);
        if time > sum.longest {
            (sum.longest, sum.stream, sum.op_types) = (time, self.stream, op_types().collect());
        }
    }
}
