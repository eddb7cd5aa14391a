//! The run folder. Nothing in it is replaced until a run has finished.

mod classifier;
mod contents;
mod lock;
mod occupant;
pub mod page;
mod place;
mod stored;
mod unfinished;

use std::path::Path;

pub use classifier::{ClassifierFolder, StoredClassifier};
use contents::{CLASSIFIER_FILES, FILES, MODEL_FILES, RUN_FILE};
pub use contents::{Contents, Trained, access, access_outside};
pub use lock::{lock, lock_training};
pub use occupant::has_own_tensors;
use occupant::{Occupant, is_corrected};
use place::Destination;
use relscope_run::Header;
pub use stored::StoredRun;
pub use unfinished::Unfinished;

use crate::{
    Context, Error,
    access::Access,
    protected::Protected,
    staged::{self, Staged},
};

/// A folder that a run is about to fill.
pub struct RunFolder {
    place: Destination,
    /// The [`Header::id`] of the run, if finding it there means that there is nothing to do.
    id: Option<String>,
    /// Whether the run leaves weights.
    has_model: bool,
    /// Whether the run takes over the corrections of a run that it replaces.
    inherits_corrections: bool,
    access: Access,
    context: Context,
    pub unfinished: Unfinished,
}

impl RunFolder {
    /// Checks that the run with this `header` may use `path` without the loss of its `inputs`, and that it can be
    /// written. Also says whether that very run is there already, whole.
    pub fn open(
        path: &Path,
        header: &Header,
        overwrite: bool,
        inputs: Protected,
        context: &Context,
    ) -> Result<(Self, bool), Error> {
        let access = access(path);
        let folder = Self {
            place: Destination::new(path, overwrite, inputs).with_settings(header.settings.to_toml()),
            id: Some(header.id()),
            has_model: header.has_model(),
            inherits_corrections: true,
            access,
            context: context.clone(),
            unfinished: Unfinished::new(path, &header.id()).with_access(access),
        };
        let finished = folder.check_vacant(&Occupant::of(path)?)?;
        if finished {
            folder.unfinished.remove();
        } else {
            drop(Staged::new(&path.join(RUN_FILE), &[])?);
        }
        Ok((folder, finished))
    }

    /// Like [`Self::open`], for the further training of the run in `source`, which has an `id` of its own.
    /// `path` may be that run's own folder.
    pub fn for_refining(
        source: &Path,
        path: &Path,
        id: &str,
        overwrite: bool,
        context: &Context,
    ) -> Result<Self, Error> {
        let is_in_place = path.canonicalize().is_ok_and(|path| source.canonicalize().is_ok_and(|own| own == path));
        let mut inputs = Protected::new([], context);
        inputs.add(source);
        let mut access = access(path);
        if !is_in_place {
            access = access.and(access_outside(source));
        }
        let folder = Self {
            place: Destination::new(path, overwrite, inputs),
            id: None,
            has_model: true,
            inherits_corrections: true,
            access,
            context: context.clone(),
            unfinished: Unfinished::new(path, id).with_access(access),
        };
        if is_in_place {
            for name in FILES {
                staged::require_plain(&path.join(name))?;
            }
        } else {
            folder.check_vacant(&Occupant::of(path)?)?;
        }
        drop(Staged::new(&path.join(RUN_FILE), &[])?);
        Ok(folder)
    }

    /// A folder for a finished run with this `header`, which is to be saved just as it is.
    pub fn for_saving(path: &Path, header: &Header, overwrite: bool, context: &Context) -> Result<Self, Error> {
        let folder = Self {
            place: Destination::new(path, overwrite, Protected::new([], context)),
            id: None,
            has_model: header.has_model(),
            inherits_corrections: false,
            access: access(path),
            context: context.clone(),
            unfinished: Unfinished::new(path, &header.id()),
        };
        folder.check_vacant(&Occupant::of(path)?)?;
        drop(Staged::new(&path.join(RUN_FILE), &[])?);
        Ok(folder)
    }

    /// Fails if finishing would replace what it may not. Says whether this very run is there, whole.
    fn check_vacant(&self, occupant: &Occupant) -> Result<bool, Error> {
        let written = Vec::from_iter(FILES.into_iter().filter(|name| self.has_model || !MODEL_FILES.contains(name)));
        let is_this_run = matches!(&occupant.discovery, Some(Ok(run)) if Some(run.header.id()) == self.id);
        let is_whole = written.iter().all(|name| occupant.files.contains(name));
        if is_this_run && is_whole && !self.place.overwrite {
            return Ok(true);
        }
        self.place.check(occupant, &written)?;
        if self.place.overwrite || occupant.files.is_empty() {
            return Ok(false);
        }
        let holds = match &occupant.discovery {
            Some(Ok(_)) if self.id.is_none() => "already holds a run".into(),
            Some(Ok(_)) if !is_this_run => "holds another run, with other data, settings, device or version".into(),
            Some(Ok(run)) if is_corrected(run) => "holds this run with corrections, but lacks some of its files".into(),
            Some(Ok(_)) => return Ok(false),
            Some(Err(cause)) => format!("has a {RUN_FILE}, but {cause}"),
            None if occupant.is_classifier => "holds a classifier".into(),
            None => format!("holds a run that has lost its {RUN_FILE}"),
        };
        Err(self.place.occupied(holds))
    }

    /// Puts the run in the place of whatever run was there, and gives it that one's corrections as far as they apply.
    pub fn finish(&self, contents: &Contents<'_>) -> Result<(), Error> {
        let path = &self.place.path;
        let _lock = lock(path, &self.context)?;
        // Another process may have finished or corrected a run here meanwhile.
        let occupant = Occupant::of(path)?;
        let is_there = self.check_vacant(&occupant)?;
        if !is_there {
            let mut outcome = contents.outcome.clone();
            let mut notes = Vec::new();
            if let Some(Ok(earlier)) = &occupant.discovery
                && self.inherits_corrections
                && is_corrected(earlier)
            {
                notes = outcome.carry_over(earlier);
            }
            let mut change = Contents { outcome: &outcome, ..*contents }.stage_with_access(path, self.access)?;
            notes.extend(occupant.keep_unless_carried_over(Some(outcome.run()))?);
            change.clear(occupant.files);
            change.commit()?;
            for note in notes {
                self.context.note(note);
            }
        }
        self.unfinished.remove();
        Ok(())
    }
}

/// Whether `path` is one of the files of a run.
pub fn is_part_of_a_run(path: &Path) -> Result<bool, Error> {
    let Ok(path) = path.canonicalize() else { return Ok(false) };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match path.parent() {
        Some(folder) if FILES.contains(&&*name) || CLASSIFIER_FILES.contains(&&*name) => {
            Ok(Occupant::of(folder)?.files.contains(&*name))
        }
        _ => Ok(false),
    }
}
