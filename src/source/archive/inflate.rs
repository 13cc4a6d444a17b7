//! Random access into a deflate stream, by saving the decoder's state at intervals.
//!
//! A database inside an archive needs it. `flate2` cannot copy its state, so this uses `miniz_oxide`.

use std::io::{self, BufReader, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use flate2::bufread::GzDecoder;
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZError, MZFlush, MZStatus};

use crate::source::cache::FileCursor;
use crate::source::limits::{BLOCK_BYTES, MIB};
use crate::source::{InputFile, ReadAt, SourceError};

/// Each takes 43 KB. When there are this many, every other one goes.
const MAX_CHECKPOINTS: usize = 512;
/// Starting over is cheap this near the start, and a decoder kept for each of 10,000 members is not.
const RESTART_BYTES: u64 = MIB as u64 / 2;

#[derive(Clone, Copy)]
enum Framing {
    Gzip,
    Raw { crc: Option<u32> },
}

pub(super) struct Inflated {
    packed: InputFile,
    framing: Framing,
    /// The unpacked length, or the most that it may be until that is known.
    size: u64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    current: Option<Decoder>,
    checkpoints: Vec<Decoder>,
    /// None while access has only gone forward, which needs no checkpoints.
    spacing: Option<u64>,
}

#[derive(Clone)]
struct Decoder {
    state: Box<InflateState>,
    checksum: crc32fast::Hasher,
    input: u64,
    output: u64,
    ended: bool,
    /// The data is all there, but not the trailer after it.
    is_cut: bool,
}

/// Compressed bytes read ahead during one call.
#[derive(Default)]
struct Input {
    start: u64,
    bytes: Vec<u8>,
}

impl Inflated {
    pub(super) fn gzip(packed: &InputFile, limit: u64) -> Self {
        Self { packed: packed.clone(), framing: Framing::Gzip, size: limit, index: Mutex::default() }
    }

    pub(super) fn raw(packed: InputFile, size: u64, crc: Option<u32>) -> Self {
        Self { packed, framing: Framing::Raw { crc }, size, index: Mutex::default() }
    }

    /// Keeps checkpoints from the first read on.
    pub(super) fn indexed(self) -> Self {
        Self { index: Mutex::new(Index { spacing: Some(2 * MIB as u64), ..Index::default() }), ..self }
    }

    /// As much of the first `length` bytes as can be decoded.
    pub(super) fn head(&self, length: usize) -> Vec<u8> {
        let mut head = vec![0; length];
        let count = self.read_at(0, &mut head).unwrap_or_default();
        head.truncate(count);
        head
    }

    /// Decodes everything once to learn the size. Of a truncated stream, that is the part that is there.
    pub(super) fn measured(self) -> Result<Self, SourceError> {
        let (size, _) = self.measure()?;
        Ok(Self { size, ..self })
    }

    /// The unpacked length, and the packed length unless the stream is truncated.
    pub(super) fn measure(&self) -> Result<(u64, Option<u64>), SourceError> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let mut decoder = self.start()?;
        match self.skip(&mut index, &mut decoder, self.size, &mut Input::default()).map_err(SourceError::from)
        {
            Ok(()) if decoder.ended => Ok((decoder.output, Some(decoder.input))),
            Ok(()) => Err(SourceError::Bomb),
            Err(SourceError::Truncated) => Ok((decoder.output, None)),
            Err(error) => Err(error),
        }
    }

    fn start(&self) -> io::Result<Decoder> {
        let input = match self.framing {
            Framing::Gzip => self.gzip_data(0)?.ok_or(SourceError::Truncated)?,
            Framing::Raw { .. } => 0,
        };
        let state = InflateState::new_boxed(DataFormat::Raw);
        Ok(Decoder {
            state,
            checksum: crc32fast::Hasher::new(),
            input,
            output: 0,
            ended: false,
            is_cut: false,
        })
    }

    /// Where the data of the gzip member at `offset` starts. None at the end, or at the padding that tools leave.
    fn gzip_data(&self, offset: u64) -> io::Result<Option<u64>> {
        let mut reader = BufReader::new(FileCursor::new(&self.packed));
        reader.seek(SeekFrom::Start(offset))?;
        let has_header = GzDecoder::new(&mut reader).header().is_some();
        has_header.then(|| reader.stream_position()).transpose()
    }

    /// The decoder that is nearest before `offset`.
    fn nearest(&self, index: &mut Index, offset: u64) -> io::Result<Decoder> {
        let current = index.current.take();
        if offset > RESTART_BYTES && current.as_ref().is_none_or(|decoder| decoder.output > offset) {
            index.spacing.get_or_insert(2 * MIB as u64);
        }
        let saved = index.checkpoints.iter().rfind(|decoder| decoder.output <= offset);
        match (current.filter(|decoder| decoder.output <= offset), saved) {
            (Some(current), saved) if saved.is_none_or(|saved| saved.output <= current.output) => Ok(current),
            (_, Some(saved)) => Ok(saved.clone()),
            _ => self.start(),
        }
    }

    fn skip(&self, index: &mut Index, decoder: &mut Decoder, to: u64, input: &mut Input) -> io::Result<()> {
        let mut scratch = vec![0; (to - decoder.output).min(64 << 10) as usize];
        while decoder.output < to && !decoder.ended {
            let length = (to - decoder.output).min(scratch.len() as u64) as usize;
            self.step(decoder, input, &mut scratch[..length])?;
            index.offer(decoder);
        }
        Ok(())
    }

    /// Decodes a little into `buffer` and returns the count, which can be 0.
    fn step(&self, decoder: &mut Decoder, input: &mut Input, buffer: &mut [u8]) -> io::Result<usize> {
        if decoder.is_cut {
            return Err(SourceError::Truncated.into());
        }
        let packed = input.from(&self.packed, decoder.input)?;
        let result = inflate(&mut decoder.state, packed, buffer, MZFlush::None);
        decoder.checksum.update(&buffer[..result.bytes_written]);
        decoder.input += result.bytes_consumed as u64;
        decoder.output += result.bytes_written as u64;
        let stalled = result.bytes_written == 0 && result.bytes_consumed == 0;
        match result.status {
            Ok(MZStatus::StreamEnd) => self.end_stream(decoder)?,
            Ok(_) | Err(MZError::Buf) if !stalled => {}
            Ok(_) | Err(MZError::Buf) => return Err(SourceError::Truncated.into()),
            Err(_) => return Err(SourceError::CorruptCompression.into()),
        }
        Ok(result.bytes_written)
    }

    fn end_stream(&self, decoder: &mut Decoder) -> io::Result<()> {
        let checksum = std::mem::take(&mut decoder.checksum).finalize();
        let (expected, next) = match self.framing {
            Framing::Raw { crc } => (crc, None),
            Framing::Gzip => {
                let mut trailer = [0; 8];
                if self.packed.fill(decoder.input, &mut trailer)? < trailer.len() {
                    decoder.is_cut = true;
                    return Ok(());
                }
                let crc = trailer.first_chunk().copied().map(u32::from_le_bytes);
                (crc, self.gzip_data(decoder.input + trailer.len() as u64)?)
            }
        };
        if expected.is_some_and(|crc| crc != checksum) {
            return Err(SourceError::CorruptCompression.into());
        }
        match next {
            Some(input) => (decoder.input, decoder.state) = (input, InflateState::new_boxed(DataFormat::Raw)),
            None => decoder.ended = true,
        }
        Ok(())
    }
}

