//! Turns many small reads into few large ones, reading further ahead while access stays sequential.

use std::io;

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

    pub(super) fn size(&self) -> u64 {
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
            None => self.load(position)?,
        }
        Ok(&self.blocks[self.blocks.len() - 1])
    }

    fn load(&mut self, position: u64) -> io::Result<()> {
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
        lengthen(&mut bytes, length);
        bytes.truncate(length);
        self.file.fill(start, &mut bytes)?;
        self.blocks.push(Block { start, bytes });
        Ok(())
    }
}

/// Adds zeros up to `length`. Built for size, as a browser's engine is, `Vec::resize` writes them one by one.
pub(super) fn lengthen(bytes: &mut Vec<u8>, length: usize) {
    static ZEROS: [u8; 1024] = [0; 1024];
    bytes.reserve(length.saturating_sub(bytes.len()));
    while bytes.len() < length {
        bytes.extend_from_slice(&ZEROS[..ZEROS.len().min(length - bytes.len())]);
    }
}
