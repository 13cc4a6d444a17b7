//! Where each lane goes, from top to bottom.

use slowstep::{EventKey, Lane, Timeline};

use super::state::State;
use crate::prelude::*;

pub(super) const ROW_PIXELS: f64 = 17.0;
/// Deep rows are only a sliver, so that several ranks fit on a screen with nothing hidden.
const THIN_ROW_PIXELS: f64 = 3.0;
const TRACK_GAP: f64 = 3.0;
pub(super) const RANK_HEAD_PIXELS: f64 = 22.0;

/// The keys of the tracks' labels.
pub(super) const PATH: &str = "timeline.path";
pub(super) const PYTHON: &str = "timeline.python";

pub(super) struct Placed<'a> {
    pub(super) rank: u32,
    pub(super) number: u32,
    pub(super) lane: &'a Lane,
    pub(super) y: f64,
    pub(super) height: f64,
}

impl Placed<'_> {
    pub(super) fn is_sliver(&self) -> bool {
        self.height < THIN_ROW_PIXELS
    }
}

#[derive(Default)]
pub(super) struct Layout<'a> {
    pub(super) lanes: Vec<Placed<'a>>,
    /// The top of each rank's heading.
    pub(super) heads: Vec<f64>,
    pub(super) height: f64,
}

impl<'a> Layout<'a> {
    /// `None` for a Python frame while those are hidden.
    pub(super) fn lane_of(&self, key: EventKey) -> Option<&Placed<'a>> {
        self.lanes.iter().find(|lane| (lane.rank, lane.number) == (key.rank, key.lane))
    }
}

pub(super) fn of(state: State, timeline: &Timeline) -> Layout<'_> {
    let (expanded, python) = (state.expanded.get(), state.python.get());
    let (mut layout, mut y) = (Layout::default(), 0.0);
    let full_rows = if timeline.ranks.len() > 1 { 1 } else { 4 };
    for rank in &timeline.ranks {
        layout.heads.push(y);
        y += RANK_HEAD_PIXELS;
        let (mut depth, mut is_python, mut is_trunk) = (0, false, false);
        // The critical path comes last, where many streams would push it out of sight.
        let (path, others): (Vec<_>, Vec<_>) =
            (0..).zip(&rank.lanes).partition(|(_, lane)| opens(lane, PATH));
        for (number, lane) in path.into_iter().chain(others) {
            (depth, is_python) =
                if lane.label.is_some() { (0, opens(lane, PYTHON)) } else { (depth + 1, is_python) };
            if is_python && !python {
                continue;
            }
            y += if depth == 0 { TRACK_GAP } else { 0.0 };
            // Python's top rows have one frame each, for the whole capture. There those are the slivers.
            is_trunk = (is_trunk || depth == 0) && lane.event_count == 1;
            let is_full = if is_python { depth == 0 || !is_trunk } else { depth < full_rows };
            let pitch = if expanded || is_full { ROW_PIXELS } else { THIN_ROW_PIXELS };
            layout.lanes.push(Placed { rank: rank.rank, number, lane, y, height: pitch - 1.0 });
            y += pitch;
        }
        y += 2.0 * TRACK_GAP;
    }
    Layout { height: y, ..layout }
}

/// Whether some rank has a track with this label.
pub(super) fn has_track(timeline: &Timeline, key: &str) -> bool {
    timeline.ranks.iter().flat_map(|rank| &rank.lanes).any(|lane| opens(lane, key))
}

fn opens(lane: &Lane, key: &str) -> bool {
    lane.label.as_ref().is_some_and(|label| label.key == key)
}
