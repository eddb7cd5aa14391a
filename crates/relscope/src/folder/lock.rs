//! Lets one process at a time change a run folder, and one at a time train its run further.

use std::{
    fs,
    path::{Path, PathBuf},
};

use same_file::Handle;

use crate::{Context, Error, files};

/// The right to change a run folder or to train its run, until it is dropped.
pub struct FolderLock {
    path: PathBuf,
    _file: Handle,
}

/// Waits until no other process is changing `folder`.
pub fn lock(folder: &Path, context: &Context) -> Result<FolderLock, Error> {
    take(folder.join(".relscope-lock"), "something else to this run", context)
}

/// Waits until no other process is training the run in `folder` further. The run takes corrections meanwhile.
pub fn lock_training(folder: &Path, context: &Context) -> Result<FolderLock, Error> {
    take(folder.join(".relscope-training-lock"), "further training of this run", context)
}

fn take(path: PathBuf, work: &str, context: &Context) -> Result<FolderLock, Error> {
    loop {
        let file = files::wait_for_lock(&path, work, context)?;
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
