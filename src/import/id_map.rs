//! A map from a profile's row ids, which come in runs of neighbours.

use rustc_hash::FxHashMap;

const PAGE: i64 = 8;

/// Neighbouring ids share an entry. With millions of them that is a third of the memory, and few cache misses.
pub(super) struct IdMap<V> {
    pages: FxHashMap<i64, [Option<V>; PAGE as usize]>,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { pages: FxHashMap::default() }
    }
}

impl<V: Copy> IdMap<V> {
    #[inline]
    pub fn insert(&mut self, id: i64, value: V) {
        self.pages.entry(id.div_euclid(PAGE)).or_default()[id.rem_euclid(PAGE) as usize] = Some(value);
    }

    #[inline]
    pub fn get(&self, id: i64) -> Option<V> {
        self.pages.get(&id.div_euclid(PAGE))?[id.rem_euclid(PAGE) as usize]
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (i64, V)> + '_ {
        self.pages.iter().flat_map(|(page, values)| {
            (0..PAGE).zip(values).filter_map(move |(slot, value)| Some((page * PAGE + slot, (*value)?)))
        })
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
        let ids = [i64::MIN, i64::MAX, 100_000].into_iter().chain(-20..20).chain([100_000, 7]);
        let entries: Vec<(i64, i32)> = ids.zip(0..).collect();
        let mut map = IdMap::default();
        map.extend(entries.clone());
        let expected: BTreeMap<i64, i32> = entries.into_iter().collect();
        assert!(expected.iter().all(|(&id, &value)| map.get(id) == Some(value)));
        assert_eq!(map.iter().collect::<BTreeMap<_, _>>(), expected);
        assert_eq!(map.get(100_001), None);
    }
}
