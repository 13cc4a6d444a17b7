//! Which ranks' large files are worth reading, given what the small ones show.

use std::sync::Arc;

use crate::analysis::communication::{Instance, RankView};
use crate::analysis::digest::Digest;
use crate::analysis::job::{JobFacts, idle_times};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::largest;
use crate::analysis::target::by_computing;
use crate::rules::job::lateness::Straggler;
use crate::rules::job::thresholds::{MOST, SLOWER_THAN_LIKE};
use crate::rules::prelude::*;
use crate::rules::priority::STEP_FLOOR;

/// Evidence under this share of the step does not justify opening a rank.
const WORTH_READING: f64 = 0.02;
const MOST_PER_QUESTION: usize = 4;
/// This many members of a stalled operation are read.
const SMALL_JOB: usize = 16;
/// Communication inside kernels or on the host shows only in a rank's events, so this many ranks are read for it.
const MOST_COMPARED: usize = 64;
/// A rank is examined for its own idle time when that exceeds the target's by this share.
const MUCH_IDLER: f64 = 0.25;

pub(crate) struct Leads {
    /// Ranks whose events would say who waits for whom. Asked again after they are read, until none is new.
    pub worth_opening: Vec<RankId>,
    /// Ranks that others wait for, likeliest first. Their own rules run as the target's do.
    pub suspects: Vec<RankId>,
}

impl Leads {
    pub fn of(facts: &JobFacts) -> Self {
        let job = Job::new(facts, Vec::new(), &[]);
        Self { worth_opening: job.ranks_worth_opening(), suspects: job.suspects() }
    }
}

