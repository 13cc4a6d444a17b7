//! Which ranks' large files are worth reading, given what the small ones show.

use super::lateness::Culprit;
use super::{Cluster, Instance, RankView};
use crate::analysis::statistics::largest;
use crate::model::RankId;

/// Evidence under this share of the step does not justify opening a rank.
const WORTH_READING: f64 = 0.02;
const MOST_PER_QUESTION: usize = 4;
/// Communication that is filed as computation shows only in kernels, so a job up to this size is read whole.
const SMALL_JOB: usize = 16;

impl Cluster<'_> {
    pub fn ranks_worth_opening(&self) -> Vec<RankId> {
        let mut ranks = Vec::new();
        // The late rank and a rank that waits for it, to compare their kernels and see what is exposed.
        for culprit in self.notable_culprits().take(MOST_PER_QUESTION) {
            ranks.extend(culprit.who.rank().into_iter().chain([culprit.worst_hit]));
        }
        ranks.extend(self.witnesses_of_absent_ranks());
        if let Some((pipeline, imbalance)) =
            self.pipeline.as_ref().and_then(|pipeline| Some((pipeline, pipeline.imbalance.as_ref()?)))
        {
            let stages = [imbalance.heavy, imbalance.light].map(|place| &pipeline.stages[place]);
            ranks.extend(stages.iter().flat_map(|stage| stage.timed.iter().take(1)));
        }
        ranks.extend(self.slowest_senders());
        let hides_communication = |view: &RankView| {
            let kernels = self.shares_on(view).iter().filter(|share| share.op.filed_as_compute);
            kernels.map(|share| share.op.duration).sum::<f64>() > WORTH_READING * view.wall
        };
        if self.ranks.iter().any(hides_communication) {
            ranks.extend(self.ranks.iter().take(SMALL_JOB).map(|view| view.digest.id));
        }
        ranks.retain(|&rank| self.rank(rank).is_some());
        ranks
    }

    /// Ranks that hold the others up, likeliest first.
    pub fn suspects(&self) -> Vec<RankId> {
        let late = self.notable_culprits().filter_map(|culprit| culprit.who.rank());
        let heavy = self
            .pipeline
            .iter()
            .filter_map(|pipeline| pipeline.stages[pipeline.imbalance.as_ref()?.heavy].timed.first());
        late.chain(heavy.copied()).filter(|&rank| self.rank(rank).is_some()).collect()
    }

    fn is_notable(&self, rank: RankId, time: f64) -> bool {
        self.rank(rank).is_some_and(|view| time >= WORTH_READING * view.wall)
    }

    fn notable_culprits(&self) -> impl Iterator<Item = &Culprit> {
        self.lateness.named().filter(|culprit| self.is_notable(culprit.worst_hit, culprit.loss.cost))
    }

    /// For the groups that wait longest for absent ranks: members beside the gaps, and whom those wait for.
    fn witnesses_of_absent_ranks(&self) -> Vec<RankId> {
        let mut groups: Vec<(f64, Option<&Instance>)> = vec![(0.0, None); self.groups.len()];
        // Summaries can miss a wait, so all the exposed time after the last recorded arrival is in question.
        let open = |instance: &Instance| {
            let longest = self.longest(instance);
            let absent = instance.absent_wait.map_or(0.0, |wait| wait.time);
            let has_gaps = self.groups[instance.group].size as usize > self.places(instance).len();
            absent + if has_gaps { longest.exposed_transfer() } else { 0.0 }
        };
        for instance in self.instances.iter().filter(|instance| !instance.complete) {
            let (time, longest) = &mut groups[instance.group];
            *time += open(instance);
            *longest = largest(longest.iter().copied().chain([instance]), |instance| open(instance));
        }
        groups.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut ranks = Vec::new();
        for (time, instance) in
            groups.into_iter().filter_map(|(time, instance)| Some((time, instance?))).take(MOST_PER_QUESTION)
        {
            let group = &self.groups[instance.group];
            if !self.is_notable(self.longest(instance).rank, time) {
                continue;
            }
            let is_absent = |rank: &RankId| group.recorders.binary_search(rank).is_err();
            let beside = group.members.windows(2).filter(|pair| is_absent(&pair[0]) != is_absent(&pair[1]));
            let beside = beside.flat_map(|pair| pair.iter().filter(|rank| !is_absent(rank)));
            ranks.extend(beside.take(2).chain(group.recorders.first()));
            if instance.absent_wait.is_some_and(|wait| !wait.clear) {
                let tasks = self.shares_of(instance).filter_map(|share| share.op.tasks.as_ref());
                let awaited = tasks.filter_map(|tasks| {
                    largest(tasks.arrivals.iter().chain(&tasks.stalls), |wait| wait.time)
                });
                ranks.extend(
                    awaited
                        .filter_map(|wait| self.member(instance.group, wait.peer).rank())
                        .take(2 * MOST_PER_QUESTION),
                );
            }
        }
        ranks
    }

    /// The ranks whose transfers are slowest, for their retry and relay flags and for what ran beside them.
    fn slowest_senders(&self) -> Vec<RankId> {
        let excess = |view: &RankView| {
            let speeds = self.shares_on(view).iter().flat_map(|share| self.speeds(share));
            speeds.filter(|speed| speed.is_slow()).map(|speed| speed.time - speed.usual).sum::<f64>()
        };
        let mut slow: Vec<(RankId, f64)> =
            self.ranks.iter().map(|view| (view.digest.id, excess(view))).collect();
        slow.retain(|&(rank, time)| self.is_notable(rank, time) && time > 0.0);
        slow.sort_by(|a, b| b.1.total_cmp(&a.1));
        let faults =
            self.transfers.faults.iter().filter(|fault| self.is_notable(fault.worst_hit, fault.cost));
        // A stall that no link shows: the operation is far longer than its like, or than its links need.
        let outlier = |instance: &&Instance| {
            let longest = self.longest(instance);
            let by_links = self.speeds(longest).map(|speed| speed.usual).sum::<f64>();
            let extra = self.net_time(instance) - 2.0 * self.typical(instance).unwrap_or(by_links);
            instance.transfer.is_some() && extra > 0.0 && self.is_notable(longest.rank, 0.5 * extra)
        };
        let stalled = self.instances.iter().filter(|_| slow.is_empty()).find(outlier).into_iter();
        let stalled =
            stalled.flat_map(|instance| self.shares_of(instance).take(SMALL_JOB)).map(|share| share.rank);
        let senders = slow.iter().take(MOST_PER_QUESTION).map(|sender| sender.0);
        senders.chain(faults.map(|fault| fault.worst_hit)).chain(stalled).collect()
    }
}
