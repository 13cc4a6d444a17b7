//! The engine's random access, over the browser's `File`.

use std::cell::{Cell, RefCell};
use std::io::{self, Read};
use std::sync::Arc;

use js_sys::{ArrayBuffer, Uint8Array};
use slowstep::{InputFile, ReadAt};
use slowstep_worker::PickedFile;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DomException, File, FileReaderSync};

use crate::blocks::{BLOCK_BYTES, Blocks};

/// Chromium frees the buffers of finished reads only at a garbage collection, and a worker that never
/// yields sees none: a scan would hold gigabytes. Asking for a large buffer provokes one. It is never
/// touched, so it takes no memory.
const BALLAST_BYTES: u32 = 256 << 20;
const READ_BYTES_PER_BALLAST: usize = 64 << 20;

thread_local! {
    /// A `File` cannot leave its thread, so the engine gets an index into this.
    static FILES: RefCell<Vec<File>> = const { RefCell::new(Vec::new()) };
    static BLOCKS: RefCell<Blocks> = RefCell::default();
    static READ_SINCE_BALLAST: Cell<usize> = const { Cell::new(0) };
}

struct BrowserFile {
    index: usize,
    size: u64,
}

pub(crate) fn input_file(picked: PickedFile) -> InputFile {
    let size = picked.file.size() as u64;
    let index = FILES.with_borrow_mut(|files| {
        files.push(picked.file);
        files.len() - 1
    });
    InputFile::new(picked.path, Arc::new(BrowserFile { index, size }))
}

impl ReadAt for BrowserFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let end = offset.saturating_add(buffer.len() as u64).min(self.size);
        if offset >= end {
            return Ok(0);
        }
        if end - offset > BLOCK_BYTES {
            let bytes = self.read(offset, end)?;
            let count = bytes.length() as usize;
            bytes.copy_to(&mut buffer[..count]);
            return Ok(count);
        }
        let start = offset - offset % BLOCK_BYTES;
        BLOCKS.with_borrow_mut(|blocks| {
            let read = || Ok(self.read(start, self.size.min(start + BLOCK_BYTES))?.to_vec());
            let block = blocks.get((self.index, start), read)?;
            block.get((offset - start) as usize..).unwrap_or_default().read(buffer)
        })
    }
}

impl BrowserFile {
    fn read(&self, start: u64, end: u64) -> io::Result<Uint8Array> {
        provoke_collection((end - start) as usize);
        let slice =
            FILES.with_borrow(|files| files[self.index].slice_with_f64_and_f64(start as f64, end as f64));
        let bytes = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        Ok(Uint8Array::new(&bytes.map_err(io_error)?.into()))
    }
}

fn provoke_collection(count: usize) {
    let read = READ_SINCE_BALLAST.get() + count;
    READ_SINCE_BALLAST.set(read % READ_BYTES_PER_BALLAST);
    if read >= READ_BYTES_PER_BALLAST {
        ArrayBuffer::new(BALLAST_BYTES);
    }
}

fn io_error(error: JsValue) -> io::Error {
    match error.dyn_ref::<DomException>() {
        // A browser's words for a file that was deleted or written to after it was picked.
        Some(cause) if matches!(cause.name().as_str(), "NotFoundError" | "NotReadableError") => {
            io::ErrorKind::NotFound.into()
        }
        Some(cause) => io::Error::other(cause.message()),
        None => io::Error::other(format!("{error:?}")),
    }
}
