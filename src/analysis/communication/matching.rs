//! Tells which ranks' records belong to one run of an operation.

use std::collections::BTreeMap;

use super::{Cluster, Instance, Record};
use crate::analysis::statistics::largest;
use crate::model::{Carrier, CollectiveKind, StepId};

/// The two ends of a transfer finish within this of each other, or within the transfer's own time.
const SAME_END: f64 = 300_000.0;
/// How many later operations are tried as a send's or receive's other end.
const MOST_CANDIDATES: usize = 32;
/// The ends of a long transfer may differ by this share of it.
const END_SLACK: f64 = 0.25;

/// A group, a step and a type of operation; no type for point-to-point operations, whose ends differ in it.
type Series<'a> = (usize, Option<StepId>, Option<&'a str>);

impl<'a> Cluster<'a> {
    /// Members issue a group's collectives in one order. Names agree too, unless recording began at different times.
    pub(super) fn match_in_order(&mut self) {
        let mut all: BTreeMap<Series, Vec<usize>> = BTreeMap::new();
        for (place, record) in self.records.iter().enumerate() {
            let op_type = (!record.op.kind.is_point_to_point()).then(|| self.op_type(record));
            all.entry((record.group, record.op.step, op_type)).or_default().push(place);
        }
        let everyone_recorded = self.world_size().is_some()
            && self.missing.is_empty()
            && self.ranks.iter().all(|view| !view.records.is_empty());
        for ((group, _, op_type), places) in all {
            let ranks: Vec<&[usize]> =
                places.chunk_by(|&a, &b| self.records[a].rank == self.records[b].rank).collect();
            let (size, size_known) = (self.groups[group].size as usize, self.groups[group].size_known);
            let is_pair = size == 2 && ranks.len() == 2;
            let runs = match op_type {
                None if !is_pair => continue,
                _ if ranks.iter().all(|own| own.len() == ranks[0].len()) && self.agree(&ranks) => {
                    (0..ranks[0].len()).map(|run| ranks.iter().map(|own| own[run]).collect()).collect()
                }
                Some(_) => self.by_overlap(&ranks).unwrap_or_else(|| self.by_name(&ranks)),
                None => continue,
            };
            for run in runs {
                let complete = op_type.is_none() || run.len() >= size && (size_known || everyone_recorded);
                self.add_instance(&run, complete);
            }
        }
    }

    /// Whether the ranks' operations can be the same ones in the same order, as far as sizes and directions tell.
    fn agree(&self, ranks: &[&[usize]]) -> bool {
        let fits = |(&a, &b): (&usize, &usize)| {
            let (a, b) = (self.records[a].op, self.records[b].op);
            let sized_alike =
                a.kind != CollectiveKind::AllReduce || a.payload.zip(b.payload).is_none_or(|(a, b)| a == b);
            sized_alike && (!a.kind.is_point_to_point() || are_opposite(a.kind, b.kind))
        };
        ranks[1..].iter().all(|own| own.iter().zip(ranks[0]).all(fits))
    }

    /// Kernels have no number in their names, and recordings begin at different ones. A rank runs them one after
    /// another, so those that overlap on the recorded clocks are one run. `None` unless most do.
    fn by_overlap(&self, ranks: &[&[usize]]) -> Option<Vec<Vec<usize>>> {
        let fewest = *ranks.iter().min_by_key(|own| own.len())?;
        if matches!(self.records[fewest[0]].op.carrier, Carrier::Library | Carrier::Host) {
            return None;
        }
        let span = |place: usize| self.start(&self.records[place]).zip(self.end(&self.records[place]));
        let mut runs: Vec<Vec<usize>> = vec![Vec::new(); fewest.len()];
        let mut alone: Vec<usize> = Vec::new();
        for mut own in ranks.iter().copied() {
            for (run, &model) in runs.iter_mut().zip(fewest) {
                let (start, end) = span(model)?;
                let ended = own.iter().take_while(|&&place| span(place).is_none_or(|span| span.1 < start));
                alone.extend(own.split_off(..ended.count())?);
                let spans = own.iter().take(MOST_CANDIDATES).map_while(|&place| span(place));
                let overlapping = spans.take_while(|span| span.0 <= end).enumerate();
                if let Some((nearest, _)) = largest(overlapping, |(_, span)| -(span.1 - end).abs()) {
                    alone.extend(own.split_off(..nearest)?);
                    run.extend(own.split_off_first());
                }
            }
            alone.extend(own);
        }
        let whole = runs.iter().filter(|run| run.len() == ranks.len()).count();
        runs.retain(|run| !run.is_empty());
        runs.extend(alone.into_iter().map(|place| vec![place]));
        (2 * whole > fewest.len()).then_some(runs)
    }

