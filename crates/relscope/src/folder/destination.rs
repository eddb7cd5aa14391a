//! The rules for saving a run of either kind in a folder that may hold other things.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    contents::{CLASSIFIER, RUN_FILE, SETTINGS},
    occupant::Occupant,
};
use crate::{Error, error::DestinationError, protected::Protected, staged};

/// Where a run is about to be saved.
pub(super) struct Destination {
    pub path: PathBuf,
    /// Whether another run there may be replaced.
    pub overwrite: bool,
    inputs: Protected,
    /// The content of the run's settings file, where that is known beforehand.
    settings: Option<String>,
    /// Whether the folder was there before the run.
    existed: bool,
}

impl Destination {
    pub fn new(path: &Path, overwrite: bool, inputs: Protected) -> Self {
        Self { path: path.into(), overwrite, inputs, settings: None, existed: path.exists() }
    }

    /// Records the `content` of the run's settings file. A run may then be repeated from its own settings file, since
    /// that is written again unchanged.
    pub fn with_settings(mut self, content: String) -> Self {
        self.settings = Some(content);
        self
    }

    /// Fails if putting the `written` files in the place of the `occupant` would cost an input, a link, or a file that
    /// relscope did not write. Not even `overwrite` allows any of that.
    pub fn check(&self, occupant: &Occupant, written: &[&str]) -> Result<(), Error> {
        if !occupant.files.is_empty() {
            self.inputs.check(&self.path)?;
        }
        // A folder's kind is told by these two names, so neither may be the user's.
        let needed = [written, &[RUN_FILE, CLASSIFIER]].concat();
        for name in needed.into_iter().chain(occupant.files.iter().copied()) {
            let path = self.path.join(name);
            if path.symlink_metadata().is_err() {
                continue;
            }
            staged::require_plain(&path)?;
            let stays = name == SETTINGS && self.settings.is_some() && fs::read_to_string(&path).ok() == self.settings;
            if !stays {
                self.inputs.check(&path)?;
            }
            if !occupant.files.contains(name) {
                return Err(DestinationError::NotOurs { folder: self.path.clone(), name: name.into() }.into());
            }
        }
        Ok(())
    }

    /// The refusal to replace what the folder `holds`, which is a phrase such as "holds a classifier".
    pub fn occupied(&self, holds: impl Into<String>) -> Error {
        DestinationError::Occupied { path: self.path.clone(), holds: holds.into() }.into()
    }
}

/// A run that saved nothing leaves no empty folder behind.
impl Drop for Destination {
    fn drop(&mut self) {
        if !self.existed {
            fs::remove_dir(&self.path).ok();
        }
    }
}