impl ReadAt for Inflated {
    fn announce(&self) {
        self.packed.announce();
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = self.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let (mut decoder, mut input) = (self.nearest(&mut index, offset)?, Input::default());
        self.skip(&mut index, &mut decoder, offset.min(self.size), &mut input)?;
        let mut filled = 0;
        while filled < wanted && !decoder.ended {
            match self.step(&mut decoder, &mut input, &mut buffer[filled..wanted]).map_err(SourceError::from)
            {
                Ok(count) => filled += count,
                // The next read meets the cut again, after the caller has had what lies before it.
                Err(SourceError::Truncated) if filled > 0 => break,
                Err(error) => return Err(error.into()),
            }
            index.offer(&decoder);
        }
        if filled < wanted && decoder.ended && matches!(self.framing, Framing::Raw { .. }) {
            return Err(SourceError::CorruptCompression.into());
        }
        index.current = (RESTART_BYTES..self.size).contains(&decoder.output).then_some(decoder);
        Ok(filled)
    }
}

impl Index {
    fn offer(&mut self, decoder: &Decoder) {
        let Some(spacing) = self.spacing else { return };
        if decoder.output < self.checkpoints.last().map_or(0, |last| last.output) + spacing {
            return;
        }
        self.checkpoints.push(decoder.clone());
        if self.checkpoints.len() >= MAX_CHECKPOINTS {
            self.checkpoints = self.checkpoints.drain(..).skip(1).step_by(2).collect();
            self.spacing = Some(spacing * 2);
        }
    }
}

impl Input {
    /// The bytes from `offset` on, in reads that grow as the call goes on.
    fn from(&mut self, file: &InputFile, offset: u64) -> io::Result<&[u8]> {
        if !(self.start..self.start + self.bytes.len() as u64).contains(&offset) {
            self.bytes.resize((self.bytes.len() * 2).clamp(64 << 10, BLOCK_BYTES), 0);
            let count = file.fill(offset, &mut self.bytes)?;
            self.bytes.truncate(count);
            self.start = offset;
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn reads_anywhere_in_any_order_across_gzip_members() {
        let plain: Vec<u8> = (0..1_500_000_u32).flat_map(|n| (n / 64).to_le_bytes()).collect();
        let mut packed = Vec::new();
        for part in plain.chunks(4_000_000) {
            let mut encoder =
                flate2::GzBuilder::new().filename("part").write(&mut packed, flate2::Compression::fast());
            encoder.write_all(part).unwrap();
            encoder.finish().unwrap();
        }
        let file = InputFile::from_bytes("x.gz", packed);
        let inflated = Inflated::gzip(&file, u64::MAX).indexed().measured().unwrap();
        assert_eq!(inflated.size(), plain.len() as u64);
        for offset in [5_999_000, 7, 3_999_500, 2_200_000, 2_100_000] {
            let mut buffer = [0; 1000];
            assert_eq!(inflated.read_at(offset as u64, &mut buffer).unwrap(), 1000);
            assert_eq!(buffer, plain[offset..offset + 1000]);
        }
    }
}
