//! One capture, read as lazily as the evidence allows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::digests::Digests;
use super::meter::Meter;
use super::parallel;
use crate::analysis::activity::Activity;
use crate::analysis::digest::Digest;
use crate::analysis::job::{JobFacts, idlest};
use crate::analysis::peaks::Peaks;
use crate::analysis::rank_facts::{Lasting, RankFacts};
use crate::analysis::selection::Selection;
use crate::analysis::target::by_computing;
use crate::api::{Error, Options, Stage};
use crate::import::{Capture, Depth, Survey};
use crate::model::{Rank, RankId};
use crate::report::build::{Intake, build, file_uses};
use crate::report::{self, Report};
use crate::rules::diagnose;
use crate::text::{Value, text};

/// A chain of waiting crosses at most this many kinds of group.
const MOST_ROUNDS: usize = 6;
const MOST_SUSPECTS: usize = 2;

pub(super) struct Loaded {
    /// The capture's place in the survey.
    pub index: usize,
    pub capture: Capture,
    pub digests: Digests,
    /// The target and the suspects, read in full.
    pub kept: BTreeMap<RankId, (Arc<Rank>, Activity)>,
}

impl Loaded {
    pub fn read(index: usize, capture: Capture, meter: &Meter) -> Self {
        let ids = capture.rank_ids();
        meter.begin(Stage::Summaries, ids.iter().map(|&id| capture.bytes(id, Depth::Summary)));
        let digests = if let [id] = ids[..] {
            // A lone rank is always read in full, which takes in its summaries.
            vec![Digest::of(&Rank { id, ..Rank::default() })]
        } else {
            capture.announce_summaries();
            parallel::map(&ids, |&id| Digest::of(&capture.read_rank(id, Depth::Summary)))
        };
        Self { index, capture, digests: Digests::new(digests), kept: BTreeMap::new() }
    }

    pub fn diagnose(&mut self, survey: &Survey, meter: &Meter, options: &Options) -> Result<Report, Error> {
        let selection = selection(options);
        Peaks::requested(&selection)?;
        if let Some(rank) = selection.rank.filter(|&rank| self.digests.get(rank).is_none()) {
            let ranks = Value::Ranks(self.capture.rank_ids());
            return Err(text!("error.no-such-rank", rank = Value::Rank(rank), ranks = ranks).into());
        }
        self.digests.back_to_summaries();
        let ids = self.capture.rank_ids();
        // These are examined in any case, so a first, shallower reading would be wasted.
        let only_rank = ids.first().copied().filter(|_| ids.len() == 1);
        self.keep(selection.rank.or(only_rank).as_slice(), meter);
        let bare = self.digests.all().iter().filter(|digest| digest.needs_events()).map(|digest| digest.id);
        self.open_events(bare.collect(), meter);
        self.check_usable(survey, &selection)?;
        if only_rank.is_none() {
            // A target is read in full, and seldom fewer than two other ranks.
            let largest = ids.iter().map(|&id| self.capture.bytes(id, Depth::Full)).max().unwrap_or(0);
            self.publish(survey, meter, options, &[], largest.saturating_mul(3));
        }
        let target = self.choose_target(&selection, meter);
        let suspects = self.follow_waits(&selection, meter).into_iter().filter(|&id| Some(id) != target);
        let mut examined: Vec<RankId> = target.into_iter().chain(suspects).collect();
        let idler = target.and_then(|id| idlest(self.digests.all(), &selection, id));
        examined.extend(idler.filter(|id| selection.rank.is_none() && !examined.contains(id)));
        self.kept.retain(|id, _| examined.contains(id));
        self.keep(&examined, meter);
        let mut lasting = Vec::new();
        if self.kept.values().any(|(rank, _)| self.capture.has_pending_counters(rank)) {
            lasting = self.publish(survey, meter, options, &examined, self.kept_bytes() / 2);
            self.read_counters(meter);
        }
        meter.diagnosing();
        Ok(self.report(survey, options, &examined, lasting).0)
    }

    /// A rank with all its events: a kept one, or else read now and left to the caller.
    pub fn full_rank(&self, id: RankId) -> Arc<Rank> {
        self.kept
            .get(&id)
            .map_or_else(|| Arc::new(self.capture.read_rank(id, Depth::Full)), |(rank, _)| rank.clone())
    }

    /// Rebuilds digests from events. Returns whether any of `ranks` was new.
    fn open_events(&mut self, mut ranks: Vec<RankId>, meter: &Meter) -> bool {
        ranks.sort_unstable();
        ranks.dedup();
        ranks.retain(|&id| self.digests.depth(id) == Depth::Summary && self.capture.has_events(id));
        let any_new = !ranks.is_empty();
        ranks.retain(|&id| !self.digests.recall(id, Depth::Device));
        for digest in self.read_each(&ranks, Depth::Device, meter, |rank| Digest::of(&rank)) {
            self.digests.set(digest, Depth::Device);
        }
        any_new
    }

    fn keep(&mut self, ranks: &[RankId], meter: &Meter) {
        let (kept, new): (Vec<RankId>, Vec<RankId>) = ranks.iter().partition(|id| self.kept.contains_key(id));
        for id in kept {
            self.digests.recall(id, Depth::Full);
        }
        let examine = |rank| {
            let activity = Activity::of(&rank);
            (Digest::with(&rank, &activity), rank, activity)
        };
        for (digest, rank, activity) in self.read_each(&new, Depth::Full, meter, examine) {
            self.digests.set(digest, Depth::Full);
            self.kept.insert(rank.id, (Arc::new(rank), activity));
        }
    }

