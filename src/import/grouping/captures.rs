//! Joins ranks into captures, from the deepest folders up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::paths;
use super::unit::{Unit, group_by, may_coincide};
use crate::import::format::Read;
use crate::import::plan::CapturePlan;
use crate::import::recognise::{Found, names};
use crate::model::{Nanos, RankId};

/// One launcher starts the profilers of its devices within this time.
const STARTED_TOGETHER_SECONDS: u64 = 20;

/// A capture in the making.
#[derive(Default)]
pub(super) struct Group {
    /// A unit that has no rank stands alone, under `None`.
    pub units: BTreeMap<Option<RankId>, Unit>,
    pub job_files: Vec<Found>,
}

impl Group {
    pub fn moment(&self) -> Option<Nanos> {
        let of_job = || self.job_files.iter().find_map(|file| file.clues.moment);
        self.units.values().find_map(Unit::moment).or_else(of_job)
    }

    fn world_size(&self) -> Option<u32> {
        self.units.values().next().and_then(Unit::world_size)
    }

    pub fn path(&self) -> &str {
        match self.units.len() {
            0 => paths::common_folder(self.job_files.iter().map(Found::path)),
            _ => paths::common_folder(self.units.values().map(Unit::path)),
        }
    }

    fn can_take(&self, other: &Self) -> bool {
        !self.units.contains_key(&None)
            && other.units.keys().all(|rank| rank.is_some() && !self.units.contains_key(rank))
            && self.world_size().zip(other.world_size()).is_none_or(|(a, b)| a == b)
    }

    /// `bare` are rank folders without data. Those that lie beside this capture's are its missing ranks.
    pub fn into_plan(self, bare: &[Unit]) -> CapturePlan {
        let parents: BTreeSet<&str> = self.units.values().map(|unit| paths::parent(&unit.home)).collect();
        let beside = bare.iter().filter(|unit| parents.contains(paths::parent(&unit.home)));
        let unexported =
            beside.filter(|unit| may_coincide(unit.moment(), self.moment())).filter_map(Unit::rank).collect();
        let path = self.path().to_owned();
        let first = self.units.values().next().map(|unit| unit.path().to_owned()).unwrap_or_default();
        let sources = |files: Vec<Found>| files.into_iter().map(|file| file.source).collect::<Vec<_>>();
        let mut job = sources(self.job_files);
        job.sort_by(|a, b| (a.format, a.file.path()).cmp(&(b.format, b.file.path())));
        let folders =
            self.units.iter().map(|(rank, unit)| (rank.unwrap_or(0), unit.path().to_owned())).collect();
        let ranks =
            self.units.into_iter().map(|(rank, unit)| (rank.unwrap_or(0), sources(unit.files))).collect();
        CapturePlan {
            path: if path.is_empty() { first } else { path },
            ranks,
            folders,
            unexported,
            job,
            ..CapturePlan::default()
        }
    }
}

/// Events before summaries, then more ranks, then the newer.
pub(super) fn sort_best_first(groups: &mut [Group]) {
    groups.sort_by_cached_key(|group| {
        let has_events = group.units.values().any(Unit::has_events);
        let is_data = |file: &Found| matches!(file.format().read, Read::Job(_)) && !file.format().is_settings;
        let has_job_data = group.job_files.iter().any(is_data);
        let is_ranked = !group.units.contains_key(&None);
        let worth = (has_events, group.units.len(), has_job_data, is_ranked, group.moment());
        (Reverse(worth), group.path().to_owned())
    });
}

pub(super) fn assemble(units: Vec<Unit>) -> Vec<Group> {
    // By depth, so that the last entry is always a folder with nothing left below it.
    let key = |folder: &str| (paths::ancestors(folder).count(), folder.to_owned());
    let siblings = group_by(units, |unit| key(unit.parent()));
    let mut folders: BTreeMap<_, _> =
        siblings.into_iter().map(|(folder, units)| (folder, join_siblings(units))).collect();
    while let Some(((_, folder), groups)) = folders.pop_last() {
        let groups = join_cousins(groups);
        if folder.is_empty() {
            return groups;
        }
        folders.entry(key(paths::parent(&folder))).or_default().extend(groups);
    }
    Vec::new()
}

pub(super) fn alone(rank: Option<RankId>, unit: Unit) -> Group {
    Group { units: BTreeMap::from([(rank, unit)]), job_files: Vec::new() }
}

