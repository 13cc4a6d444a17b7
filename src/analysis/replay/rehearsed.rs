//! Answers for a rank from its rehearsal. What was not replayed there is put together from what was.

use std::sync::Arc;

use super::change::{Edit, Fix, Size};
use super::job::JobGraph;
use super::own::{Fit, OwnLevel};
use super::rehearsal::{CASES, Choice, Effect, Rehearsal, Trial};
use super::savings::Savings;
use super::{Load, Parts, RankGraph};
use crate::analysis::statistics::ratio;
use crate::model::RankId;

/// Gains that are added up can overlap, so their sum is held to this share of the steps.
const MOST_GAIN: f64 = 0.95;

#[derive(Debug)]
pub(super) struct Rehearsed {
    pub rank: RankId,
    pub rehearsal: Arc<Rehearsal>,
    /// It stands for every load once the user has given the step time.
    pub settled: Option<Load>,
}

impl Rehearsed {
    fn choice(&self, fixes: &[&Fix]) -> Choice {
        let edits = fixes.iter().filter(|fix| fix.rank == self.rank).flat_map(|fix| &fix.change.edits);
        edits
            .filter_map(|edit| if let Edit::Rehearsed { part, .. } = edit { Some(*part) } else { None })
            .collect()
    }

    /// Trials that share no part and make up `choice` as far as they can, the largest first.
    fn cover(&self, choice: &Choice, is_usable: impl Fn(&Trial) -> bool) -> Vec<&Trial> {
        let (mut left, mut cover) = (choice.clone(), Vec::new());
        let trials = || self.rehearsal.trials.iter().rev().filter(|it| !it.parts.is_empty() && is_usable(it));
        while let Some(trial) =
            trials().filter(|it| it.parts.is_subset(&left)).max_by_key(|it| it.parts.len())
        {
            left.retain(|part| !trial.parts.contains(part));
            cover.push(trial);
        }
        cover
    }

    fn effect(&self, choice: &Choice, size: Size, load: Load) -> Effect {
        let place = |case| CASES.iter().position(|&known| known == case);
        let case = place((size, self.settled.unwrap_or(load))).or(place((size, Load::Expected))).unwrap_or(0);
        let sum = |trials: &[&Trial], case: usize| {
            let effects = trials.iter().filter_map(|trial| trial.effects.get(case));
            effects.fold([0.0; 2], |[gain, saved], effect| [gain + effect.gain, saved + effect.saved])
        };
        let cover = self.cover(choice, |_| true);
        // A combination moves with size and load as its fixes do by themselves.
        let ranged = self.cover(choice, |trial| trial.effects.len() > case);
        let (expected, usual, asked) = (sum(&cover, 0), sum(&ranged, 0), sum(&ranged, case));
        let [gain, saved] = [0, 1].map(|at| {
            let share = ratio(expected[at] * asked[at], usual[at]).unwrap_or(asked[at].max(expected[at]));
            if ranged.len() > 1 { share.min(MOST_GAIN.max(expected[at].min(1.0))) } else { share }
        });
        Effect { gain, saved }
    }

    /// `share` of the rank's work, laid out as `stretches` are, which save `of_stretches` of it.
    fn laid_out(&self, job: &JobGraph, share: f64, stretches: &[i64], of_stretches: f64) -> Savings {
        let factor = ratio(1000.0 * share, of_stretches);
        let by_stretch = factor.map(|factor| stretches.iter().map(|&us| us as f64 * factor).collect());
        Savings::new(job, self.rank, share, by_stretch.unwrap_or_default())
    }
}

impl OwnLevel for Rehearsed {
    fn rank(&self) -> RankId {
        self.rank
    }

    fn fit(&self) -> Fit {
        self.rehearsal.fit
    }

    fn graph(&self) -> Option<&RankGraph> {
        None
    }

    fn holds(&self, edit: &Edit) -> bool {
        matches!(edit, Edit::Rehearsed { .. })
    }

    fn length(&self, fixes: &[&Fix], size: Size, load: Load) -> f64 {
        let base = self.rehearsal.lengths[self.settled.unwrap_or(load) as usize];
        (base - self.effect(&self.choice(fixes), size, load).gain).max(0.0)
    }

    fn path(&self, fixes: &[&Fix]) -> Parts {
        self.cover(&self.choice(fixes), |_| true).first().map_or(self.rehearsal.unprofiled_path, |it| it.path)
    }

    fn recorded_path(&self) -> Parts {
        self.rehearsal.recorded_path
    }

    fn unprofiled(&self, job: &JobGraph, load: Load) -> Savings {
        let Rehearsal { unprofiled, unprofiled_stretches, .. } = &*self.rehearsal;
        let share = unprofiled[self.settled.unwrap_or(load) as usize];
        self.laid_out(job, share, unprofiled_stretches, unprofiled[Load::Expected as usize])
    }

    fn savings(&self, job: &JobGraph, fixes: &[&Fix], size: Size, load: Load) -> Vec<Savings> {
        let saved = |made: usize| self.effect(&self.choice(&fixes[..made]), size, load).saved;
        let of_fix = |place: usize| {
            let choice = self.choice(&fixes[place..=place]);
            let alone = self.rehearsal.trials.iter().find(|trial| trial.parts == choice);
            let alone = alone.and_then(|trial| Some((&trial.stretches[..], trial.effects.first()?.saved)));
            let (stretches, of_stretches) = alone.unwrap_or_default();
            self.laid_out(job, saved(place + 1) - saved(place), stretches, of_stretches)
        };
        (0..fixes.len()).map(of_fix).collect()
    }
}
