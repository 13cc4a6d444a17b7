//! An input with its captures: checks a selection, has the ranks read, and reports on them.

use std::sync::Arc;

use super::diagnose::diagnose;
use super::meter::Meter;
use super::reading::Reading;
use super::request;
use super::store::RankStore;
use crate::analysis::digest::Digest;
use crate::analysis::peaks::Peaks;
use crate::api::{Error, Options};
use crate::import::{CapturePlan, Depth, Survey};
use crate::model::{FileOutcome, Usage};
use crate::report::build::{Intake, file_uses};
use crate::report::{Capture, Report};
use crate::rules::Planner;
use crate::text::{Value, text};

/// One capture of an input. A copy shares what has been read.
#[derive(Clone)]
pub(super) struct Profile {
    pub survey: Arc<Survey>,
    pub store: Arc<RankStore>,
    /// For the latest selection.
    pub planner: Option<Arc<Planner>>,
    meter: Arc<Meter>,
}

impl Profile {
    pub fn open(survey: Survey, meter: Arc<Meter>, options: &Options) -> Result<(Self, Report), Error> {
        let index = options.capture.unwrap_or(0);
        let store = RankStore::new(index, plan_of(&survey, index)?.clone());
        Self { survey: Arc::new(survey), store, planner: None, meter }.select(options)
    }

    /// The capture that `options` name, and the report on it.
    pub fn select(&self, options: &Options) -> Result<(Self, Report), Error> {
        let (mut profile, index) = (self.clone(), options.capture.unwrap_or(0));
        if index != self.store.index {
            profile.store = RankStore::new(index, plan_of(&self.survey, index)?.clone());
        }
        let (report, planner) = profile.report(options)?;
        Ok((Self { planner: planner.map(Arc::new), ..profile }, report))
    }

    fn report(&self, options: &Options) -> Result<(Report, Option<Planner>), Error> {
        let (selection, capture) = (request::selection(options)?, self.store.capture());
        Peaks::requested(&selection)?;
        // Only reading shows whether a file holds several ranks.
        let mut reading = Reading::start(&self.store, &self.meter, &selection);
        let ids = self.store.rank_ids();
        if let Some(rank) = selection.rank.filter(|rank| !ids.contains(rank)) {
            return Err(
                text!("error.no-such-rank", rank = Value::Rank(rank), ranks = Value::Ranks(ids)).into()
            );
        }
        let report = |reading: &Reading| {
            self.meter.diagnosing();
            let intake = self.intake(reading.opened(), options);
            let (report, planner) = diagnose(&reading.ranks(), reading.selection(), intake);
            (report.translated(options.language), planner)
        };
        let revise = |reading: &Reading, bytes_ahead| {
            if let Some(observer) = self.meter.observer.as_ref().filter(|one| one.wants_revision(bytes_ahead))
            {
                observer.revision(&report(reading).0);
            }
        };
        self.check_usable(reading.digests())?;
        let has_profiles = self.store.digested.ids().next().is_none();
        // Ranks that share a file have all been read by now.
        let has_unread = has_profiles && ids.len() > 1 && ids.len() == capture.planned_ids().len();
        if has_unread && request::selected(options).is_none() && options.step.is_none() {
            // The target is read in full, and seldom fewer than two other ranks.
            let largest = ids.iter().map(|&id| capture.bytes(id, Depth::Full)).max().unwrap_or(0);
            revise(&reading, largest.saturating_mul(3));
        }
        reading.examine(options)?;
        if has_profiles && reading.lacks_counters() {
            // Counters are about half of a database.
            revise(&reading, reading.examined_bytes() / 2);
        }
        reading.add_counters();
        reading.add_examinations();
        Ok(report(&reading))
    }

    fn check_usable(&self, digests: &[Arc<Digest>]) -> Result<(), Error> {
        if digests.iter().all(|digest| digest.is_empty()) {
            let read = digests.iter().flat_map(|digest| &digest.files).chain(&self.store.capture().files);
            return Err(Error {
                files: file_uses(&self.survey.files, read),
                ..text!("error.nothing-usable").into()
            });
        }
        Ok(())
    }

    /// The digests of the ranks whose profiles are here.
    fn superseded(&self) -> Vec<FileOutcome> {
        let digests = self.store.plan().digests.iter().filter(|(id, _)| !self.store.digested.has(**id));
        digests.map(|(_, file)| file.outcome(Usage::Skipped, text!("digest.superseded"))).collect()
    }

    fn intake(&self, opened: Vec<u32>, options: &Options) -> Intake<'_> {
        let describe =
            |plan: &CapturePlan| Capture { path: plan.path.clone(), rank_count: plan.rank_count() };
        let capture = self.store.capture();
        let mut captures: Vec<Capture> = self.survey.captures.iter().map(describe).collect();
        captures[self.store.index].rank_count += capture.rank_ids().len() - capture.planned_ids().len();
        Intake {
            captures,
            capture: self.store.index,
            surveyed: &self.survey.files,
            advice: capture.advice.as_ref(),
            job_files: &capture.files,
            job_repairs: &capture.repairs,
            opened,
            digested: self.store.digested.ids().collect(),
            superseded: self.superseded(),
            step: options.step.filter(|_| options.steps.is_none()),
            selected: request::selected(options),
        }
    }
}

pub(super) fn plan_of(survey: &Survey, index: usize) -> Result<&CapturePlan, Error> {
    survey.captures.get(index).ok_or_else(|| match survey.captures.len() {
        0 => Error { files: file_uses(&survey.files, []), ..text!("error.nothing-usable").into() },
        count => text!("error.no-such-capture", index = Value::Id(index as i64), count = count).into(),
    })
}
