//! Lists zip archives, including those cut off before their directory.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use zip::read::{ZipArchiveMetadata, ZipReadOptions, read_zipfile_from_stream_with_options};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::inflate::Inflated;
use super::listing::Listing;
use crate::source::cache::FileCursor;
use crate::source::{InputFile, ReadAt, SourceError};

pub(in crate::source) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// The flag of a name in UTF-8.
const UNICODE_NAME: u16 = 1 << 11;

/// None for a workbook, which is a zip too but is read as one file.
pub(super) fn list(file: &InputFile) -> Result<Option<Listing>, SourceError> {
    let archive = match ZipArchive::new(FileCursor::new(file)) {
        // A directory found further in belongs to a zip stored inside this one.
        Ok(archive) if archive.offset() == 0 => archive,
        _ => return list_cut(file).map(Some),
    };
    if archive.file_names_raw().any(|name| name == b"xl/workbook.xml") {
        return Ok(None);
    }
    let directory = archive.metadata();
    let mut listing = Listing::default();
    let listed = (0..directory.len()).try_for_each(|index| {
        let entry = directory.entry(index).map_err(cause)?;
        if entry.is_dir() || entry.is_symlink() {
            return Ok(());
        }
        let (directory, size) = (directory.clone(), entry.compressed_size().min(file.size()));
        let packed =
            Arc::new(MemberData { file: file.clone(), directory, index, size, data: OnceLock::new() });
        let content = match entry.compression() {
            _ if entry.encrypted() => Err(SourceError::Encrypted),
            // The last two are stored as a `.zst` or `.xz` file is, and are opened as one.
            CompressionMethod::STORE | CompressionMethod::ZSTD | CompressionMethod::XZ => {
                Ok(file.member(packed, size))
            }
            CompressionMethod::DEFLATE => {
                let inflated = Inflated::raw(InputFile::new("", packed), entry.size(), Some(entry.crc32()));
                Ok(file.member(Arc::new(inflated), size))
            }
            _ => Err(SourceError::UnsupportedCompression),
        };
        listing.push(entry.name_raw(), entry.flags().as_u16() & UNICODE_NAME != 0, content)
    });
    listing.stopped = listed.err();
    Ok(Some(listing))
}

fn cause(error: ZipError) -> SourceError {
    match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        _ => SourceError::CorruptArchive,
    }
}

/// A member's stored bytes. Finding them takes a read, which most of the raw files in an archive never need.
struct MemberData {
    file: InputFile,
    directory: Arc<ZipArchiveMetadata>,
    index: usize,
    size: u64,
    data: OnceLock<Result<Arc<dyn ReadAt>, SourceError>>,
}

impl ReadAt for MemberData {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let data = self.data.get_or_init(|| {
            let (entry, mut cursor) =
                (self.directory.entry(self.index).map_err(cause)?, FileCursor::new(&self.file));
            let start = entry.with_reader(&mut cursor, ZipReadOptions::new()).map_err(cause)?.data_start();
            let data = start.map(|start| self.file.slice(start, self.size));
            data.filter(|data| data.size() == self.size).ok_or(SourceError::CorruptArchive)
        });
        data.clone()?.read_at(offset, buffer)
    }

    fn announce(&self) {
        self.file.announce();
    }
}

/// Without a directory, goes from one member's header to the next as far as the bytes go.
fn list_cut(file: &InputFile) -> Result<Listing, SourceError> {
    let (mut listing, mut allowance) = (Listing::default(), file.unpacked_limit());
    let (cursor, mut next) = (RefCell::new(FileCursor::new(file)), Some(0));
    while let Some(offset) = next {
        cursor.borrow_mut().seek(SeekFrom::Start(offset))?;
        // A member that was streamed states its size only after its data.
        let (options, mut reader) = (ZipReadOptions::new().override_compressed_size(0), Shared(&cursor));
        let Ok(Some(entry)) = read_zipfile_from_stream_with_options(&mut reader, options) else { break };
        let start = cursor.borrow().position();
        // Dropping the entry would otherwise read through its data.
        cursor.borrow_mut().seek(SeekFrom::End(0))?;
        let (member, packed_size) = if entry.compression() == CompressionMethod::DEFLATE {
            let rest = InputFile::new("", file.slice(start, u64::MAX));
            let Ok((size, packed_size)) = Inflated::raw(rest.clone(), allowance, None).measure() else {
                break;
            };
            allowance -= size;
            (file.member(Arc::new(Inflated::raw(rest, size, None)), size), packed_size)
        } else {
            let size = entry.compressed_size();
            (file.member(file.slice(start, size), size), Some(size))
        };
        next = packed_size.and_then(|size| next_header(file, start.saturating_add(size)));
        let is_unicode = entry.flags().as_u16() & UNICODE_NAME != 0;
        if !entry.is_dir() && listing.push(entry.name_raw(), is_unicode, Ok(member)).is_err() {
            break;
        }
    }
    let is_workbook = listing.members.iter().any(|member| member.name == b"[Content_Types].xml");
    if listing.members.is_empty() || is_workbook {
        return Err(SourceError::Truncated);
    }
    Ok(Listing { stopped: Some(SourceError::Truncated), ..listing })
}

/// The header at `offset`, or just after the data descriptor that can stand there.
fn next_header(file: &InputFile, offset: u64) -> Option<u64> {
    const LONGEST_DESCRIPTOR: usize = 24;
    let mut bytes = [0; LONGEST_DESCRIPTOR + ZIP_MAGIC.len()];
    file.fill(offset, &mut bytes).ok()?;
    Some(offset + memchr::memmem::find(&bytes, ZIP_MAGIC)? as u64)
}

/// Lends a cursor to the zip crate, which does not tell where a streamed member's data starts.
struct Shared<'a>(&'a RefCell<FileCursor>);

impl Read for Shared<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}