    fn by_name(&self, ranks: &[&[usize]]) -> Vec<Vec<usize>> {
        let mut runs: BTreeMap<(&str, u32), Vec<usize>> = BTreeMap::new();
        for own in ranks {
            let mut seen: BTreeMap<&str, u32> = BTreeMap::new();
            for &place in *own {
                let name = self.name(&self.records[place]);
                let count = seen.entry(name).or_default();
                runs.entry((name, *count)).or_default().push(place);
                *count += 1;
            }
        }
        runs.into_values().collect()
    }

    /// Pairs the remaining sends and receives by their ends on aligned clocks.
    pub(super) fn match_by_time(&mut self) {
        let mut left: Vec<usize> = (0..self.records.len()).filter(|&place| !self.is_matched(place)).collect();
        let key =
            |place: usize| (self.records[place].group, self.end(&self.records[place]).unwrap_or(f64::MAX));
        left.sort_by(|&a, &b| key(a).0.cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)));
        for (position, &place) in left.iter().enumerate() {
            if self.is_matched(place) {
                continue;
            }
            let record = &self.records[place];
            let later =
                left[position + 1..].iter().take(MOST_CANDIDATES).filter(|&&other| !self.is_matched(other));
            let distances =
                later.filter_map(|&other| Some((self.pair_distance(record, &self.records[other])?, other)));
            match distances.min_by_key(|(distance, _)| *distance) {
                Some((_, other)) => self.add_instance(&[place.min(other), place.max(other)], true),
                None => self.add_instance(&[place], false),
            }
        }
    }

    /// `None` unless the two can be the ends of one transfer; else 0 where a sub-task says that they are.
    fn pair_distance(&self, one: &Record, other: &Record) -> Option<u8> {
        let gap = self.end(other)? - self.end(one)?;
        let peer = |record: &Record| self.member(record.group, record.op.tasks.as_ref()?.only_peer).rank();
        let contradicts = |record: &Record, rank| peer(record).is_some_and(|peer| peer != rank);
        if (one.group != other.group || one.rank == other.rank || !are_opposite(one.op.kind, other.op.kind))
            || gap > SAME_END.max(END_SLACK * one.op.duration.min(other.op.duration))
            || contradicts(one, other.rank)
            || contradicts(other, one.rank)
        {
            return None;
        }
        if peer(one).or(peer(other)).is_some() {
            return Some(0);
        }
        // Where the group has more members than one pipeline, its links say who talks to whom.
        let group = &self.groups[one.group];
        let position = |record: &Record| group.members.binary_search(&record.rank).unwrap_or(0);
        let apart = position(one).abs_diff(position(other));
        // Of the two directions, `true` wins over `false`, and `false` over unknown.
        match self.sends_to(one, other.rank).max(self.sends_to(other, one.rank)) {
            Some(true) => Some(1),
            Some(false) => None,
            None => (apart == 1 || apart + 1 == group.members.len()).then_some(2),
        }
    }

    /// Whether the record's rank has point-to-point links to `rank`; `None` if it has none at all.
    fn sends_to(&self, record: &Record, rank: u32) -> Option<bool> {
        let peers = self.ranks[record.view].sends_to.as_slice();
        (!peers.is_empty() && record.op.kind != CollectiveKind::Receive).then(|| peers.contains(&rank))
    }

    pub(super) fn is_matched(&self, place: usize) -> bool {
        self.records[place].instance != usize::MAX
    }

    pub(super) fn add_instance(&mut self, places: &[usize], complete: bool) {
        places.iter().for_each(|&place| self.records[place].instance = self.instances.len());
        self.instances.push(Instance {
            group: self.records[places[0]].group,
            places: places.to_vec(),
            complete,
            transfer: None,
            typical: None,
            absent_wait: None,
            longest: 0.0,
            longest_wait: 0.0,
        });
    }
}

fn are_opposite(one: CollectiveKind, other: CollectiveKind) -> bool {
    one != other || one == CollectiveKind::SendReceive
}
