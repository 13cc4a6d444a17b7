//! Figures behind a finding, and where they come from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Holds, Text, Value};

/// One measured value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// What was measured.
    pub label: Text,
    /// The measurement.
    pub value: Value,
    /// The threshold or baseline that it is held against.
    pub reference: Option<Text>,
    /// Where it was read.
    pub source: Option<Citation>,
}

/// A place in the input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Citation {
    /// The file.
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: String,
    /// Its table, columns or fields.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub table: Option<String>,
}

/// A stretch of one rank's timeline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EventRange {
    /// The rank.
    pub rank: u32,
    /// Measured from the rank's own origin: the start of its first device work.
    pub start_us: f64,
    /// On the same clock.
    pub end_us: f64,
}
