//! Chooses the operations to examine in depth, and says of each whether waiting or transfer took its time.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::job::fault::{Fault, Hit, Mode};
use crate::rules::job::thresholds::{FAR_BELOW, SLOWER_THAN_LIKE, is_reportable};
use crate::rules::prelude::*;

const LONGEST: usize = 5;
const MOST_SELECTED: usize = 12;
/// A group and type of operation gets an example from this share of all communication.
const COSTLY: f64 = 0.05;
/// Nanoseconds that a slow operation must also exceed the usual by.
const NOTABLY_LONGER: f64 = 200_000.0;
/// A slow link that carries little is not what makes an operation long. It must add this share of the time.
const FELT: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assessment {
    WaitCaused,
    SlowTransfer,
    /// Waiting cannot be told from transfer.
    UnknownSplit,
    /// Not waiting, and nothing says how fast the transfer should be.
    UnknownSpeed,
    Normal,
}

impl Job<'_> {
    /// Indices into `instances`, by their longest rank's time, longest first.
    pub fn by_duration(&self) -> Vec<usize> {
        let instances = &self.cluster.instances;
        let mut order: Vec<usize> = (0..instances.len()).collect();
        order.sort_by(|&a, &b| instances[b].longest.total_cmp(&instances[a].longest));
        order
    }

    /// The instances to examine, each with the reason.
    ///
    /// `order` is [`Self::by_duration`], or a part of it.
    pub fn select(&self, order: &[usize]) -> Vec<(usize, Text)> {
        let series = |index: usize| {
            let record = self.cluster.longest(&self.cluster.instances[index]);
            // Sibling groups do the same, so one example serves them all.
            let role = self.cluster.layout.roles[record.group];
            (role, role.is_none().then_some(record.group), self.cluster.op_type(record))
        };
        let mut times = BTreeMap::new();
        for &index in order {
            *times.entry(series(index)).or_insert(0.0) += self.cluster.instances[index].longest;
        }
        let all: f64 = times.values().sum();
        let among_longest = |place| match place {
            1 => text!("communication.reason.longest"),
            _ => text!("communication.reason.among-longest", place = place),
        };
        let mut chosen: BTreeMap<usize, Text> =
            order.iter().copied().zip((1..=LONGEST).map(among_longest)).collect();
        let costly = |fault: &&Fault| is_reportable(&self.cluster, fault.worst_hit, fault.cost);
        for hit in self.transfers.faults.iter().filter(costly).filter_map(|fault| fault.hits.first()) {
            chosen.entry(hit.instance).or_insert(text!("communication.reason.fault"));
        }
        let mut shown: BTreeSet<_> = chosen.keys().map(|&index| series(index)).collect();
        for &index in order {
            let series = series(index);
            if chosen.len() < MOST_SELECTED && times[&series] >= COSTLY * all && shown.insert(series) {
                chosen.insert(index, text!("communication.reason.of-its-type"));
            }
        }
        order.iter().filter_map(|index| Some((*index, chosen.remove(index)?))).collect()
    }

    /// The instances that go by `requested`, in `order`. Where none has that very name, they are those whose name
    /// holds it, in any case. It may carry its group, as `name@hash`.
    pub fn named(&self, order: &[usize], requested: &str) -> Vec<usize> {
        let (name, key) =
            requested.split_once('@').map_or((requested, None), |(name, key)| (name, Some(key)));
        let cluster = &self.cluster;
        let fitting = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let is_named = |&index: &usize| {
                let instance = &cluster.instances[index];
                key.is_none_or(|key| key == cluster.groups[instance.group].key)
                    && cluster.records_of(instance).any(|record| fits(cluster.name(record)))
            };
            order.iter().copied().filter(is_named).collect()
        };
        let (exact, part) = (fitting(&|own| own == name), name.to_lowercase());
        if exact.is_empty() { fitting(&|own| own.to_lowercase().contains(&part)) } else { exact }
    }

    /// The fault modes that fit an instance, most specific first.
    pub fn hits(&self, index: usize) -> impl Iterator<Item = &Hit> {
        let modes = (index, Mode::Retry)..=(index, Mode::SmallPackets);
        let least = FELT * self.cluster.instances[index].longest;
        let all = self.transfers.by_instance.range(modes).map(|(_, hit)| hit);
        all.filter(move |hit| hit.mode != Mode::SlowLink || hit.excess >= least)
    }

    pub fn verdict(&self, index: usize) -> Assessment {
        let instance = &self.cluster.instances[index];
        // One small operation is slow by nature; it is suspect only as one of many.
        let many_small =
            self.transfers.fault(Mode::SmallPackets).is_some_and(|fault| fault.has_many(&self.cluster));
        let is_hit = self.hits(index).any(|hit| hit.mode != Mode::SmallPackets || many_small);
        let has_traffic =
            self.cluster.records_of(instance).any(|record| !self.cluster.traffic(record).is_empty());
        let is_unrated = self.cluster.records_of(instance).any(|record| self.cluster.is_unrated(record));
        let is_slow = self.cluster.records_of(instance).any(|record| {
            self.cluster.speeds(record).any(|speed| speed.slowdown() >= FAR_BELOW && speed.is_slow())
        });
        match (instance.transfer, instance.typical) {
            _ if instance.is_wait_caused() => Assessment::WaitCaused,
            _ if is_hit || is_slow => Assessment::SlowTransfer,
            (None, _) => Assessment::UnknownSplit,
            (Some(time), Some(typical)) if time > SLOWER_THAN_LIKE * typical + NOTABLY_LONGER => {
                if instance.complete { Assessment::SlowTransfer } else { Assessment::UnknownSplit }
            }
            _ if is_unrated => Assessment::UnknownSpeed,
            (Some(_), typical) if has_traffic || typical.is_some() && instance.complete => Assessment::Normal,
            _ => Assessment::UnknownSpeed,
        }
    }
}
