//! Loose files that could belong to more than one rank. They are never assigned by a guess.

use super::paths;
use super::unit::{Unit, may_coincide};
use crate::import::status;
use crate::model::FileOutcome;
use crate::text::{Value, text};

/// Without a bound, each of thousands of loose files would be held against all the others.
const MOST_NEIGHBOURS: usize = 64;
const MOST_NAMED: usize = 4;

/// Says of each such file which others it could belong with. Returns the units that may join a capture, and
/// the strays without events, which would pass for ranks there.
pub(super) fn set_apart(mut units: Vec<Unit>, statuses: &mut Vec<FileOutcome>) -> (Vec<Unit>, Vec<Unit>) {
    units.sort_by(|a, b| a.home.cmp(&b.home));
    let mut is_apart = Vec::new();
    for unit in &units {
        let owners = possible_owners(unit, &units);
        is_apart.push(!owners.is_empty() && !unit.has_events());
        if !owners.is_empty() {
            let named = owners.iter().take(MOST_NAMED).map(|owner| Value::path(owner.path()));
            let note = text!("intake.ambiguous-rank", others = named.collect::<Vec<_>>());
            statuses.extend(unit.files.iter().map(|file| status::failed(&file.source.file, note.clone())));
        }
    }
    let mut is_apart = is_apart.into_iter();
    units.into_iter().partition(|_| is_apart.next() == Some(false))
}

/// The units beside or below `unit` that lack its files, unless nothing about it is in doubt.
fn possible_owners<'a>(unit: &Unit, units: &'a [Unit]) -> Vec<&'a Unit> {
    if unit.stated_rank().is_some() {
        return Vec::new();
    }
    let from_home = units[units.partition_point(|other| other.home < unit.home)..].iter();
    let near = from_home.take_while(|other| other.home.starts_with(&unit.home)).take(MOST_NEIGHBOURS);
    let near = near.filter(|other| !std::ptr::eq(*other, unit) && paths::is_within(&other.home, &unit.home));
    let (alike, mut owners): (Vec<&Unit>, Vec<&Unit>) = near.partition(|other| unit.overlaps(other));
    // Events stand as a capture of their own, so they are in doubt only beside other events.
    owners.retain(|other| {
        (!unit.has_events() || other.has_events() && other.home == unit.home)
            && may_coincide(unit.moment(), other.moment())
            && unit.rank().zip(other.rank()).is_none_or(|(own, theirs)| own == theirs)
    });
    let has_rival = alike.iter().any(|other| other.home == unit.home && other.stated_rank().is_none());
    if owners.len() > 1 || has_rival { owners } else { Vec::new() }
}
