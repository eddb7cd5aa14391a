//! Lets one process at a time change a run folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use same_file::Handle;

use crate::{Context, Error, files};

const NAME: &str = ".relscope-lock";

/// The right to change a run folder, until it is dropped.
pub struct FolderLock {
    path: PathBuf,
    _file: Handle,
}

/// Waits until no other process is changing `folder`.
pub fn lock(folder: &Path, context: &Context) -> Result<FolderLock, Error> {
    let path = folder.join(NAME);
    loop {
        let file = files::wait_for_lock(&path, "something else to this run", context)?;
        let file = Handle::from_file(file).map_err(Error::writing(&path))?;
        // The last holder removes the file, and a lock on a removed file keeps nobody out.
        if Handle::from_path(&path).is_ok_and(|named| named == file) {
            return Ok(FolderLock { path, _file: file });
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
