//! Pairs sends with receives where each stream carries one direction between two ranks.

use std::collections::BTreeMap;

use super::Cluster;
use crate::analysis::statistics::{largest, median};
use crate::model::CollectiveKind::{Receive, Send};

/// The two ends of a channel typically finish within this many nanoseconds of each other, and this many times
/// nearer than those of any other pairing.
const SAME_END: f64 = 20_000_000.0;
const CLEARLY_NEARER: f64 = 3.0;
const FEWEST_TRANSFERS: usize = 3;
/// A larger group's pairings would take long to try.
const MOST_CHANNELS: usize = 256;

impl Cluster<'_> {
    /// A channel delivers in order, which tells its transfers apart even where several end at one moment.
    pub(super) fn match_channels(&mut self) {
        let mut groups: BTreeMap<usize, [BTreeMap<_, Vec<usize>>; 2]> = BTreeMap::new();
        for (place, record) in self.records.iter().enumerate().filter(|(place, _)| !self.is_matched(*place)) {
            if let (Send | Receive, Some(stream)) = (record.op.kind, record.op.stream) {
                let side =
                    &mut groups.entry(record.group).or_default()[usize::from(record.op.kind == Receive)];
                side.entry((record.rank, stream)).or_default().push(place);
            }
        }
        for [sending, mut receiving] in
            groups.into_values().filter(|[sending, _]| sending.len() <= MOST_CHANNELS)
        {
            for ((rank, _), sends) in sending.into_iter().filter(|(_, sends)| sends.len() >= FEWEST_TRANSFERS)
            {
                let end = |&place: &usize| self.end(&self.records[place]);
                let distance = |(key, receives): (&(u32, u32), &Vec<usize>)| {
                    let apart = sends
                        .iter()
                        .zip(receives)
                        .filter_map(|(one, other)| Some((end(one)? - end(other)?).abs()));
                    Some((*key, median(apart).filter(|_| key.0 != rank && receives.len() == sends.len())?))
                };
                let distances: Vec<_> = receiving.iter().filter_map(distance).collect();
                let Some(&(key, nearest)) = largest(&distances, |it| -it.1) else { continue };
                let is_clear =
                    distances.iter().all(|&(other, apart)| other == key || apart > CLEARLY_NEARER * nearest);
                let receives = (is_clear && nearest <= SAME_END).then(|| receiving.remove(&key)).flatten();
                for (&one, other) in sends.iter().zip(receives.into_iter().flatten()) {
                    self.add_instance(&[one.min(other), one.max(other)], true);
                }
            }
        }
    }
}
