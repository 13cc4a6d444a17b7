//! A named run of bytes that can be read at any offset.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::sync::Arc;

/// Random access to the bytes of a file that does not change.
pub trait ReadAt: Send + Sync {
    /// The length in bytes.
    fn size(&self) -> u64;

    /// Reads from `offset` into `buffer` and returns the count, which is 0 only at the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// A hint that the whole file will soon be read, after those announced before it.
    fn announce(&self) {}
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut rest = usize::try_from(offset).ok().and_then(|start| self.get(start..)).unwrap_or_default();
        rest.read(buffer)
    }
}

/// One file of the input. Cloning is cheap, and nothing is read until it is needed.
#[derive(Clone)]
pub struct InputFile {
    path: Arc<str>,
    bytes: Arc<dyn ReadAt>,
    /// The room that it takes in what was dropped, which inside an archive is less than its size.
    packed_size: u64,
}

impl InputFile {
    /// A file whose `path` is relative to what the user dropped or named.
    pub fn new(path: impl Into<String>, bytes: Arc<dyn ReadAt>) -> Self {
        Self { path: path.into().replace('\\', "/").into(), packed_size: bytes.size(), bytes }
    }

    /// A file held in memory.
    pub fn from_bytes(path: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self::new(path, Arc::new(bytes))
    }

    /// The path that reports show, with `/` between its parts.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.bytes.size()
    }

    /// The same bytes under another path.
    pub fn with_path(&self, path: impl Into<String>) -> Self {
        Self { packed_size: self.packed_size, ..Self::new(path, self.bytes.clone()) }
    }

    /// The last part of the path.
    pub(crate) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The same file, calling `on_read` with the byte count of every read. Progress is built on this.
    pub(crate) fn watched(&self, on_read: Arc<dyn Fn(u64) + Send + Sync>) -> Self {
        Self { bytes: Arc::new(Watched { bytes: self.bytes.clone(), on_read }), ..self.clone() }
    }

    /// See [`ReadAt::announce`].
    pub(crate) fn announce(&self) {
        self.bytes.announce();
    }

    /// How many bytes of what was dropped a reading of this file goes through.
    pub(crate) fn stored_size(&self) -> u64 {
        self.packed_size
    }

    /// A hash of the content, or of both ends of a large file. None when it cannot be read.
    pub(crate) fn fingerprint(&self) -> Option<u64> {
        const END_BYTES: u64 = 4 << 20;
        let mut hasher = DefaultHasher::new();
        let mut block = vec![0; self.size().min(END_BYTES) as usize];
        for offset in [0].into_iter().chain(Some(self.size() - block.len() as u64).filter(|&tail| tail > 0)) {
            self.fill(offset, &mut block).ok()?;
            hasher.write(&block);
        }
        Some(hasher.finish())
    }

    /// A file inside this one, where it takes `packed_size` bytes. It has the same path until it is named.
    pub(super) fn member(&self, bytes: Arc<dyn ReadAt>, packed_size: u64) -> Self {
        Self { path: self.path.clone(), bytes, packed_size: packed_size.min(self.packed_size) }
    }

    /// Up to `size` bytes from `start`.
    pub(super) fn slice(&self, start: u64, size: u64) -> Arc<dyn ReadAt> {
        Arc::new(Slice {
            bytes: self.bytes.clone(),
            start,
            size: size.min(self.size().saturating_sub(start)),
        })
    }

    /// The most that this file may unpack to before it is taken for a bomb.
    pub(super) fn unpacked_limit(&self) -> u64 {
        super::limits::unpacked_bytes(self.packed_size)
    }

    /// Fills `buffer` from `offset`, stopping short only at the end of the file.
    pub(crate) fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let left = usize::try_from(self.size().saturating_sub(offset)).unwrap_or(usize::MAX);
        let wanted = buffer.len().min(left);
        let mut filled = 0;
        while filled < wanted {
            match self.bytes.read_at(offset + filled as u64, &mut buffer[filled..wanted]) {
                Ok(0) => return Err(super::SourceError::Changed.into()),
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(wanted)
    }

    /// The first `length` bytes, or all of a shorter file.
    pub(crate) fn head(&self, length: usize) -> io::Result<Vec<u8>> {
        let mut head = vec![0; length.min(usize::try_from(self.size()).unwrap_or(usize::MAX))];
        self.fill(0, &mut head)?;
        Ok(head)
    }
}

impl fmt::Debug for InputFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({} bytes)", self.path, self.size())
    }
}

struct Watched {
    bytes: Arc<dyn ReadAt>,
    on_read: Arc<dyn Fn(u64) + Send + Sync>,
}

impl ReadAt for Watched {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read_at(offset, buffer)?;
        (self.on_read)(count as u64);
        Ok(count)
    }

    fn announce(&self) {
        self.bytes.announce();
    }
}

struct Slice {
    bytes: Arc<dyn ReadAt>,
    start: u64,
    size: u64,
}

impl ReadAt for Slice {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        self.bytes.read_at(self.start.saturating_add(offset), &mut buffer[..length])
    }
}
