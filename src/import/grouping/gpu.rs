//! Groups GPU traces with their graph captures and with the reports made from them.

use std::collections::BTreeMap;

use super::{Unit, exports, paths};
use crate::import::fate;
use crate::import::format::Format;
use crate::import::recognise::{Found, look_for_rank};
use crate::model::FileFate;
use crate::text::{Value, text};

/// The traces, and the reports that have no trace beside them.
pub(super) fn units(
    mut traces: Vec<Found>,
    graph_files: Vec<Found>,
    reports: Vec<Found>,
    fates: &mut Vec<FileFate>,
) -> (Vec<Unit>, Vec<Unit>) {
    let (graph_files, mut spare): (Vec<Found>, Vec<Found>) =
        graph_files.into_iter().partition(|_| !traces.is_empty());
    spare.retain(|file| file.format() == Format::GraphCaptureTrace);
    spare.iter_mut().for_each(|file| file.source.format = Format::KinetoTrace);
    traces.extend(spare);
    if traces.len() > 1 {
        traces.iter_mut().filter(|trace| trace.clues.rank.is_none()).for_each(look_for_rank);
    }
    let mut by_folder: BTreeMap<String, Vec<Unit>> = BTreeMap::new();
    for trace in traces {
        let folder = paths::parent(trace.path()).to_owned();
        let unit = Unit::new(&folder, true, vec![trace]);
        by_folder.entry(folder).or_default().push(unit);
    }
    graph_files.into_iter().for_each(|file| add_graph_file(file, &mut by_folder));
    let mut alone = Vec::new();
    for (home, files) in exports::by_home(reports) {
        for report in exports::split(&home, files, fates) {
            alone.extend(add_report(report, &mut by_folder, fates));
        }
    }
    (by_folder.into_values().flatten().collect(), alone)
}

/// Gives the file to the traces of its rank in the nearest folder that has traces, or anywhere below that.
fn add_graph_file(file: Found, by_folder: &mut BTreeMap<String, Vec<Unit>>) {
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
    fates: &mut Vec<FileFate>,
) -> Option<Unit> {
    let folder = paths::ancestors(&report.home).take(2).find(|folder| by_folder.contains_key(*folder));
    let Some([trace]) = folder.and_then(|folder| by_folder.get_mut(folder)).map(Vec::as_mut_slice) else {
        return Some(report);
    };
    if trace.files.iter().any(|file| file.format() >= Format::TraceLensWorkbook) {
        let note = text!("intake.same-data", other = Value::path(trace.path()));
        fates.extend(report.files.iter().map(|file| fate::skipped(&file.source.file, note.clone())));
    } else {
        trace.absorb(report.files);
    }
    None
}
