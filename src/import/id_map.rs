//! A map from a profile's row ids, which come in runs of neighbours.

use rustc_hash::FxHashMap;

const PAGE: i64 = 16;
/// The list may have this many slots for each value, and `HEAD_START` more.
const SLOTS_PER_VALUE: usize = 8;
const HEAD_START: usize = 4096;

/// Ids that follow the first one closely index a list. The rest are hashed, with neighbours sharing an entry.
pub(super) struct IdMap<V> {
    first: i64,
    list: Vec<Option<V>>,
    count: usize,
    pages: FxHashMap<i64, [Option<V>; PAGE as usize]>,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { first: 0, list: Vec::new(), count: 0, pages: FxHashMap::default() }
    }
}

impl<V: Copy> IdMap<V> {
    #[inline]
    pub fn insert(&mut self, id: i64, value: V) {
        if self.count == 0 {
            self.first = id.wrapping_sub(HEAD_START as i64 / 2);
        }
        self.count += 1;
        match self.slot(id).filter(|&slot| slot < self.count * SLOTS_PER_VALUE + HEAD_START) {
            Some(slot) => {
                if slot >= self.list.len() {
                    self.list.resize(slot + 1, None);
                }
                self.list[slot] = Some(value);
            }
            None => {
                self.pages.entry(id.div_euclid(PAGE)).or_default()[id.rem_euclid(PAGE) as usize] = Some(value)
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, id: i64) -> Option<V> {
        match self.listed(id) {
            None if !self.pages.is_empty() => self.hashed(id),
            found => found,
        }
    }

    /// How many values were inserted, replaced ones included.
    pub fn len(&self) -> usize {
        self.count
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (i64, V)> + '_ {
        let listed = (0..)
            .zip(&self.list)
            .filter_map(|(slot, value)| Some((self.first.wrapping_add(slot), (*value)?)));
        let hashed = self.pages.iter().flat_map(|(page, values)| {
            (0..PAGE).zip(values).filter_map(move |(slot, value)| Some((page * PAGE + slot, (*value)?)))
        });
        listed.chain(hashed.filter(|&(id, _)| self.listed(id).is_none()))
    }

    #[inline(always)]
    fn slot(&self, id: i64) -> Option<usize> {
        usize::try_from(id.wrapping_sub(self.first)).ok()
    }

    #[inline(always)]
    fn listed(&self, id: i64) -> Option<V> {
        *self.list.get(self.slot(id)?)?
    }

    fn hashed(&self, id: i64) -> Option<V> {
        self.pages.get(&id.div_euclid(PAGE))?[id.rem_euclid(PAGE) as usize]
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
        let ids = [3, i64::MIN, i64::MAX, 100_000].into_iter().chain(-3000..20_000).chain([100_000, 7]);
        let entries: Vec<(i64, i32)> = ids.zip(0..).collect();
        let mut map = IdMap::default();
        map.extend(entries.clone());
        let expected: BTreeMap<i64, i32> = entries.into_iter().collect();
        assert!(expected.iter().all(|(&id, &value)| map.get(id) == Some(value)));
        assert_eq!(map.iter().collect::<BTreeMap<_, _>>(), expected);
        assert_eq!(map.get(100_001), None);
    }
}
