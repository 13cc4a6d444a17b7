//! Sorts recognised files into captures and ranks.
//!
//! Files of one rank's recording form a [`Unit`](unit::Unit). Units with different ranks that lie near each
//! other in the folder tree, and in time, form a capture. Job-wide files then join the capture beside them.

mod attachments;
mod captures;
mod duplicates;
mod exports;
mod job_files;
mod paths;
mod rank_units;
mod strays;
mod traces;
mod unit;
mod views;

use std::collections::BTreeSet;

pub(super) use self::duplicates::distinct_paths;
pub(crate) use self::duplicates::same_bytes;
pub(crate) use self::rank_units::{RankUnit, is_recognised, rank_units};
use super::format::Role;
use super::plan::CapturePlan;
use super::recognise::Found;
use crate::model::FileOutcome;

/// The captures, with the one to report first. Files that join none are accounted for in `statuses`.
pub(super) fn group(found: Vec<Found>, statuses: &mut Vec<FileOutcome>) -> Vec<CapturePlan> {
    let profilers: BTreeSet<_> = found.iter().map(|file| file.format().producer.profiler).collect();
    let of = |profiler, fits: fn(Role) -> bool| -> Vec<Found> {
        let own = found.iter().filter(|file| file.format().producer.profiler == profiler);
        own.filter(|file| fits(file.format().role)).cloned().collect()
    };
    let (mut groups, mut bare) = (Vec::new(), Vec::new());
    for &profiler in &profilers {
        let (folders, settings_only) = views::units(of(profiler, |role| role == Role::Folder), statuses);
        bare.extend(settings_only);
        let (traces, reports) = traces::units(
            of(profiler, |role| !matches!(role, Role::Folder | Role::Attachment | Role::Job)),
            statuses,
        );
        for units in [folders, traces, reports] {
            let (units, strays) = strays::set_apart(duplicates::distinct_units(units, statuses), statuses);
            groups.extend(captures::assemble(units));
            groups.extend(strays.into_iter().map(|unit| captures::alone(None, unit)));
        }
    }
    let attachments = found.iter().filter(|file| file.format().role == Role::Attachment).cloned().collect();
    let alone = attachments::attach(attachments, &mut groups);
    groups.extend(captures::assemble(duplicates::distinct_units(alone, statuses)));
    captures::sort_best_first(&mut groups);
    for &profiler in &profilers {
        job_files::attach(of(profiler, |role| role == Role::Job), &mut groups, statuses);
    }
    captures::sort_best_first(&mut groups);
    groups.into_iter().map(|group| group.into_plan(&bare)).collect()
}
