//! The first hundred bytes of a database.

use super::SQLITE_MAGIC;
use crate::source::{InputFile, SourceError};

/// The least that the format allows a page to have for its content.
const LEAST_USABLE_BYTES: u64 = 480;

pub(super) struct Header {
    pub page_bytes: u64,
    /// Without the bytes that an extension has reserved at the end of each page.
    pub usable_bytes: usize,
    /// The whole pages that the file has.
    pub page_count: u64,
    /// The header promises more.
    pub truncated: bool,
    pub is_utf16: bool,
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
            bytes => bytes,
        };
        let usable_bytes = page_bytes.saturating_sub(field(20..21)?);
        if !page_bytes.is_power_of_two() || usable_bytes < LEAST_USABLE_BYTES {
            return Err(SourceError::CorruptDatabase);
        }
        // The page count is valid only when these two counters agree.
        let promised = if field(24..28)? == field(92..96)? { field(28..32)? } else { 0 };
        match file.size() / page_bytes {
            0 => Err(SourceError::Truncated),
            page_count => Ok(Self {
                page_bytes,
                usable_bytes: usable_bytes as usize,
                page_count,
                truncated: page_count < promised,
                is_utf16: field(56..60)? & 3 > 1,
            }),
        }
    }

    /// The length of the whole pages.
    pub(super) fn size(&self) -> u64 {
        self.page_count * self.page_bytes
    }
}
