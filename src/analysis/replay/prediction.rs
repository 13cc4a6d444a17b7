//! Runs the graphs with some fixes made. What a rank saves in its own graph is taken from its work in the job's.

use super::change::{Edit, Fix, Size};
use super::graph::Weights;
use super::job::JobGraph;
use super::own::OwnLevel;
use super::{Parts, Replay};
use crate::model::RankId;

/// A graph that misses the recorded steps by more than this predicts nothing.
const MOST_ERROR: f64 = 0.15;

/// How much the profiler cost, within the doubt of our estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Load {
    Light,
    Expected,
    Heavy,
}

impl Load {
    pub(super) const ALL: [Self; 3] = [Self::Light, Self::Expected, Self::Heavy];
}

impl Replay {
    /// Whether the graphs hold what `fix` changes.
    pub fn can_predict(&self, fix: &Fix) -> bool {
        let rank = self.own(fix.rank).filter(|own| own.fit().error <= MOST_ERROR);
        let job = self.job.as_ref().filter(|job| job.error <= MOST_ERROR);
        let holds = |edit: &Edit| match edit.is_of_job() {
            true => job.is_some(),
            false => rank.is_some_and(|own| own.holds(edit)),
        };
        !fix.change.edits.is_empty() && fix.change.edits.iter().all(holds)
    }

    /// The steps' time without the profiler, as a share of the recorded time.
    pub fn base(&self, rank: RankId, load: Load) -> f64 {
        let Some(place) = self.place(rank).or((!self.ranks.is_empty()).then_some(0)) else { return 1.0 };
        self.bases[load as usize][place] * self.correction
    }

    /// By rank, before any correction. Ranks that wait for each other speed up together.
    pub(super) fn bases_at(&self, load: Load) -> Vec<f64> {
        let joined =
            self.job.as_ref().filter(|job| job.is_joined && job.error <= MOST_ERROR).and_then(|job| {
                let length = |weights: &Weights| job.length(&job.graph.run(weights));
                let unprofiled = self.job_weights(job, &[], false, Size::Expected, load);
                Some(1.0 - (length(&job.graph.recorded)? - length(&unprofiled)?))
            });
        // The replay's own error is no cost of the profiler's.
        let alone = |own: &dyn OwnLevel| own.length(&[], Size::Expected, load) + own.fit().error;
        self.ranks.iter().map(|own| joined.unwrap_or_else(|| alone(&**own)).clamp(0.0, 1.0)).collect()
    }

    /// What `fixes` save together, as a share of the recorded time.
    pub fn gain(&self, fixes: &[&Fix], size: Size, load: Load) -> f64 {
        let gain = match (self.joining(fixes), fixes.first()) {
            (Some(job), _) => {
                let gain = |forgets: bool| {
                    let weights = |fixes| self.job_weights(job, fixes, forgets, size, load);
                    let [before, after] =
                        [&[], fixes].map(|fixes| job.length(&job.graph.run(&weights(fixes))));
                    before.zip(after).map_or(0.0, |(before, after)| before - after)
                };
                // A missing rank may be late by itself, or only pass on the lateness of one that is changed. Either
                // reading can hide a gain that the other shows.
                let kept = gain(false);
                match (job.is_partial && fixes.iter().any(|it| it.is_uneven())).then(|| gain(true)) {
                    Some(other) if kept.max(other) > 0.0 => kept.max(other),
                    other => kept.min(other.unwrap_or(kept)),
                }
            }
            (None, Some(first)) => self
                .own(first.rank)
                .map_or(0.0, |own| own.length(&[], size, load) - own.length(fixes, size, load)),
            (None, None) => 0.0,
        };
        gain * self.correction
    }

    /// The parts of the critical path once `fixes` are made, as shares of it.
    pub fn limits(&self, rank: RankId, fixes: &[&Fix]) -> Parts {
        let (size, load) = (Size::Expected, Load::Expected);
        let own = |id: RankId| Some(self.own(id)?.path(fixes));
        match self
            .job
            .as_ref()
            .filter(|job| job.is_joined || self.joining(fixes).is_some() || self.ranks.is_empty())
        {
            Some(job) => job.path_parts(&self.job_weights(job, fixes, false, size, load), rank, &own).0,
            None => own(rank).unwrap_or_default(),
        }
    }

    /// The job's graph, unless one rank's tells the gain: where all ranks change alike and none waits by design.
    fn joining(&self, fixes: &[&Fix]) -> Option<&JobGraph> {
        let job = self.job.as_ref().filter(|job| job.error <= MOST_ERROR)?;
        let is_uneven = |fix: &&Fix| fix.reach.is_some() || job.is_pipelined || fix.rank != fixes[0].rank;
        let waits = job.is_joined || job.is_pipelined;
        fixes.iter().any(|fix| fix.edits_level(true) || waits && is_uneven(fix)).then_some(job)
    }

    /// The job's weights without the profiler, and with `fixes`.
    fn job_weights(
        &self,
        job: &JobGraph,
        fixes: &[&Fix],
        forgets_absent: bool,
        size: Size,
        load: Load,
    ) -> Weights {
        let mut weights = job.graph.recorded.clone();
        if forgets_absent {
            job.forget_absent(&mut weights);
        }
        // Every rank was recorded alike, so each loses what the first one does.
        for chain in &job.chains {
            chain.save(job, &mut weights, &self.unprofiled_savings[load as usize], 1.0, false);
        }
        for own in &self.ranks {
            let is_own = |fix: &&Fix| fix.rank == own.rank() && fix.edits_level(false);
            let made: Vec<&Fix> = fixes.iter().copied().filter(is_own).collect();
            // Each fix adds what it saves after those before it, so that it can reach ranks of its own.
            for (fix, saved) in made.iter().zip(own.savings(job, &made, size, load)) {
                let in_kernels = fix.change.edits.iter().any(Edit::is_in_kernels);
                for chain in &job.chains {
                    chain.save(job, &mut weights, &saved, fix.part_of(chain.rank), in_kernels);
                }
                if fix.reach.is_none() {
                    let left = (1.0 - saved.share).max(0.0);
                    job.scale_absent(&mut weights, left);
                    job.scale_absent_stages(&mut weights, left);
                }
            }
        }
        for (edit, factor) in fixes.iter().flat_map(|fix| fix.edits(size, true)) {
            job.apply(&mut weights, edit, factor);
        }
        weights
    }
}
