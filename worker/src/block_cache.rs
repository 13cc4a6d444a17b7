//! Remembers recent small reads.
//!
//! A read costs the browser a millisecond whatever its size, and the start of each of a cluster's thousands
//! of files is read several times: to recognise it, to place it and to parse it.

use std::collections::{BTreeMap, VecDeque};

const BUDGET_BYTES: usize = 24 << 20;

/// A file's index and an offset in it.
type Key = (usize, u64);

#[derive(Default)]
pub(crate) struct BlockCache {
    kept: BTreeMap<Key, Vec<u8>>,
    oldest_first: VecDeque<Key>,
    bytes: usize,
}

impl BlockCache {
    /// What is kept of `file` from `offset` on.
    pub(crate) fn get(&self, file: usize, offset: u64) -> Option<&[u8]> {
        let (&(_, start), block) = self.kept.range((file, 0)..=(file, offset)).next_back()?;
        block.get(usize::try_from(offset - start).ok()?..).filter(|rest| !rest.is_empty())
    }

    pub(crate) fn keep(&mut self, key: Key, block: Vec<u8>) {
        while self.bytes > BUDGET_BYTES
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self.kept.remove(&oldest).map_or(0, |block| block.len());
        }
        self.bytes += block.len();
        self.oldest_first.push_back(key);
        self.bytes -= self.kept.insert(key, block).map_or(0, |replaced| replaced.len());
    }
}
