//! Who waits for whom and what moves how fast, worked out from every rank's digest.
//!
//! Times here are `f64` nanoseconds from a rank's own origin: exact for any capture, and safe from overflow.

mod channels;
mod clocks;
mod cluster;
pub(crate) mod digest;
mod fabric;
mod groups;
pub(crate) mod labels;
mod layout;
pub(crate) mod link_overview;
pub(crate) mod links;
mod matching;
mod names;
pub(crate) mod overview;
pub(crate) mod own_group;
mod record;
pub(crate) mod speed;
mod stages;
mod task_facts;
pub(crate) mod timings;
mod topology;
mod uncounted;
mod unnamed_groups;
pub(crate) mod waits;
pub(crate) mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::cluster::{AbsentWait, Cluster, Instance, RankView};
use self::digest::Op;
pub(crate) use self::layout::is_role_name;
pub(crate) use self::record::{Awaited, LinkRow, Record};
use self::topology::Layout;
pub(crate) use self::work::Excess;

use super::digest::Digest;
use super::selection::Selection;

const MOST_READ: usize = 16;

impl<'a> Cluster<'a> {
    pub fn new(digests: &'a [Arc<Digest>], selection: &Selection) -> Self {
        let mut cluster = Self::default();
        // A browser cannot give back a list that has doubled.
        cluster.records.reserve_exact(digests.iter().map(|it| it.selected_ops(selection).count()).sum());
        digests.iter().for_each(|digest| cluster.add_rank(digest, selection));
        let read = digests.iter().enumerate().filter(|(_, digest)| digest.communication.work.is_some());
        cluster.read = read.map(|(place, _)| place).take(MOST_READ).collect();
        cluster.resolve_groups();
        cluster.collect_links(selection);
        cluster.interconnect = cluster.identify_interconnect(selection);
        cluster.find_missing();
        cluster.use_recorded_clocks();
        cluster.divide_unnamed();
        cluster.match_in_order();
        cluster.align_clocks();
        cluster.match_channels();
        cluster.match_by_time();
        cluster.instances.shrink_to_fit();
        cluster.layout = Layout::of(&cluster);
        cluster.split_waits(selection);
        cluster.find_typical_times();
        cluster
    }

    fn add_rank(&mut self, digest: &'a Digest, selection: &Selection) {
        let (first, view) = (self.records.len(), self.ranks.len());
        self.records.extend(digest.selected_ops(selection).map(|(op, step)| Record {
            step,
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
        let ops = || self.records[first..].iter().map(|record| record.op);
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
}
