//! What a draft's change gains: replayed where the graphs hold it, and otherwise bounded by the time that it names.

use super::claims::{Claims, Family};
use super::draft::Draft;
use super::job::Job;
use crate::analysis::job::idle_times;
use crate::analysis::replay::{Change, Edit, Fix, Load, Replay, Size};
use crate::analysis::target::by_computing;
use crate::model::{Nanos, RankId};

/// A range is widened by the replay's own error, and by this for all that the graph leaves out.
const UNMODELLED: f64 = 0.08;
/// A gain is in doubt when the profiler's unknown cost moves it by this share.
const UNSURE: f64 = 0.6;

/// Ranks whose times differ by under one part in this many of the step are alike.
const ALIKE: Nanos = 100;

/// Over the selected steps, without the profiler.
#[derive(Debug)]
pub(super) struct Estimate {
    pub expected: Nanos,
    pub low: Nanos,
    pub high: Nanos,
    /// The steps' time on the same basis; 0 where it is unknown.
    pub wall: Nanos,
    /// `None` for a bound.
    pub fix: Option<Fix>,
    /// It depends much on what the profiler cost.
    pub is_unsure: bool,
    /// The earlier fixes that a symptom's gain is taken after.
    causes: Vec<Fix>,
}

impl Estimate {
    /// Takes the draft's change. The range is left for [`Self::add_range`], as most drafts are under their floor.
    pub fn of(family: Family, job: &Job, draft: &mut Draft, claims: &Claims) -> Self {
        let (rank, recorded) = (draft.worst_hit, job.wall(draft.worst_hit));
        let bound = Self {
            expected: draft.impact,
            low: 0,
            high: draft.impact,
            wall: recorded,
            fix: None,
            is_unsure: false,
            causes: Vec::new(),
        };
        if draft.change.edits.is_empty() || recorded == 0 || claims.on(rank).idle_unreal {
            return bound;
        }
        let change = std::mem::take(&mut draft.change);
        draft.change.per_sample = change.per_sample;
        let fix = Fix { change, rank, reach: reach(family, job, draft) };
        let Some(replay) = job.replay().filter(|replay| replay.can_predict(&fix)) else { return bound };
        let causes = if draft.is_remainder { causes(&fix, claims) } else { Vec::new() };
        let wall = (replay.base(rank, Load::Expected) * recorded as f64) as Nanos;
        let mut estimate = Self { wall, fix: Some(fix), causes, ..bound };
        estimate.expected = estimate.predict(replay, recorded, Size::Expected, Load::Expected);
        estimate
    }

    pub fn add_range(&mut self, job: &Job) {
        let Some((fix, replay)) = self.fix.as_ref().zip(job.replay()) else { return };
        let at = |size, load| self.predict(replay, job.wall(fix.rank), size, load);
        let loads: &[Load] =
            if replay.is_sure_of_profiler() { &[Load::Expected] } else { &[Load::Light, Load::Heavy] };
        let over_loads = |size| loads.iter().map(move |&load| at(size, load)).chain([self.expected]);
        let (low, high) =
            (over_loads(Size::Cautious).min().unwrap_or(0), over_loads(Size::Hopeful).max().unwrap_or(0));
        let alike: Vec<Nanos> = over_loads(Size::Expected).collect();
        let moved = alike.iter().max().zip(alike.iter().min()).map_or(0, |(most, least)| most - least);
        let slack = UNMODELLED + replay.error(fix.rank);
        self.is_unsure = moved as f64 > UNSURE * self.expected as f64 && moved > self.wall / 50;
        self.low = (low as f64 * (1.0 - slack)) as Nanos;
        self.high = ((high as f64 * (1.0 + slack)) as Nanos).min(self.wall).max(self.expected);
    }

    /// A symptom gains no more than it would once its causes are gone.
    fn predict(&self, replay: &Replay, recorded: Nanos, size: Size, load: Load) -> Nanos {
        let Some(fix) = &self.fix else { return self.expected };
        let mut share = replay.gain(&[fix], size, load);
        if !self.causes.is_empty() && share > 0.0 {
            let mut fixes: Vec<&Fix> = self.causes.iter().collect();
            let before = replay.gain(&fixes, size, load);
            fixes.push(fix);
            share = share.min(replay.gain(&fixes, size, load) - before);
        }
        ((share * recorded as f64).round() as Nanos).clamp(0, self.wall)
    }
}

/// The earlier fixes of the same level as `fix`. Faster kernels take nothing from the host, so they are left out.
fn causes(fix: &Fix, claims: &Claims) -> Vec<Fix> {
    let of_job = fix.edits_level(true);
    let earlier = claims.found.iter().filter_map(|found| found.fix.as_ref());
    let part = |cause: &Fix| {
        let counts = |edit: &&Edit| edit.is_of_job() == of_job && !matches!(edit, Edit::Kernels(_));
        let edits = cause.change.edits.iter().filter(counts).cloned().collect();
        let change = Change { edits, ..cause.change };
        Fix { change, rank: cause.rank, reach: cause.reach.clone() }
    };
    let causes = earlier.filter(|cause| of_job || cause.rank == fix.rank).map(part);
    causes.filter(|cause| !cause.change.edits.is_empty()).collect()
}

/// Ranks run the same code, so a fix serves all that spend about as long on that kind of work.
fn reach(family: Family, job: &Job, draft: &Draft) -> Option<Vec<RankId>> {
    let times: Vec<(RankId, Nanos)> = match family {
        Family::Host => idle_times(job.digests, job.selection).collect(),
        Family::Computation => by_computing(job.digests, job.selection)
            .into_iter()
            .filter_map(|(id, time)| Some((id, time?)))
            .collect(),
        _ => return None,
    };
    let least = times
        .iter()
        .find(|(id, _)| *id == draft.worst_hit)?
        .1
        .saturating_sub((draft.impact / 2).max(job.wall(draft.worst_hit) / ALIKE));
    let mut reached: Vec<RankId> =
        times.iter().filter(|(_, time)| *time >= least).map(|(id, _)| *id).collect();
    reached.sort_unstable();
    (reached.len() < times.len()).then_some(reached)
}
