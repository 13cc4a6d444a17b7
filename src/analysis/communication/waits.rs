//! Splits each rank's time in each operation into waiting and transfer, and each of those into hidden and exposed.

use std::collections::BTreeMap;

use super::clocks::ends_together;
use super::task_facts::PeerWait;
use super::{AbsentWait, Awaited, Cluster, Instance, Record};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::{largest, ratio};
use crate::model::{Carrier, CollectiveKind, LinkKind, StepId, Traffic};

/// Less than this is a handshake, or noise in the clocks.
pub(crate) const NOISE: f64 = 50_000.0;
/// Aligned clocks are this good.
const CLOCK_ERROR: f64 = 1_000_000.0;
/// Without a sub-task, time that no transfer explains is a wait from this share of the operation, or from this
/// share if it is also beyond the clocks' error.
const PLAIN_WAIT: f64 = 0.8;
const LONG_WAIT: f64 = 0.5;
/// A wait in the middle of an operation counts from this share of it.
const LONG_STALL: f64 = 0.25;
/// One wait accounts for a stretch of waiting from this share of it.
const ACCOUNTS_FOR: f64 = 0.5;

impl Cluster<'_> {
    pub(super) fn split_waits(&mut self, selection: &Selection) {
        let previous_ends = self.previous_ends();
        let mut quickest: BTreeMap<(usize, usize), f64> = BTreeMap::new();
        for record in self.records.iter().filter(|record| record.op.kind.is_point_to_point()) {
            let time = quickest.entry((record.view, record.group)).or_insert(f64::MAX);
            *time = time.min(record.op.duration);
        }
        for index in 0..self.instances.len() {
            let mut instance = self.instances[index].clone();
            let first = instance.places[0];
            match quickest.get(&(self.records[first].view, instance.group)) {
                Some(&time) if !instance.complete && self.records[first].op.kind.is_point_to_point() => {
                    self.split_lone_transfer(&mut instance, time);
                }
                _ => self.split(&mut instance, &previous_ends),
            }
            let longest = self.longest(&instance);
            (instance.longest, instance.longest_wait) = (longest.op.duration, longest.wait.unwrap_or(0.0));
            self.instances[index] = instance;
        }
        (0..self.ranks.len()).for_each(|view| self.expose(view, selection));
    }

    /// For each record, when its rank finished the group's operation before it.
    fn previous_ends(&self) -> Vec<Option<f64>> {
        let mut last = BTreeMap::new();
        let previous = |record: &Record| last.insert((record.view, record.group), self.end(record)).flatten();
        self.records.iter().map(previous).collect()
    }

    fn split(&mut self, instance: &mut Instance, previous_ends: &[Option<f64>]) {
        let places = instance.places.clone();
        let timed = self.records_of(instance).all(|record| record.op.start.is_some());
        let lateness = |&place: &usize| {
            let record = &self.records[place];
            self.start(record).filter(|_| timed).unwrap_or(-record.op.duration)
        };
        let last_place = largest(places.iter().copied(), lateness).unwrap_or(places[0]);
        let last = self.records[last_place];
        let ended_before = |record: &Record| {
            self.end(record).zip(self.start(&last)).is_some_and(|(end, start)| end + CLOCK_ERROR < start)
        };
        if ends_together(last.op.kind) && self.records_of(instance).any(ended_before) {
            // These records cannot be of one run.
            instance.complete = false;
            return;
        }
        let is_left_early =
            last.op.kind == CollectiveKind::Broadcast && self.records_of(instance).any(ended_before);
        let awaited = match is_left_early && timed {
            true => self.latest_before_each_end(&places, last_place),
            false => vec![last_place; places.len()],
        };
        for (&place, last_place) in places.iter().zip(awaited) {
            let (record, last) = (&self.records[place], self.records[last_place]);
            // Durations need no clock, and starts exclude a rank that only finished later: both must agree.
            let earlier =
                self.start(&last).zip(self.start(record)).map_or(f64::MAX, |(last, own)| last - own);
            let wait = (record.op.duration - last.op.duration).min(earlier).max(0.0);
            let carried =
                previous_ends[last_place].zip(previous_ends[place]).map_or(0.0, |(theirs, own)| theirs - own);
            let record = &mut self.records[place];
            (record.wait, record.carried) = (Some(wait), carried.clamp(0.0, wait));
            record.awaited = if wait > 0.0 { Awaited::Rank(last.rank) } else { Awaited::Nobody };
        }
        self.add_absent_wait(instance, last_place);
    }

    /// A member that leaves a broadcast before the `last` one arrives waited only for those who came before that.
    fn latest_before_each_end(&self, places: &[usize], last: usize) -> Vec<usize> {
        let start = |place: usize| self.start(&self.records[place]).unwrap_or(f64::MIN);
        let mut by_start = places.to_vec();
        by_start.sort_by(|&a, &b| start(a).total_cmp(&start(b)));
        let latest = |&place: &usize| {
            let end = self.end(&self.records[place]).filter(|end| end + CLOCK_ERROR < start(last))?;
            let arrived = &by_start[..by_start.partition_point(|&other| start(other) <= end)];
            arrived.last().copied().filter(|&other| other != place)
        };
        places.iter().map(|place| latest(place).unwrap_or(last)).collect()
    }

    fn add_absent_wait(&mut self, instance: &mut Instance, last: usize) {
        let places = instance.places.clone();
        let rest = self.records_of(instance).map(Record::transfer).fold(f64::MAX, f64::min);
        if !instance.complete {
            let found = self.absent_wait(instance, last, rest).filter(|wait| wait.time >= NOISE);
            instance.absent_wait = found.map(|wait| AbsentWait { time: wait.time.min(rest), ..wait });
        }
        let shows_transfer = |record: &Record| record.op.tasks.is_some() || !self.traffic(record).is_empty();
        let group = &self.groups[instance.group];
        let may_be_complete =
            places.len() > 1 && places.len() >= group.size as usize && self.missing.is_empty();
        if instance.complete || may_be_complete || self.records_of(instance).any(shows_transfer) {
            instance.transfer = Some(rest - instance.absent_wait.map_or(0.0, |wait| wait.time));
        } else if let [only] = places[..] {
            self.records[only].wait = None;
        }
        let Some(absent) = instance.absent_wait else { return };
        for place in places {
            let record = &mut self.records[place];
            let own = record.wait.unwrap_or(0.0);
            record.wait = Some(own + absent.time);
            if absent.time >= ACCOUNTS_FOR * own {
                (record.awaited, record.carried) = (absent.awaited, 0.0);
            }
        }
    }

    /// What the recorded ranks all waited for, after the last of them had arrived. `rest` bounds it.
    fn absent_wait(&self, instance: &Instance, last: usize, rest: f64) -> Option<AbsentWait> {
        let recorded =
            |rank| instance.places.binary_search_by_key(&rank, |&place| self.records[place].rank).is_ok();
        let is_absent =
            |wait: &&PeerWait| !self.member(instance.group, wait.peer).rank().is_some_and(recorded);
        let flagged = self.records_of(instance).any(|record| record.op.is_retried_or_relayed());
        let with_tasks = |&place: &usize| Some((place, self.records[place].op.tasks.as_ref()?));
        let witnesses = || instance.places.iter().filter_map(with_tasks);
        let found = |witness: usize, wait: &PeerWait, time, clear| AbsentWait {
            awaited: self.awaited_member(instance, wait.peer),
            time,
            witness,
            clear: clear && wait.peer.is_some(),
        };
        let arrivals = witnesses().filter_map(|(place, tasks)| {
            let mut absent = tasks.arrivals.iter().filter(is_absent);
            // Without peers, a transfer that is resent or relayed looks just like a wait.
            let latest = absent.next().filter(|wait| wait.peer.is_some() || !flagged)?;
            let own = &self.records[place];
            let head_start =
                self.start(&self.records[last]).zip(self.start(own)).map(|(last, own)| last - own);
            let time = latest.time - own.wait.unwrap_or(0.0).max(head_start.unwrap_or(0.0) - NOISE);
            let runner_up = absent.find(|wait| wait.peer != latest.peer).map_or(0.0, |wait| wait.time);
            Some(found(place, latest, time, latest.time - runner_up >= ACCOUNTS_FOR * time))
        });
        let arrival = largest(arrivals, |wait| wait.time);
        if flagged {
            return arrival;
        }
        // Any later wait may be for another rank's slow transfer, so only what no transfer explains counts.
        let moving = self.records_of(instance).filter_map(|record| self.time_moving(record)).reduce(f64::max);
        let unexplained = rest - moving.unwrap_or(rest);
        let is_explained = arrival.is_some_and(|wait| wait.time >= ACCOUNTS_FOR * unexplained);
        if is_explained || unexplained < LONG_STALL * rest {
            return arrival;
        }
        let stalls = witnesses()
            .flat_map(|(place, tasks)| tasks.stalls.iter().filter(is_absent).map(move |wait| (place, wait)));
        let stall = largest(stalls, |(_, wait)| wait.time)
            .filter(|(_, wait)| wait.time >= ACCOUNTS_FOR * unexplained);
        let awaited = self.awaited_member(instance, None);
        let unnamed = AbsentWait { awaited, time: unexplained, witness: last, clear: false };
        // Sums over links and hops are rough, so without a sub-task the gap must be plain.
        let is_plain = unexplained > LONG_WAIT * rest + CLOCK_ERROR || unexplained > PLAIN_WAIT * rest;
        let everyone_seen = witnesses().count() == self.groups[instance.group].size as usize;
        let unnamed = (is_plain && !everyone_seen).then_some(unnamed);
        let stall = stall.map(|(place, wait)| found(place, wait, wait.time.min(unexplained), false));
        stall.or(unnamed).or(arrival)
    }

    /// At most how long the rank itself moved data.
    fn time_moving(&self, record: &Record) -> Option<f64> {
        if let Some(tasks) = record.op.tasks.as_ref().filter(|tasks| tasks.moving > 0.0) {
            return Some(tasks.moving);
        }
        // Links within a server run side by side, so the busiest one's part of their summed time counts.
        let busiest = self.ranks[record.view].busiest_link.get(&record.group).copied().unwrap_or(1.0);
        let time = |row: &Traffic| row.time as f64 * if row.link == LinkKind::Rdma { 1.0 } else { busiest };
        let time = self.traffic(record).iter().map(time).reduce(|a, b| a + b)?;
        Some(time.max(record.op.stored.as_ref().map_or(0.0, |stored| stored.transit as f64)))
    }

    /// The peer that a sub-task names; without one, the only member that did not record the instance.
    fn awaited_member(&self, instance: &Instance, peer: Option<u32>) -> Awaited {
        let (group, places) = (&self.groups[instance.group], &instance.places);
        if peer.is_some() || !group.size_known || group.members.len() != places.len() + 1 {
            return self.member(instance.group, peer);
        }
        let recorded = places.iter().map(|&place| Some(self.records[place].rank)).chain([None]);
        let absent =
            group.members.iter().zip(recorded).find(|(member, recorded)| Some(**member) != *recorded);
        absent.map_or(Awaited::Unknown, |(member, _)| Awaited::Rank(*member))
    }

    /// A send or receive whose other end is absent takes no longer to transfer than the rank's quickest one.
    fn split_lone_transfer(&mut self, instance: &mut Instance, quickest: f64) {
        let place = instance.places[0];
        let record = &self.records[place];
        let moving = self.time_moving(record);
        if moving.is_none() && record.op.duration == quickest {
            return;
        }
        let transfer = match record.op.retried {
            Some(true) if moving.is_none() => record.op.duration,
            _ => moving.unwrap_or(quickest).min(record.op.duration),
        };
        let awaited =
            self.awaited_member(instance, record.op.tasks.as_ref().and_then(|tasks| tasks.only_peer));
        let time = record.op.duration - transfer;
        instance.transfer = Some(transfer);
        instance.absent_wait =
            (time >= NOISE).then_some(AbsentWait { awaited, time, witness: place, clear: false });
        (self.records[place].wait, self.records[place].awaited) = (Some(time), awaited);
    }

    /// Shares out each step's exposed communication. Computation hides an operation's beginning first.
    fn expose(&mut self, view: usize, selection: &Selection) {
        let digest = self.ranks[view].digest;
        let records = &mut self.records[self.ranks[view].records.clone()];
        let hidden = |record: &Record| record.op.overlap.map_or(0.0, |overlap| overlap.hidden);
        let mut summed: BTreeMap<Option<StepId>, f64> = BTreeMap::new();
        for record in records.iter().filter(|record| record.op.carrier.is_in_breakdown()) {
            *summed.entry(record.step).or_default() += record.op.duration - hidden(record);
        }
        let steps = selection.steps(&digest.steps);
        let exposed: BTreeMap<_, f64> =
            steps.map(|step| (step.id, step.breakdown.exposed_communication as f64)).collect();
        for record in records.iter_mut() {
            let step = record.step;
            let scale = match exposed.get(&step).zip(summed.get(&step)) {
                _ if !record.op.carrier.is_in_breakdown() => 1.0,
                Some((exposed, summed)) => ratio(*exposed, *summed).unwrap_or(0.0).min(1.0),
                None if exposed.is_empty() => 1.0,
                None => 0.0,
            };
            record.exposed_wait = scale * (record.wait.unwrap_or(0.0) - hidden(record)).max(0.0);
            record.exposed = match record.op.carrier {
                Carrier::FusedGemm => record.exposed_wait,
                _ => scale * (record.op.duration - hidden(record)),
            };
        }
        let uncounted =
            records.iter().filter(|record| !record.op.carrier.is_in_breakdown() || exposed.is_empty());
        self.ranks[view].exposed =
            exposed.values().sum::<f64>() + uncounted.map(|record| record.exposed).sum::<f64>();
        let in_kernels = records.iter().filter(|record| record.op.carrier.is_filed_as_compute());
        let in_kernels: f64 = in_kernels.map(|record| record.exposed_wait).sum();
        let computing = &mut self.ranks[view].computing;
        *computing = computing.map(|time| (time - in_kernels).max(0.0));
    }
}
