//! What each kind of hardware is built for: its links' rates and its matrix units' tiles.

use crate::model::{CollectiveKind, Hardware, LinkKind};

/// Healthy links between devices. Rates are GB/s on one link, with large packets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interconnect {
    network: f64,
    /// Within a server: a plain copy, and one that reduces as it writes.
    copy: f64,
    reduce: f64,
    /// Nanoseconds for each packet.
    pub latency: f64,
    /// Below these sizes a packet cannot fill its link.
    pub small_in_server: u64,
    pub small_on_network: u64,
    /// Transfers within a server need sizes that are multiples of this.
    pub alignment: u64,
}

/// HCCS and 200 Gb/s RoCE.
const ASCEND_910B: Interconnect = Interconnect {
    network: 21.0,
    copy: 19.0,
    reduce: 17.0,
    latency: 20_000.0,
    small_in_server: 16_000_000,
    small_on_network: 1_000_000,
    alignment: 512,
};

/// For links that a profile does not name: about PCIe 4.0 x16, the slowest in common use.
impl Default for Interconnect {
    fn default() -> Self {
        Self { alignment: 1, ..ASCEND_910B }
    }
}

impl Interconnect {
    pub fn of(hardware: Option<Hardware>) -> Self {
        match hardware {
            Some(Hardware::Ascend) => ASCEND_910B,
            Some(Hardware::Gpu) | None => Self::default(),
        }
    }

    pub fn rate(&self, link: LinkKind, kind: CollectiveKind) -> f64 {
        match (link, kind) {
            (LinkKind::Rdma, _) => self.network,
            (_, CollectiveKind::ReduceScatter | CollectiveKind::Reduce) => self.reduce,
            (_, CollectiveKind::AllReduce) => self.copy.midpoint(self.reduce),
            _ => self.copy,
        }
    }

    pub fn small_below(&self, link: LinkKind) -> u64 {
        if link == LinkKind::Rdma { self.small_on_network } else { self.small_in_server }
    }

    pub fn is_small(&self, link: LinkKind, packet_bytes: u64) -> bool {
        packet_bytes < self.small_below(link)
    }
}

/// The sizes that the matrix units work in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    /// The elements that they load at once.
    pub fragment: u64,
    /// Where there is a faster path still: the bytes of a matrix's row, and attention's tile.
    pub fast_path: Option<(f64, u64)>,
}

impl Tiling {
    pub fn of(hardware: Hardware) -> Self {
        match hardware {
            Hardware::Ascend => Self { fragment: 16, fast_path: Some((512.0, 128)) },
            // 16 bytes of a 16-bit type.
            Hardware::Gpu => Self { fragment: 8, fast_path: None },
        }
    }
}
