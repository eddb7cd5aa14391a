//! The inputs of a job, which it must not replace under any of their names.

use std::path::{Path, PathBuf};

use relscope_config::{Settings, Start};
use same_file::{Handle, is_same_file};
use walkdir::WalkDir;

use crate::{Context, Error, Input, error::DestinationError};

/// The files and folders that a job reads.
pub struct Protected(Vec<PathBuf>);

impl Protected {
    /// Protects the `inputs`, and the files that the job's caller has read.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Input>, context: &Context) -> Self {
        let mut protected = Self(context.protected.clone());
        for input in inputs {
            // The name of a data set is not a path, even if a folder happens to have that name too.
            let is_data_set = input.credit().is_some();
            if !is_data_set {
                protected.add(&input.name);
            }
        }
        protected
    }

    /// Protects a file, or a folder and whatever the links in it lead to.
    pub fn add(&mut self, path: impl AsRef<Path>) {
        let entries = WalkDir::new(&path).min_depth(1).into_iter().flatten();
        self.0.extend(entries.filter(|entry| entry.path_is_symlink()).map(|entry| entry.into_path()));
        self.0.push(path.as_ref().into());
    }

    /// Protects the file of this `name`, if there is one. Otherwise the name stands for something that is built in.
    pub fn add_file(&mut self, name: &str) {
        if Path::new(name).is_file() {
            self.add(name);
        }
    }

    /// Protects the file of weights that the `settings` start from.
    pub fn add_start(&mut self, settings: &Settings) {
        if let Start::File(name) = &settings.start {
            self.add(name);
        }
    }

    /// Fails if the file or folder at `path` is protected.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        // Comparing opens both, and opening a pipe would wait for its other end.
        let can_open = |path: &Path| path.is_file() || path.is_dir();
        if !can_open(path) {
            return Ok(());
        }
        for input in &self.0 {
            let is_same = if input == Path::new("-") {
                Handle::stdin().and_then(|stdin| Ok(stdin == Handle::from_path(path)?))
            } else if can_open(input) {
                is_same_file(input, path)
            } else {
                continue;
            };
            if is_same.unwrap_or(false) {
                return Err(DestinationError::OwnInput(path.into()).into());
            }
        }
        Ok(())
    }
}
