//! Lists zip archives, including those cut off before their directory.

use std::io;
use std::sync::{Arc, OnceLock};

use zip::{CompressionMethod, ZipArchive};

use super::inflate::Inflated;
use super::{Entry, Listing, ZIP_MAGIC, member_path};
use crate::source::{InputFile, ReadAt, SourceError};

const WORKBOOK_PART: &[u8] = b"xl/workbook.xml";
const LOCAL_HEADER_BYTES: usize = 30;

/// None for a workbook, which is a zip too but is read as one file.
pub(super) fn list(file: &InputFile) -> Result<Option<Listing>, SourceError> {
    let archive = match ZipArchive::new(file.cursor()) {
        // A directory found further in belongs to a zip stored inside this one.
        Ok(archive) if archive.offset() == 0 => archive,
        _ => return salvage(file).map(Some),
    };
    if archive.file_names_raw().any(|name| name == WORKBOOK_PART) {
        return Ok(None);
    }
    let mut listing = Listing::default();
    for index in 0..archive.len() {
        let Ok(entry) = archive.by_index_data(index) else {
            listing.stopped = Some(SourceError::CorruptArchive);
            break;
        };
        if entry.is_dir() || entry.is_symlink() {
            continue;
        }
        let path = member_path(file, entry.name_raw());
        let (header_start, size) = (entry.header_start(), entry.compressed_size().min(file.size()));
        let packed =
            Arc::new(MemberData { archive: file.clone(), header_start, size, data: OnceLock::new() });
        let member = match entry.compression() {
            _ if entry.encrypted() => Entry::Failed { path, error: SourceError::Encrypted },
            CompressionMethod::STORE => Entry::File(file.member(path, packed, entry.compressed_size())),
            CompressionMethod::DEFLATE => {
                let inflated = Inflated::raw(InputFile::new("", packed), entry.size(), Some(entry.crc32()));
                Entry::File(file.member(path, Arc::new(inflated), entry.compressed_size()))
            }
            _ => Entry::Failed { path, error: SourceError::UnsupportedCompression },
        };
        if !listing.push(member) {
            break;
        }
    }
    Ok(Some(listing))
}

/// A member's stored bytes. Finding them takes a read, which most of the raw files in an archive never need.
struct MemberData {
    archive: InputFile,
    header_start: u64,
    size: u64,
    data: OnceLock<Result<Arc<dyn ReadAt>, SourceError>>,
}

impl ReadAt for MemberData {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let data = self.data.get_or_init(|| {
            let header =
                LocalHeader::read(&self.archive, self.header_start)?.ok_or(SourceError::CorruptArchive)?;
            let data = self.archive.slice(header.data_start, self.size);
            if data.size() < self.size { Err(SourceError::CorruptArchive) } else { Ok(data) }
        });
        data.clone()?.read_at(offset, buffer)
    }
}

/// Walks from one member's header to the next, as far as the bytes go.
fn salvage(file: &InputFile) -> Result<Listing, SourceError> {
    let (mut listing, mut next) = (Listing::default(), Some(0));
    let mut allowance = file.unpacked_limit();
    while let Some(header) = next.map(|offset| LocalHeader::read(file, offset)).transpose()?.flatten() {
        let path = member_path(file, &header.name);
        let (member, packed_size) = if header.deflated {
            let rest = InputFile::new("", file.slice(header.data_start, u64::MAX));
            let Ok((size, packed_size)) = Inflated::raw(rest.clone(), allowance, None).measure() else {
                break;
            };
            allowance -= size;
            (file.member(path, Arc::new(Inflated::raw(rest, size, None)), size), packed_size)
        } else {
            let size = header.packed_size;
            (file.member(path, file.slice(header.data_start, size), size), Some(size))
        };
        next = packed_size.map(|size| header.data_start + size);
        if !header.name.ends_with(b"/") && !listing.push(Entry::File(member)) {
            break;
        }
    }
    let is_workbook =
        |entry: &Entry| matches!(entry, Entry::File(part) if part.name() == "[Content_Types].xml");
    if listing.members.is_empty() || listing.members.iter().any(is_workbook) {
        return Err(SourceError::Truncated);
    }
    listing.stopped.get_or_insert(SourceError::Truncated);
    Ok(listing)
}

struct LocalHeader {
    name: Vec<u8>,
    deflated: bool,
    packed_size: u64,
    data_start: u64,
}

impl LocalHeader {
    /// The header at `offset`, or just after the descriptor that can follow the previous member.
    fn read(file: &InputFile, offset: u64) -> Result<Option<Self>, SourceError> {
        const LONGEST_DESCRIPTOR: usize = 24;
        let mut bytes = [0; LONGEST_DESCRIPTOR + LOCAL_HEADER_BYTES];
        let count = file.fill(offset, &mut bytes)?;
        let found = bytes[..count]
            .windows(LOCAL_HEADER_BYTES)
            .enumerate()
            .find(|(_, run)| run.starts_with(ZIP_MAGIC));
        let Some((skipped, header)) = found else { return Ok(None) };
        let field = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let (encrypted, method) = (field(6) & 1 != 0, field(8));
        if encrypted || !matches!(method, 0 | 8) {
            return Ok(None);
        }
        let name_start = offset + (skipped + LOCAL_HEADER_BYTES) as u64;
        let mut name = vec![0; field(26) as usize];
        file.fill(name_start, &mut name)?;
        let (packed_size, data_start) = (field(18) | field(20) << 16, name_start + field(26) + field(28));
        Ok(Some(Self { name, deflated: method == 8, packed_size, data_start }))
    }
}
