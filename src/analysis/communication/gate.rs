//! Chooses the operations to examine in depth, and says of each whether waiting or transfer took its time.

use std::collections::{BTreeMap, BTreeSet};

use super::faults::{Hit, Mode};
use super::{Cluster, Instance};

const LONGEST: usize = 5;
const MOST_SELECTED: usize = 12;
const MOST_REQUESTED: usize = 32;
/// A group and type of operation gets an example from this share of all communication.
const COSTLY: f64 = 0.05;
/// An operation is slow from this many times the time of its like, and this much more.
pub(crate) const SLOWER_THAN_LIKE: f64 = 2.0;
const NOTABLY_LONGER: f64 = 200_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    WaitCaused,
    SlowTransfer,
    /// Waiting cannot be told from transfer.
    UnknownSplit,
    /// Not waiting, and nothing says how fast the transfer should be.
    UnknownSpeed,
    Normal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Requested,
    /// Its place among the longest, from 1.
    Longest(usize),
    LongestOfItsType,
    ShowsFault,
}

impl Cluster<'_> {
    /// Indices into `instances`, by their longest rank's time, longest first.
    pub fn by_duration(&self) -> Vec<usize> {
        let durations: Vec<f64> =
            self.instances.iter().map(|instance| self.longest(instance).op.duration).collect();
        let mut order: Vec<usize> = (0..durations.len()).collect();
        order.sort_by(|&a, &b| durations[b].total_cmp(&durations[a]));
        order
    }

    /// `order` is [`Self::by_duration`]. A requested name may carry its group as `name@hash`.
    pub fn select(&self, order: &[usize], requested: &[String]) -> Vec<(usize, Reason)> {
        if !requested.is_empty() {
            let is_named =
                |&&index: &&usize| requested.iter().any(|name| self.is_named(&self.instances[index], name));
            return order
                .iter()
                .filter(is_named)
                .take(MOST_REQUESTED)
                .map(|&index| (index, Reason::Requested))
                .collect();
        }
        let series = |index: usize| {
            let share = self.longest(&self.instances[index]);
            // Sibling groups do the same, so one example serves them all.
            let role = self.layout.roles[share.group];
            (
                role,
                role.is_none().then_some(share.group),
                self.ranks[share.view].digest.communication.op_type(share.op),
            )
        };
        let mut times = BTreeMap::new();
        for &index in order {
            *times.entry(series(index)).or_insert(0.0) += self.longest(&self.instances[index]).op.duration;
        }
        let all: f64 = times.values().sum();
        let mut chosen: BTreeMap<usize, Reason> =
            order.iter().copied().zip((1..=LONGEST).map(Reason::Longest)).collect();
        let costly = |fault: &&super::faults::Fault| {
            self.rank(fault.worst_hit).is_some_and(|view| fault.cost >= 0.03 * view.wall)
        };
        for hit in self.transfers.faults.iter().filter(costly).filter_map(|fault| fault.hits.first()) {
            chosen.entry(self.shares[hit.share].instance).or_insert(Reason::ShowsFault);
        }
        let mut shown: BTreeSet<_> = chosen.keys().map(|&index| series(index)).collect();
        for &index in order {
            let series = series(index);
            if chosen.len() < MOST_SELECTED && times[&series] >= COSTLY * all && shown.insert(series) {
                chosen.insert(index, Reason::LongestOfItsType);
            }
        }
        order.iter().filter_map(|index| Some((*index, *chosen.get(index)?))).collect()
    }

    pub fn is_named(&self, instance: &Instance, requested: &str) -> bool {
        let (name, key) =
            requested.split_once('@').map_or((requested, None), |(name, key)| (name, Some(key)));
        key.is_none_or(|key| key == self.groups[instance.group].key)
            && self.shares_of(instance).any(|share| self.name(share) == name)
    }

    /// The fault modes that fit an instance, most specific first.
    pub fn hits(&self, index: usize) -> impl Iterator<Item = &Hit> {
        self.transfers
            .by_instance
            .range((index, Mode::Retry)..=(index, Mode::SmallPackets))
            .map(|(_, hit)| hit)
    }

    pub fn verdict(&self, index: usize) -> Verdict {
        let instance = &self.instances[index];
        // One small operation is slow by nature; it is suspect only as one of many.
        let many_small =
            self.transfers.fault(Mode::SmallPackets).is_some_and(|fault| self.has_many_small(fault));
        let is_hit = self.hits(index).any(|hit| hit.mode != Mode::SmallPackets || many_small);
        let has_traffic = self.shares_of(instance).any(|share| !self.traffic(share).is_empty());
        let is_slow = self
            .shares_of(instance)
            .any(|share| self.speeds(share).any(|speed| speed.slowdown() >= 1.5 && speed.is_slow()));
        match (instance.transfer, self.typical(instance)) {
            _ if instance.wait_caused => Verdict::WaitCaused,
            _ if is_hit || is_slow => Verdict::SlowTransfer,
            (None, _) => Verdict::UnknownSplit,
            (Some(time), Some(typical)) if time > SLOWER_THAN_LIKE * typical + NOTABLY_LONGER => {
                if instance.complete { Verdict::SlowTransfer } else { Verdict::UnknownSplit }
            }
            (Some(_), typical) if has_traffic || typical.is_some() && instance.complete => Verdict::Normal,
            _ => Verdict::UnknownSpeed,
        }
    }

    /// Whether the worst-hit rank runs enough small operations a step for merging them to matter.
    pub fn has_many_small(&self, fault: &super::faults::Fault) -> bool {
        let own = fault
            .hits
            .iter()
            .map(|hit| &self.shares[hit.share])
            .filter(|share| share.rank == fault.worst_hit);
        let steps: BTreeSet<_> = own.clone().map(|share| share.op.step).collect();
        own.count() as f64 >= super::faults::MANY_SMALL * steps.len() as f64
    }
}
