//! Tells steady growth from warm-up, from noise and from too few steps.

use crate::analysis::memory::Level;
use crate::analysis::statistics::median;

/// Less than this in each of 100,000 steps is a few gigabytes.
pub(super) const LEAST_BYTES: u64 = 64 << 10;
/// Growth is steady once it has come this often, each time within this factor of the usual.
const FEWEST_RISES: usize = 3;
const EVEN: f64 = 2.0;
/// A long run is judged by the lowest level of each of this many parts, which noise and periodic work do not move.
const PARTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Growth {
    TooFewSteps,
    Flat,
    /// The last step ends higher than any before, by this much, and no more can be said.
    Unsettled(u64),
    /// By this much a step, from the level at `from` on.
    Steady {
        from: usize,
        bytes: u64,
    },
}

impl Growth {
    pub fn of(levels: &[Level]) -> Self {
        // The first step may be warm-up.
        let [_, earlier @ .., last] = levels else { return Self::TooFewSteps };
        let Some(highest) = earlier.iter().map(|level| level.allocated).max() else {
            return Self::TooFewSteps;
        };
        let steady = |from: usize| Some(Self::Steady { from, bytes: steady_rise(&levels[from..])? });
        [0, 1, 2, levels.len() / 2].into_iter().find_map(steady).unwrap_or(
            match last.allocated.saturating_sub(highest) {
                ..LEAST_BYTES => Self::Flat,
                bytes => Self::Unsettled(bytes),
            },
        )
    }

    pub fn bytes_per_step(self) -> Option<u64> {
        match self {
            Self::Flat => Some(0),
            Self::Steady { bytes, .. } => Some(bytes),
            Self::TooFewSteps | Self::Unsettled(_) => None,
        }
    }
}

fn steady_rise(levels: &[Level]) -> Option<u64> {
    let parts = Some(levels.len().min(PARTS)).filter(|&parts| parts > FEWEST_RISES)?;
    let lowest = |part: usize| {
        let own = part * levels.len() / parts..(part + 1) * levels.len() / parts;
        Some((own.start as f64, levels[own].iter().map(|level| level.allocated).min()? as f64))
    };
    let mut points: Vec<(f64, f64)> = (0..parts).filter_map(lowest).collect();
    let rise = |pair: &[(f64, f64)]| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0);
    let usual = median(points.windows(2).map(rise)).filter(|&usual| usual >= LEAST_BYTES as f64)?;
    let is_even = points.windows(2).map(rise).all(|rise| (usual / EVEN..=usual * EVEN).contains(&rise));
    // A queue of bounded length fills and then stops.
    let (last_start, last_lowest) = points.pop()?;
    let still_rises = levels.last()?.allocated as f64 - last_lowest
        >= usual / EVEN * ((levels.len() - 1) as f64 - last_start);
    (is_even && still_rises).then_some(usual.round() as u64)
}
