//! How fast a healthy link is, and how one rank's transfers compare.

use crate::model::{CollectiveKind, LinkKind, Traffic};

/// Below these sizes a transfer cannot fill its link.
pub(crate) const SMALL_SDMA: u64 = 16_000_000;
pub(crate) const SMALL_RDMA: u64 = 1_000_000;
/// Transfers within a server need sizes that are multiples of this.
pub(crate) const ALIGNMENT: u64 = 512;
/// Under this size a transfer's time says nothing about its link.
const TINY: u64 = 1_000_000;
const SETUP: f64 = 20_000.0;

pub(crate) fn is_small(link: LinkKind, bytes: u64) -> bool {
    bytes < if link == LinkKind::Rdma { SMALL_RDMA } else { SMALL_SDMA }
}

/// GB/s on one link with large packets: 19 for a copy and 17 for an inline reduce within a server, 21 over RDMA.
pub(crate) fn anchor(link: LinkKind, kind: CollectiveKind) -> f64 {
    match (link, kind) {
        (LinkKind::Rdma, _) => 21.0,
        (_, CollectiveKind::ReduceScatter | CollectiveKind::Reduce) => 17.0,
        (_, CollectiveKind::AllReduce) => 18.0,
        _ => 19.0,
    }
}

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
}

impl Speed {
    /// Over the network, then within the server; each only where packets are large enough to judge.
    pub fn of(traffic: &[Traffic], kind: CollectiveKind) -> impl Iterator<Item = Self> {
        [true, false].into_iter().filter_map(move |network| {
            let judged = traffic
                .iter()
                .filter(|row| (row.link == LinkKind::Rdma) == network && row.packet_bytes >= TINY);
            let speed = |row: &Traffic| Self {
                link: row.link,
                bytes: row.bytes() as f64,
                packets: row.packets as f64,
                time: row.time as f64,
                usual: row.packets as f64 * SETUP + row.bytes() as f64 / anchor(row.link, kind),
                unaligned_bytes: if row.packet_bytes.is_multiple_of(ALIGNMENT) {
                    0.0
                } else {
                    row.bytes() as f64
                },
            };
            judged.filter(|row| row.time > 0 && row.packets > 0).map(speed).reduce(Self::plus)
        })
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            link: self.link,
            bytes: self.bytes + other.bytes,
            packets: self.packets + other.packets,
            time: self.time + other.time,
            usual: self.usual + other.usual,
            unaligned_bytes: self.unaligned_bytes + other.unaligned_bytes,
        }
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
        is_small(self.link, self.packet_bytes() as u64)
    }

    /// Slower than healthy links are, which have been seen at 6 GB/s with packets of 1 MB and 12 GB/s with 8 MB.
    pub fn is_slow(&self) -> bool {
        let limit = match self.packet_bytes() {
            _ if !self.is_small() => 1.25,
            8e6.. => 1.6,
            4e6.. => 2.2,
            _ => 3.5,
        };
        self.slowdown() >= limit
    }

    pub fn is_unaligned(&self) -> bool {
        self.link != LinkKind::Rdma && self.unaligned_bytes > 0.5 * self.bytes
    }
}
