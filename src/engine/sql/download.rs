//! A result as a file in memory, with word of how much of it there is so far.

use std::io::{self, Write};

use super::SqlConsole;
use crate::api::{Error, Progress, Stage};
use crate::engine::Observer;

struct Counted<'a> {
    bytes: Vec<u8>,
    observer: Option<&'a dyn Observer>,
}

impl SqlConsole {
    pub(in crate::engine) fn csv_file(
        &self,
        query: &str,
        most_bytes: u64,
        observer: Option<&dyn Observer>,
    ) -> Result<Vec<u8>, Error> {
        let mut file = Counted { bytes: Vec::new(), observer };
        self.write_csv(query, &mut file, most_bytes)?;
        Ok(file.bytes)
    }
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend_from_slice(bytes);
        let size = self.bytes.len() as u64;
        let progress = Progress { stage: Stage::Exporting, done_bytes: size, total_bytes: size };
        self.observer.inspect(|observer| observer.progress(progress));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
