//! Turns many small reads into few large ones, reading further ahead while access stays sequential.

use std::io::{self, Read, Seek, SeekFrom};

use super::InputFile;
use super::limits::BLOCK_BYTES;

const FIRST_BLOCK_BYTES: usize = 64 << 10;

pub(super) struct BlockCache {
    file: InputFile,
    /// The most recently used block is last.
    blocks: Vec<Block>,
    capacity: usize,
}

struct Block {
    start: u64,
    bytes: Vec<u8>,
}

impl Block {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl BlockCache {
    pub(super) fn new(file: InputFile, capacity: usize) -> Self {
        Self { file, blocks: Vec::new(), capacity }
    }

    fn size(&self) -> u64 {
        self.file.size()
    }

    /// Fills `buffer` from `offset`, stopping short only at the end of the file.
    pub(super) fn read(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && offset.saturating_add(filled as u64) < self.size() {
            let position = offset + filled as u64;
            let block = self.block_at(position)?;
            let available = &block.bytes[(position - block.start) as usize..];
            let count = available.len().min(buffer.len() - filled);
            buffer[filled..filled + count].copy_from_slice(&available[..count]);
            filled += count;
        }
        Ok(filled)
    }

    fn block_at(&mut self, position: u64) -> io::Result<&Block> {
        match self.blocks.iter().rposition(|block| (block.start..block.end()).contains(&position)) {
            Some(index) => self.blocks[index..].rotate_left(1),
            None => {
                let mut next = self.scan_before(position).unwrap_or(position);
                while next <= position {
                    next = self.load(next)?;
                }
            }
        }
        Ok(&self.blocks[self.blocks.len() - 1])
    }

    /// Where a scan stands, if `position` is a little ahead of it. A table's inner page comes after the leaves that
    /// it lists, so these are wanted next, and a browser reads them far sooner in order than on the way back.
    fn scan_before(&self, position: u64) -> Option<u64> {
        let reach = (self.capacity / 2 * BLOCK_BYTES) as u64;
        let scanned =
            self.blocks.iter().filter(|block| block.bytes.len() == BLOCK_BYTES && block.end() <= position);
        scanned.map(Block::end).max().filter(|&end| position - end < reach)
    }

    /// Returns where the new block ends.
    fn load(&mut self, position: u64) -> io::Result<u64> {
        let start = position - position % FIRST_BLOCK_BYTES as u64;
        // A short hop forward counts as sequential, since tables written together share their pages.
        let continued = self
            .blocks
            .iter()
            .filter(|block| start.checked_sub(block.end()).is_some_and(|gap| gap <= block.bytes.len() as u64))
            .map(|block| block.bytes.len())
            .max();
        let length = continued.map_or(FIRST_BLOCK_BYTES, |length| (length * 4).min(BLOCK_BYTES));
        let mut bytes =
            if self.blocks.len() < self.capacity { Vec::new() } else { self.blocks.remove(0).bytes };
        let length = (self.size() - start).min(length as u64) as usize;
        bytes.resize(length, 0);
        self.file.fill(start, &mut bytes)?;
        self.blocks.push(Block { start, bytes });
        Ok(start + length as u64)
    }
}

/// `Read` and `Seek` over a file, for crates that make many small reads.
pub(super) struct FileCursor {
    cache: BlockCache,
    offset: u64,
}

impl FileCursor {
    pub(super) fn new(file: &InputFile) -> Self {
        Self { cache: BlockCache::new(file.clone(), 2), offset: 0 }
    }

    pub(super) fn position(&self) -> u64 {
        self.offset
    }
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.cache.read(self.offset, buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for FileCursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => self.cache.size().checked_add_signed(delta),
            SeekFrom::Current(delta) => self.offset.checked_add_signed(delta),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;

    #[test]
    fn a_scan_that_looks_ahead_reads_each_byte_about_once() {
        const PAGE: u64 = 4096;
        let (pages, fetched) = (10_000, Arc::new(AtomicU64::new(0)));
        let bytes = (0..pages).flat_map(|page: u64| page.to_le_bytes().repeat(PAGE as usize / 8)).collect();
        let counter = fetched.clone();
        let file = InputFile::from_bytes("t", bytes)
            .watched(Arc::new(move |count| _ = counter.fetch_add(count, Ordering::Relaxed)));
        let mut cache = BlockCache::new(file, 8);
        for page in
            (0..pages).step_by(400).flat_map(|first| [first + 399].into_iter().chain(first..first + 399))
        {
            let mut word = [0; 8];
            cache.read(page * PAGE, &mut word).unwrap();
            assert_eq!(u64::from_le_bytes(word), page);
        }
        assert!(fetched.load(Ordering::Relaxed) < pages * PAGE * 21 / 20, "{fetched:?}");
    }
}
