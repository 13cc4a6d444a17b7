//! One capture, read as lazily as the evidence allows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::meter::Meter;
use super::parallel;
use crate::analysis::digest::Digest;
use crate::analysis::job::JobFacts;
use crate::analysis::peaks::Peaks;
use crate::analysis::rank_facts::RankFacts;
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
    /// By rank.
    pub digests: Vec<Digest>,
    /// Ranks whose digests rest on their events.
    opened: BTreeSet<RankId>,
    /// The target and the suspects, read in full.
    pub kept: BTreeMap<RankId, Arc<Rank>>,
}

impl Loaded {
    pub fn read(index: usize, capture: Capture, meter: &Meter) -> Self {
        let ids = capture.rank_ids();
        meter.begin(Stage::Summaries, ids.iter().map(|&id| capture.bytes(id, Depth::Summary)));
        let digests = parallel::map(&ids, |&id| Digest::of(&capture.read_rank(id, Depth::Summary)));
        Self { index, capture, digests, opened: BTreeSet::new(), kept: BTreeMap::new() }
    }

    pub fn diagnose(&mut self, survey: &Survey, meter: &Meter, options: &Options) -> Result<Report, Error> {
        let selection = selection(options);
        Peaks::requested(&selection)?;
        if let Some(rank) = selection.rank.filter(|&rank| self.place(rank).is_none()) {
            let ranks = Value::Ranks(self.capture.rank_ids());
            return Err(text!("error.no-such-rank", rank = Value::Rank(rank), ranks = ranks).into());
        }
        // These are examined in any case, so a first, shallower reading would be wasted.
        let only_rank = self.digests.first().filter(|_| self.digests.len() == 1).map(|digest| digest.id);
        self.keep(selection.rank.or(only_rank).as_slice(), meter);
        let bare =
            self.digests.iter().filter(|digest| digest.needs_events()).map(|digest| digest.id).collect();
        self.open_events(bare, meter);
        self.check_usable(survey, &selection)?;
        if only_rank.is_none() {
            self.publish(survey, meter, options, &[]);
        }
        let mut examined: Vec<RankId> = self.choose_target(&selection, meter).into_iter().collect();
        examined.extend(
            self.follow_waits(&selection, meter)
                .into_iter()
                .filter(|id| !examined.contains(id))
                .collect::<Vec<_>>(),
        );
        self.kept.retain(|id, _| examined.contains(id));
        self.keep(&examined, meter);
        if self.kept.values().any(|rank| self.capture.has_pending_counters(rank)) {
            self.publish(survey, meter, options, &examined);
            self.read_counters(meter);
        }
        Ok(self.report(survey, options, &examined))
    }

    /// A rank with all its events: a kept one, or else read now and left to the caller.
    pub fn full_rank(&self, id: RankId) -> Arc<Rank> {
        self.kept.get(&id).cloned().unwrap_or_else(|| Arc::new(self.capture.read_rank(id, Depth::Full)))
    }

    fn place(&self, rank: RankId) -> Option<usize> {
        self.digests.binary_search_by_key(&rank, |digest| digest.id).ok()
    }

    fn replace(&mut self, digest: Digest) {
        if self.capture.has_events(digest.id) {
            self.opened.insert(digest.id);
        }
        if let Some(place) = self.place(digest.id) {
            self.digests[place] = digest;
        }
    }

    /// Rebuilds digests from events. Returns whether any of `ranks` was new.
    fn open_events(&mut self, mut ranks: Vec<RankId>, meter: &Meter) -> bool {
        ranks.sort_unstable();
        ranks.dedup();
        ranks.retain(|&id| !self.opened.contains(&id) && self.capture.has_events(id));
        if ranks.is_empty() {
            return false;
        }
        meter.begin(Stage::Events, ranks.iter().map(|&id| self.capture.bytes(id, Depth::Device)));
        for digest in parallel::map(&ranks, |&id| Digest::of(&self.capture.read_rank(id, Depth::Device))) {
            self.replace(digest);
        }
        true
    }