impl Job<'_> {
    fn ranks_worth_opening(&self) -> Vec<RankId> {
        let mut ranks = Vec::new();
        // The straggler and a rank that waits for it, to compare their kernels and see what is exposed.
        for straggler in self.notable_stragglers().take(MOST_PER_QUESTION) {
            ranks.extend(straggler.who.rank().into_iter().chain([straggler.worst_hit]));
        }
        ranks.extend(self.witnesses_of_absent_ranks());
        if let Some(pipeline) = &self.pipeline
            && let Some(imbalance) = &pipeline.imbalance
        {
            let stages = [imbalance.heavy, imbalance.light].map(|place| &pipeline.stages[place]);
            ranks.extend(stages.iter().flat_map(|stage| stage.timed.iter().take(1)));
        }
        ranks.extend(self.slowest_senders());
        let hides_communication = |view: &RankView| {
            let records = self.cluster.records_on(view).iter();
            let uncounted = records.filter(|record| !record.op.carrier.is_in_breakdown());
            uncounted.map(|record| record.op.duration).sum::<f64>() > WORTH_READING * view.wall
        };
        if self.cluster.ranks.iter().any(hides_communication) {
            // Waiting inside kernels counts as computing, so a straggler is among those that seem to compute least.
            let by_computing = by_computing(self.digests, self.selection);
            ranks.extend(by_computing.iter().rev().take(MOST_COMPARED).map(|&(rank, _)| rank));
        }
        ranks.retain(|&rank| self.cluster.rank(rank).is_some());
        ranks
    }

    fn suspects(&self) -> Vec<RankId> {
        let late = self.notable_stragglers().filter_map(|straggler| straggler.who.rank());
        let heavy = self
            .pipeline
            .as_ref()
            .and_then(|pipeline| pipeline.stages[pipeline.imbalance.as_ref()?.heavy].timed.first());
        late.chain(heavy.copied()).filter(|&rank| self.cluster.rank(rank).is_some()).collect()
    }

    fn is_notable(&self, rank: RankId, time: f64) -> bool {
        self.cluster.rank(rank).is_some_and(|view| time >= WORTH_READING * view.wall)
    }

    fn notable_stragglers(&self) -> impl Iterator<Item = &Straggler> {
        self.lateness.named().filter(|straggler| self.is_notable(straggler.worst_hit, straggler.loss.cost))
    }

    /// For the groups that wait longest for absent ranks: members beside the gaps, and whom those wait for.
    fn witnesses_of_absent_ranks(&self) -> Vec<RankId> {
        let mut groups: Vec<(f64, Option<&Instance>)> = vec![(0.0, None); self.cluster.groups.len()];
        // Summaries can miss a wait, so all the exposed time after the last recorded arrival is in question.
        let open = |instance: &Instance| {
            let longest = self.cluster.longest(instance);
            let absent = instance.absent_wait.map_or(0.0, |wait| wait.time);
            let has_gaps = self.cluster.groups[instance.group].size as usize > instance.places.len();
            absent + if has_gaps { longest.exposed_transfer() } else { 0.0 }
        };
        for instance in self.cluster.instances.iter().filter(|instance| !instance.complete) {
            let (time, longest) = &mut groups[instance.group];
            *time += open(instance);
            *longest = largest(longest.iter().copied().chain([instance]), |instance| open(instance));
        }
        groups.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut ranks = Vec::new();
        let groups = groups.into_iter().filter_map(|(time, instance)| Some((time, instance?)));
        for (time, instance) in groups.take(MOST_PER_QUESTION) {
            let group = &self.cluster.groups[instance.group];
            if !self.is_notable(self.cluster.longest(instance).rank, time) {
                continue;
            }
            let is_absent = |rank: &RankId| group.recorders.binary_search(rank).is_err();
            let beside = group.members.windows(2).filter(|pair| is_absent(&pair[0]) != is_absent(&pair[1]));
            let beside = beside.flat_map(|pair| pair.iter().filter(|rank| !is_absent(rank)));
            ranks.extend(beside.take(2).chain(group.recorders.first()));
            if instance.absent_wait.is_some_and(|wait| !wait.clear) {
                let tasks = self.cluster.records_of(instance).filter_map(|record| record.op.tasks.as_ref());
                let awaited = tasks.filter_map(|tasks| {
                    largest(tasks.arrivals.iter().chain(&tasks.stalls), |wait| wait.time)
                });
                let awaited =
                    awaited.filter_map(|wait| self.cluster.member(instance.group, wait.peer).rank());
                ranks.extend(awaited.take(2 * MOST_PER_QUESTION));
            }
        }
        ranks
    }

    /// The ranks whose transfers are slowest, for their retry and relay flags and for what ran beside them.
    fn slowest_senders(&self) -> Vec<RankId> {
        let excess = |view: &RankView| {
            let speeds = self.cluster.records_on(view).iter().flat_map(|record| self.cluster.speeds(record));
            speeds.filter(|speed| speed.is_slow()).map(|speed| speed.excess()).sum::<f64>()
        };
        let mut slow: Vec<(RankId, f64)> =
            self.cluster.ranks.iter().map(|view| (view.digest.id, excess(view))).collect();
        slow.retain(|&(rank, time)| self.is_notable(rank, time) && time > 0.0);
        slow.sort_by(|a, b| b.1.total_cmp(&a.1));
        let faults =
            self.transfers.faults.iter().filter(|fault| self.is_notable(fault.worst_hit, fault.cost));
        // A stall that no link shows: the operation is far longer than comparable ones, or than its links need.
        let outlier = |instance: &&Instance| {
            let longest = self.cluster.longest(instance);
            let by_links = self.cluster.speeds(longest).map(|speed| speed.usual).sum::<f64>();
            let extra =
                self.cluster.net_time(instance) - SLOWER_THAN_LIKE * instance.typical.unwrap_or(by_links);
            instance.transfer.is_some() && extra > 0.0 && self.is_notable(longest.rank, MOST * extra)
        };
        let stalled = self.cluster.instances.iter().filter(|_| slow.is_empty()).find(outlier).into_iter();
        let stalled = stalled
            .flat_map(|instance| self.cluster.records_of(instance).take(SMALL_JOB))
            .map(|record| record.rank);
        let senders = slow.iter().take(MOST_PER_QUESTION).map(|sender| sender.0);
        senders.chain(faults.map(|fault| fault.worst_hit)).chain(stalled).collect()
    }
}

/// The rank that idles longest, if a cause of its own could show there that `target` lacks.
pub(crate) fn idlest(digests: &[Arc<Digest>], selection: &Selection, target: RankId) -> Option<RankId> {
    let own = idle_times(digests, selection).find(|&(id, _)| id == target).map_or(0, |(_, idle)| idle);
    let (rank, idle) =
        idle_times(digests, selection).min_by_key(|&(id, idle)| (std::cmp::Reverse(idle), id))?;
    let wall = selection.wall(&digests.iter().find(|digest| digest.id == rank)?.steps);
    (idle.saturating_sub(own) as f64 > (wall as f64 * STEP_FLOOR).max(own as f64 * MUCH_IDLER))
        .then_some(rank)
}
