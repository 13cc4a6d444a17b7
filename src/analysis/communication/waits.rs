//! Splits each rank's time in each operation into waiting and transfer, and each of those into hidden and exposed.

use std::collections::BTreeMap;

use super::clocks::ends_together;
use super::task_facts::PeerWait;
use super::{AbsentWait, Awaited, Cluster, Instance, Share};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::{largest, ratio};
use crate::model::{LinkKind, StepId, Traffic};

/// Less than this is a handshake, or noise in the clocks.
pub(super) const NOISE: f64 = 50_000.0;
/// Aligned clocks are this good.
const CLOCK_ERROR: f64 = 1_000_000.0;
/// An operation is wait-caused when this much of its longest rank's time is waiting.
pub(crate) const WAIT_CAUSED: f64 = 0.5;
/// A wait in the middle of an operation counts from this share of it.
const LONG_STALL: f64 = 0.25;

impl Cluster<'_> {
    pub(super) fn split_waits(&mut self, selection: &Selection) {
        let previous_ends = self.previous_ends();
        let mut quickest: BTreeMap<(usize, usize), f64> = BTreeMap::new();
        for share in self.shares.iter().filter(|share| share.op.kind.is_point_to_point()) {
            let time = quickest.entry((share.view, share.group)).or_insert(f64::MAX);
            *time = time.min(share.op.duration);
        }
        for index in 0..self.instances.len() {
            let mut instance = self.instances[index].clone();
            let first = self.places(&instance)[0];
            match quickest.get(&(self.shares[first].view, instance.group)) {
                Some(&time) if !instance.complete && self.shares[first].op.kind.is_point_to_point() => {
                    self.split_lone_transfer(&mut instance, time);
                }
                _ => self.split(&mut instance, &previous_ends),
            }
            let longest = self.longest(&instance);
            let wait = longest.wait.unwrap_or(0.0);
            instance.wait_caused = wait >= NOISE && wait >= WAIT_CAUSED * longest.op.duration;
            self.instances[index] = instance;
        }
        (0..self.ranks.len()).for_each(|view| self.expose(view, selection));
    }

    /// For each share, when its rank finished the group's operation before it.
    fn previous_ends(&self) -> Vec<Option<f64>> {
        let mut last = BTreeMap::new();
        self.shares
            .iter()
            .map(|share| last.insert((share.view, share.group), self.end(share)).flatten())
            .collect()
    }

    fn split(&mut self, instance: &mut Instance, previous_ends: &[Option<f64>]) {
        let places = self.places(instance).to_vec();
        let timed = self.shares_of(instance).all(|share| share.op.start.is_some());
        let lateness = |&place: &usize| {
            let share = &self.shares[place];
            self.start(share).filter(|_| timed).unwrap_or(-share.op.duration)
        };
        let last_place = largest(places.iter().copied(), lateness).unwrap_or(places[0]);
        let last = self.shares[last_place];
        let ended_before = |share: &Share| {
            self.end(share).zip(self.start(&last)).is_some_and(|(end, start)| end + CLOCK_ERROR < start)
        };
        if ends_together(last.op.kind) && self.shares_of(instance).any(ended_before) {
            // These records cannot be of one run.
            instance.complete = false;
            return;
        }
        for &place in &places {
            let share = &self.shares[place];
            // Durations need no clock, and starts exclude a rank that only finished later: both must agree.
            let earlier = self.start(&last).zip(self.start(share)).map_or(f64::MAX, |(last, own)| last - own);
            let wait = (share.op.duration - last.op.duration).min(earlier).max(0.0);
            let carried =
                previous_ends[last_place].zip(previous_ends[place]).map_or(0.0, |(theirs, own)| theirs - own);
            let share = &mut self.shares[place];
            (share.wait, share.carried) = (Some(wait), carried.clamp(0.0, wait));
            share.awaited = if wait > 0.0 { Awaited::Rank(last.rank) } else { Awaited::Nobody };
        }
        self.add_absent_wait(instance, last_place);
    }

    fn add_absent_wait(&mut self, instance: &mut Instance, last: usize) {
        let places = self.places(instance).to_vec();
        let rest = self.shares_of(instance).map(Share::transfer).fold(f64::MAX, f64::min);
        if !instance.complete {
            let found = self.absent_wait(instance, last, rest).filter(|wait| wait.time >= NOISE);
            instance.absent_wait = found.map(|wait| AbsentWait { time: wait.time.min(rest), ..wait });
        }
        let shows_transfer = |share: &Share| share.op.tasks.is_some() || !self.traffic(share).is_empty();
        let group = &self.groups[instance.group];
        let may_be_complete =
            places.len() > 1 && places.len() >= group.size as usize && self.missing.is_empty();
        if instance.complete || may_be_complete || self.shares_of(instance).any(shows_transfer) {
            instance.transfer = Some(rest - instance.absent_wait.map_or(0.0, |wait| wait.time));
        } else if let [only] = places[..] {
            self.shares[only].wait = None;
        }
        let Some(absent) = instance.absent_wait else { return };
        for place in places {
            let share = &mut self.shares[place];
            let own = share.wait.unwrap_or(0.0);
            share.wait = Some(own + absent.time);
            if absent.time >= 0.5 * own {
                (share.awaited, share.carried) = (absent.awaited, 0.0);
            }
        }
    }

    /// What the recorded ranks all waited for, after the last of them had arrived. `rest` bounds it.
    fn absent_wait(&self, instance: &Instance, last: usize, rest: f64) -> Option<AbsentWait> {
        let recorded = |rank| {
            self.places(instance).binary_search_by_key(&rank, |&place| self.shares[place].rank).is_ok()
        };
        let is_absent =
            |wait: &&PeerWait| !self.member(instance.group, wait.peer).rank().is_some_and(recorded);
        let flagged = self
            .shares_of(instance)
            .any(|share| share.op.retried == Some(true) || share.op.relayed == Some(true));
        let witnesses = || {
            self.places(instance)
                .iter()
                .filter_map(|&place| Some((place, self.shares[place].op.tasks.as_ref()?)))
        };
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
            let own = &self.shares[place];
            let head_start =
                self.start(&self.shares[last]).zip(self.start(own)).map(|(last, own)| last - own);
            let time = latest.time - own.wait.unwrap_or(0.0).max(head_start.unwrap_or(0.0) - NOISE);
            let runner_up = absent.find(|wait| wait.peer != latest.peer).map_or(0.0, |wait| wait.time);
            Some(found(place, latest, time, latest.time - runner_up >= 0.5 * time))
        });
        let arrival = largest(arrivals, |wait| wait.time);
        if flagged {
            return arrival;
        }
        // Any later wait may be for another rank's slow transfer, so only what no transfer explains counts.
        let moving = self.shares_of(instance).filter_map(|share| self.time_moving(share)).reduce(f64::max);
        let unexplained = rest - moving.unwrap_or(rest);
        if arrival.is_some_and(|wait| wait.time >= 0.5 * unexplained) || unexplained < LONG_STALL * rest {
            return arrival;
        }
        let stalls = witnesses()
            .flat_map(|(place, tasks)| tasks.stalls.iter().filter(is_absent).map(move |wait| (place, wait)));
        let stall = largest(stalls, |(_, wait)| wait.time).filter(|(_, wait)| wait.time >= 0.5 * unexplained);
        let unnamed = AbsentWait {
            awaited: self.awaited_member(instance, None),
            time: unexplained,
            witness: last,
            clear: false,
        };
        // Sums over links and hops are rough, so without a sub-task the gap must be plain.
        let is_plain = unexplained > WAIT_CAUSED * rest + CLOCK_ERROR || unexplained > 0.8 * rest;
        let everyone_seen = witnesses().count() == self.groups[instance.group].size as usize;
        let unnamed = (is_plain && !everyone_seen).then_some(unnamed);
        stall
            .map(|(place, wait)| found(place, wait, wait.time.min(unexplained), false))
            .or(unnamed)
            .or(arrival)
    }

    /// At most how long the rank itself moved data.
    fn time_moving(&self, share: &Share) -> Option<f64> {
        if let Some(tasks) = share.op.tasks.as_ref().filter(|tasks| tasks.moving > 0.0) {
            return Some(tasks.moving);
        }
        // Links within a server run side by side, so the busiest one's part of their summed time counts.
        let busiest = self.ranks[share.view].busiest_link.get(&share.group).copied().unwrap_or(1.0);
        let time = |row: &Traffic| row.time as f64 * if row.link == LinkKind::Rdma { 1.0 } else { busiest };
        let time = self.traffic(share).iter().map(time).reduce(|a, b| a + b)?;
        Some(time.max(share.op.stored.map_or(0.0, |stored| stored.transit as f64)))
    }

    /// The peer that a sub-task names; without one, the only member that did not record the instance.
    fn awaited_member(&self, instance: &Instance, peer: Option<u32>) -> Awaited {
        let (group, places) = (&self.groups[instance.group], self.places(instance));
        if peer.is_some() || !group.size_known || group.members.len() != places.len() + 1 {
            return self.member(instance.group, peer);
        }
        let recorded = places.iter().map(|&place| Some(self.shares[place].rank)).chain([None]);
        let absent =
            group.members.iter().zip(recorded).find(|(member, recorded)| Some(**member) != *recorded);
        absent.map_or(Awaited::Unknown, |(member, _)| Awaited::Rank(*member))
    }

    /// A send or receive whose other end is absent takes no longer to transfer than the rank's quickest one.
    fn split_lone_transfer(&mut self, instance: &mut Instance, quickest: f64) {
        let place = self.places(instance)[0];
        let share = &self.shares[place];
        let moving = self.time_moving(share);
        if moving.is_none() && share.op.duration == quickest {
            return;
        }
        let transfer = match share.op.retried {
            Some(true) if moving.is_none() => share.op.duration,
            _ => moving.unwrap_or(quickest).min(share.op.duration),
        };
        let awaited =
            self.awaited_member(instance, share.op.tasks.as_ref().and_then(|tasks| tasks.only_peer));
        let time = share.op.duration - transfer;
        instance.transfer = Some(transfer);
        instance.absent_wait =
            (time >= NOISE).then_some(AbsentWait { awaited, time, witness: place, clear: false });
        (self.shares[place].wait, self.shares[place].awaited) = (Some(time), awaited);
    }

    /// Shares out each step's exposed communication. Computation hides an operation's beginning first.
    fn expose(&mut self, view: usize, selection: &Selection) {
        let digest = self.ranks[view].digest;
        let shares = &mut self.shares[self.ranks[view].shares.clone()];
        let hidden = |share: &Share| share.op.overlap.map_or(0.0, |overlap| overlap.hidden);
        let mut summed: BTreeMap<Option<StepId>, f64> = BTreeMap::new();
        for share in shares.iter().filter(|share| !share.op.filed_as_compute) {
            *summed.entry(share.op.step).or_default() += share.op.duration - hidden(share);
        }
        let steps = selection.steps(&digest.steps);
        let exposed: BTreeMap<_, f64> =
            steps.map(|step| (step.id, step.breakdown.exposed_communication as f64)).collect();
        for share in shares.iter_mut() {
            let step = share.op.step;
            let scale = match exposed.get(&step).zip(summed.get(&step)) {
                _ if share.op.filed_as_compute => 1.0,
                Some((exposed, summed)) => ratio(*exposed, *summed).unwrap_or(0.0).min(1.0),
                None if exposed.is_empty() => 1.0,
                None => 0.0,
            };
            share.exposed = scale * (share.op.duration - hidden(share));
            share.exposed_wait = scale * (share.wait.unwrap_or(0.0) - hidden(share)).max(0.0);
        }
        let uncounted = shares.iter().filter(|share| share.op.filed_as_compute || exposed.is_empty());
        self.ranks[view].exposed =
            exposed.values().sum::<f64>() + uncounted.map(|share| share.exposed).sum::<f64>();
    }
}
