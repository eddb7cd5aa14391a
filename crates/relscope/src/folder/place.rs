use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::Error;

/// Where a run of either kind is about to be saved.
pub(super) struct Place {
    pub path: PathBuf,
    /// Whether another run there may be replaced.
    pub overwrite: bool,
    existed: bool,
}

impl Place {
    pub fn new(path: &Path, overwrite: bool) -> Self {
        Self { path: path.into(), overwrite, existed: path.exists() }
    }

    /// The refusal to replace what it `holds`.
    pub fn occupied(&self, holds: String) -> Error {
        Error::Occupied { path: self.path.clone(), holds }
    }
}

/// A run that saved nothing leaves no empty folder behind.
impl Drop for Place {
    fn drop(&mut self) {
        if !self.existed {
            fs::remove_dir(&self.path).ok();
        }
    }
}
