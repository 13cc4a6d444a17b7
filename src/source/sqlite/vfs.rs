//! A read-only SQLite file system whose files are [`InputFile`]s, read lazily.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use rsqlite_vfs::{
    AccessMode, DeviceCharacteristics, LockLevel, OpenAccess, OpenOptions, OpenRequest, OpenedFile,
    OsCallback, SQLiteIoMethods, SQLiteVfs, SyncOptions, VfsError, VfsErrorCode, VfsFile, VfsResult,
    VfsStore,
};

use super::header::Header;
use crate::source::cache::BlockCache;
use crate::source::{InputFile, SourceError};

pub(super) const VFS_NAME: &str = "slowstep";
const CACHED_BLOCKS: usize = 8;

static MOUNTS: Mutex<BTreeMap<String, Arc<Shared>>> = Mutex::new(BTreeMap::new());

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Shared {
    file: InputFile,
    size: u64,
    /// SQLite reports only "disk I/O error", so the cause is kept here.
    read_error: Mutex<Option<SourceError>>,
    /// Where the pages start that may not be read.
    withheld: Mutex<BTreeSet<u64>>,
}

/// Makes a file visible to SQLite under a made-up name, until dropped.
pub(super) struct Mount {
    pub name: String,
    pub header: Header,
    shared: Arc<Shared>,
}

impl Mount {
    pub(super) fn new(file: &InputFile) -> Result<Self, SourceError> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        register();
        let header = Header::read(file)?;
        let name = format!("input-{}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let (read_error, withheld) = Default::default();
        let shared = Arc::new(Shared { file: file.clone(), size: header.size, read_error, withheld });
        lock(&MOUNTS).insert(name.clone(), shared.clone());
        Ok(Self { name, header, shared })
    }

    /// Pages count from 1.
    pub(super) fn withhold(&self, page: u32) {
        lock(&self.shared.withheld)
            .extend(page.checked_sub(1).map(|it| u64::from(it) * self.header.page_bytes));
    }

    pub(super) fn take_read_error(&self) -> Option<SourceError> {
        lock(&self.shared.read_error).take()
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        lock(&MOUNTS).remove(&self.name);
    }
}

/// A failure here shows as "no such vfs" when a database is opened.
#[expect(unsafe_code, reason = "SQLite takes a file system as a table of C functions")]
pub(super) fn register() {
    static REGISTERED: OnceLock<()> = OnceLock::new();
    REGISTERED.get_or_init(|| {
        // SAFETY: this runs once, the registration is never freed, and all shared state is behind mutexes.
        if let Ok(registration) = unsafe { rsqlite_vfs::register_vfs::<Vfs, Vfs>(VFS_NAME, (), false) } {
            registration.into_raw();
        }
    });
}

fn read_only<T>() -> VfsResult<T> {
    Err(VfsError::new(VfsErrorCode::ReadOnly, "inputs are read-only".into()))
}

struct OpenFile {
    shared: Arc<Shared>,
    cache: BlockCache,
}

impl VfsFile for OpenFile {
    /// Without this SQLite looks for a log beside a database that a viewer left in WAL mode, and fails.
    fn device_characteristics(&self) -> DeviceCharacteristics {
        DeviceCharacteristics::IMMUTABLE
    }

    fn read(&mut self, buffer: &mut [u8], offset: u64) -> VfsResult<usize> {
        let length = self.shared.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let is_withheld = lock(&self.shared.withheld).contains(&offset);
        let read = match is_withheld {
            true => Err(SourceError::Withheld),
            false => self.cache.read(offset, &mut buffer[..length]).map_err(SourceError::from),
        };
        read.map_err(|cause| {
            *lock(&self.shared.read_error) = Some(cause);
            VfsError::new(VfsErrorCode::IoRead, "the input could not be read".into())
        })
    }

    fn write(&mut self, _buffer: &[u8], _offset: u64) -> VfsResult<()> {
        read_only()
    }

    fn truncate(&mut self, _size: u64) -> VfsResult<()> {
        read_only()
    }

    fn sync(&mut self, _options: SyncOptions) -> VfsResult<()> {
        Ok(())
    }

    fn size(&self) -> VfsResult<u64> {
        Ok(self.shared.size)
    }

    fn lock(&mut self, _level: LockLevel) -> VfsResult<()> {
        Ok(())
    }

    fn unlock(&mut self, _level: LockLevel) -> VfsResult<()> {
        Ok(())
    }

    fn check_reserved_lock(&self) -> VfsResult<bool> {
        Ok(false)
    }
}

struct Vfs;

impl VfsStore for Vfs {
    type File = OpenFile;
    type AppData = ();

    fn open_file((): &(), request: OpenRequest<'_>) -> VfsResult<OpenedFile<OpenFile>> {
        let shared = request.filename.and_then(|name| lock(&MOUNTS).get(name.path()).cloned());
        let shared = shared.ok_or_else(|| VfsError::new(VfsErrorCode::CantOpen, "not an input".into()))?;
        let cache = BlockCache::new(shared.file.clone(), CACHED_BLOCKS);
        Ok(OpenedFile { file: OpenFile { shared, cache }, access: OpenAccess::ReadOnly })
    }

    fn close_file((): &(), _name: Option<&str>, _file: OpenFile, _options: OpenOptions) -> VfsResult<()> {
        Ok(())
    }

    fn access((): &(), name: &str, _mode: AccessMode) -> VfsResult<bool> {
        Ok(lock(&MOUNTS).contains_key(name))
    }

    fn full_pathname((): &(), name: &str) -> VfsResult<String> {
        Ok(name.to_owned())
    }

    fn delete_file((): &(), _name: &str, _sync_folder: bool) -> VfsResult<()> {
        read_only()
    }
}

impl SQLiteIoMethods for Vfs {
    type Store = Self;
}

impl SQLiteVfs<Vfs> for Vfs {
    type Os = Self;

    fn os((): &()) -> &Self {
        &Vfs
    }
}

/// No clock and no entropy, so that the same query always gives the same answer.
impl OsCallback for Vfs {
    fn sleep(&self, _duration: Duration) {}

    fn random(&self, buffer: &mut [u8]) -> usize {
        buffer.fill(0);
        buffer.len()
    }

    fn epoch_timestamp_in_ms(&self) -> VfsResult<i64> {
        Ok(0)
    }
}
