//! Groups traces with their companions and with the reports made from them.

use std::collections::BTreeMap;

use super::unit::{Unit, group_by};
use super::{exports, paths};
use crate::import::format::Role;
use crate::import::readers::formats;
use crate::import::recognise::{Found, trailing_rank};
use crate::model::{FileOutcome, Profiler};

/// The traces among one profiler's files, and the reports that have no trace beside them.
pub(super) fn units(mut files: Vec<Found>, statuses: &mut Vec<FileOutcome>) -> (Vec<Unit>, Vec<Unit>) {
    let reports: Vec<Found> = files.extract_if(.., |file| file.format().role == Role::Report).collect();
    let (mut traces, mut companions): (Vec<Found>, Vec<Found>) =
        files.into_iter().partition(|file| file.format().role == Role::Trace);
    if traces.is_empty() {
        traces.extend(companions.drain(..).filter_map(as_trace));
    }
    drop_second_copies(&mut traces, statuses);
    if traces.len() > 1 {
        let may_trail = |trace: &Found| {
            trace.clues.rank.is_none() && trace.format().producer.profiler == Profiler::Kineto
        };
        for trace in traces.iter_mut().filter(|trace| may_trail(trace)) {
            trailing_rank(&trace.source.file, &mut trace.clues);
        }
    }
    let folder = |trace: &Found| paths::parent(trace.path()).to_owned();
    let traces = traces.into_iter().map(|trace| Unit::new(&folder(&trace), true, vec![trace]));
    let mut by_folder = group_by(traces.collect(), |unit| unit.home.clone());
    companions.into_iter().for_each(|file| add_companion(file, &mut by_folder));
    let reports = exports::units(reports, statuses).into_iter();
    let alone = reports.filter_map(|report| add_report(report, &mut by_folder, statuses)).collect();
    (by_folder.into_values().flatten().collect(), alone)
}

fn drop_second_copies(traces: &mut Vec<Found>, statuses: &mut Vec<FileOutcome>) {
    let is_copy = |trace: &Found| (trace.format().is_second_copy)(paths::last_part(trace.path()));
    let firsts = traces.iter().filter(|trace| !is_copy(trace));
    let firsts =
        BTreeMap::from_iter(firsts.map(|it| (paths::parent(it.path()).to_owned(), it.path().to_owned())));
    traces.retain(|trace| {
        let first = firsts.get(paths::parent(trace.path())).filter(|_| is_copy(trace));
        statuses.extend(first.map(|first| trace.superseded(first)));
        first.is_none()
    });
}

/// A companion that is a trace itself, and has none to serve.
fn as_trace(mut file: Found) -> Option<Found> {
    let Role::Companion { folder: Some(_) } = file.format().role else { return None };
    let profiler = file.format().producer.profiler;
    file.source.format =
        formats().find(|other| other.role == Role::Trace && other.producer.profiler == profiler)?;
    Some(file)
}

/// Gives the file to the traces of its rank in the nearest folder that has traces, or anywhere below that.
fn add_companion(file: Found, by_folder: &mut BTreeMap<String, Vec<Unit>>) {
    let holds_traces = |folder: &&str| by_folder.keys().any(|other| paths::is_within(other, folder));
    let folder = paths::ancestors(paths::parent(file.path())).find(holds_traces).unwrap_or_default();
    let near = by_folder.iter_mut().filter(|(other, _)| paths::is_within(other, folder));
    let mut traces: Vec<&mut Unit> = near.flat_map(|(_, units)| units).collect();
    // Every rank captures the same graphs, so often only one of them records that.
    if traces.iter().any(|trace| trace.files[0].clues.rank == file.clues.rank) && file.clues.rank > Some(0) {
        traces.retain(|trace| trace.files[0].clues.rank == file.clues.rank);
    }
    let file = Found { clues: Default::default(), ..file };
    traces.into_iter().for_each(|trace| trace.absorb([file.clone()]));
}

/// A report at or just below the folder of a single trace is a view of it. Any other is handed back.
fn add_report(
    report: Unit,
    by_folder: &mut BTreeMap<String, Vec<Unit>>,
    statuses: &mut Vec<FileOutcome>,
) -> Option<Unit> {
    let folder = paths::ancestors(&report.home).take(2).find(|folder| by_folder.contains_key(*folder));
    let Some([trace]) = folder.and_then(|folder| by_folder.get_mut(folder)).map(Vec::as_mut_slice) else {
        return Some(report);
    };
    if trace.files.iter().any(|file| file.format().role == Role::Report) {
        statuses.extend(report.files.iter().map(|file| file.superseded(trace.path())));
    } else {
        trace.absorb(report.files);
    }
    None
}
