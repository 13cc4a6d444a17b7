//! Runs of calls on one stream: fusable patterns, conversions around compute, short runs and repeats.
//!
//! Calls on different streams are never joined, however close in time. Every search looks a bounded
//! distance ahead, so the whole takes linear time.

mod fusable;
mod patterns;
mod runs;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) use fusable::Occurrence;
pub(crate) use patterns::Fusion;
pub(crate) use runs::LAUNCH_COST;

use super::rank_window::RankWindow;
use crate::model::{KernelId, Nanos, OpKind, Operator, Rank, RowId, StrId, StreamId, total};

/// The longest list of types that names a sequence.
const MOST_TYPES: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct Sequences {
    /// No call is in two of them.
    pub fusable: Vec<Occurrence>,
    /// Longest first.
    pub summaries: Vec<Summary>,
}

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

/// One operator call on a stream.
#[derive(Clone, Copy)]
struct Call<'a> {
    kernels: &'a [KernelId],
    operator: &'a Operator,
    kind: OpKind,
    op_type: StrId,
    duration: Nanos,
}

/// Adds up occurrences by kind and, apart from known patterns, by their types.
struct Tally<'a> {
    rank: &'a Rank,
    stream: Option<StreamId>,
    sums: BTreeMap<(SequenceKind, Vec<&'a str>), Summary>,
}

impl Sequences {
    pub fn of(facts: &RankWindow) -> Self {
        let rank = &*facts.rank;
        let mut streams: BTreeMap<Option<StreamId>, Vec<KernelId>> = BTreeMap::new();
        for (stream, run) in facts.stream_runs().filter(|_| !rank.starts_lost) {
            streams.entry(stream).or_default().extend(run.map(KernelId::from_index));
        }
        let mut fusable = Vec::new();
        let mut tally = Tally { rank, stream: None, sums: BTreeMap::new() };
        for (&stream, kernels) in &streams {
            tally.stream = stream;
            let calls = calls(rank, kernels);
            fusable::find(&calls, &mut tally, &mut fusable);
            runs::find(&calls, &mut tally);
        }
        let mut summaries: Vec<Summary> = tally.sums.into_values().collect();
        summaries.sort_by_key(|summary| Reverse(summary.total));
        Self { fusable, summaries }
    }
}

fn calls<'a>(rank: &'a Rank, mut kernels: &'a [KernelId]) -> Vec<Call<'a>> {
    let mut calls = Vec::with_capacity(kernels.len());
    while !kernels.is_empty() {
        add_call(rank, &mut kernels, &mut calls);
    }
    calls
}

/// Takes the first call's kernels.
fn add_call<'a>(rank: &'a Rank, kernels: &mut &'a [KernelId], calls: &mut Vec<Call<'a>>) {
    let (table, first) = (&rank.kernels, kernels[0].index());
    let (host_call, mut longest, mut duration, mut count) =
        (table.operator_call[first], first, table.duration[first], 1);
    while host_call.is_some()
        && let Some(next) = kernels
            .get(count)
            .map(|kernel| kernel.index())
            .filter(|&next| table.operator_call[next] == host_call)
    {
        longest = if table.duration[next] > table.duration[longest] { next } else { longest };
        (duration, count) = (duration.saturating_add(table.duration[next]), count + 1);
    }
    let (own, rest) = kernels.split_at(count);
    *kernels = rest;
    let spec = &rank.specs[table.spec[longest]];
    let operator = &rank.operators[spec.operator];
    calls.push(Call { kernels: own, operator, kind: operator.kind, op_type: spec.op_type, duration });
}

impl Tally<'_> {
    /// `times` occurrences like `calls`, which last `time` in all.
    fn add(&mut self, kind: SequenceKind, calls: &[Call], times: u64, time: Nanos) {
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

fn time_of(calls: &[Call]) -> Nanos {
    total(calls.iter().map(|call| call.duration))
}
