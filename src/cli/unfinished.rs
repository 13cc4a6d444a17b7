//! A file that gets its name only once it is whole.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

/// It has the permissions of any new file, and a name that is passed over in an input.
pub fn unfinished_in(folder: &Path) -> io::Result<NamedTempFile> {
    Builder::new().prefix("._unfinished").make_in(folder, |path| File::create_new(path))
}
