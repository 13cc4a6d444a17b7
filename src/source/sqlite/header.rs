//! Tells a truncated database from a corrupt one, which SQLite reports alike.

use crate::source::{InputFile, SourceError};

pub(in crate::source) const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

pub(super) struct Header {
    /// The length of the whole pages. SQLite would fill up a partial one with zeros, and read rows from it.
    pub size: u64,
    pub page_bytes: u64,
    /// The header promises more pages.
    pub truncated: bool,
}

impl Header {
    pub(super) fn read(file: &InputFile) -> Result<Self, SourceError> {
        let head = file.head(512)?;
        if !head.starts_with(SQLITE_MAGIC) {
            return Err(SourceError::placeholder(&head).unwrap_or(SourceError::NotADatabase));
        }
        let field = |range| {
            let bytes: &[u8] = head.get(range).ok_or(SourceError::Truncated)?;
            Ok::<_, SourceError>(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
        };
        let page_bytes = match field(16..18)? {
            1 => 1 << 16,
            bytes if bytes >= 512 && bytes.is_power_of_two() => bytes,
            _ => return Err(SourceError::CorruptDatabase),
        };
        // The page count is valid only when these two counters agree.
        let promised = if field(24..28)? == field(92..96)? { field(28..32)? } else { 0 };
        match file.size() / page_bytes {
            0 => Err(SourceError::Truncated),
            pages => Ok(Self { size: pages * page_bytes, page_bytes, truncated: pages < promised }),
        }
    }
}
