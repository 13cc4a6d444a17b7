//! Why a file, or the rest of it, could not be read.

use std::{fmt, io};

use super::limits::{ARCHIVE_DEPTH, ARCHIVE_MEMBERS, JSON_DEPTH, RECORD_BYTES, TABLE_COLUMNS};
use crate::text::{Text, Value, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SourceError {
    Empty,
    LfsPointer,
    /// The system's own words.
    Unreadable(String),
    Changed,
    Truncated,
    CorruptCompression,
    Bomb,
    /// Decoding it takes more memory than this.
    TooLargeToUnpack {
        limit: u64,
    },
    CorruptArchive,
    UnsupportedArchive {
        format: &'static str,
    },
    UnsupportedCompression,
    UnsupportedMember,
    Encrypted,
    ArchiveTooDeep,
    TooManyMembers,
    TooLarge {
        limit: u64,
    },
    TooManyRows {
        limit: u64,
    },
    #[cfg(not(target_arch = "wasm32"))]
    LongPipe,
    TooManyColumns,
    RecordTooLarge,
    TooDeep,
    NotText,
    NotATable,
    AmbiguousNumber {
        column: String,
        value: String,
    },
    NotAWorkbook,
    NotJson,
    BrokenJson {
        offset: u64,
    },
    BrokenPickle {
        offset: u64,
    },
    PickleNamesCode,
    /// It nests too deeply, or repeats shared values too often.
    PickleExpands,
    TooManyValues {
        limit: u64,
    },
    NotADatabase,
    CorruptDatabase,
    MissingTable {
        table: &'static str,
    },
    View {
        table: String,
    },
    /// A query asked for a table that can hold secrets.
    Withheld,
    /// The device, or the category of its events.
    UnknownAccelerator {
        name: String,
    },
}

impl SourceError {
    /// The cause and the remedy.
    pub(crate) fn text(&self) -> Text {
        match self {
            Self::Empty => text!("source.empty"),
            Self::LfsPointer => text!("source.lfs-pointer"),
            Self::Unreadable(cause) => text!("source.unreadable", cause = Value::Secret(cause.clone())),
            Self::Changed => text!("source.changed"),
            Self::Truncated => text!("source.truncated"),
            Self::CorruptCompression => text!("source.corrupt-compression"),
            Self::Bomb => text!("source.bomb"),
            Self::TooLargeToUnpack { limit } => {
                text!("source.too-large-to-unpack", limit = Value::Bytes(*limit))
            }
            Self::CorruptArchive => text!("source.corrupt-archive"),
            Self::UnsupportedArchive { format } => {
                text!("source.unsupported-archive", format = Value::word(*format))
            }
            Self::UnsupportedCompression => text!("source.unsupported-compression"),
            Self::UnsupportedMember => text!("source.unsupported-member"),
            Self::Encrypted => text!("source.encrypted"),
            Self::ArchiveTooDeep => text!("source.archive-too-deep", limit = ARCHIVE_DEPTH),
            Self::TooManyMembers => text!("source.too-many-members", limit = ARCHIVE_MEMBERS),
            Self::TooLarge { limit } => text!("source.too-large", limit = Value::Bytes(*limit)),
            Self::TooManyRows { limit } => text!("source.too-many-rows", limit = *limit),
            #[cfg(not(target_arch = "wasm32"))]
            Self::LongPipe => {
                text!("source.long-pipe", limit = Value::Bytes(super::limits::DOCUMENT_BYTES as u64))
            }
            Self::TooManyColumns => text!("source.too-many-columns", limit = TABLE_COLUMNS),
            Self::RecordTooLarge => {
                text!("source.record-too-large", limit = Value::Bytes(RECORD_BYTES as u64))
            }
            Self::TooDeep => text!("source.too-deep", limit = JSON_DEPTH),
            Self::NotText => text!("source.not-text"),
            Self::NotATable => text!("source.not-a-table"),
            Self::AmbiguousNumber { column, value } => {
                text!("source.ambiguous-number", column = Value::word(column), value = Value::word(value))
            }
            Self::NotAWorkbook => text!("source.not-a-workbook"),
            Self::NotJson => text!("source.not-json"),
            Self::BrokenJson { offset } => text!("source.broken-json", offset = *offset),
            Self::BrokenPickle { offset } => text!("source.broken-pickle", offset = *offset),
            Self::PickleNamesCode => text!("source.pickle-names-code"),
            Self::PickleExpands => text!("source.pickle-expands"),
            Self::TooManyValues { limit } => text!("source.too-many-values", limit = *limit),
            Self::NotADatabase => text!("source.not-a-database"),
            Self::CorruptDatabase => text!("source.corrupt-database"),
            Self::MissingTable { table } => text!("source.missing-table", table = Value::word(*table)),
            Self::View { table } => text!("source.view", table = Value::word(table)),
            Self::Withheld => text!("source.withheld"),
            Self::UnknownAccelerator { name } => {
                text!("source.unknown-accelerator", name = Value::name(name))
            }
        }
    }

    /// The error for a file that starts with `head` and only stands in for the real one.
    pub(super) fn placeholder(head: &[u8]) -> Option<Self> {
        if head.is_empty() {
            return Some(Self::Empty);
        }
        head.starts_with(b"version https://git-lfs").then_some(Self::LfsPointer)
    }
}

impl fmt::Display for SourceError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(formatter)
    }
}

impl std::error::Error for SourceError {}

/// Lets a cause pass through crates that know only `io::Error`.
impl From<SourceError> for io::Error {
    fn from(error: SourceError) -> Self {
        Self::other(error)
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound {
            return Self::Changed;
        }
        error.downcast().unwrap_or_else(|error| Self::Unreadable(error.to_string()))
    }
}
