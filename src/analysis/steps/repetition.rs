//! Finds the periods of a sequence, in linear time, from the symbols that come back at even distances.

use rustc_hash::FxHashMap;

use crate::analysis::statistics::median;

/// A distance counts as even within this factor of the median one.
const EVEN: f64 = 1.5;
/// The share of distances that must be even, since a prefill or a logging step has another length.
const MOSTLY: f64 = 0.75;
/// The repeats must fill between these shares of the sequence. Layers fill only a part of a training step.
const FILLS: std::ops::RangeInclusive<f64> = 0.6..=1.35;
/// Periods within this factor of each other are one.
const SAME_PERIOD: f64 = 1.25;
/// Two repeats are alike when they share this much of their symbols.
const ALIKE: f64 = 0.6;
const MOST_COMPARED: usize = 15;

/// Something that happens once a period.
#[derive(Clone, Debug)]
pub(crate) struct Beat {
    /// Where it happens, ascending; at least two places.
    pub places: Vec<usize>,
    pub period: usize,
    /// How many symbols keep this period.
    pub votes: usize,
}

impl Beat {
    /// `None` unless `places` are evenly spread over a sequence of this length.
    pub fn of(places: Vec<usize>, length: usize) -> Option<Self> {
        let distances = places.windows(2).map(|pair| (pair[1] - pair[0]) as f64);
        let period = median(distances.clone())?;
        let even = distances.filter(|distance| (period / EVEN..=period * EVEN).contains(distance)).count();
        let is_beat = even as f64 >= MOSTLY * (places.len() - 1) as f64
            && FILLS.contains(&(places.len() as f64 * period / length as f64));
        is_beat.then_some(Self { places, period: period as usize, votes: 1 })
    }

    /// The symbols before its first place, and after its last.
    pub fn margins(&self, length: usize) -> (usize, usize) {
        (self.places[0], length - 1 - self.places[self.places.len() - 1])
    }
}

/// One beat for each period, the longest first.
pub(crate) fn beats(symbols: &[u32]) -> Vec<Beat> {
    let mut places: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for (place, &symbol) in (0..).zip(symbols) {
        places.entry(symbol).or_default().push(place);
    }
    let mut beats = Vec::new();
    for own in places.into_values().filter(|own| own.len() > 1) {
        let own: Vec<usize> = own.into_iter().map(|place| place as usize).collect();
        let bursts = Some(burst_ends(&own)).filter(|ends| ends.len() < own.len());
        beats.extend(bursts.into_iter().chain([own]).filter_map(|places| Beat::of(places, symbols.len())));
    }
    beats.sort_by_key(|beat| (std::cmp::Reverse(beat.period), beat.places[0], beat.places.len()));
    let mut levels: Vec<Vec<Beat>> = Vec::new();
    for beat in beats {
        match levels.last_mut().filter(|level| level[0].period as f64 <= beat.period as f64 * SAME_PERIOD) {
            Some(level) => level.push(beat),
            None => levels.push(vec![beat]),
        }
    }
    levels.into_iter().filter_map(|level| best(level, symbols.len())).collect()
}

/// A symbol that occurs many times in one part of a period has one long distance in each.
fn burst_ends(places: &[usize]) -> Vec<usize> {
    let longest = places.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
    let ends = places.windows(2).filter(|pair| 2 * (pair[1] - pair[0]) > longest).map(|pair| pair[0]);
    ends.chain(places.last().copied()).collect()
}

/// Of the beats with the commonest count, the one nearest an end of the sequence, and so of a period.
fn best(level: Vec<Beat>, length: usize) -> Option<Beat> {
    let mut counts: FxHashMap<usize, usize> = FxHashMap::default();
    level.iter().for_each(|beat| *counts.entry(beat.places.len()).or_default() += 1);
    let (votes, (count, _)) = (level.len(), counts.into_iter().max_by_key(|&(count, votes)| (votes, count))?);
    let nearness = |beat: &Beat| {
        let (head, tail) = beat.margins(length);
        (head.min(tail), head)
    };
    let best = level.into_iter().filter(|beat| beat.places.len() == count).min_by_key(nearness)?;
    Some(Beat { votes, ..best })
}

/// Whether neighbouring stretches between `bounds` mostly hold the same symbols.
pub(crate) fn are_alike(symbols: &[u32], bounds: &[usize]) -> bool {
    let likeness = |three: &[usize]| {
        let mut surplus: FxHashMap<u32, isize> = FxHashMap::default();
        for (range, sign) in [(three[0]..three[1], 1), (three[1]..three[2], -1)] {
            symbols[range].iter().for_each(|&symbol| *surplus.entry(symbol).or_default() += sign);
        }
        1.0 - surplus.values().map(|count| count.unsigned_abs()).sum::<usize>() as f64
            / (three[2] - three[0]) as f64
    };
    let sampled = bounds.windows(3).rev().step_by(bounds.len().div_ceil(MOST_COMPARED).max(1));
    median(sampled.map(likeness)).is_some_and(|likeness| likeness >= ALIKE)
}
