//! Joins the folders that hold different views of one rank.

use std::collections::BTreeMap;

use super::unit::{Unit, group_by, may_coincide};
use super::{exports, paths};
use crate::import::ascend::{KERNEL_DETAILS, PROFILER_INFO};
use crate::import::recognise::Found;
use crate::model::FileOutcome;
use crate::text::text;

/// The units with measurements, and those with settings only.
pub(super) fn units(files: Vec<Found>, statuses: &mut Vec<FileOutcome>) -> (Vec<Unit>, Vec<Unit>) {
    let mut homes = group_by(exports::units(files, statuses), |unit| unit.home.clone());
    join_nested_runs(&mut homes, statuses);
    // Deepest first, so that a rank's folder is whole before anything above is offered to it.
    for home in homes.keys().rev().cloned().collect::<Vec<_>>() {
        let mut units = homes.remove(&home).unwrap_or_default();
        let has_rivals = units.iter().filter(|unit| unit.has_measurements()).count() > 1;
        units.retain_mut(|unit| !join_only_match_below(unit, has_rivals, &mut homes));
        homes.insert(home, units);
    }
    let (units, bare): (Vec<Unit>, Vec<Unit>) =
        homes.into_values().flatten().partition(Unit::has_measurements);
    let settings = bare.iter().flat_map(|unit| &unit.files);
    statuses.extend(settings.map(|file| file.skipped(text!("intake.settings-only"))));
    (units, bare)
}

/// A framework's rank folder can keep the `PROF_*` export that it was made from.
fn join_nested_runs(homes: &mut BTreeMap<String, Vec<Unit>>, statuses: &mut Vec<FileOutcome>) {
    let is_framework = |unit: &Unit| {
        unit.has(&PROFILER_INFO)
            || unit.files.iter().any(|file| file.path().contains("ASCEND_PROFILER_OUTPUT"))
    };
    let runs: Vec<String> = homes.keys().rev().filter(|home| paths::is_msprof_run(home)).cloned().collect();
    for run in runs {
        if !matches!(homes.get(paths::parent(&run)).map(Vec::as_slice), Some([outer]) if is_framework(outer))
        {
            continue;
        }
        let nested = homes.remove(&run).unwrap_or_default();
        let Some(outer) = homes.get_mut(paths::parent(&run)).and_then(|units| units.first_mut()) else {
            continue;
        };
        for unit in nested {
            // The framework's own files know the steps and the host's calls, and the nested database does not.
            let is_covered = |file: &Found| {
                outer.has(file.format()) || file.source.is_event_database() && outer.has(&KERNEL_DETAILS)
            };
            let (covered, new): (Vec<Found>, Vec<Found>) = unit.files.into_iter().partition(is_covered);
            statuses.extend(covered.iter().map(|file| file.superseded(outer.path())));
            outer.absorb(new);
        }
    }
}

/// Covers a renamed output folder, and a file added on its own to a rank that lacks it.
fn join_only_match_below(unit: &mut Unit, has_rivals: bool, homes: &mut BTreeMap<String, Vec<Unit>>) -> bool {
    let prefix = if unit.home.is_empty() { String::new() } else { format!("{}/", unit.home) };
    let rank = unit.rank();
    let below = homes.range_mut(prefix.clone()..).take_while(|(home, _)| home.starts_with(&prefix));
    let mut matches =
        below.flat_map(|(_, units)| units).filter(|other| rank.zip(other.rank()).is_none_or(|(a, b)| a == b));
    let (Some(other), None) = (matches.next(), matches.next()) else { return false };
    let is_guess = has_rivals && rank.and(other.rank()).is_none();
    if is_guess || unit.overlaps(other) || !may_coincide(unit.moment(), other.moment()) {
        return false;
    }
    if paths::parent(&other.home) == unit.home && !unit.home.is_empty() && !unit.loose {
        other.home = unit.home.clone();
    }
    other.absorb(std::mem::take(&mut unit.files));
    true
}
