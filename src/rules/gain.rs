//! What a draft's change gains: replayed where the graphs hold it, and otherwise bounded by the time that it names.

use super::claims::{Claims, Family};
use super::draft::Draft;
use super::job::Job;
use crate::analysis::job::idle_times;
use crate::analysis::replay::{Change, Edit, Fix, Load, Replay, Size};
use crate::analysis::statistics::ratio;
use crate::analysis::target::by_computing;
use crate::model::{Nanos, RankId};

/// A gain is in doubt when the profiler's unknown cost moves it by this share.
const UNSURE: f64 = 0.7;

/// A slow transfer is not believed to gain under one part in this many of its exposed time.
const UNSEEN: Nanos = 4;
/// A cause is the whole job's when every rank has this part of it.
const SHARED: f64 = 0.25;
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
        let impact = draft.impact;
        let bound = || Self {
            expected: impact,
            low: 0,
            high: impact,
            wall: recorded,
            fix: None,
            is_unsure: false,
            causes: Vec::new(),
        };
        if draft.change.edits.is_empty() || recorded == 0 || claims.on(rank).idle_unreal {
            return bound();
        }
        let change = std::mem::take(&mut draft.change);
        draft.change.per_sample = change.per_sample;
        let fix = Fix { change, rank, reach: reach(family, job, draft) };
        let Some(replay) = job.replay().filter(|replay| replay.can_predict(&fix)) else { return bound() };
        let causes = if draft.is_remainder { causes(&fix, claims) } else { Vec::new() };
        let wall = (replay.base(rank, Load::Expected) * recorded as f64) as Nanos;
        let is_of_transfers = fix.change.edits.iter().any(|edit| matches!(edit, Edit::Transfers(_)));
        let mut estimate = Self { wall, fix: Some(fix), causes, ..bound() };
        estimate.expected = estimate.predict(replay, recorded, Size::Expected, Load::Expected);
        // A fault also slows the collectives of ranks that cannot show it, and those keep their time in the graph.
        if is_of_transfers && estimate.expected < draft.impact / UNSEEN { bound() } else { estimate }
    }

    pub fn add_range(&mut self, job: &Job) {
        let Some((fix, replay)) = self.fix.as_ref().zip(job.replay()) else { return };
        let recorded = job.wall(fix.rank);
        let share = |time: Nanos| time as f64 / recorded as f64;
        let gain = |size, load| share(self.predict(replay, recorded, size, load));
        let range = replay.range(fix.rank, share(self.expected), gain);
        self.is_unsure = range.by_profiler > (UNSURE * share(self.expected)).max(share(self.wall) / 50.0);
        self.low = ((range.low * recorded as f64) as Nanos).min(self.expected);
        self.high = ((range.high * recorded as f64) as Nanos).max(self.expected);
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
        let counts = |edit: &&Edit| edit.is_of_job() == of_job && !edit.is_in_kernels();
        let edits = cause.change.edits.iter().filter(counts).cloned().collect();
        let change = Change { edits, ..cause.change };
        Fix { change, rank: cause.rank, reach: cause.reach.clone() }
    };
    earlier.map(part).filter(|cause| !cause.change.edits.is_empty()).collect()
}

/// Ranks run the same code, so a fix serves each as far as it spends time on that kind of work.
fn reach(family: Family, job: &Job, draft: &Draft) -> Option<Vec<(RankId, f64)>> {
    let own = |times: &[(RankId, Nanos)]| times.iter().find(|(id, _)| *id == draft.worst_hit).map(|it| it.1);
    let named = draft.impact.max(job.wall(draft.worst_hit) / ALIKE);
    let mut parts: Vec<(RankId, f64)> = match family {
        Family::Host => {
            let starved = |id| job.replay().and_then(|replay| replay.starved(id)).unwrap_or(0.0) as Nanos;
            let times = idle_times(job.digests, job.selection);
            let times: Vec<_> = times.map(|(id, idle)| (id, idle.max(starved(id)))).collect();
            let named = named.min(own(&times)?);
            times
                .iter()
                .map(|&(id, idle)| (id, ratio(idle as f64, named as f64).unwrap_or(1.0).min(1.0)))
                .collect()
        }
        Family::Computation => {
            let times = by_computing(job.digests, job.selection).into_iter();
            let times: Vec<_> = times.filter_map(|(id, time)| Some((id, time?))).collect();
            let least = own(&times)?.saturating_sub(named - named / 4);
            times.iter().map(|&(id, time)| (id, f64::from(time >= least))).collect()
        }
        _ => return None,
    };
    parts.sort_by_key(|part| part.0);
    parts.iter().any(|part| part.1 < SHARED).then_some(parts)
}
