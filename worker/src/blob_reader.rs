//! Reads a blob from its start to its end.

use std::cell::Cell;
use std::io;

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, DomException, FileReaderSync, ReadableStreamByobReader, ReadableStreamReadResult};

use crate::host::{CAN_WAIT, wait_for};

/// Chromium reads 2 MiB ahead of a stream. Taking half at a time keeps it and the engine busy together.
const STREAMED_BYTES: u32 = 1 << 20;
/// A blocking read costs a millisecond whatever its size, and is fastest when large.
const FIRST_CHUNK_BYTES: f64 = (2 << 20) as f64;
const LARGEST_CHUNK_BYTES: f64 = (16 << 20) as f64;

/// Chromium frees the buffers of blocking reads only at a garbage collection, and a worker that never
/// yields sees none: a scan would hold gigabytes. Asking for a large buffer provokes one. It is never
/// touched, so it takes no memory.
const BALLAST_BYTES: u32 = 256 << 20;
const READ_BYTES_PER_BALLAST: u32 = 64 << 20;

thread_local! {
    static READ_SINCE_BALLAST: Cell<u32> = const { Cell::new(0) };
}

pub(crate) struct BlobReader {
    source: Source,
    /// The last piece fetched, and how much of it has been taken.
    piece: Uint8Array,
    taken: u32,
}

enum Source {
    /// Three times as fast as blocking reads, and fetched while the engine computes.
    Stream(ReadableStreamByobReader),
    Chunks {
        blob: Blob,
        offset: f64,
    },
}

impl BlobReader {
    pub(crate) fn open(blob: Blob) -> Self {
        let reader =
            CAN_WAIT.with(|can| *can).then(|| ReadableStreamByobReader::new(&blob.stream()).ok()).flatten();
        let room = if reader.is_some() { (blob.size() as u32).clamp(1, STREAMED_BYTES) } else { 0 };
        let source = reader.map_or(Source::Chunks { blob, offset: 0.0 }, Source::Stream);
        Self { source, piece: Uint8Array::new_with_length(room), taken: room }
    }

    pub(crate) fn skip(&mut self, mut count: u32) -> io::Result<()> {
        while count > 0 {
            count -= self.take(count)?.length();
        }
        Ok(())
    }

    /// Up to `most` bytes and at least one, valid until the next call.
    fn take(&mut self, most: u32) -> io::Result<Uint8Array> {
        if self.taken == self.piece.length() {
            (self.piece, self.taken) = (self.fetch()?, 0);
        }
        let bytes = self.piece.subarray(self.taken, self.taken.saturating_add(most));
        self.taken += bytes.length();
        // The file has become shorter.
        if bytes.length() == 0 { Err(io::ErrorKind::NotFound.into()) } else { Ok(bytes) }
    }

    fn fetch(&mut self) -> io::Result<Uint8Array> {
        match &mut self.source {
            Source::Stream(reader) => {
                let read = reader.read_with_array_buffer_view(&Uint8Array::new(&self.piece.buffer()));
                let piece = wait_for(&read).unchecked_into::<ReadableStreamReadResult>().get_value();
                // A stream's errors name no cause, and a file that is still as it was picked gives none.
                piece.dyn_into().map_err(|_| io::ErrorKind::NotFound.into())
            }
            Source::Chunks { blob, offset } => {
                let start = *offset;
                *offset += start.clamp(FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES);
                read_whole(blob.slice_with_f64_and_f64(start, *offset))
            }
        }
    }
}

/// Asking for more than the blob has is an error.
impl io::Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.take(buffer.len() as u32)?;
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        Ok(count)
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        if let Source::Stream(reader) = &self.source {
            // A stream that has failed says so once more.
            wait_for(&reader.cancel());
        }
    }
}

/// One blocking read.
pub(crate) fn read_whole(blob: Result<Blob, JsValue>) -> io::Result<Uint8Array> {
    let bytes = blob.and_then(|blob| FileReaderSync::new()?.read_as_array_buffer(&blob));
    let bytes = Uint8Array::new(&bytes.map_err(io_error)?.into());
    let read = READ_SINCE_BALLAST.get() + bytes.length();
    READ_SINCE_BALLAST.set(read % READ_BYTES_PER_BALLAST);
    if read >= READ_BYTES_PER_BALLAST {
        ArrayBuffer::new(BALLAST_BYTES);
    }
    Ok(bytes)
}

pub(crate) fn io_error(error: JsValue) -> io::Error {
    match error.dyn_ref::<DomException>() {
        // A browser's words for a file that was deleted or written to after it was picked.
        Some(cause) if matches!(cause.name().as_str(), "NotFoundError" | "NotReadableError") => {
            io::ErrorKind::NotFound.into()
        }
        Some(cause) => io::Error::other(cause.message()),
        None => io::Error::other(format!("{error:?}")),
    }
}
