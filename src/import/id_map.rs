//! A map from a profile's row ids, which mostly come in order and are looked up in order.

use rustc_hash::FxHashMap;

/// The dense list may have this many slots for each value, and `HEAD_START` more.
const SLOTS_PER_VALUE: usize = 4;
const HEAD_START: usize = 4096;

/// Ids that follow the first one closely index a list, sparser ones that ascend are searched, and the rest
/// are hashed. With millions of ids, that is a third of a hash map's memory and few cache misses.
pub(super) struct IdMap<V> {
    /// Ids are kept as their distance from this, where that fits.
    base: i64,
    count: usize,
    dense: Vec<Option<V>>,
    ascending: Vec<(u32, V)>,
    others: FxHashMap<i64, V>,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { base: 0, count: 0, dense: Vec::new(), ascending: Vec::new(), others: FxHashMap::default() }
    }
}

impl<V: Copy> IdMap<V> {
    /// Makes room for ids without gaps.
    pub fn reserve_dense(&mut self, count: usize) {
        let _ = self.dense.try_reserve(count + HEAD_START);
    }

    /// Makes room for ids that ascend with large gaps.
    pub fn reserve_sparse(&mut self, count: usize) {
        let _ = self.ascending.try_reserve(count);
    }

    pub fn insert(&mut self, id: i64, value: V) {
        if self.count == 0 {
            self.base = id.wrapping_sub(HEAD_START as i64 / 2);
        }
        self.count += 1;
        match self.distance(id) {
            Some(distance) if (distance as usize) < self.count * SLOTS_PER_VALUE + HEAD_START => {
                if distance as usize >= self.dense.len() {
                    self.dense.resize(distance as usize + 64, None);
                }
                self.dense[distance as usize] = Some(value);
            }
            Some(distance) if self.ascending.last().is_none_or(|last| last.0 < distance) => {
                self.ascending.push((distance, value))
            }
            _ => drop(self.others.insert(id, value)),
        }
    }

    pub fn get(&self, id: i64) -> Option<V> {
        match self.in_dense(id) {
            None if !(self.ascending.is_empty() && self.others.is_empty()) => self.in_sparse(id),
            found => found,
        }
    }

    /// How many values were inserted, replaced ones included.
    pub fn len(&self) -> usize {
        self.count
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (i64, V)> + '_ {
        let id = |distance: u32| self.base.wrapping_add(distance.into());
        let dense =
            (0..).zip(&self.dense).filter_map(move |(distance, value)| Some((id(distance), (*value)?)));
        let ascending = self.ascending.iter().map(move |&(distance, value)| (id(distance), value));
        let sparse = ascending
            .filter(|(id, _)| !self.others.contains_key(id))
            .chain(self.others.iter().map(|(&id, &value)| (id, value)));
        dense.chain(sparse.filter(|&(id, _)| self.in_dense(id).is_none()))
    }

    fn distance(&self, id: i64) -> Option<u32> {
        u32::try_from(id.wrapping_sub(self.base)).ok()
    }

    fn in_dense(&self, id: i64) -> Option<V> {
        *self.dense.get(self.distance(id)? as usize)?
    }

    fn in_sparse(&self, id: i64) -> Option<V> {
        if let Some(&value) = self.others.get(&id) {
            return Some(value);
        }
        let distance = self.distance(id)?;
        let place = self.ascending.partition_point(|entry| entry.0 < distance);
        self.ascending.get(place).filter(|found| found.0 == distance).map(|found| found.1)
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
        assert_eq!(map.iter().count(), expected.len());
        assert_eq!(map.iter().collect::<BTreeMap<_, _>>(), expected);
        assert_eq!(map.get(100_001), None);
    }
}
