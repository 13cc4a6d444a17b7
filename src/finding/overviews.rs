//! Communication added up: by type of operation, by link and by packet size.

use crate::text::Holds;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of link between devices. Copies within a chip are left out everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Link {
    /// Between chips in a server.
    Hccs,
    /// Between cards in a server.
    Pcie,
    /// Between the dies of a chip.
    Sio,
    /// Between servers.
    Rdma,
    /// Not named by the profile.
    Other,
}

impl Link {
    /// The vendor's spelling.
    pub fn label(self) -> &'static str {
        match self {
            Self::Hccs => "HCCS",
            Self::Pcie => "PCIE",
            Self::Sio => "SIO",
            Self::Rdma => "RDMA",
            Self::Other => "SDMA",
        }
    }
}

/// A kind of parallelism.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GroupRole {
    /// Tensor parallel.
    Tp,
    /// Pipeline parallel.
    Pp,
    /// Data parallel.
    Dp,
    /// Expert parallel.
    Ep,
    /// Context parallel.
    Cp,
    /// Every rank of the job.
    World,
}

/// One kind of link in one group. Bandwidths are GB/s on one link, not summed over links.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LinkOverview {
    /// An index into `groups`.
    pub group: usize,
    /// The kind of link.
    pub link: Link,
    /// Rows: one for each step, operation type, source and destination.
    pub row_count: u64,
    /// Operations that used it.
    pub op_count: u64,
    /// Pairs of source and destination.
    pub pair_count: u64,
    /// Bytes moved.
    pub bytes: u64,
    /// Transfer time, summed over links.
    pub time_us: f64,
    /// `bytes` over `time_us`.
    pub bandwidth: Option<f64>,
    /// Of the slowest row.
    pub min_bandwidth: Option<f64>,
    /// Of the fastest row.
    pub max_bandwidth: Option<f64>,
    /// Rows under 10 GB/s. Small packets are enough to cause this.
    pub low_bandwidth_rows: u64,
}

/// The source-by-destination matrix, without its empty cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Matrix {
    /// 1, or in a large job the number of consecutive ranks that a row or column stands for.
    pub ranks_per_cell: u32,
    /// By source, destination and kind of link.
    pub cells: Vec<MatrixCell>,
    /// Links left out because one end's global rank is unknown.
    pub unplaced_links: u64,
}

/// Transfers from one rank, or block of ranks, to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MatrixCell {
    /// The global rank, or the first of the block.
    pub source: u32,
    /// The global rank, or the first of the block. Its profile may be missing.
    pub destination: u32,
    /// The kind of link.
    pub link: Link,
    /// Bytes moved.
    pub bytes: u64,
    /// Transfer time, summed over links.
    pub time_us: f64,
    /// In GB/s; in a block, that of its slowest pair of ranks.
    pub bandwidth: Option<f64>,
}

/// Transfers of more than half of `up_to_bytes`, and at most that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PacketSizes {
    /// The kind of link.
    pub link: Link,
    /// A power of two.
    pub up_to_bytes: u64,
    /// How many transfers.
    pub count: u64,
    /// Bytes moved.
    pub bytes: u64,
    /// Transfer time, summed over links.
    pub time_us: f64,
    /// In GB/s.
    pub bandwidth: Option<f64>,
    /// Too small to fill the link, so a low bandwidth is expected.
    pub small: bool,
}

/// One type of operation in one group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GroupOverview {
    /// An index into `groups`.
    pub group: usize,
    /// Such as `allReduce`.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub op_type: String,
    /// Operations, each counted once however many ranks recorded it.
    pub op_count: u64,
    /// Elapsed time, summed over ranks.
    pub total_us: f64,
    /// `total_us` over the number of ranks that recorded such operations.
    #[serde(default)]
    pub per_rank_us: Option<f64>,
    /// The part of `total_us` on the rank that the user chose; null without one, or if it has no part.
    #[serde(default)]
    pub chosen_rank_us: Option<f64>,
    /// Of the elapsed time of all rows.
    pub share: f64,
    /// Of one operation on one rank.
    pub mean_us: f64,
    /// The longest operation on any rank.
    pub max_us: Option<f64>,
    /// The part of `total_us` known to be waiting.
    pub wait_us: Option<f64>,
    /// On a GPU, the tensors' size over the time without waiting, in 10^9 bytes a second.
    pub algorithm_bandwidth: Option<f64>,
    /// The same as the rate on a link, which can be compared across group sizes.
    pub bus_bandwidth: Option<f64>,
}
