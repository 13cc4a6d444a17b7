//! A file's text as a sliding window: gunzipped, with UTF-16 converted and the byte order mark removed.

use std::io::{self, Read};

use encoding_rs::Decoder;

use super::cache::lengthen;
use super::gunzip::Gunzip;
use super::limits::BLOCK_BYTES;
use super::{InputFile, SourceError, encoding};

pub(super) const GZIP_MAGIC: &[u8] = b"\x1F\x8B\x08";
/// Small, so that recognising a file costs little. Later chunks grow to a block.
const FIRST_CHUNK_BYTES: usize = 64 << 10;

pub(super) struct Stream {
    bytes: Bytes,
    utf16: Option<Decoder>,
    window: Vec<u8>,
    /// The unread part of `window`. What lies after it is kept, so that it need not be zeroed again.
    start: usize,
    end: usize,
    consumed: u64,
    chunk_bytes: usize,
    ended: bool,
    stopped: Option<SourceError>,
}

enum Bytes {
    Plain { file: InputFile, offset: u64 },
    Gzip { decoder: Box<Gunzip>, allowance: u64 },
}

impl Stream {
    pub(super) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let bytes = if file.head(GZIP_MAGIC.len())? == GZIP_MAGIC {
            let decoder = Box::new(Gunzip::open(file)?);
            Bytes::Gzip { decoder, allowance: file.unpacked_limit() }
        } else {
            Bytes::Plain { file: file.clone(), offset: 0 }
        };
        let mut stream = Self {
            bytes,
            utf16: None,
            window: Vec::new(),
            start: 0,
            end: 0,
            consumed: 0,
            chunk_bytes: FIRST_CHUNK_BYTES,
            ended: false,
            stopped: None,
        };
        stream.extend();
        stream.utf16 =
            encoding::utf16(stream.unread()).map(|encoding| encoding.new_decoder_with_bom_removal());
        stream.transcode(0);
        while stream.unread().starts_with("\u{FEFF}".as_bytes()) {
            stream.consume(3);
        }
        stream.consume(json_preamble(stream.unread()));
        if stream.ended && stream.unread().trim_ascii().is_empty() {
            return Err(stream.stopped.unwrap_or(SourceError::Empty));
        }
        SourceError::placeholder(stream.unread()).map_or(Ok(stream), Err)
    }

    #[inline]
    pub(super) fn unread(&self) -> &[u8] {
        &self.window[self.start..self.end]
    }

    pub(super) fn consume(&mut self, count: usize) {
        self.start += count;
        self.consumed += count as u64;
    }

    /// How many bytes of text lie before the unread part.
    pub(super) fn position(&self) -> u64 {
        self.consumed
    }

    /// Whether the unread part is all that is left.
    pub(super) fn ended(&self) -> bool {
        self.ended
    }

    /// Makes room for this much text to be unread at once.
    pub(super) fn reserve(&mut self, bytes: usize) {
        self.window.reserve_exact((bytes + 1).saturating_sub(self.window.len()));
    }

    /// The share of the file that has been fetched, 0 to 1.
    pub(super) fn share_read(&self) -> f64 {
        match &self.bytes {
            Bytes::Plain { file, offset } => *offset as f64 / file.size() as f64,
            Bytes::Gzip { decoder, .. } => decoder.share_read(),
        }
    }

    /// Adds the next chunk to the unread part. False when there is none.
    pub(super) fn extend(&mut self) -> bool {
        if self.ended {
            return false;
        }
        let kept = self.end - self.start;
        if self.start > 0 {
            self.window.copy_within(self.start..self.end, 0);
        }
        let wanted = match &self.bytes {
            // One byte more than is left, so that the end is noticed at once.
            Bytes::Plain { file, offset } => {
                (file.size() - offset).min(self.chunk_bytes as u64 - 1) as usize + 1
            }
            Bytes::Gzip { .. } => self.chunk_bytes,
        };
        lengthen(&mut self.window, kept + wanted);
        let (count, error) = self.bytes.fill(&mut self.window[kept..kept + wanted]);
        (self.start, self.end) = (0, kept + count);
        self.ended = count < wanted || error.is_some();
        self.stopped = error;
        self.chunk_bytes = (self.chunk_bytes * 4).min(BLOCK_BYTES);
        self.transcode(kept);
        count > 0
    }

    fn transcode(&mut self, from: usize) {
        let Some(decoder) = &mut self.utf16 else { return };
        let raw = &self.window[from..self.end];
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(raw.len()).unwrap_or_default());
        // The capacity above is the worst case, so all of `raw` is consumed.
        let _ = decoder.decode_to_string(raw, &mut text, false);
        self.window.truncate(from);
        self.window.extend_from_slice(text.as_bytes());
        self.end = self.window.len();
    }

    /// Why the text ended early, if it did.
    pub(super) fn stopped(&self) -> Option<SourceError> {
        self.stopped.clone()
    }

    pub(super) fn into_unread(mut self) -> Vec<u8> {
        self.window.truncate(self.end);
        self.window.drain(..self.start);
        self.window
    }
}

impl Bytes {
    /// The count of good bytes, and the error that came after them.
    fn fill(&mut self, buffer: &mut [u8]) -> (usize, Option<SourceError>) {
        match self {
            Self::Plain { file, offset } => match file.fill(*offset, buffer) {
                Ok(count) => {
                    *offset += count as u64;
                    (count, None)
                }
                Err(error) => (0, Some(error.into())),
            },
            Self::Gzip { decoder, allowance } => {
                let mut filled = 0;
                while filled < buffer.len() {
                    match decoder.read(&mut buffer[filled..]) {
                        Ok(0) => break,
                        Ok(count) => filled += count,
                        Err(error) => return (filled, Some(gzip_error(error))),
                    }
                }
                *allowance = allowance.saturating_sub(filled as u64);
                (filled, (*allowance == 0).then_some(SourceError::Bomb))
            }
        }
    }
}

/// The length of the comment lines or the code fence that JSON has before it when it was pasted from a chat.
fn json_preamble(head: &[u8]) -> usize {
    let is_remark = |line: &&[u8]| [&b"//"[..], b"#", b"```"].iter().any(|start| line.starts_with(start));
    let length = head.split_inclusive(|&byte| byte == b'\n').take_while(is_remark).map(<[u8]>::len).sum();
    if matches!(head[length..].trim_ascii_start(), [b'{' | b'[', ..]) { length } else { 0 }
}

fn gzip_error(error: io::Error) -> SourceError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => SourceError::Truncated,
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => SourceError::CorruptCompression,
        _ => error.into(),
    }
}
