//! The run folder. Nothing in it is replaced until a run has finished.

mod classifier;
mod contents;
mod place;
mod stored;
mod unfinished;

use std::{fs, path::Path};

pub use classifier::{ClassifierFolder, StoredClassifier};
use contents::{CLASSIFIER_FILES, FILES, MODEL_FILES, RUN_FILE};
pub use contents::{Contents, Trained};
use place::Place;
use relscope_run::{Header, Kind, RunFile};
pub use stored::StoredRun;
pub use unfinished::Unfinished;

use crate::{Error, staged::Staged};

/// A folder that a run is about to fill.
pub struct RunFolder {
    place: Place,
    /// The [`Header::id`] of the run, if finding it there means that there is nothing to do.
    id: Option<String>,
    pub unfinished: Unfinished,
}

impl RunFolder {
    /// Checks that the run with this `header` may use `path`, and that it can be written.
    /// Also says whether that very run is there already, whole.
    pub fn open(path: &Path, header: &Header, overwrite: bool) -> Result<(Self, bool), Error> {
        Self::claim(path, Some(header.id()), Unfinished::new(path, &header.id()), overwrite)
    }

    /// Like [`Self::open`], for further training, which has an `id` of its own.
    pub fn open_for_refining(path: &Path, id: &str, overwrite: bool) -> Result<Self, Error> {
        Ok(Self::claim(path, None, Unfinished::new(path, id), overwrite)?.0)
    }

    fn claim(path: &Path, id: Option<String>, unfinished: Unfinished, overwrite: bool) -> Result<(Self, bool), Error> {
        let folder = Self { place: Place::new(path, overwrite), id, unfinished };
        let finished = folder.check_vacant()?;
        if finished {
            folder.unfinished.remove();
        } else {
            drop(Staged::new(&path.join(RUN_FILE), &[])?);
        }
        Ok((folder, finished))
    }

    /// Fails if finishing would replace what it may not. Says whether this very run is there, whole.
    fn check_vacant(&self) -> Result<bool, Error> {
        contents::settle(&self.place.path)?;
        if self.place.overwrite {
            return Ok(false);
        }
        let present: Vec<&str> = FILES.into_iter().filter(|name| self.place.path.join(name).exists()).collect();
        let is_whole = |run: &RunFile| {
            let has_model = run.header.settings.recipe.about().kind == Kind::Capl;
            FILES.iter().all(|name| present.contains(name) || (!has_model && MODEL_FILES.contains(name)))
        };
        let holds = match fs::read(self.place.path.join(RUN_FILE)).map(|bytes| RunFile::from_json(&bytes)) {
            Ok(Ok(_)) if self.id.is_none() => "already holds a run".into(),
            Ok(Ok(run)) if Some(run.header.id()) != self.id => {
                "holds another run, with other data, settings, device or version".into()
            }
            Ok(Ok(run)) if is_whole(&run) => return Ok(true),
            Ok(Ok(run)) if run.corrections == Default::default() => return Ok(false),
            Ok(Ok(_)) => "lacks some of this run's files, and making them again would lose its corrections".into(),
            Ok(Err(cause)) => format!("has a {RUN_FILE}, but {cause}"),
            Err(_) if StoredClassifier::is_at(&self.place.path) => "holds a classifier".into(),
            Err(_) if present.is_empty() => return Ok(false),
            Err(_) => format!("already has a {}", present[0]),
        };
        Err(self.place.occupied(holds))
    }

    /// Puts the run in the place of whatever run was there.
    pub fn finish(&self, contents: &Contents<'_>) -> Result<(), Error> {
        let mut change = contents.stage(&self.place.path)?;
        // Another process may have finished a run here meanwhile.
        self.check_vacant()?;
        change.clear(FILES);
        if StoredClassifier::is_at(&self.place.path) {
            change.clear(CLASSIFIER_FILES);
        }
        change.commit()?;
        self.unfinished.remove();
        Ok(())
    }
}
