//! Who waits for whom, and whether any transfer is slow, worked out from every rank's digest.
//!
//! Times here are `f64` nanoseconds from a rank's own origin: exact for any capture, and safe from overflow.

mod clocks;
pub(crate) mod company;
pub(crate) mod digest;
pub(crate) mod faults;
pub(crate) mod gate;
pub(crate) mod groups;
pub(crate) mod lateness;
pub(crate) mod layout;
pub(crate) mod links;
mod matching;
pub(crate) mod pipeline;
mod reading;
pub(crate) mod speed;
mod task_facts;
pub(crate) mod waits;
pub(crate) mod work;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use self::digest::Op;
use self::faults::Transfers;
use self::groups::JobGroup;
use self::lateness::Lateness;
use self::layout::Layout;
use self::links::LinkRow;
use self::pipeline::Pipeline;
use super::digest::Digest;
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
    pub shares: Vec<Share<'a>>,
    pub instances: Vec<Instance>,
    /// Indices into `shares`, instance by instance.
    instance_shares: Vec<usize>,
    pub links: Vec<LinkRow>,
    /// Ranks that the job has and the input lacks, ascending.
    pub missing: Vec<RankId>,
    pub layout: Layout,
    pub pipeline: Option<Pipeline>,
    pub transfers: Transfers,
    pub lateness: Lateness,
}

#[derive(Debug)]
pub(crate) struct RankView<'a> {
    pub digest: &'a Digest,
    pub shares: Range<usize>,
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

/// One rank's part in one instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share<'a> {
    pub rank: RankId,
    /// An index into `ranks`.
    pub view: usize,
    pub op: &'a Op,
    pub group: usize,
    pub instance: usize,
    /// For other ranks to arrive. `None` where it cannot be told from transfer.
    pub wait: Option<f64>,
    /// The part of `wait` that the awaited rank brought along by finishing the group's last operation later.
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
    shares: Range<usize>,
    /// Every rank that took part recorded it.
    pub complete: bool,
    /// The time after the last arrival, on the fastest rank. `None` where waiting may be part of it.
    pub transfer: Option<f64>,
    /// A wait for a rank that did not record it.
    pub absent_wait: Option<AbsentWait>,
    pub wait_caused: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AbsentWait {
    pub awaited: Awaited,
    /// After the last of the recorded ranks had arrived.
    pub time: f64,
    /// The share that shows it.
    pub witness: usize,
    /// A sub-task waited for that rank's arrival, and no other rank arrived nearly as late.
    pub clear: bool,
}

impl<'a> Cluster<'a> {
    pub fn new(digests: &'a [Arc<Digest>], selection: &Selection) -> Self {
        let mut cluster = Self::default();
        digests.iter().for_each(|digest| cluster.add_rank(digest, selection));
        cluster.resolve_groups();
        cluster.collect_links(selection);
        cluster.find_missing();
        cluster.match_in_order();
        cluster.align_clocks();
        cluster.match_by_time();
        cluster.layout = Layout::of(&cluster);
        cluster.split_waits(selection);
        cluster.pipeline = Pipeline::of(&cluster);
        cluster.transfers = Transfers::of(&cluster);
        cluster.lateness = Lateness::of(&cluster, selection);
        cluster
    }

    fn add_rank(&mut self, digest: &'a Digest, selection: &Selection) {
        let (first, view) = (self.shares.len(), self.ranks.len());
        let ops = || digest.communication.ops.iter().filter(|op| selection.includes(op.step));
        self.shares.extend(ops().map(|op| Share {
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
            shares: first..self.shares.len(),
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
        !self.shares.is_empty() || self.has_totals() || self.ranks.iter().any(|view| view.exposed > 0.0)
    }

    pub fn shares_on(&self, view: &RankView) -> &[Share<'a>] {
        &self.shares[view.shares.clone()]
    }

    /// Indices into `shares`, by rank. Never empty.
    pub fn places(&self, instance: &Instance) -> &[usize] {
        &self.instance_shares[instance.shares.clone()]
    }

    pub fn shares_of(&self, instance: &Instance) -> impl Iterator<Item = &Share<'a>> + Clone {
        self.places(instance).iter().map(|&place| &self.shares[place])
    }

    /// The share that lasted longest.
    pub fn longest(&self, instance: &Instance) -> &Share<'a> {
        let first = &self.shares[self.places(instance)[0]];
        largest(self.shares_of(instance), |share| share.op.duration).unwrap_or(first)
    }

    /// On the job's axis.
    pub fn start(&self, share: &Share) -> Option<f64> {
        Some(share.op.start? + self.ranks[share.view].offset)
    }

    pub fn end(&self, share: &Share) -> Option<f64> {
        Some(self.start(share)? + share.op.duration)
    }

    pub fn name(&self, share: &Share) -> &'a str {
        self.ranks[share.view].digest.communication.name(share.op)
    }

    pub fn traffic(&self, share: &Share) -> &'a [Traffic] {
        self.ranks[share.view].digest.communication.traffic(share.op)
    }

    /// On the rank's own clock, as findings link to events.
    pub fn event(&self, share: &Share) -> Option<(RankId, Span)> {
        let start = self.ranks[share.view].digest.time_origin?.saturating_add(share.op.start? as Nanos);
        Some((share.rank, Span::lasting(start, share.op.duration as Nanos)))
    }
}

impl Share<'_> {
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
