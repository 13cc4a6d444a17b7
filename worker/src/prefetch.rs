//! Fetches many small files as one blob, for a third of what it costs to ask for each.

use std::collections::VecDeque;
use std::io::Read;

use js_sys::Array;
use web_sys::{Blob, File};

use crate::blob_reader::BlobReader;

/// The browser opens all the files of a blob at once.
const FILES_PER_BLOB: usize = 48;
pub(crate) const LARGEST_BYTES: u64 = 4 << 20;

/// The files that the engine has announced, by index, in order.
#[derive(Default)]
pub(crate) struct Prefetch {
    waiting: VecDeque<usize>,
    /// The blob being read, and the one after it.
    in_flight: VecDeque<(BlobReader, VecDeque<usize>)>,
}

impl Prefetch {
    /// Each member of an archive announces the whole.
    pub(crate) fn add(&mut self, file: usize) {
        if self.waiting.back() != Some(&file) {
            self.waiting.push_back(file);
        }
    }

    /// Hands `keep` the files up to `wanted`, if that is among the next. After a failure each file must be read
    /// by itself, which tells whose fault it was.
    pub(crate) fn fetch_through(
        &mut self,
        wanted: usize,
        files: &[File],
        keep: &mut dyn FnMut(usize, Vec<u8>),
    ) {
        let in_flight = self.in_flight.iter().flat_map(|(_, members)| members);
        let distance = in_flight.chain(&self.waiting).take(FILES_PER_BLOB).position(|&file| file == wanted);
        for _ in 0..distance.map_or(0, |distance| distance + 1) {
            let Some((file, bytes)) = self.next(files) else { return *self = Self::default() };
            keep(file, bytes);
        }
    }

    fn next(&mut self, files: &[File]) -> Option<(usize, Vec<u8>)> {
        self.in_flight.retain(|(_, members)| !members.is_empty());
        while self.in_flight.len() < 2 && !self.waiting.is_empty() {
            let members: VecDeque<usize> =
                self.waiting.drain(..self.waiting.len().min(FILES_PER_BLOB)).collect();
            let blob =
                Blob::new_with_blob_sequence(&members.iter().map(|&file| &files[file]).collect::<Array>());
            self.in_flight.push_back((BlobReader::open(blob.ok()?), members));
        }
        let (reader, members) = self.in_flight.front_mut()?;
        let file = members.pop_front()?;
        let mut bytes = vec![0; files[file].size() as usize];
        reader.read_exact(&mut bytes).ok().map(|()| (file, bytes))
    }
}
