//! What a reader is told, and what it hands back.

use std::fmt::Debug;
use std::sync::Arc;

use crate::model::{
    CallId, Collective, Counters, Kernels, Origin, Part, Rank, RankId, Setup, SpecId, StreamId,
};
use crate::source::{Damage, InputFile, SourceError};
use crate::text::Text;

/// How much of a rank to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// The small files: settings, step totals, communication summaries, operator totals.
    Summary,
    /// Also every event.
    Full,
}

pub(super) type Outcome = Result<Damage, SourceError>;

/// A pass that is costly, and that the first verdict can do without.
pub(super) type Deferred = Arc<dyn Fn(&mut Parts) + Send + Sync>;

/// What one reader found of one rank. No other reader sees it, and the merge decides what is kept.
pub(super) struct Parts<'a> {
    pub known: Known<'a>,
    /// Begins without rows. Its strings, operators and specs are on loan and its groups have the rank's keys,
    /// so that ids need no translating. `devices::main_device` says which device to read from a file of several.
    pub rank: Rank,
    pub links: Links,
    /// Files that are to be described by the parts that they win. Others go in `rank.files`, with their own note.
    pub outcomes: Vec<(InputFile, Outcome)>,
    pub deferred: Vec<Deferred>,
}

/// What better sources have supplied.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    /// The parts that can still be won. Finding another is wasted work, and no error.
    pub wanted: &'a [Part],
    pub setup: &'a Setup,
    pub kernels: &'a Kernels,
    pub counters: &'a Counters,
    pub collectives: &'a [Collective],
    pub starts_lost: bool,
}

/// New columns for the known kernels and collectives. An empty one changes nothing.
#[derive(Default)]
pub(super) struct Links {
    pub stream: Vec<Option<StreamId>>,
    pub launch: Vec<Option<CallId>>,
    pub spec: Vec<SpecId>,
    pub collective_launch: Vec<Option<CallId>>,
}

impl Known<'_> {
    pub fn wants(&self, part: Part) -> bool {
        self.wanted.contains(&part)
    }
}

/// A file about several ranks, read once.
pub(super) trait JobFile: Debug + Send + Sync {
    /// The ranks that it has measurements of.
    fn rank_ids(&self) -> Vec<RankId>;

    fn parts(&self, parts: &mut Parts);
}

/// With the note on what it supplies.
pub(super) type JobRead = Result<(Box<dyn JobFile>, Text, Damage), SourceError>;

/// Names the file and table that `part` came from, unless it has no rows.
pub(super) fn cite(rank: &mut Rank, part: Part, path: &str, table: impl Into<Option<&'static str>>) {
    let is_empty = match part {
        Part::StepTotals => rank.step_totals.is_empty(),
        Part::Kernels => rank.kernels.is_empty(),
        Part::Counters => rank.counters.recorded().next().is_none(),
        Part::Copies => rank.copies.is_empty(),
        Part::StreamEvents => rank.stream_events.is_empty(),
        Part::Clock => rank.clock.is_empty(),
        Part::HostCalls => rank.host.is_empty(),
        Part::HostTotals => rank.host_totals.is_empty(),
        Part::Collectives => rank.communication.collectives.is_empty(),
        Part::CollectiveTotals => rank.communication.totals.is_empty(),
        Part::Memory | Part::MemorySnapshot => rank.memory.samples.is_empty(),
        Part::Allocations => rank.memory.allocations.is_empty(),
        Part::MemoryComponents => rank.memory.components.is_empty(),
        _ => false,
    };
    if !is_empty {
        rank.origins
            .entry(part)
            .or_insert_with(|| Origin { path: path.to_owned(), table: table.into().map(str::to_owned) });
    }
}
