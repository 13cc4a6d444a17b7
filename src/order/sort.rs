//! Sorting that takes little code, and little time for events, which come nearly in order.

use std::cmp::Ordering;

/// Stable sorts that share one implementation. The standard ones are compiled anew for each use, which came to a
/// tenth of what a browser downloads. They remain the choice for millions of items in real disorder.
pub trait Order<T> {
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

/// Fills an ordered set or map.
pub(crate) trait InsertAll: Iterator + Sized {
    /// As `collect`, which for a B-tree brings a standard sort of its own.
    fn insert_all<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> InsertAll for I {}

#[cfg(test)]
mod tests {
    use super::*;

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
