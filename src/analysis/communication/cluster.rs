//! The job's operations, matched across ranks.

use std::collections::BTreeMap;
use std::ops::Range;

use super::record::{Awaited, LinkRow, Record};
use super::topology::{JobGroup, Layout};
use super::work::Work;
use crate::analysis::digest::Digest;
use crate::analysis::hardware::Interconnect;
use crate::analysis::statistics::largest;
use crate::model::{CollectiveKind, Nanos, RankId, Span, Traffic};

/// The kind, the size, the number of members, and whether that size is the tensor's.
pub(crate) type Likeness = (CollectiveKind, u64, u32, bool);

/// The job's communication over the selected steps.
#[derive(Debug, Default)]
pub(crate) struct Cluster<'a> {
    /// By rank.
    pub ranks: Vec<RankView<'a>>,
    /// The places in `ranks` of a few whose events were read.
    pub read: Vec<usize>,
    pub groups: Vec<JobGroup>,
    /// By rank, then by start.
    pub records: Vec<Record<'a>>,
    pub instances: Vec<Instance>,
    pub links: Vec<LinkRow>,
    /// Ranks that the job has and the input lacks, ascending.
    pub missing: Vec<RankId>,
    pub layout: Layout,
    pub interconnect: Interconnect,
}

#[derive(Debug)]
pub(crate) struct RankView<'a> {
    pub digest: &'a Digest,
    pub records: Range<usize>,
    /// The job's index of each of the digest's groups.
    pub groups: Vec<usize>,
    /// The ranks that it has point-to-point links to, ascending.
    pub sends_to: Vec<RankId>,
    /// By group, the share of its time on links within the server that the busiest link takes.
    pub(super) busiest_link: BTreeMap<usize, f64>,
    /// Puts the rank's times on the job's axis.
    pub offset: f64,
    /// The selected steps' time; without step times, from the first collective to the last.
    pub wall: f64,
    /// Without the waiting inside kernels.
    pub computing: Option<f64>,
    /// Exposed communication, with that inside kernels and on the host.
    pub exposed: f64,
}

/// One run of a collective across its ranks, or a send with its receive.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub group: usize,
    /// Indices into `records`, by rank. Never empty.
    pub places: Vec<usize>,
    /// Every rank that took part recorded it.
    pub complete: bool,
    /// The time after the last arrival, on the fastest rank. `None` where waiting may be part of it.
    pub transfer: Option<f64>,
    /// The transfer time of the quicker operations of the same kind and size, where several ran.
    pub typical: Option<f64>,
    /// A wait for a rank that did not record it.
    pub absent_wait: Option<AbsentWait>,
    /// On the rank where it lasted longest: its time, and the part of that spent waiting.
    pub longest: f64,
    pub longest_wait: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AbsentWait {
    pub awaited: Awaited,
    /// After the last of the recorded ranks had arrived.
    pub time: f64,
    /// The record that shows it.
    pub witness: usize,
    /// A sub-task waited for that rank's arrival, and no other rank arrived nearly as late.
    pub clear: bool,
}

impl<'a> Cluster<'a> {
    pub fn rank(&self, id: RankId) -> Option<&RankView<'a>> {
        self.ranks.get(self.ranks.binary_search_by_key(&id, |view| view.digest.id).ok()?)
    }

    /// Whether some rank has totals for each type of operation.
    pub fn has_totals(&self) -> bool {
        self.ranks.iter().any(|view| !view.digest.communication.totals.is_empty())
    }

    /// Whether any operation, total or step summary shows communication.
    pub fn communicates(&self) -> bool {
        !self.records.is_empty() || self.has_totals() || self.ranks.iter().any(|view| view.exposed > 0.0)
    }

    pub fn records_on(&self, view: &RankView) -> &[Record<'a>] {
        &self.records[view.records.clone()]
    }

    /// Empty for a rank that the input lacks.
    pub fn records_on_rank(&self, rank: RankId) -> &[Record<'a>] {
        self.rank(rank).map_or(&[], |view| self.records_on(view))
    }

    pub fn records_of(&self, instance: &Instance) -> impl Iterator<Item = &Record<'a>> + Clone {
        instance.places.iter().map(|&place| &self.records[place])
    }

    /// The record that lasted longest.
    pub fn longest(&self, instance: &Instance) -> &Record<'a> {
        let first = &self.records[instance.places[0]];
        largest(self.records_of(instance), |record| record.op.duration).unwrap_or(first)
    }

    /// On the job's axis.
    pub fn start(&self, record: &Record) -> Option<f64> {
        Some(record.op.start? + self.ranks[record.view].offset)
    }

    pub fn end(&self, record: &Record) -> Option<f64> {
        Some(self.start(record)? + record.op.duration)
    }

    pub fn name(&self, record: &Record) -> &'a str {
        self.ranks[record.view].digest.communication.name(record.op)
    }

    pub fn op_type(&self, record: &Record) -> &'a str {
        self.ranks[record.view].digest.communication.op_type(record.op)
    }

    /// `None` until the rank's kernels are read.
    pub fn work(&self, rank: RankId) -> Option<&'a Work> {
        self.rank(rank)?.digest.communication.work.as_ref()
    }

    /// The ranks of the input, then those that it lacks.
    pub fn all_ranks(&self) -> impl Iterator<Item = RankId> {
        self.ranks.iter().map(|view| view.digest.id).chain(self.missing.iter().copied())
    }

    pub fn traffic(&self, record: &Record) -> &'a [Traffic] {
        self.ranks[record.view].digest.communication.traffic(record.op)
    }

    /// On the rank's own clock, as findings link to events.
    pub fn event(&self, record: &Record) -> Option<(RankId, Span)> {
        let start = self.ranks[record.view].digest.time_origin?.saturating_add(record.op.start? as Nanos);
        Some((record.rank, Span::lasting(start, record.op.duration as Nanos)))
    }
}
