//! What the readers of memory share: who asked for each allocation, and what it holds.

mod callers;
mod roles;

pub(super) use self::callers::Callers;
use crate::model::{Part, Rank};

/// No device has this much, so a larger size is damage.
const MOST_BYTES: u64 = 1 << 46;

pub(super) fn size(bytes: i64) -> Option<u64> {
    u64::try_from(bytes).ok().filter(|&bytes| bytes <= MOST_BYTES)
}

/// Needs the merged rank, with its idioms.
pub(super) fn label(rank: &mut Rank) {
    // A snapshot's call stacks have told all that host calls could.
    if !rank.origins.contains_key(&Part::MemorySnapshot) {
        callers::find_forced_releases(rank);
        callers::describe_sites(rank);
    }
    roles::assign(&mut rank.memory);
}
