//! Searching and sorting for events, which come nearly in order and are looked up nearly in order.

use std::cmp::Ordering;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Where the last search in a sorted list ended. It changes no answer, only how soon it is found.
#[derive(Debug, Default)]
pub(crate) struct Bookmark(AtomicUsize);

impl Bookmark {
    /// As `partition_point`, in time that grows with the distance from the last answer.
    #[inline(always)]
    pub fn seek(&self, length: usize, is_before: impl Fn(usize) -> bool) -> usize {
        let guess = self.0.load(Relaxed).min(length);
        let (mut low, mut high, mut stride) = (guess, guess, 1);
        while high < length && is_before(high) {
            (low, high, stride) = (high + 1, (high + stride).min(length), stride * 2);
        }
        while low <= guess && low > 0 && !is_before(low - 1) {
            (high, low, stride) = (low - 1, low.saturating_sub(stride), stride * 2);
        }
        while low < high {
            let middle = low + (high - low) / 2;
            if is_before(middle) { low = middle + 1 } else { high = middle }
        }
        self.0.store(low, Relaxed);
        low
    }
}

/// Stable sorts that share one implementation. The standard ones are compiled anew for each use, which came to a
/// tenth of what a browser downloads. They remain the choice for millions of items in real disorder.
pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let order = permutation(self.len(), &|a, b| compare(&self[a as usize], &self[b as usize]));
        rearrange(order, &mut |a, b| self.swap(a, b));
    }

    fn order_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let order = permutation(self.len(), &|a, b| keys[a as usize].cmp(&keys[b as usize]));
        rearrange(order, &mut |a, b| self.swap(a, b));
    }
}

/// The indices in sorted order; empty if they are so already.
#[inline(never)]
fn permutation(length: usize, compare: &dyn Fn(u32, u32) -> Ordering) -> Vec<u32> {
    if (1..length as u32).all(|index| compare(index - 1, index).is_le()) {
        return Vec::new();
    }
    let mut order: Vec<u32> = (0..length as u32).collect();
    sort_indices(&mut order, compare);
    order
}

/// Brings the item at `order[place]` to each place.
#[inline(never)]
fn rearrange(mut order: Vec<u32>, swap: &mut dyn FnMut(usize, usize)) {
    for first in 0..order.len() {
        let mut place = first;
        loop {
            let from = std::mem::replace(&mut order[place], place as u32) as usize;
            if from == first {
                break;
            }
            swap(place, from);
            place = from;
        }
    }
}

/// A stable sort that takes linear time while items are near their places.
pub(crate) fn sort_indices(indices: &mut [u32], compare: &dyn Fn(u32, u32) -> Ordering) {
    let mut moves_left = indices.len() * 2 + 256;
    for next in 1..indices.len() {
        let Some(left) = moves_left.checked_sub(sink(&mut indices[..=next], compare)) else {
            return indices.sort_by(|&a, &b| compare(a, b));
        };
        moves_left = left;
    }
}

/// Moves the last item back to its place among the sorted ones before it, and returns how far that was.
#[inline(never)]
fn sink(indices: &mut [u32], compare: &dyn Fn(u32, u32) -> Ordering) -> usize {
    let mut place = indices.len() - 1;
    while place > 0 && compare(indices[place - 1], indices[place]).is_gt() {
        indices.swap(place - 1, place);
        place -= 1;
    }
    indices.len() - 1 - place
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_from_anywhere_ends_at_the_partition_point() {
        for (point, last) in (0..=40).flat_map(|point| (0..45).map(move |last| (point, last))) {
            assert_eq!(Bookmark(last.into()).seek(40, |index| index < point), point, "from {last}");
        }
    }

    #[test]
    fn sorting_is_stable_in_slight_and_in_great_disorder() {
        for key in [|index: u32| (index ^ 3) / 2, |index: u32| index * 7919 % 100] {
            let (mut sorted, mut expected): (Vec<u32>, Vec<u32>) =
                (0..1000).map(|index| (index, index)).unzip();
            sort_indices(&mut sorted, &|a, b| key(a).cmp(&key(b)));
            let mut moved = expected.clone();
            moved.order_by_key(|&index| key(index));
            expected.sort_by_key(|&index| key(index));
            assert_eq!(moved, expected);
            assert_eq!(sorted, expected);
        }
    }
}
