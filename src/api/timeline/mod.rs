//! The visible part of the timeline, summarised to the pixel.
//!
//! All ranks share one axis, in microseconds. A rank's own times, as findings give them, are that rank's
//! `shift_us` earlier.

mod event;
mod stretch;

use serde::{Deserialize, Serialize};

pub use self::event::*;
pub use self::stretch::*;
use crate::report::{PathPart, Text};

/// What is visible.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TimelineQuery {
    /// At most eight are shown. Empty shows the rank that the options name; without one, the target, the ranks at
    /// fault and a neighbour.
    pub ranks: Vec<u32>,
    /// Start and end; `None` shows the selected steps.
    pub range_us: Option<(f64, f64)>,
    /// The width that the range is drawn across.
    pub pixels: u32,
    /// Marks the events whose name contains this, in any case.
    pub search: String,
    /// Fills the lanes of Python frames, which can hold most of a trace's events. Otherwise they have no bars.
    pub python_frames: bool,
}

/// The answer to a [`TimelineQuery`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timeline {
    /// The range that the bars cover.
    pub range_us: (f64, f64),
    /// From the first event of the shown ranks to the last.
    pub extent_us: (f64, f64),
    /// In the order asked for. A rank that is not in the input is left out.
    pub ranks: Vec<RankTimeline>,
    /// The ranks that have events to show.
    pub available_ranks: Vec<u32>,
}

/// One rank's lanes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankTimeline {
    /// The global rank.
    pub rank: u32,
    /// Add this to one of the rank's own times to place it on the shared axis.
    pub shift_us: f64,
    /// Each visible step, with its start and end.
    pub steps: Vec<(u32, f64, f64)>,
    /// The same lanes whatever the range: host, streams, communication, idle, modules, Python frames, then
    /// the critical path.
    pub lanes: Vec<Lane>,
}

/// A row of events that do not overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lane {
    /// `None` on a further row of the lane above, for nested or overlapping events.
    pub label: Option<Text>,
    /// How many events it has in the whole capture.
    #[serde(default)]
    pub event_count: usize,
    /// By start.
    pub bars: Vec<Bar>,
}

/// One event, or a run of events too short to draw apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bar {
    /// On the shared axis.
    pub start_us: f64,
    /// On the shared axis.
    pub end_us: f64,
    /// What the time went to.
    pub kind: BarKind,
    /// On the critical path, what most of it consists of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<PathPart>,
    /// How many events it stands for.
    pub count: u32,
    /// How much of it they fill, in percent.
    pub filled: u8,
    /// The place in its lane of the first of them.
    pub index: u32,
    /// The telling part of its name. Given for a single event that is wide enough to point at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// One of its events matches the search.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub matched: bool,
}

/// What a bar's time went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BarKind {
    /// Work on the host.
    Host,
    /// The host blocked on the device, on data or in a pause.
    Stall,
    /// A kernel.
    Kernel,
    /// A copy.
    Copy,
    /// A collective as a whole.
    Collective,
    /// Waiting for a peer inside a collective.
    Wait,
    /// Moving data inside a collective.
    Transfer,
    /// Nothing runs on the device.
    Idle,
    /// A stretch of the critical path.
    Path,
    /// A module's forward pass on the host.
    Module,
    /// A Python frame of the user's code.
    Python,
    /// A Python frame of a library or of the interpreter.
    Library,
}
