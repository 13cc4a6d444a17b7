//! Finds the groups of operations that name none, such as fused kernels: a group's members finish together.

use std::collections::BTreeMap;

use super::Cluster;
use super::clocks::SAME_CLOCK;
use super::topology::JobGroup;
use crate::analysis::statistics::median;
use crate::model::{Carrier, CollectiveKind, RankId};

/// Two members finish within this time of each other, plus this share of the shorter one's usual duration.
const SAME_END: f64 = 20_000.0;
const END_SLACK: f64 = 0.25;
/// They do so in this share of the operations, of which about this many are looked at.
const NEARLY_ALWAYS: f64 = 0.75;
const MOST_SAMPLES: usize = 64;

/// One rank's operations of one type.
struct Series {
    places: Vec<usize>,
    /// On the recorded clock, ascending.
    ends: Vec<f64>,
    usual: f64,
}

impl Cluster<'_> {
    /// Otherwise a rank would seem to wait for one in another tensor-parallel group, or on another stage.
    pub(super) fn divide_unnamed(&mut self) {
        let mut by_type: BTreeMap<(&str, Carrier, usize), Vec<usize>> = BTreeMap::new();
        let mut streams: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, record) in self.records.iter().enumerate() {
            let (op, is_library) = (record.op, record.op.carrier == Carrier::Library);
            let names_others = self.ranks[record.view].groups.len() > 1;
            let is_unnamed = self.groups[record.group].key.is_empty() && !(is_library && names_others);
            if is_unnamed && !op.kind.is_point_to_point() {
                // A library gives each group a stream, whose number can differ between the ranks.
                let own = streams.entry((record.view, self.op_type(record), op.carrier)).or_default();
                let stream = op.stream.filter(|_| is_library);
                own.extend((!own.contains(&stream)).then_some(stream));
                let nth = own.iter().take_while(|&&other| other != stream).count();
                by_type.entry((self.op_type(record), op.carrier, nth)).or_default().push(place);
            }
        }
        let mut made = BTreeMap::new();
        for ((_, carrier, _), places) in by_type {
            let ranks = places.chunk_by(|&a, &b| self.records[a].rank == self.records[b].rank);
            let Some(series) = ranks.map(|own| self.series(own)).collect::<Option<Vec<_>>>() else {
                continue;
            };
            // Tensor parallelism stays within a server, so its members share a clock. Other groups need not.
            let shares_clock = matches!(carrier, Carrier::FusedGemm | Carrier::CustomKernel)
                && self.records[places[0]].op.kind != CollectiveKind::AllToAll;
            let on_one_clock = shares_clock.then(|| divide(&series, SAME_CLOCK)).flatten();
            for part in on_one_clock.or_else(|| divide(&series, f64::MAX)).unwrap_or_default() {
                self.make_group(&part, &mut made);
            }
        }
    }

    fn series(&self, places: &[usize]) -> Option<Series> {
        let records = || places.iter().map(|&place| &self.records[place]);
        let mut ends: Vec<f64> = records().map(|record| self.end(record)).collect::<Option<_>>()?;
        ends.sort_by(f64::total_cmp);
        let usual = median(records().map(|record| record.op.duration))?;
        Some(Series { places: places.to_vec(), ends, usual })
    }

    fn make_group(&mut self, part: &[&Series], made: &mut BTreeMap<Vec<RankId>, usize>) {
        let members: Vec<RankId> = part.iter().map(|series| self.records[series.places[0]].rank).collect();
        let group = *made.entry(members.clone()).or_insert_with(|| {
            for series in part {
                // The last of a rank's groups stays the one without a key.
                let groups = &mut self.ranks[self.records[series.places[0]].view].groups;
                groups.insert(groups.len() - 1, self.groups.len());
            }
            self.groups.push(JobGroup {
                size: members.len() as u32,
                recorders: members.clone(),
                members,
                collective: true,
                by_timing: true,
                ..JobGroup::default()
            });
            self.groups.len() - 1
        });
        part.iter().flat_map(|series| &series.places).for_each(|&place| self.records[place].group = group);
    }
}

/// The ranks that finish together, if they form several groups of one size, as parallel layouts do.
fn divide(all: &[Series], most_offset: f64) -> Option<Vec<Vec<&Series>>> {
    let mut parts: Vec<Vec<&Series>> = Vec::new();
    let mut left: Vec<&Series> = all.iter().collect();
    while let Some(&first) = left.first() {
        let part: Vec<&Series>;
        (part, left) = left.into_iter().partition(|series| first.finishes_with(series, most_offset));
        if part.len() < 2 || parts.first().is_some_and(|other| other.len() != part.len()) {
            return None;
        }
        parts.push(part);
    }
    (parts.len() > 1).then_some(parts)
}

impl Series {
    /// `most_offset` is how far the two ranks' clocks may differ.
    fn finishes_with(&self, other: &Self, most_offset: f64) -> bool {
        let (few, many) = if self.ends.len() <= other.ends.len() { (self, other) } else { (other, self) };
        let slack = SAME_END + END_SLACK * self.usual.min(other.usual);
        // An odd stride, so that operations that come in pairs are both looked at.
        let samples = || (0..few.ends.len()).step_by((few.ends.len() / MOST_SAMPLES) | 1);
        let nearly_always = |holds: &dyn Fn(usize) -> bool| {
            samples().filter(|&run| holds(run)).count() as f64 >= NEARLY_ALWAYS * samples().count() as f64
        };
        if few.ends.len() == many.ends.len() {
            let gap = |run: usize| many.ends[run] - few.ends[run];
            let offset = median(samples().map(gap)).unwrap_or(0.0);
            return offset.abs() - slack <= most_offset
                && nearly_always(&|run| (gap(run) - offset).abs() <= slack);
        }
        nearly_always(&|run| {
            let next = many.ends.partition_point(|&end| end < few.ends[run] - slack);
            many.ends.get(next).is_some_and(|&end| end <= few.ends[run] + slack)
        })
    }
}
