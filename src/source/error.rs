//! Why a file, or the rest of it, could not be read.

use std::{fmt, io};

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
    CorruptArchive,
    UnsupportedArchive {
        format: &'static str,
    },
    UnsupportedCompression,
    Encrypted,
    ArchiveTooDeep,
    TooManyMembers,
    TooLarge {
        limit: u64,
    },
    RecordTooLarge,
    TooDeep,
    NotATable,
    NotAWorkbook,
    NotJson,
    BrokenJson {
        offset: u64,
    },
    NotADatabase,
    CorruptDatabase,
    View {
        table: String,
    },
}

impl SourceError {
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
        write!(formatter, "{self:?}")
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