/// Ranks side by side in one folder. A rank that is there several times was recorded several times.
fn join_siblings(mut units: Vec<Unit>) -> Vec<Group> {
    units.sort_by_cached_key(|unit| (unit.moment(), unit.path().to_owned()));
    let (ranked, unranked): (Vec<Unit>, Vec<Unit>) =
        units.into_iter().partition(|unit| unit.rank().is_some());
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    ranked.iter().for_each(|unit| *counts.entry(unit.rank()).or_default() += 1);
    // Counting does not depend on clocks, but goes wrong when a rank lacks one of the recordings.
    let is_even = counts.values().collect::<BTreeSet<&usize>>().len() == 1;
    let by_time = !is_even && ranked.iter().all(|unit| unit.moment().is_some());
    let mut groups: Vec<Group> = Vec::new();
    let mut next_place: BTreeMap<_, usize> = BTreeMap::new();
    for unit in ranked {
        let (rank, single) = (unit.rank(), alone(unit.rank(), unit));
        let from = if by_time {
            groups.len().saturating_sub(1)
        } else {
            next_place.get(&rank).copied().unwrap_or(0)
        };
        let place = (from..groups.len()).find(|&at| groups[at].can_take(&single));
        match place {
            Some(at) => groups[at].units.extend(single.units),
            None => groups.push(single),
        }
        next_place.insert(rank, place.map_or(groups.len(), |at| at + 1));
    }
    groups.extend(number_devices(unranked));
    groups
}

/// Runs without rank numbers are one job if they ran at once on different devices, which then number them.
fn number_devices(mut units: Vec<Unit>) -> Vec<Group> {
    let devices: Option<BTreeSet<_>> = units.iter().map(Unit::device).collect();
    let within =
        |times: Option<Vec<i64>>, most| times.map(|all| all.iter().all(|it| it.abs_diff(all[0]) <= most));
    // Exports of 2023 count time from the host's boot, so the names of their files and folders must tell.
    let started = |unit: &Unit| names::stamp(&unit.home).filter(|_| paths::is_msprof_run(&unit.home));
    let is_one_run =
        |unit: &Unit| unit.home == units[0].home && names::device(unit.files[0].path()).is_some();
    let at_once = overlap(&units)
        .or_else(|| {
            within(units.iter().map(Unit::moment).collect(), STARTED_TOGETHER_SECONDS * 1_000_000_000)
        })
        .or_else(|| within(units.iter().map(started).collect(), STARTED_TOGETHER_SECONDS))
        .unwrap_or_else(|| units.iter().all(is_one_run));
    if units.len() < 2 || !at_once || devices.is_none_or(|devices| devices.len() < units.len()) {
        return units.into_iter().map(|unit| alone(None, unit)).collect();
    }
    units.sort_by_key(|unit| unit.device().cloned());
    let mut next: RankId = 0;
    let numbered = |unit: Unit| {
        let first = next;
        next = next.saturating_add(unit.files[0].clues.rank_count.unwrap_or(1).max(1));
        (Some(first), unit)
    };
    vec![Group { units: units.into_iter().map(numbered).collect(), job_files: Vec::new() }]
}

/// Whether there was a moment at which all of them ran, if each says when it ended.
fn overlap(units: &[Unit]) -> Option<bool> {
    let ends: Vec<Nanos> = units.iter().map(|unit| unit.files[0].clues.until).collect::<Option<_>>()?;
    Some(units.iter().filter_map(Unit::moment).max()? < ends.into_iter().min()?)
}

/// Groups from different folders, such as one for each host. Where any rank repeats, only known times join them.
fn join_cousins(mut groups: Vec<Group>) -> Vec<Group> {
    let ranks = || groups.iter().flat_map(|group| group.units.keys().flatten());
    let repeats = ranks().collect::<BTreeSet<&u32>>().len() < ranks().count();
    groups.sort_by_cached_key(|group| (group.moment(), group.path().to_owned()));
    let mut joined: Vec<Group> = Vec::new();
    for group in groups {
        let fits = |last: &&mut Group| {
            let times = (last.moment(), group.moment());
            last.can_take(&group)
                && may_coincide(times.0, times.1)
                && (!repeats || times.0.and(times.1).is_some())
        };
        match joined.last_mut().filter(fits) {
            Some(last) => last.units.extend(group.units),
            None => joined.push(group),
        }
    }
    joined
}
