//! Sorts recognised files into captures and ranks.
//!
//! Files of one rank's recording form a [`Unit`]. Units with different ranks that lie near each other in the
//! folder tree, and in time, form a capture. Job-wide files then join the capture beside them.

mod captures;
mod duplicates;
mod exports;
mod gpu;
mod job_files;
mod paths;
mod rank_units;
mod unit;
mod views;

pub(super) use self::duplicates::distinct_paths;
pub(crate) use self::rank_units::{RankUnit, is_recognised, rank_units};
use self::unit::Unit;
use super::CapturePlan;
use super::format::Family;
use super::recognise::Found;
use crate::model::FileFate;

/// The captures, with the one to report first. Files that join none are accounted for in `fates`.
pub(super) fn group(found: Vec<Found>, fates: &mut Vec<FileFate>) -> Vec<CapturePlan> {
    let of =
        |family| found.iter().filter(|file| file.format().family() == family).cloned().collect::<Vec<_>>();
    let (ascend, bare) = views::ascend_units(of(Family::AscendRank), fates);
    let (traces, reports) =
        gpu::units(of(Family::GpuTrace), of(Family::GraphCapture), of(Family::GpuReport), fates);
    let mut groups = Vec::new();
    for units in [ascend, traces, reports] {
        groups.extend(captures::assemble(duplicates::distinct_units(units, fates)));
    }
    captures::sort_by_worth(&mut groups);
    job_files::attach(of(Family::AscendJob), Family::AscendRank, &mut groups, fates);
    job_files::attach(of(Family::GpuJob), Family::GpuTrace, &mut groups, fates);
    captures::sort_by_worth(&mut groups);
    groups.into_iter().map(|group| group.into_plan(&bare)).collect()
}
