//! Archives, opened in place: each member is a file that is inflated as it is read.

pub(super) mod gzip;
mod inflate;
mod tar;
mod zip;

use std::sync::Arc;

use self::inflate::Inflated;
use super::limits::{self, ARCHIVE_DEPTH, ARCHIVE_MEMBERS};
use super::sqlite::SQLITE_MAGIC;
use super::stream::GZIP_MAGIC;
use super::{InputFile, SourceError, encoding};

pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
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

/// The members of an archive that could be listed, and why the rest could not.
#[derive(Default)]
struct Listing {
    members: Vec<Entry>,
    stopped: Option<SourceError>,
}

impl Listing {
    /// False once there is no room for more.
    fn push(&mut self, entry: Entry) -> bool {
        self.members.push(entry);
        if self.members.len() >= ARCHIVE_MEMBERS {
            self.stopped = Some(SourceError::TooManyMembers);
        }
        self.stopped.is_none()
    }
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
                self.add(file.member(file.path().to_owned(), Arc::new(measured), file.size()), depth + 1);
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
        let path = archive.path().to_owned();
        let mut stopped = listing.stopped;
        for member in listing.members {
            if self.entries.len() >= ARCHIVE_MEMBERS {
                stopped = Some(SourceError::TooManyMembers);
                break;
            }
            match member {
                Entry::File(file) if (self.ignore)(file.path()) => self.entries.push(Entry::File(file)),
                Entry::File(file) if file.size() > self.allowance.min(file.unpacked_limit()) => {
                    self.entries
                        .push(Entry::Failed { path: file.path().to_owned(), error: SourceError::Bomb });
                }
                Entry::File(file) => {
                    self.allowance -= file.size();
                    self.add(file, depth + 1);
                }
                other => self.entries.push(other),
            }
        }
        self.entries.push(Entry::Archive { path, stopped });
    }
}

/// The member's path under the archive's, with nothing in it that could lead out.
fn member_path(archive: &InputFile, name: &[u8]) -> String {
    let name = encoding::decode(&name[..name.len().min(limits::PATH_BYTES)]);
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    [archive.path()].into_iter().chain(parts).collect::<Vec<_>>().join("/")
}
