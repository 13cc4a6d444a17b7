//! Gives each memory snapshot to the recording of its rank, where there is just one nearby.

use super::captures::Group;
use super::paths;
use super::unit::Unit;
use crate::import::recognise::Found;

/// Its own folder and two above: a job can write `traces/step_10/` beside `snapshots/step_10/`.
const NEAR: usize = 3;

/// Returns the files that join none, each as a unit.
pub(super) fn attach(files: Vec<Found>, groups: &mut [Group]) -> Vec<Unit> {
    let mut alone = Vec::new();
    // Of a rank's several snapshots, the last by name is likely the latest.
    for file in files.into_iter().rev() {
        let own = Unit::new(paths::parent(file.path()), true, vec![file.clone()]);
        match owner(&own, groups).filter(|unit| !unit.has(file.format())) {
            Some(unit) => unit.absorb([Found { clues: Default::default(), ..file }]),
            None => alone.push(own),
        }
    }
    alone
}

fn owner<'a>(file: &Unit, groups: &'a mut [Group]) -> Option<&'a mut Unit> {
    let is_in = |unit: &Unit, folder: &str| unit.has_events() && paths::is_within(&unit.home, folder);
    let holds_any =
        |folder: &&str| groups.iter().flat_map(|group| group.units.values()).any(|unit| is_in(unit, folder));
    let (folder, rank) = (paths::ancestors(&file.home).take(NEAR).find(holds_any)?, file.rank());
    let units = groups.iter_mut().flat_map(|group| &mut group.units);
    let mut fitting =
        units.filter(|(own, unit)| is_in(unit, folder) && rank.zip(**own).is_none_or(|(a, b)| a == b));
    let (_, only) = fitting.next()?;
    fitting.next().is_none().then_some(only)
}