    fn read_each<T: Send>(
        &self,
        ranks: &[RankId],
        depth: Depth,
        meter: &Meter,
        reduce: fn(Rank) -> T,
    ) -> Vec<T> {
        if !ranks.is_empty() {
            meter.begin(Stage::Events, ranks.iter().map(|&id| self.capture.bytes(id, depth)));
        }
        parallel::map(ranks, |&id| reduce(self.capture.read_rank(id, depth)))
    }

    fn kept_bytes(&self) -> u64 {
        self.kept.keys().map(|&id| self.capture.bytes(id, Depth::Full)).fold(0, u64::saturating_add)
    }

    fn read_counters(&mut self, meter: &Meter) {
        meter.resume(Stage::Counters, self.kept_bytes());
        for (rank, _) in self.kept.values_mut() {
            if let Some(rank) = Arc::get_mut(rank).filter(|rank| self.capture.has_pending_counters(rank)) {
                self.capture.read_counters(rank);
                self.digests.get_mut(rank.id).into_iter().for_each(|digest| digest.update_sources(rank));
            }
        }
    }

    /// The rank that computes longest among those with kernel data.
    fn choose_target(&mut self, selection: &Selection, meter: &Meter) -> Option<RankId> {
        if selection.rank.is_some() {
            return selection.rank;
        }
        let ranked = by_computing(self.digests.all(), selection);
        for &(id, _) in &ranked {
            if self.capture.has_events(id) {
                self.keep(&[id], meter);
            }
            if self.digests.get(id).is_some_and(|digest| digest.kernel_time.is_some()) {
                return Some(id);
            }
            self.kept.retain(|&kept, _| kept != id || ranked.len() == 1);
        }
        ranked.first().map(|&(id, _)| id)
    }

    /// Opens the ranks that the waiting points at, until it points at no new one. Returns the suspects.
    fn follow_waits(&mut self, selection: &Selection, meter: &Meter) -> Vec<RankId> {
        let mut rounds = 0;
        let suspects = loop {
            let job = JobFacts::new(self.digests.all(), &[], selection);
            let (wanted, suspects) = (job.ranks_worth_opening(), job.suspects());
            rounds += 1;
            if rounds > MOST_ROUNDS || !self.open_events(wanted, meter) {
                break suspects;
            }
        };
        suspects.into_iter().filter(|&id| self.capture.has_events(id)).take(MOST_SUSPECTS).collect()
    }

    fn check_usable(&self, survey: &Survey, selection: &Selection) -> Result<(), Error> {
        if self.digests.all().iter().all(Digest::is_empty) {
            let read = self.digests.all().iter().flat_map(|digest| &digest.files).chain(&self.capture.files);
            return Err(Error {
                files: file_uses(&survey.files, read),
                ..text!("error.nothing-usable").into()
            });
        }
        let steps: BTreeSet<_> =
            self.digests.all().iter().flat_map(|digest| &digest.steps).filter_map(|step| step.id).collect();
        match selection.step.filter(|step| !steps.contains(step)).map(|step| Value::Id(step.into())) {
            Some(step) if steps.is_empty() => Err(text!("error.no-steps", step = step).into()),
            Some(step) => {
                let steps = Value::Ranks(steps.into_iter().collect());
                Err(text!("error.no-such-step", step = step, steps = steps).into())
            }
            None => Ok(()),
        }
    }

    fn publish(
        &self,
        survey: &Survey,
        meter: &Meter,
        options: &Options,
        examined: &[RankId],
        bytes_ahead: u64,
    ) -> Vec<Lasting> {
        let Some(observer) = meter.observer.as_ref().filter(|observer| observer.wants_revision(bytes_ahead))
        else {
            return Vec::new();
        };
        meter.diagnosing();
        let (report, lasting) = self.report(survey, options, examined, Vec::new());
        observer.revision(&report);
        lasting
    }

    /// `known` is what an earlier report on the same ranks and selection returned, or nothing.
    fn report(
        &self,
        survey: &Survey,
        options: &Options,
        examined: &[RankId],
        known: Vec<Lasting>,
    ) -> (Report, Vec<Lasting>) {
        let (selection, mut known) = (selection(options), known.into_iter());
        let facts = |(rank, activity): &(Arc<Rank>, Activity)| {
            RankFacts::new(rank.clone(), activity.clone(), known.next().unwrap_or_default(), &selection)
        };
        let examined: Vec<RankFacts> =
            examined.iter().filter_map(|id| self.kept.get(id)).map(facts).collect();
        let mut job = JobFacts::new(self.digests.all(), &examined, &selection);
        let describe = |plan: &crate::import::CapturePlan| report::Capture {
            path: plan.path.clone(),
            rank_count: plan.rank_count(),
        };
        let intake = Intake {
            captures: survey.captures.iter().map(describe).collect(),
            capture: self.index,
            surveyed: &survey.files,
            advice: self.capture.advice.as_ref(),
            job_files: &self.capture.files,
            job_repairs: &self.capture.repairs,
            opened: self.digests.deepened().filter(|&id| self.capture.has_events(id)).collect(),
        };
        job.cut_files = intake.cut_files();
        let report = build(&job, diagnose(&job), intake).translated(options.language);
        drop(job);
        (report, examined.into_iter().map(|facts| facts.lasting).collect())
    }
}

fn selection(options: &Options) -> Selection {
    Selection {
        rank: options.rank,
        step: options.step,
        op_names: options.op_names.clone(),
        device: options.device.clone(),
        device_spec: options.device_spec.clone(),
    }
}
