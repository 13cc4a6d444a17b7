//! Who waits for whom and what moves how fast, worked out from every rank's digest.
//!
//! Times here are `f64` nanoseconds from a rank's own origin: exact for any capture, and safe from overflow.

mod clocks;
pub(crate) mod digest;
pub(crate) mod groups;
pub(crate) mod labels;
pub(crate) mod layout;
pub(crate) mod link_overview;
pub(crate) mod links;
mod matching;
pub(crate) mod overview;
pub(crate) mod speed;
mod stages;
mod task_facts;
pub(crate) mod waits;
pub(crate) mod work;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::digest::Op;
use self::groups::JobGroup;
use self::layout::Layout;
use self::links::LinkRow;
use super::digest::Digest;
use super::hardware::Interconnect;
use super::selection::Selection;
use crate::analysis::statistics::largest;
use crate::model::{Nanos, RankId, Span, Traffic};

/// The job's communication over the selected steps.
#[derive(Debug, Default)]
pub(crate) struct Cluster<'a> {
    /// By rank.
    pub ranks: Vec<RankView<'a>>,
    pub groups: Vec<JobGroup>,
    /// By rank, then by start.
    pub records: Vec<Record<'a>>,
    pub instances: Vec<Instance>,
    /// Indices into `records`, instance by instance.
    instance_records: Vec<usize>,
    pub links: Vec<LinkRow>,
    /// Ranks that the job has and the input lacks, ascending.
    pub missing: Vec<RankId>,
    pub layout: Layout,
    pub interconnect: Interconnect,
    /// The usual transfer time of each kind and size of operation that ran several times.
    typical: FxHashMap<speed::Likeness, f64>,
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
    busiest_link: BTreeMap<usize, f64>,
    /// Puts the rank's times on the job's axis.
    pub offset: f64,
    /// The selected steps' time; without step times, from the first collective to the last.
    pub wall: f64,
    pub computing: Option<f64>,
    /// Exposed communication, with that which the profile files as computation.
    pub exposed: f64,
}

/// One rank's record of one instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub rank: RankId,
    /// An index into `ranks`.
    pub view: usize,
    pub op: &'a Op,
    pub group: usize,
    pub instance: usize,
    /// For other ranks to arrive. `None` where it cannot be told from transfer.
    pub wait: Option<f64>,
    /// The part of `wait` that is left over from the awaited rank's finishing the group's previous operation later.
    pub carried: f64,
    pub awaited: Awaited,
    /// The time that no computation hid.
    pub exposed: f64,
    pub exposed_wait: f64,
}

/// Whom a rank waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Awaited {
    Nobody,
    Rank(RankId),
    /// A member of a group whose global rank is unknown.
    Local {
        group: usize,
        rank: u32,
    },
    Unknown,
}

/// One run of a collective across its ranks, or a send with its receive.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub group: usize,
    records: Range<usize>,
    /// Every rank that took part recorded it.
    pub complete: bool,
    /// The time after the last arrival, on the fastest rank. `None` where waiting may be part of it.
    pub transfer: Option<f64>,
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
    pub fn new(digests: &'a [Arc<Digest>], selection: &Selection) -> Self {
        let interconnect = Interconnect::of(digests.iter().find_map(|digest| digest.setup.hardware));
        let mut cluster = Self { interconnect, ..Self::default() };
        digests.iter().for_each(|digest| cluster.add_rank(digest, selection));
        cluster.resolve_groups();
        cluster.collect_links(selection);
        cluster.find_missing();
        cluster.match_in_order();
        cluster.align_clocks();
        cluster.match_by_time();
        cluster.layout = Layout::of(&cluster);
        cluster.split_waits(selection);
        cluster.typical = cluster.typical_times();
        cluster
    }

    fn add_rank(&mut self, digest: &'a Digest, selection: &Selection) {
        let (first, view) = (self.records.len(), self.ranks.len());
        let ops = || digest.communication.ops.iter().filter(|op| selection.includes(op.step));
        self.records.extend(ops().map(|op| Record {
            rank: digest.id,
            view,
            op,
            group: 0,
            instance: usize::MAX,
            wait: None,
            carried: 0.0,
            awaited: Awaited::Nobody,
            exposed: 0.0,
            exposed_wait: 0.0,
        }));
        let ends = ops().filter_map(Op::end).fold(f64::MIN, f64::max);
        let extent = ends - ops().filter_map(|op| op.start).fold(ends, f64::min);
        let wall = selection.wall(&digest.steps) as f64;
        self.ranks.push(RankView {
            digest,
            records: first..self.records.len(),
            groups: Vec::new(),
            sends_to: Vec::new(),
            busiest_link: BTreeMap::new(),
            offset: 0.0,
            wall: if wall > 0.0 { wall } else { extent },
            computing: selection.breakdown(&digest.steps).map(|steps| steps.computing as f64),
            exposed: 0.0,
        });
    }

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

    /// Indices into `records`, by rank. Never empty.
    pub fn places(&self, instance: &Instance) -> &[usize] {
        &self.instance_records[instance.records.clone()]
    }

    pub fn records_of(&self, instance: &Instance) -> impl Iterator<Item = &Record<'a>> + Clone {
        self.places(instance).iter().map(|&place| &self.records[place])
    }

    /// The record that lasted longest.
    pub fn longest(&self, instance: &Instance) -> &Record<'a> {
        let first = &self.records[self.places(instance)[0]];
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

    pub fn traffic(&self, record: &Record) -> &'a [Traffic] {
        self.ranks[record.view].digest.communication.traffic(record.op)
    }

    /// On the rank's own clock, as findings link to events.
    pub fn event(&self, record: &Record) -> Option<(RankId, Span)> {
        let start = self.ranks[record.view].digest.time_origin?.saturating_add(record.op.start? as Nanos);
        Some((record.rank, Span::lasting(start, record.op.duration as Nanos)))
    }
}

impl Record<'_> {
    /// Its time apart from known waiting.
    pub fn transfer(&self) -> f64 {
        self.op.duration - self.wait.unwrap_or(0.0)
    }

    pub fn exposed_transfer(&self) -> f64 {
        self.exposed - self.exposed_wait
    }
}

impl Awaited {
    pub fn rank(self) -> Option<RankId> {
        if let Self::Rank(rank) = self { Some(rank) } else { None }
    }
}
