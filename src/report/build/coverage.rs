//! Builds the account of what was read.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::job::JobFacts;
use crate::model::{self, FileOutcome, RankId, Repairs, Usage};
use crate::report::{Capture, Coverage, FileStatus, FileUse, Level, Platform, Repair, Selected};
use crate::text::text;

/// What the engine knows about the input beyond the ranks' digests.
pub(crate) struct Intake<'a> {
    pub captures: Vec<Capture>,
    pub capture: usize,
    /// Every file, as it stands if nothing reads it.
    pub surveyed: &'a [FileOutcome],
    pub job_files: &'a [FileOutcome],
    pub job_repairs: &'a Repairs,
    /// The ranks whose digests were made from events.
    pub opened: Vec<RankId>,
    /// The ranks that are known by their digests alone, ascending, and the digests that a profile replaces.
    pub digested: Vec<RankId>,
    pub superseded: Vec<FileOutcome>,
    pub step: Option<u32>,
    pub selected: Option<Selected>,
    pub advice: Option<&'a model::Advice>,
}

impl Intake<'_> {
    /// Archives and job-wide files that could be read only in part.
    pub fn cut_files(&self) -> Vec<FileOutcome> {
        let files = self.surveyed.iter().chain(self.job_files);
        files.filter(|file| file.usage == Usage::Partial).cloned().collect()
    }
}

pub(super) fn coverage(job: &JobFacts, intake: Intake) -> Coverage {
    let setups = || job.digests.iter().map(|digest| &digest.setup);
    let steps: BTreeSet<_> =
        job.digests.iter().flat_map(|digest| digest.steps.listed()).filter_map(|step| step.id).collect();
    let hosts: BTreeSet<_> = setups().filter_map(|setup| setup.host_name.clone()).collect();
    let read =
        job.digests.iter().flat_map(|digest| &digest.files).chain(intake.job_files).chain(&intake.superseded);
    Coverage {
        platform: job.hardware().map(|hardware| match hardware {
            model::Hardware::Ascend => Platform::Ascend,
            model::Hardware::Gpu => Platform::Gpu,
        }),
        device: setups().find_map(|setup| setup.device.name.clone()),
        hosts: Some(hosts.into_iter().collect()),
        level: setups().filter_map(|setup| setup.level).min().map(|level| match level {
            model::Level::Zero => Level::Level0,
            model::Level::One => Level::Level1,
            model::Level::Two => Level::Level2,
        }),
        ranks: job.digests.iter().map(|digest| digest.id).collect(),
        missing_ranks: job.cluster.missing.clone(),
        opened_ranks: intake.opened,
        digested_ranks: intake.digested,
        worth_fetching: Vec::new(),
        steps: steps.into_iter().collect(),
        captures: intake.captures,
        capture: intake.capture,
        files: file_uses(intake.surveyed, read),
        repairs: repairs(job.digests.iter().map(|digest| &digest.repairs).chain([intake.job_repairs])),
    }
}

/// One entry per file, by path: the gravest account of reading it, or else the survey's.
pub(crate) fn file_uses<'a>(
    surveyed: &'a [FileOutcome],
    read: impl IntoIterator<Item = &'a FileOutcome>,
) -> Vec<FileUse> {
    let mut gravest: BTreeMap<&str, &FileOutcome> = BTreeMap::new();
    for outcome in read {
        let kept = gravest.entry(&outcome.path).or_insert(outcome);
        if outcome.usage > kept.usage {
            *kept = outcome;
        }
    }
    for outcome in surveyed {
        gravest.entry(&outcome.path).or_insert(outcome);
    }
    let file_use = |outcome: &FileOutcome| FileUse {
        path: outcome.path.clone(),
        status: match outcome.usage {
            Usage::Used | Usage::Partial => FileStatus::Used,
            Usage::Skipped => FileStatus::Skipped,
            Usage::Failed => FileStatus::Failed,
        },
        partial: outcome.usage == Usage::Partial,
        note: outcome.note.text.clone(),
        message: outcome.note.clone(),
    };
    gravest.into_values().map(file_use).collect()
}

fn repairs<'a>(all: impl Iterator<Item = &'a Repairs>) -> Vec<Repair> {
    let mut summed = Repairs::default();
    all.for_each(|repairs| summed.add_all(repairs));
    let repair = |(kind, count): (&str, u64)| {
        let message = text!(format!("repair.{kind}"), count = count);
        Repair { kind: kind.to_owned(), count, note: message.text.clone(), message }
    };
    summed.iter().filter(|(kind, _)| *kind != Repairs::DEPENDENT_LAUNCH).map(repair).collect()
}
