//! When waiting or a transfer counts as slow, for the rules and the deep dive alike.

use crate::analysis::communication::speed::Speed;
use crate::analysis::communication::waits::NOISE;
use crate::analysis::communication::work::Work;
use crate::analysis::communication::{Cluster, Instance};
use crate::model::{LinkKind, RankId};
use crate::rules::priority::STEP_FLOOR;

/// From this share of a time or a size, a part accounts for it.
pub(crate) const MOST: f64 = 0.5;
/// An operation is wait-caused when this much of its longest rank's time is waiting.
pub(crate) const WAIT_CAUSED: f64 = 0.5;
/// A rank is among the waiting ones from this share of the longest wait.
pub(crate) const WAITS_TOO: f64 = 0.1;
/// Other work or another finding explains a straggler from this share of the waiting.
pub(crate) const EXPLAINS: f64 = 0.3;
/// With no other evidence, a link within a server is slow from this many times its usual time.
pub(crate) const FAR_BELOW: f64 = 1.5;
/// Rough estimates of one time differ by up to this factor.
pub(crate) const MARGIN: f64 = 1.2;
/// An operation is slow from this many times the time of comparable ones.
pub(crate) const SLOWER_THAN_LIKE: f64 = 2.0;
/// The slowdown from which a transfer is slow: with packets that fill the link, and from each smaller size.
/// Healthy links have been seen at 6 GB/s with packets of 1 MB, and at 12 GB/s with 8 MB.
const SLOW_WHEN_FULL: f64 = 1.25;
const SLOW_BY_PACKET: [(f64, f64); 3] = [(8e6, 1.6), (4e6, 2.2), (0.0, 3.5)];

impl Instance {
    pub(crate) fn is_wait_caused(&self) -> bool {
        self.longest_wait >= NOISE.max(WAIT_CAUSED * self.longest)
    }
}

impl Work {
    /// Whether running the same kernels slower explains most of its extra time over `peer`.
    pub(crate) fn is_slower(&self, peer: &Self) -> bool {
        let extra = self.total - peer.total;
        extra > 0.0 && self.pace(peer).is_some_and(|pace| (pace - 1.0) * peer.total >= MOST * extra)
    }

    /// Whether its expert kernels explain most of its extra time over `peer`, beyond what its pace does.
    pub(crate) fn has_busier_experts(&self, peer: &Self) -> bool {
        let extra = self.total - peer.total;
        let pace = self.pace(peer).unwrap_or(1.0).max(1.0);
        extra > 0.0 && peer.experts > 0.0 && self.experts - pace * peer.experts >= MOST * extra
    }
}

impl Speed {
    pub(crate) fn is_slow(&self) -> bool {
        let by_packet =
            SLOW_BY_PACKET.iter().find(|(bytes, _)| self.is_small() && self.packet_bytes() >= *bytes);
        self.slowdown() >= by_packet.map_or(SLOW_WHEN_FULL, |(_, limit)| *limit)
    }

    pub(crate) fn is_unaligned(&self) -> bool {
        self.link != LinkKind::Rdma && self.unaligned_bytes > MOST * self.bytes
    }
}

/// Whether `time` is enough of `rank`'s step to be reported.
pub(crate) fn is_reportable(cluster: &Cluster, rank: RankId, time: f64) -> bool {
    cluster.rank(rank).is_some_and(|view| time >= STEP_FLOOR * view.wall)
}
