//! Lists tar archives, plain or gzipped.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use super::inflate::Inflated;
use super::{Entry, Listing, member_path};
use crate::source::limits::{BLOCK_BYTES, MIB};
use crate::source::{InputFile, ReadAt, SourceError};

/// Going back into a compressed archive costs a megabyte of inflating, so small members stay in memory.
const SMALL_MEMBER_BYTES: u64 = 128 << 10;
const SMALL_MEMBERS_BYTES: u64 = 64 * MIB as u64;

pub(super) fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar "))
}

pub(super) fn list(file: &InputFile) -> Listing {
    let mut listing = Listing::default();
    let mut archive = tar::Archive::new(file.cursor());
    let walk = |entries: tar::Entries<'_, _>| {
        for entry in entries {
            let entry = entry?;
            let member = slice(file, file, &entry, entry.size());
            let whole = member.size() == entry.size();
            if entry.header().entry_type().is_file() && !listing.push(Entry::File(member)) {
                break;
            }
            if !whole {
                return Err(SourceError::Truncated.into());
            }
        }
        Ok(())
    };
    if let Err(error) = archive.entries_with_seek().and_then(walk) {
        listing.stopped = Some(cause(error));
    }
    listing
}

/// Inflates the whole archive once, leaving checkpoints for the later reads of its members.
pub(super) fn list_compressed(file: &InputFile, inflated: Inflated) -> Listing {
    let inflated = Arc::new(inflated);
    let unpacked = InputFile::new(file.path(), inflated.clone());
    let mut archive =
        tar::Archive::new(BufReader::with_capacity(BLOCK_BYTES, Forward { inflated, offset: 0 }));
    let (mut listing, mut memory) = (Listing::default(), SMALL_MEMBERS_BYTES);
    let walk = |entries: tar::Entries<'_, _>| {
        for entry in entries {
            let mut entry = entry?;
            if !entry.header().entry_type().is_file() {
                continue;
            }
            let kept = entry.size() <= SMALL_MEMBER_BYTES.min(memory);
            let (mut bytes, mut size) = (Vec::new(), 0);
            let outcome = drain(&mut entry, |chunk| {
                size += chunk.len() as u64;
                bytes.extend_from_slice(if kept { chunk } else { &[] });
            });
            memory -= bytes.len() as u64;
            let member = match kept {
                true => file.member(member_path(file, &entry.path_bytes()), Arc::new(bytes), size),
                false => slice(file, &unpacked, &entry, size),
            };
            let outcome = outcome.map_err(SourceError::from);
            if matches!(outcome, Ok(()) | Err(SourceError::Truncated)) && !listing.push(Entry::File(member)) {
                break;
            }
            outcome?;
            if size < entry.size() {
                return Err(SourceError::Truncated.into());
            }
        }
        Ok(())
    };
    if let Err(error) = archive.entries().and_then(walk) {
        listing.stopped = Some(cause(error));
    }
    listing
}

fn drain(reader: &mut impl Read, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    let mut chunk = [0; 16 << 10];
    loop {
        match reader.read(&mut chunk)? {
            0 => return Ok(()),
            count => each(&chunk[..count]),
        }
    }
}

fn slice(archive: &InputFile, bytes: &InputFile, entry: &tar::Entry<'_, impl Read>, size: u64) -> InputFile {
    let path = member_path(archive, &entry.path_bytes());
    archive.member(path, bytes.slice(entry.raw_file_position(), size), size)
}

/// The tar crate's own errors are all of the kind `Other`, which the system's never are.
fn cause(error: io::Error) -> SourceError {
    let is_ours = error.get_ref().is_some_and(|inner| inner.is::<SourceError>());
    if error.kind() == io::ErrorKind::Other && !is_ours { SourceError::CorruptArchive } else { error.into() }
}

struct Forward {
    inflated: Arc<Inflated>,
    offset: u64,
}

impl Read for Forward {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.inflated.size() {
            return Err(SourceError::Bomb.into());
        }
        let count = self.inflated.read_at(self.offset, buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}
