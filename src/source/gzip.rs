//! Reads a gzip file from start to end.

use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use super::cache::FileCursor;
use super::{InputFile, SourceError};

pub(super) const GZIP_MAGIC: &[u8] = b"\x1F\x8B\x08";

/// Its errors are [`SourceError`]s.
pub(super) struct Gunzip {
    decoder: MultiGzDecoder<BufReader<FileCursor>>,
    /// How much more it may unpack to before it is taken for a bomb.
    allowance: u64,
}

impl Gunzip {
    pub(super) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let mut decoder = MultiGzDecoder::new(BufReader::with_capacity(64 << 10, FileCursor::new(file)));
        if decoder.header().is_none() {
            return Err(decoder.read(&mut []).err().map_or(SourceError::CorruptCompression, cause));
        }
        Ok(Self { decoder, allowance: file.unpacked_limit() })
    }

    /// How many compressed bytes have been fetched.
    pub(super) fn position(&self) -> u64 {
        self.decoder.get_ref().get_ref().position()
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.decoder.read(buffer).map_err(cause) {
            Ok(count) => count,
            // Like gzip itself, ignore padding after the last member.
            Err(SourceError::Truncated | SourceError::CorruptCompression)
                if self.decoder.header().is_none() =>
            {
                0
            }
            Err(error) => return Err(error.into()),
        };
        self.allowance = self.allowance.checked_sub(count as u64).ok_or(SourceError::Bomb)?;
        Ok(count)
    }
}

fn cause(error: io::Error) -> SourceError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => SourceError::Truncated,
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => SourceError::CorruptCompression,
        _ => error.into(),
    }
}
