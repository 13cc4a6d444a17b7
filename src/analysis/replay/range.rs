//! How far a predicted gain may be off.

use super::{Load, Replay, Size};
use crate::model::RankId;

/// What the graph leaves out can make a gain this many times smaller, or larger. A real fix often brings more.
const UNMODELLED: [f64; 2] = [1.2, 1.35];
/// A range is of no use with ends further apart. The confidence then carries the rest of the doubt.
const WIDEST: f64 = 2.95;

/// Shares of the recorded time.
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
    /// How far the profiler's unknown cost alone moves the gain.
    pub by_profiler: f64,
}

impl Replay {
    /// The doubts about a fix's size, the profiler's cost and the graph are independent factors, so their logarithms
    /// add as squares. `expected` is what `gain` gives in the middle.
    pub fn range(&self, rank: RankId, expected: f64, gain: impl Fn(Size, Load) -> f64) -> Range {
        let by_size = [Size::Cautious, Size::Hopeful].map(|size| gain(size, Load::Expected));
        let by_load = [Load::Light, Load::Heavy]
            .map(|load| if self.is_sure() { expected } else { gain(Size::Expected, load) });
        let reach = |sign: f64, unmodelled: f64| {
            let reach = |gain: f64| sign * (gain.max(0.0) / expected).ln();
            let most = |gains: [f64; 2]| gains.map(reach).into_iter().fold(0.0, f64::max);
            most(by_size).hypot(most(by_load)).hypot((unmodelled + self.error(rank)).ln())
        };
        let (down, up) = (reach(-1.0, UNMODELLED[0]), reach(1.0, UNMODELLED[1]));
        // A gain that may vanish altogether keeps its lower end of 0.
        let narrowed = if down.is_finite() { (WIDEST.ln() / (down + up)).min(1.0) } else { 1.0 };
        let (low, high) = match expected > 0.0 {
            true => (expected * (-down * narrowed).exp(), expected * (up * narrowed).exp()),
            false => (expected, by_size.into_iter().chain(by_load).fold(expected, f64::max)),
        };
        let high = high.min(self.base(rank, Load::Light)).max(expected);
        Range { low, high, by_profiler: (by_load[0] - by_load[1]).abs() }
    }
}