    fn keep(&mut self, ranks: &[RankId], meter: &Meter) {
        let new: Vec<RankId> = ranks.iter().copied().filter(|id| !self.kept.contains_key(id)).collect();
        if new.is_empty() {
            return;
        }
        meter.begin(Stage::Events, new.iter().map(|&id| self.capture.bytes(id, Depth::Full)));
        for rank in parallel::map(&new, |&id| self.capture.read_rank(id, Depth::Full)) {
            self.replace(Digest::of(&rank));
            self.kept.insert(rank.id, Arc::new(rank));
        }
    }

    fn read_counters(&mut self, meter: &Meter) {
        meter.begin(Stage::Counters, self.kept.keys().map(|&id| self.capture.bytes(id, Depth::Full)));
        let mut digests = Vec::new();
        for rank in self.kept.values_mut().filter_map(Arc::get_mut) {
            if self.capture.has_pending_counters(rank) {
                self.capture.read_counters(rank);
                digests.push(Digest::of(rank));
            }
        }
        digests.into_iter().for_each(|digest| self.replace(digest));
    }

    /// The rank that computes longest among those with kernel data.
    fn choose_target(&mut self, selection: &Selection, meter: &Meter) -> Option<RankId> {
        if selection.rank.is_some() {
            return selection.rank;
        }
        let ranked = by_computing(&self.digests, selection);
        let has_kernels =
            |loaded: &Self, id| loaded.place(id).is_some_and(|at| loaded.digests[at].kernel_time.is_some());
        for &(id, _) in &ranked {
            if self.capture.has_events(id) {
                self.keep(&[id], meter);
            }
            if has_kernels(self, id) {
                return Some(id);
            }
            self.kept.retain(|&kept, _| kept != id || ranked.len() == 1);
        }
        ranked.first().map(|&(id, _)| id)
    }

    /// Opens the ranks that the waiting points at, until it points at no new one. Returns the suspects.
    fn follow_waits(&mut self, selection: &Selection, meter: &Meter) -> Vec<RankId> {
        for _ in 0..MOST_ROUNDS {
            let wanted = JobFacts::new(&self.digests, &[], selection).ranks_worth_opening();
            if !self.open_events(wanted, meter) {
                break;
            }
        }
        let suspects = JobFacts::new(&self.digests, &[], selection).suspects();
        suspects.into_iter().filter(|&id| self.capture.has_events(id)).take(MOST_SUSPECTS).collect()
    }

    fn check_usable(&self, survey: &Survey, selection: &Selection) -> Result<(), Error> {
        if self.digests.iter().all(Digest::is_empty) {
            let read = self.digests.iter().flat_map(|digest| &digest.files).chain(&self.capture.files);
            return Err(Error {
                files: file_uses(&survey.files, read),
                ..text!("error.nothing-usable").into()
            });
        }
        let steps: BTreeSet<_> =
            self.digests.iter().flat_map(|digest| &digest.steps).filter_map(|step| step.id).collect();
        match selection.step.filter(|step| !steps.contains(step)).map(|step| Value::Id(step.into())) {
            Some(step) if steps.is_empty() => Err(text!("error.no-steps", step = step).into()),
            Some(step) => {
                let steps = Value::Ranks(steps.into_iter().collect());
                Err(text!("error.no-such-step", step = step, steps = steps).into())
            }
            None => Ok(()),
        }
    }

    fn publish(&self, survey: &Survey, meter: &Meter, options: &Options, examined: &[RankId]) {
        if let Some(observer) = &meter.observer {
            observer.revision(&self.report(survey, options, examined));
        }
    }

    fn report(&self, survey: &Survey, options: &Options, examined: &[RankId]) -> Report {
        let selection = selection(options);
        let ranks = examined.iter().filter_map(|id| self.kept.get(id));
        let examined: Vec<RankFacts> = ranks.map(|rank| RankFacts::new(rank.clone(), &selection)).collect();
        let job = JobFacts::new(&self.digests, &examined, &selection);
        let describe = |plan: &crate::import::CapturePlan| report::Capture {
            path: plan.path.clone(),
            rank_count: plan.rank_count(),
        };
        let intake = Intake {
            captures: survey.captures.iter().map(describe).collect(),
            capture: self.index,
            surveyed: &survey.files,
            job_files: &self.capture.files,
            job_repairs: &self.capture.repairs,
            opened: self.opened.iter().copied().collect(),
        };
        build(&job, diagnose(&job), intake).translated(options.language)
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
