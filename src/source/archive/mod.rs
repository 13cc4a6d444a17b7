//! Archives, opened in place: each member is a file that is inflated as it is read.

mod inflate;
mod listing;
mod tar;
mod zip;

use std::sync::Arc;

use self::inflate::Inflated;
use self::listing::Listing;
pub(super) use self::zip::ZIP_MAGIC;
use super::gzip::GZIP_MAGIC;
use super::limits::{self, ARCHIVE_DEPTH, ARCHIVE_MEMBERS};
use super::sqlite::SQLITE_MAGIC;
use super::{InputFile, SourceError};

const UNSUPPORTED: [(&[u8], &str); 5] = [
    (b"7z\xBC\xAF\x27\x1C", "7z"),
    (b"Rar!\x1A\x07", "RAR"),
    (b"\xFD7zXZ\0", "xz"),
    (b"\x28\xB5\x2F\xFD", "zstd"),
    (b"BZh91AY&SY", "bzip2"),
];
const PROBE_BYTES: usize = 512;

/// What a dropped file turned out to hold.
pub(crate) enum Entry {
    File(InputFile),
    /// An archive whose members are entries of their own, named under its path.
    Archive {
        path: String,
        stopped: Option<SourceError>,
    },
    Failed {
        path: String,
        error: SourceError,
    },
}

/// Opens `file` if it is an archive, and the archives inside it. Files for which `ignore` is true are
/// returned without being read. Gzipped text stays as it is, since the readers gunzip.
pub(crate) fn unpack(file: InputFile, ignore: &dyn Fn(&str) -> bool) -> Vec<Entry> {
    let allowance = limits::unpacked_bytes(file.size());
    let mut unpacker = Unpacker { ignore, allowance, entries: Vec::new() };
    unpacker.add(file, 0);
    unpacker.entries
}

struct Unpacker<'a> {
    ignore: &'a dyn Fn(&str) -> bool,
    /// Shared by all levels, so that nesting multiplies nothing.
    allowance: u64,
    entries: Vec<Entry>,
}

impl Unpacker<'_> {
    fn add(&mut self, file: InputFile, depth: usize) {
        if (self.ignore)(file.path()) {
            return self.entries.push(Entry::File(file));
        }
        if let Err(error) = self.open(&file, depth) {
            self.entries.push(Entry::Failed { path: file.path().to_owned(), error });
        }
    }

    fn open(&mut self, file: &InputFile, depth: usize) -> Result<(), SourceError> {
        let head = file.head(PROBE_BYTES)?;
        if let Some((_, format)) = UNSUPPORTED.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err(SourceError::UnsupportedArchive { format });
        }
        if depth > ARCHIVE_DEPTH {
            return Err(SourceError::ArchiveTooDeep);
        }
        let listing = if head.starts_with(GZIP_MAGIC) {
            let inflated = Inflated::gzip(file, self.allowance);
            let inner = inflated.head(PROBE_BYTES);
            if tar::is_tar(&inner) {
                Some(tar::list_compressed(file, inflated.indexed()))
            } else if [SQLITE_MAGIC, ZIP_MAGIC, GZIP_MAGIC].iter().any(|magic| inner.starts_with(magic)) {
                let measured = inflated.indexed().measured()?;
                self.add(file.member(Arc::new(measured), file.size()), depth + 1);
                return Ok(());
            } else {
                None
            }
        } else if head.starts_with(ZIP_MAGIC) {
            zip::list(file)?
        } else {
            tar::is_tar(&head).then(|| tar::list(file))
        };
        match listing {
            Some(listing) => self.add_members(file, listing, depth),
            None => self.entries.push(Entry::File(file.clone())),
        }
        Ok(())
    }

    fn add_members(&mut self, archive: &InputFile, listing: Listing, depth: usize) {
        let mut stopped = listing.stopped.clone();
        for (path, content) in listing.into_paths(archive.path()) {
            if self.entries.len() >= ARCHIVE_MEMBERS {
                stopped = Some(SourceError::TooManyMembers);
                break;
            }
            match content.map(|file| file.with_path(&path)) {
                Ok(file) if (self.ignore)(&path) => self.entries.push(Entry::File(file)),
                Ok(file) if file.size() > self.allowance.min(file.unpacked_limit()) => {
                    self.entries.push(Entry::Failed { path, error: SourceError::Bomb });
                }
                Ok(file) => {
                    self.allowance -= file.size();
                    self.add(file, depth + 1);
                }
                Err(error) => self.entries.push(Entry::Failed { path, error }),
            }
        }
        self.entries.push(Entry::Archive { path: archive.path().to_owned(), stopped });
    }
}
