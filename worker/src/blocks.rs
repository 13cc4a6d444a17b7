//! Remembers recent small reads.
//!
//! A read costs the browser a millisecond whatever its size, and the start of each of a cluster's thousands
//! of files is read several times: to recognise it, to place it and to parse it.

use std::collections::{HashMap, VecDeque};
use std::io;

pub(crate) const BLOCK_BYTES: u64 = 256 << 10;
const BUDGET_BYTES: usize = 48 << 20;

/// A file's index and an offset in it.
type Key = (usize, u64);

#[derive(Default)]
pub(crate) struct Blocks {
    kept: HashMap<Key, Vec<u8>>,
    oldest_first: VecDeque<Key>,
    bytes: usize,
}

impl Blocks {
    pub(crate) fn get(&mut self, key: Key, read: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<&[u8]> {
        if !self.kept.contains_key(&key) {
            while self.bytes > BUDGET_BYTES
                && let Some(oldest) = self.oldest_first.pop_front()
            {
                self.bytes -= self.kept.remove(&oldest).map_or(0, |block| block.len());
            }
            let block = read()?;
            self.bytes += block.len();
            self.oldest_first.push_back(key);
            self.kept.insert(key, block);
        }
        Ok(&self.kept[&key])
    }
}
