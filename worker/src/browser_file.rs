//! The engine's random access, over the browser's `File`.

use std::cell::RefCell;
use std::io::{self, Read};
use std::sync::Arc;

use slowstep::{InputFile, ReadAt};
use slowstep_worker::PickedFile;
use web_sys::File;

use crate::blob_reader::{BlobReader, io_error, read_whole};
use crate::block_cache::BlockCache;
use crate::prefetch::{self, Prefetch};

/// The engine asks for more than this only once it is going through a file in order.
const BLOCK_BYTES: u64 = 256 << 10;
/// Passing over this much costs less than starting anew.
const LONGEST_SKIP: u64 = 2 << 20;
/// A database's table can lie in several places at once.
const MOST_SCANS: usize = 3;

thread_local! {
    /// A `File` cannot leave its thread, so the engine gets an index into this.
    static DISK: RefCell<Disk> = RefCell::default();
}

#[derive(Default)]
struct Disk {
    files: Vec<File>,
    blocks: BlockCache,
    prefetch: Prefetch,
    /// The most recently used is last.
    scans: Vec<Scan>,
}

struct Scan {
    file: usize,
    offset: u64,
    reader: BlobReader,
}

struct BrowserFile {
    index: usize,
    size: u64,
}

pub(crate) fn input_file(picked: PickedFile) -> InputFile {
    let size = picked.file.size() as u64;
    let index = DISK.with_borrow_mut(|disk| {
        disk.files.push(picked.file);
        disk.files.len() - 1
    });
    InputFile::new(picked.path, Arc::new(BrowserFile { index, size }))
}

/// Closes the open streams and empties the cache.
pub(crate) fn release() {
    DISK.with_borrow_mut(|disk| *disk = Disk { files: std::mem::take(&mut disk.files), ..Disk::default() });
}

impl ReadAt for BrowserFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self.size.saturating_sub(offset).min(buffer.len() as u64) {
            0 => Ok(0),
            length => DISK.with_borrow_mut(|disk| disk.read(self, offset, &mut buffer[..length as usize])),
        }
    }

    fn announce(&self) {
        if (1..=prefetch::LARGEST_BYTES).contains(&self.size) {
            DISK.with_borrow_mut(|disk| disk.prefetch.add(self.index));
        }
    }
}

impl Disk {
    fn read(&mut self, file: &BrowserFile, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { files, blocks, prefetch, scans } = self;
        prefetch.fetch_through(file.index, files, &mut |file, bytes| blocks.keep((file, 0), bytes));
        if let Some(mut kept) = blocks.get(file.index, offset) {
            return kept.read(buffer);
        }
        let slice = |start: u64, end: u64| files[file.index].slice_with_f64_and_f64(start as f64, end as f64);
        let leads_here =
            |scan: &Scan| scan.file == file.index && offset.wrapping_sub(scan.offset) <= LONGEST_SKIP;
        let mut scan = match scans.iter().rposition(leads_here) {
            Some(place) => scans.remove(place),
            None if buffer.len() as u64 > BLOCK_BYTES => {
                scans.drain(..(scans.len() + 1).saturating_sub(MOST_SCANS));
                Scan {
                    file: file.index,
                    offset,
                    reader: BlobReader::open(slice(offset, file.size).map_err(io_error)?),
                }
            }
            None => {
                let start = offset - offset % BLOCK_BYTES;
                blocks.keep(
                    (file.index, start),
                    read_whole(slice(start, file.size.min(start + BLOCK_BYTES)))?.to_vec(),
                );
                return blocks.get(file.index, offset).unwrap_or_default().read(buffer);
            }
        };
        scan.reader.skip((offset - scan.offset) as u32)?;
        let count = scan.reader.read(buffer)?;
        scan.offset = offset + count as u64;
        scans.extend((scan.offset < file.size).then_some(scan));
        Ok(count)
    }
}
