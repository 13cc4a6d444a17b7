//! The target rank's kernels.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The target rank's computation over the selected steps. Collectives are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Computation {
    /// The target rank.
    pub rank: u32,
}
