//! A file's text as a sliding window: decompressed, in UTF-8 and without a byte order mark.

use std::io::{self, Read};

use encoding_rs::{Decoder, Encoding, UTF_8};

use super::compression::Decompressed;
use super::limits::BLOCK_BYTES;
use super::pickle::is_pickle;
use super::{InputFile, SourceError, encoding};

/// Small, so that recognising a file costs little. Later chunks grow to a block.
const FIRST_CHUNK_BYTES: usize = 64 << 10;

pub(super) struct Stream {
    file: InputFile,
    bytes: Bytes,
    decoding: Decoding,
    is_binary: bool,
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
    Plain { offset: u64 },
    Compressed(Decompressed),
}

enum Decoding {
    /// All was ASCII so far, which says nothing about the encoding.
    Undecided,
    /// UTF-8, or not text.
    Unchanged,
    /// UTF-16, by its byte order mark.
    Marked(Decoder),
    Detected(Decoder),
}

impl Stream {
    pub(super) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let mut stream = Self {
            file: file.clone(),
            bytes: Decompressed::open(file)?.map_or(Bytes::Plain { offset: 0 }, Bytes::Compressed),
            decoding: Decoding::Undecided,
            is_binary: false,
            window: Vec::new(),
            start: 0,
            end: 0,
            consumed: 0,
            chunk_bytes: FIRST_CHUNK_BYTES,
            ended: false,
            stopped: None,
        };
        stream.fetch(FIRST_CHUNK_BYTES);
        let marked = Encoding::for_bom(stream.unread()).map(|(encoding, _)| encoding);
        stream.is_binary = marked.is_none() && is_binary(stream.unread());
        stream.decoding = match marked {
            Some(encoding) if encoding != UTF_8 => Decoding::Marked(encoding.new_decoder()),
            None if !stream.is_binary => Decoding::Undecided,
            _ => Decoding::Unchanged,
        };
        stream.decode_from(0);
        while stream.unread().starts_with("\u{FEFF}".as_bytes()) {
            stream.consume(3);
        }
        stream.consume(json_preamble(stream.unread()));
        if stream.ended && stream.unread().trim_ascii().is_empty() {
            return Err(stream.stopped.unwrap_or(SourceError::Empty));
        }
        SourceError::placeholder(stream.unread()).map_or(Ok(stream), Err)
    }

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

    /// Why the text ended early, if it did.
    pub(super) fn stopped(&self) -> Option<SourceError> {
        self.stopped.clone()
    }

    /// The file is not text, and its bytes are handed on as they are.
    pub(super) fn is_binary(&self) -> bool {
        self.is_binary
    }

    /// The text is not Unicode, so whatever is not ASCII rests on the detector's guess.
    pub(super) fn is_legacy(&self) -> bool {
        matches!(self.decoding, Decoding::Detected(_))
    }

    /// Makes room for this much text to be unread at once.
    pub(super) fn reserve(&mut self, bytes: usize) {
        self.window.reserve_exact((bytes + 1).saturating_sub(self.window.len()));
    }

    /// The share of the file that has been fetched, 0 to 1.
    pub(super) fn share_read(&self) -> f64 {
        let offset = match &self.bytes {
            Bytes::Plain { offset } => *offset,
            Bytes::Compressed(text) => text.position(),
        };
        offset as f64 / self.file.size() as f64
    }

    /// Adds the next chunk to the unread part. False when there is none.
    pub(super) fn extend(&mut self) -> bool {
        if self.ended {
            return false;
        }
        if self.start > 0 {
            self.window.copy_within(self.start..self.end, 0);
        }
        let kept = self.end - self.start;
        (self.start, self.end) = (0, kept);
        self.chunk_bytes = (self.chunk_bytes * 4).min(BLOCK_BYTES);
        self.fetch(self.chunk_bytes);
        self.decode_from(kept);
        self.end > kept
    }

    pub(super) fn into_unread(mut self) -> Vec<u8> {
        self.window.truncate(self.end);
        self.window.drain(..self.start);
        self.window
    }

    /// Appends up to `length` bytes, not yet decoded. Those before an error are kept.
    fn fetch(&mut self, mut length: usize) {
        if let Bytes::Plain { offset } = self.bytes {
            // One byte more than is left, so that the end is noticed at once.
            length = (self.file.size() - offset + 1).min(length as u64) as usize;
        }
        let full = self.end + length;
        self.window.resize(full.max(self.window.len()), 0);
        while self.end < full && !self.ended {
            let buffer = &mut self.window[self.end..full];
            let read = match &mut self.bytes {
                Bytes::Plain { offset } => {
                    self.file.fill(*offset, buffer).inspect(|&count| *offset += count as u64)
                }
                Bytes::Compressed(text) => text.read(buffer),
            };
            match read {
                Ok(0) => self.ended = true,
                Ok(count) => self.end += count,
                Err(error) => (self.ended, self.stopped) = (true, Some(error.into())),
            }
        }
    }

    /// Turns the window into UTF-8 from `from` on.
    fn decode_from(&mut self, from: usize) {
        if matches!(self.decoding, Decoding::Undecided) {
            let foreign = from + Encoding::ascii_valid_up_to(&self.window[from..self.end]);
            if foreign == self.end {
                return;
            }
            // The chunk may end right after that byte, which alone tells the detector nothing.
            self.fetch((foreign + FIRST_CHUNK_BYTES).saturating_sub(self.end));
            self.decoding = match encoding::detect(&self.window[from..self.end]) {
                encoding if encoding == UTF_8 => Decoding::Unchanged,
                encoding => Decoding::Detected(encoding.new_decoder_without_bom_handling()),
            };
        }
        let (Decoding::Marked(decoder) | Decoding::Detected(decoder)) = &mut self.decoding else { return };
        let raw = &self.window[from..self.end];
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(raw.len()).unwrap_or_default());
        // The capacity above is the worst case, so all of `raw` is consumed.
        let _ = decoder.decode_to_string(raw, &mut text, false);
        self.window.truncate(from);
        self.window.extend_from_slice(text.as_bytes());
        self.end = self.window.len();
    }
}

/// Where the text ended early, the cause follows its last byte as a [`SourceError`].
impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread().is_empty() && !self.extend() {
            return self.stopped().map_or(Ok(0), |cause| Err(cause.into()));
        }
        let count = self.unread().read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Text can have a stray control character, but not one in every twenty bytes.
fn is_binary(head: &[u8]) -> bool {
    let sample = &head[..head.len().min(1024)];
    let controls = sample.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    controls.count() * 20 > sample.len() || is_pickle(head)
}

/// The length of the comment lines or the code fence that JSON has before it when it was pasted from a chat.
fn json_preamble(head: &[u8]) -> usize {
    let is_remark = |line: &&[u8]| [&b"//"[..], b"#", b"```"].iter().any(|start| line.starts_with(start));
    let length = head.split_inclusive(|&byte| byte == b'\n').take_while(is_remark).map(<[u8]>::len).sum();
    if matches!(head[length..].trim_ascii_start(), [b'{' | b'[', ..]) { length } else { 0 }
}
