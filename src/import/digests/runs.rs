//! Sorts digests into runs, and joins each run with the full profiles of its ranks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::DigestFile;
use crate::import::plan::CapturePlan;
use crate::model::{FileOutcome, Usage};
use crate::text::{Value, text};

type Run = Vec<Arc<DigestFile>>;

/// A run that has no profile in `captures` becomes a capture of its own. The largest and then the latest comes first.
pub(in crate::import) fn join(
    digests: Run,
    captures: &mut Vec<CapturePlan>,
    statuses: &mut Vec<FileOutcome>,
) {
    let mut runs = runs(distinct(digests, statuses));
    runs.sort_by_key(|run| Reverse((run.len(), run[0].header.start)));
    // With nothing else to choose from, the ranks' first events settle it when they are read.
    let is_only = runs.len() == 1 && captures.len() == 1;
    let (mut joined, is_alone) = (Vec::new(), runs.len() == 1);
    for run in runs {
        let is_its = |plan: &CapturePlan| is_only || run.iter().any(|digest| plan.is_source_of(digest));
        let own = captures.iter().position(is_its).map(|place| captures.remove(place));
        let mut plan = own.unwrap_or_default();
        plan.path = path(&run, is_alone);
        let note = text!("intake.other-capture", capture = Value::path(&plan.path));
        statuses.extend(run.iter().map(|digest| digest.outcome(Usage::Skipped, note.clone())));
        plan.digests = run.into_iter().map(|digest| (digest.header.rank, digest)).collect();
        joined.push(plan);
    }
    captures.splice(0..0, joined);
}

/// A task that ran twice leaves the same rank of the same run twice.
fn distinct(digests: Run, statuses: &mut Vec<FileOutcome>) -> Run {
    let mut kept: BTreeMap<_, Arc<DigestFile>> = BTreeMap::new();
    for digest in digests {
        let header = &digest.header;
        let first = kept.entry((header.rank, header.start, header.profile_bytes)).or_insert(digest.clone());
        if first.path != digest.path {
            statuses.push(
                digest
                    .outcome(Usage::Skipped, text!("intake.duplicate", original = Value::path(&first.path))),
            );
        }
    }
    kept.into_values().collect()
}

/// Where a rank occurs twice, the folders part the runs if they can, and otherwise the longest pause between starts.
fn runs(mut digests: Run) -> Vec<Run> {
    digests.sort_by_key(|digest| digest.header.start);
    let (mut open, mut runs) = (vec![digests], Vec::new());
    while let Some(mut run) = open.pop() {
        if is_one_run(&run) {
            runs.extend((!run.is_empty()).then_some(run));
        } else if let Some(parts) = by_folder(&run) {
            runs.extend(parts);
        } else {
            let start = |place: usize| run[place].header.start.unwrap_or(0);
            let later = (1..run.len()).max_by_key(|&place| start(place).saturating_sub(start(place - 1)));
            open.extend([run.split_off(later.unwrap_or(1)), run]);
        }
    }
    runs
}

fn is_one_run(digests: &[Arc<DigestFile>]) -> bool {
    let mut ranks = BTreeSet::new();
    digests.iter().all(|digest| ranks.insert(digest.header.rank))
}

fn by_folder(digests: &[Arc<DigestFile>]) -> Option<Vec<Run>> {
    let (shared, mut parts) = (shared_folder(digests).len(), BTreeMap::<_, Run>::new());
    for digest in digests {
        let folder = digest.path[shared..].split_once('/').map(|(folder, _)| folder);
        parts.entry(folder).or_default().push(digest.clone());
    }
    parts.values().all(|part| is_one_run(part)).then(|| parts.into_values().collect())
}

/// Empty, or ending in `/`.
fn shared_folder(digests: &[Arc<DigestFile>]) -> &str {
    let first = digests.first().map_or("", |digest| &digest.path);
    let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    folders.find(|folder| digests.iter().all(|digest| digest.path.starts_with(folder))).unwrap_or_default()
}

/// A folder can hold several runs, and then each goes by its first rank's file.
fn path(run: &[Arc<DigestFile>], is_alone: bool) -> String {
    let folder = shared_folder(run).strip_suffix('/').filter(|_| is_alone);
    let first = run.iter().min_by_key(|digest| digest.header.rank).map(|digest| &*digest.path);
    folder.or(first).unwrap_or_default().to_owned()
}
