//! A map from a profile's row ids, which mostly count up from near zero.

use rustc_hash::FxHashMap;

/// Ids below this, or below this many times the entries so far, index an array.
const ALWAYS_DENSE: usize = 1 << 16;
const SLOTS_PER_ENTRY: usize = 8;

/// With millions of ids an array is a fifth the size of a hash table, and is read in order.
pub(super) struct IdMap<V> {
    dense: Vec<Option<V>>,
    sparse: FxHashMap<i64, V>,
    inserted: usize,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default(), inserted: 0 }
    }
}

impl<V: Copy> IdMap<V> {
    pub fn insert(&mut self, id: i64, value: V) {
        self.inserted += 1;
        let reach = ALWAYS_DENSE.saturating_add(self.inserted.saturating_mul(SLOTS_PER_ENTRY));
        let Some(index) = usize::try_from(id).ok().filter(|&index| index < reach) else {
            self.sparse.insert(id, value);
            return;
        };
        if self.dense.len() <= index {
            self.dense.resize(index + 1, None);
        }
        self.dense[index] = Some(value);
        if !self.sparse.is_empty() {
            self.sparse.remove(&id);
        }
    }

    #[inline]
    pub fn get(&self, id: i64) -> Option<V> {
        let dense = usize::try_from(id).ok().and_then(|index| *self.dense.get(index)?);
        dense.or_else(|| self.sparse.get(&id).copied())
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (i64, V)> + '_ {
        let dense = (0..).zip(&self.dense).filter_map(|(id, value)| Some((id, (*value)?)));
        dense.chain(self.sparse.iter().map(|(&id, &value)| (id, value)))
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
    fn the_last_value_stands_wherever_an_id_is_kept() {
        // 100,000 is out of the array's reach at first, and within it the second time.
        let ids = [100_000, -1, i64::MAX].into_iter().chain(0..10_000).chain([100_000, 7]);
        let entries: Vec<(i64, i32)> = ids.zip(0..).collect();
        let mut map = IdMap::default();
        map.extend(entries.clone());
        let expected: BTreeMap<i64, i32> = entries.into_iter().collect();
        assert!(expected.iter().all(|(&id, &value)| map.get(id) == Some(value)));
        assert_eq!(map.iter().count(), expected.len());
        assert_eq!(map.get(50_000), None);
    }
}
