//! Single operations, examined across their ranks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::{Confidence, Evidence};
use crate::text::{Holds, Text};

/// One run of a collective, or one send with its receive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SelectedOp {
    /// As the profile names it.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// Such as `allReduce`.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub op_type: String,
    /// An index into `groups`.
    pub group: usize,
    /// Null in a capture without steps.
    pub step: Option<u32>,
    /// Why it was selected.
    pub reason: Text,
    /// Whether its time is waiting or transfer.
    pub verdict: Gate,
    /// How sure the verdict is; null for insufficient evidence.
    pub confidence: Option<Confidence>,
    /// The verdict in a sentence or two.
    pub explanation: Vec<Text>,
    /// The global ranks that the others waited for; empty where nobody waited or the peer is unknown.
    pub late_ranks: Vec<u32>,
    /// The extremes over the ranks that recorded it.
    pub timing: Timing,
    /// By rank. In a large group: the key ranks and an even sample of the rest.
    pub bars: Vec<RankBar>,
    /// The figures behind the verdict. Transfer figures are left out of a wait-caused operation.
    pub evidence: Vec<Evidence>,
    /// Only where a slow transfer is suspected; likeliest first.
    pub faults: Vec<FaultMode>,
    /// Where it is orchestrated and what moves its data, judged apart. Empty for a wait-caused operation.
    pub mode: Vec<Text>,
}

/// Where an operation's time went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    /// Mostly waiting for another rank.
    WaitCaused,
    /// The transfer itself is slower than it should be.
    RealTransferSlowSuspected,
    /// The profile cannot tell.
    InsufficientEvidence,
    /// Mostly transfer, at the expected speed.
    Normal,
}

impl Gate {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::WaitCaused => "wait-caused",
            Self::RealTransferSlowSuspected => "real-transfer-slow-suspected",
            Self::InsufficientEvidence => "insufficient-evidence",
            Self::Normal => "normal",
        }
    }
}

/// One operation's timing across ranks. Starts are compared on aligned clocks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Timing {
    /// How many ranks recorded it.
    pub rank_count: u32,
    /// Elapsed time, summed over ranks.
    pub total_us: f64,
    /// On `longest_rank`.
    pub max_us: f64,
    /// On `shortest_rank`.
    pub min_us: f64,
    /// Waiting, summed over ranks.
    pub total_wait_us: Option<f64>,
    /// The most that one rank waited.
    pub max_wait_us: Option<f64>,
    /// The least that one rank waited.
    pub min_wait_us: Option<f64>,
    /// From the first start to the last.
    pub start_span_us: Option<f64>,
    /// From the first end to the last.
    pub end_span_us: Option<f64>,
    /// Where it lasted longest.
    pub longest_rank: u32,
    /// Where it lasted shortest.
    pub shortest_rank: u32,
    /// Where it started first.
    pub earliest_rank: Option<u32>,
    /// Where it started last.
    pub latest_rank: Option<u32>,
}

/// One rank's share of an operation: it starts, waits, then transfers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RankBar {
    /// The global rank.
    pub rank: u32,
    /// Its profile is missing, and the bar is inferred from how long the others waited for it.
    pub inferred: bool,
    /// After the earliest start, on aligned clocks.
    pub start_us: f64,
    /// Elapsed time.
    pub duration_us: f64,
    /// The part of it spent waiting; the rest is transfer. Null where they cannot be told apart.
    pub wait_us: Option<f64>,
    /// The global rank that it waited for longest.
    pub waits_for: Option<u32>,
    /// Its start on the rank's own timeline, as in a finding's events.
    pub own_start_us: Option<f64>,
}

/// A reason why a transfer is slow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FaultMode {
    /// The rule of the same meaning, such as `retry`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// How sure it is.
    pub confidence: Confidence,
    /// What was observed.
    pub symptom: Text,
    /// What speaks against it, or is missing.
    pub caveat: Text,
}

/// An operation that can be selected by its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Candidate {
    /// As the profile names it.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// An index into `groups`.
    pub group: usize,
    /// Null in a capture without steps.
    pub step: Option<u32>,
    /// Its longest time on any rank.
    pub max_us: f64,
}
