//! Spreads ranks over the machine's cores: by threads, or in a browser by workers that hand back digests.

use super::meter::Meter;
use super::store::{Detail, RankStore};
use crate::import::Depth;
use crate::model::RankId;

/// A rank that a helper read is parsed again if it comes to be examined, and up to four are.
const FEWEST_SHARED_RANKS: usize = 6;
/// Less is read in the time that a helper takes to start.
const FEWEST_SHARED_BYTES: u64 = 8 << 20;
/// Each helper holds a whole rank, which can take four times the size of a gzipped trace.
const LARGEST_SHARED_RANK_BYTES: u64 = 128 << 20;

/// Has the observer's helpers, if it has any, take part in reading the events of these ranks.
pub(super) fn share(ids: &[RankId], store: &RankStore, meter: &Meter) {
    let bytes = |id| store.capture().bytes(id, Depth::Full);
    let stays = |id| store.is_pinned(id) || store.digested.has(id) || store.capture().is_further(id);
    let can_go = |&id: &RankId| !stays(id) && bytes(id) <= LARGEST_SHARED_RANK_BYTES;
    let ids: Vec<RankId> = ids.iter().copied().filter(can_go).collect();
    let pays = ids.len() >= FEWEST_SHARED_RANKS
        && ids.iter().map(|&id| bytes(id)).sum::<u64>() >= FEWEST_SHARED_BYTES;
    let Some(observer) = meter.observer.as_ref().filter(|_| pays) else { return };
    observer.share_ranks(store.index, &ids, &mut |id, json| match json
        .and_then(|json| serde_json::from_str(&json).ok())
    {
        Some(digest) => {
            store.insert(digest);
            meter.advance(bytes(id));
        }
        None => drop(store.digest(id, Detail::Events)),
    });
}

/// `work` applied to each item, with the results in the items' order.
#[cfg(not(target_arch = "wasm32"))]
pub(super) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::{panic, thread};

    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len());
    if threads <= 1 {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_items = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.map_while(|place| Some((place, work(items.get(place)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(take_items)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|e| panic::resume_unwind(e)))
            .collect()
    });
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(target_arch = "wasm32")]
pub(super) fn map<T, R>(items: &[T], work: impl Fn(&T) -> R) -> Vec<R> {
    items.iter().map(work).collect()
}
