//! A map from a profile's row ids, which mostly follow each other closely.

use rustc_hash::FxHashMap;

/// The dense list may have this many slots for each value, and `HEAD_START` more.
const SLOTS_PER_VALUE: usize = 4;
const HEAD_START: usize = 4096;

/// Ids near the first one index a list, sparser ones that ascend are searched, and the rest are hashed. With
/// millions of ids, that takes a fraction of a hash map's memory.
pub(super) struct IdMap<V> {
    /// The id of the list's first slot.
    base: i64,
    count: usize,
    dense: Vec<Option<V>>,
    /// By slot.
    ascending: Vec<(u32, V)>,
    others: FxHashMap<i64, V>,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { base: 0, count: 0, dense: Vec::new(), ascending: Vec::new(), others: FxHashMap::default() }
    }
}

impl<V: Copy> IdMap<V> {
    pub fn reserve(&mut self, count: usize) {
        let _ = self.dense.try_reserve(count + HEAD_START);
    }

    pub fn insert(&mut self, id: i64, value: V) {
        if self.count == 0 {
            self.base = id.wrapping_sub(HEAD_START as i64 / 2);
        }
        self.count += 1;
        match self.slot(id).map(|slot| (slot, slot as usize)) {
            Some((_, place)) if place < self.count * SLOTS_PER_VALUE + HEAD_START => {
                self.dense.resize(self.dense.len().max(place + 1), None);
                self.dense[place] = Some(value);
            }
            Some((slot, _)) if self.ascending.last().is_none_or(|last| last.0 < slot) => {
                self.ascending.push((slot, value));
            }
            _ => drop(self.others.insert(id, value)),
        }
    }

    pub fn get(&self, id: i64) -> Option<V> {
        let searched = || {
            let place = self.ascending.binary_search_by_key(&self.slot(id)?, |entry| entry.0).ok()?;
            Some(self.ascending[place].1)
        };
        // In this order, a later value for an id hides an earlier one.
        let dense = self.slot(id).and_then(|slot| *self.dense.get(slot as usize)?);
        dense.or_else(|| self.others.get(&id).copied()).or_else(searched)
    }

    /// How many values were inserted, replaced ones included.
    pub fn len(&self) -> usize {
        self.count
    }

    /// In no particular order. An id may come twice.
    pub fn iter(&self) -> impl Iterator<Item = (i64, V)> + '_ {
        let slots = (0..self.dense.len() as u32).chain(self.ascending.iter().map(|entry| entry.0));
        slots
            .map(|slot| self.base.wrapping_add(slot.into()))
            .chain(self.others.keys().copied())
            .filter_map(|id| Some((id, self.get(id)?)))
    }

    fn slot(&self, id: i64) -> Option<u32> {
        u32::try_from(id.wrapping_sub(self.base)).ok()
    }
}

impl<V: Copy> Extend<(i64, V)> for IdMap<V> {
    fn extend<I: IntoIterator<Item = (i64, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(id, value)| self.insert(id, value));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_holds_what_a_plain_map_holds() {
        let ids = [3, i64::MIN, i64::MAX, 15_000, 100_000, 200_000]
            .into_iter()
            .chain(-3000..20_000)
            .chain([100_000, 7]);
        let entries: Vec<(i64, i32)> = ids.zip(0..).collect();
        let mut map = IdMap::default();
        map.extend(entries.clone());
        let expected: BTreeMap<i64, i32> = entries.into_iter().collect();
        assert!(expected.iter().all(|(&id, &value)| map.get(id) == Some(value)));
        assert_eq!(map.iter().collect::<BTreeMap<_, _>>(), expected);
        assert_eq!(map.get(100_001), None);
    }
}
