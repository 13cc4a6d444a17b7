//! The framing around the deflate streams of a gzip file.

use std::io::{self, BufRead, Seek, SeekFrom};

use crate::source::stream::GZIP_MAGIC;
use crate::source::{InputFile, SourceError};

const TRAILER_BYTES: usize = 8;

/// Where the data of the member at `offset` starts. None at the end, or at the padding that tools leave.
pub(in crate::source) fn data_start(file: &InputFile, offset: u64) -> io::Result<Option<u64>> {
    let mut fixed = [0; 12];
    if file.fill(offset, &mut fixed)? < fixed.len() || !fixed.starts_with(GZIP_MAGIC) {
        return Ok(None);
    }
    let flag = |bit: u8| fixed[3] & (1 << bit) != 0;
    let extra = if flag(2) { 2 + u64::from(u16::from_le_bytes([fixed[10], fixed[11]])) } else { 0 };
    let mut start = offset + 10 + extra;
    for _name_or_comment in [3, 4].into_iter().filter(|&bit| flag(bit)) {
        let mut cursor = file.cursor();
        cursor.seek(SeekFrom::Start(start))?;
        start += io::BufReader::new(cursor).skip_until(0)? as u64;
    }
    Ok(Some(start + if flag(1) { 2 } else { 0 }))
}

/// The checksum in the trailer at `offset`, and the offset after it.
pub(in crate::source) fn trailer(file: &InputFile, offset: u64) -> io::Result<(u32, u64)> {
    let mut bytes = [0; TRAILER_BYTES];
    if file.fill(offset, &mut bytes)? < TRAILER_BYTES {
        return Err(SourceError::Truncated.into());
    }
    Ok((u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]), offset + TRAILER_BYTES as u64))
}
