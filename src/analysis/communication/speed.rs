//! How fast one rank's transfers ran, beside a healthy link and beside other runs of the same operation.

use rustc_hash::FxHashMap;

use super::cluster::Likeness;
use super::{Cluster, Instance, Record};
use crate::analysis::hardware::Interconnect;
use crate::analysis::statistics::quantile;
use crate::model::{CollectiveKind, LinkKind, Traffic};

/// Under this size a transfer's time says nothing about its link.
const TINY: u64 = 1_000_000;
/// The usual time of an operation is this quantile of at least this many runs.
const QUICKER: f64 = 0.25;
const FEWEST_RUNS: usize = 3;

/// One operation's transfers over the network, or over the links within a server, with time summed over links.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Speed {
    pub link: LinkKind,
    pub bytes: f64,
    pub packets: f64,
    pub time: f64,
    /// The time that a healthy link takes.
    pub usual: f64,
    pub unaligned_bytes: f64,
    small_below: u64,
}

impl Speed {
    fn of(row: &Traffic, kind: CollectiveKind, links: &Interconnect) -> Option<Self> {
        let (bytes, packets) = (row.bytes() as f64, row.packets as f64);
        Some(Self {
            link: row.link,
            bytes,
            packets,
            time: row.time as f64,
            usual: packets * links.latency + bytes / links.rate(row.link, kind)?,
            unaligned_bytes: if row.packet_bytes.is_multiple_of(links.alignment) { 0.0 } else { bytes },
            small_below: links.small_below(row.link),
        })
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            packets: self.packets + other.packets,
            time: self.time + other.time,
            usual: self.usual + other.usual,
            unaligned_bytes: self.unaligned_bytes + other.unaligned_bytes,
            ..self
        }
    }

    /// The time beyond the usual.
    pub fn excess(&self) -> f64 {
        self.time - self.usual
    }

    pub fn slowdown(&self) -> f64 {
        self.time / self.usual
    }

    pub fn bandwidth(&self) -> f64 {
        self.bytes / self.time
    }

    pub fn usual_bandwidth(&self) -> f64 {
        self.bytes / self.usual
    }

    pub fn packet_bytes(&self) -> f64 {
        self.bytes / self.packets
    }

    pub fn is_small(&self) -> bool {
        (self.packet_bytes() as u64) < self.small_below
    }
}

pub(super) fn is_judged(row: &Traffic) -> bool {
    row.packet_bytes >= TINY && row.time > 0 && row.packets > 0
}

impl Cluster<'_> {
    pub fn likeness(&self, instance: &Instance) -> Option<Likeness> {
        let moved =
            |record: &Record| self.traffic(record).iter().map(|row| row.bytes()).reduce(u64::saturating_add);
        let payload = self.records_of(instance).find_map(|record| record.op.payload);
        let size =
            payload.map(|bytes| bytes as u64).or_else(|| self.records_of(instance).filter_map(moved).max());
        let kind = self.records[instance.places[0]].op.kind;
        Some((kind, size?, self.groups[instance.group].size, payload.is_some()))
    }

    /// The time of an instance apart from known waiting, on its fastest rank.
    pub fn net_time(&self, instance: &Instance) -> f64 {
        let quickest = || self.records_of(instance).map(Record::transfer).fold(f64::MAX, f64::min);
        instance.transfer.unwrap_or_else(quickest)
    }

    /// Over the network, then within the server; each only where packets are large and the healthy rate is known.
    pub fn speeds(&self, record: &Record) -> impl Iterator<Item = Speed> {
        [true, false].into_iter().filter_map(move |network| {
            let rows = self.traffic(record).iter().filter(|row| (row.link == LinkKind::Rdma) == network);
            let judged = rows.filter(|row| is_judged(row));
            judged.filter_map(|row| Speed::of(row, record.op.kind, &self.interconnect)).reduce(Speed::plus)
        })
    }

    pub(super) fn find_typical_times(&mut self) {
        let mut alike: FxHashMap<Likeness, Vec<usize>> = FxHashMap::default();
        for (place, instance) in self.instances.iter().enumerate() {
            if let Some(like) = self.likeness(instance) {
                alike.entry(like).or_default().push(place);
            }
        }
        for places in alike.into_values().filter(|places| places.len() >= FEWEST_RUNS) {
            let typical =
                quantile(places.iter().map(|&place| self.net_time(&self.instances[place])), QUICKER);
            places.into_iter().for_each(|place| self.instances[place].typical = typical);
        }
    }
}
