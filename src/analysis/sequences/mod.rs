//! Runs of calls on one stream: fusable patterns, conversions around compute, short runs and repeats.
//!
//! Calls on different streams are never joined, however close in time. Every search looks a bounded
//! distance ahead, so the whole takes linear time.

mod call;
mod candidates;
mod fusable;
mod patterns;
mod runs;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) use candidates::candidates;
pub(crate) use fusable::Occurrence;
pub(crate) use patterns::{Fusion, Remains};
pub(crate) use runs::LAUNCH_COST;
use tally::Tally;
pub(crate) use tally::{SequenceKind, Summary};

use super::rank_window::RankWindow;
use crate::model::{KernelId, RowId, StreamId};

#[derive(Debug, Default)]
pub(crate) struct Sequences {
    /// No call is in two of them.
    pub fusable: Vec<Occurrence>,
    /// Longest first.
    pub summaries: Vec<Summary>,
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
            let calls = call::calls(rank, kernels);
            fusable::find(&calls, &mut tally, &mut fusable);
            runs::find(&calls, &mut tally);
        }
        let mut summaries: Vec<Summary> = tally.sums.into_values().collect();
        summaries.sort_by_key(|summary| Reverse(summary.total));
        Self { fusable, summaries }
    }
}
