//! Gives the files that describe a whole job to the capture that they were made from.

use super::captures::Group;
use super::unit::may_coincide;
use super::{exports, paths};
use crate::import::recognise::Found;
use crate::model::FileOutcome;

/// A tool's output folder lies inside the profile, beside it, or beside the folder that holds it.
const LEVELS_UP: usize = 3;

/// `groups` come best first. Measurements that fit none of them become a capture of their own.
pub(super) fn attach(files: Vec<Found>, groups: &mut Vec<Group>, statuses: &mut Vec<FileOutcome>) {
    let mut outputs = exports::units(files, statuses);
    // Measurements first, so that advice finds them; and of several outputs in one folder, the newest.
    outputs.sort_by(|a, b| {
        (!measures(&a.files), &a.home, b.path()).cmp(&(!measures(&b.files), &b.home, a.path()))
    });
    let mut places: Vec<String> = groups.iter().map(|group| group.path().to_owned()).collect();
    for output in outputs {
        let suits = |group: &Group| {
            let mut theirs = group.units.values().flat_map(|unit| &unit.files).chain(&group.job_files);
            let profiler = |file: &Found| file.format().producer.profiler;
            theirs.next().map(profiler) == output.files.first().map(profiler)
                && may_coincide(group.moment(), output.moment())
        };
        let lies_in = |at: usize, folder: &str| {
            paths::is_within(&places[at], folder)
                || !places[at].is_empty() && paths::is_within(folder, &places[at])
        };
        // Two sets of measurements in different folders, with no ranks to tie them, are of two runs.
        let can_join = |group: &Group| suits(group) && !(group.units.is_empty() && measures(&output.files));
        let nearest = paths::ancestors(&output.home).take(LEVELS_UP).find_map(|folder| {
            let near = (0..groups.len()).filter(|&at| lies_in(at, folder) && can_join(&groups[at]));
            let distance = |&at: &usize| Some(groups[at].moment()?.abs_diff(output.moment()?));
            near.min_by_key(|at| distance(at).unwrap_or(u64::MAX))
        });
        let rival = |group: &Group| {
            let same_format = |theirs: &&Found| output.has(theirs.format()) && !theirs.format().is_plural;
            group.job_files.iter().find(same_format).map(|file| file.path().to_owned())
        };
        match nearest.map(|at| (at, rival(&groups[at]))) {
            Some((at, None)) => groups[at].job_files.extend(output.files),
            Some((_, Some(rival))) if !measures(&output.files) => {
                statuses.extend(output.files.iter().map(|file| file.superseded(&rival)));
            }
            _ => {
                places.push(output.home);
                groups.push(Group { job_files: output.files, ..Group::default() });
            }
        }
    }
}

fn measures(files: &[Found]) -> bool {
    files.iter().any(|file| file.format().has_measurements())
}
