//! A classifier's run folder. As in a discovery's, nothing is replaced until the run has finished.

use std::{
    fs,
    path::{Path, PathBuf},
};

use relscope_classify::{ClassifierHeader, ClassifierRunFile, Predicted, classifier::Classifier};
use serde_json::json;

use super::{
    contents::{self, CLASSIFIER, CLASSIFIER_FILES, METRICS, PREDICTIONS, SETTINGS, WEIGHTS},
    destination::Destination,
    lock,
    occupant::Occupant,
    page,
    stored::{FOREIGN, damaged, parse},
};
use crate::{Context, Error, files, protected::Protected, staged::Change};

/// A finished classifier in its folder.
#[derive(Clone, Debug)]
pub struct StoredClassifier {
    path: PathBuf,
    run: ClassifierRunFile,
}

impl StoredClassifier {
    /// Whether the folder at `path` holds a finished classifier.
    pub fn is_at(path: &Path) -> bool {
        contents::has(path, CLASSIFIER)
    }

    /// Opens a run folder. The weights are not read yet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        contents::settle(path)?;
        Ok(Self { path: path.into(), run: parse(path, CLASSIFIER, ClassifierRunFile::from_json)? })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The classifier's set-up, predictions and scores.
    pub fn run(&self) -> &ClassifierRunFile {
        &self.run
    }

    /// Loads the weights, and checks that they belong to this run.
    pub(crate) fn classifier(&self) -> Result<Classifier, Error> {
        let found = parse(&self.path, WEIGHTS, Classifier::from_bytes)?;
        let is_own = found.run() == self.run.header.id() && found.classes().iter().eq(self.run.classes.keys());
        if is_own { Ok(found) } else { Err(damaged(&self.path, WEIGHTS, FOREIGN)) }
    }
}

/// A folder that a classifier is about to fill.
pub struct ClassifierFolder {
    destination: Destination,
    id: String,
    context: Context,
    /// Whether this very run is there already, whole.
    pub is_finished: bool,
    _lock: fs::File,
}

impl ClassifierFolder {
    /// Checks that the run with this `header` may use `path` without the loss of its `inputs`, and that it can be written.
    pub fn open(
        path: &Path,
        header: &ClassifierHeader,
        overwrite: bool,
        inputs: Protected,
        context: &Context,
    ) -> Result<Self, Error> {
        let id = header.id();
        let destination = Destination::new(path, overwrite, inputs).with_settings(header.settings.to_toml());
        let work = work(path, &id);
        fs::create_dir_all(path).map_err(Error::writing(path))?;
        contents::access(path).create_folder(&work).map_err(Error::writing(&work))?;
        let _lock = files::wait_for_lock(&work.join("lock"), "the same run", context)?;
        let mut folder = Self { destination, id, context: context.clone(), is_finished: false, _lock };
        folder.is_finished = folder.check_vacant(&Occupant::of(path)?)?;
        Ok(folder)
    }

    /// The folder for the classifier's checkpoints.
    pub fn work(&self) -> PathBuf {
        work(&self.destination.path, &self.id)
    }

    /// Fails if finishing would replace something that must be kept. Returns whether this very run is there already,
    /// whole.
    fn check_vacant(&self, occupant: &Occupant) -> Result<bool, Error> {
        let path = &self.destination.path;
        let mut is_this_run = false;
        if occupant.is_classifier && !self.destination.overwrite {
            if let Ok(stored) = StoredClassifier::open(path) {
                is_this_run = stored.run.header.id() == self.id;
                if is_this_run && CLASSIFIER_FILES.iter().all(|name| occupant.files.contains(name)) {
                    return Ok(true);
                }
            } else {
                // Without its run file, the weights tell which run it is.
                is_this_run = parse(path, WEIGHTS, Classifier::from_bytes).is_ok_and(|found| found.run() == self.id);
            }
        }
        self.destination.check(occupant, &CLASSIFIER_FILES)?;
        if self.destination.overwrite || is_this_run || occupant.files.is_empty() {
            return Ok(false);
        }
        let holds = if occupant.is_classifier {
            "holds another run, with other data, settings, device or version"
        } else {
            "holds a discovery"
        };
        Err(self.destination.occupied(holds))
    }

    /// Puts the run in the place of whatever run was there.
    pub fn finish(
        &self,
        run: &ClassifierRunFile,
        classifier: &Classifier,
        rows: impl Iterator<Item = Predicted>,
    ) -> Result<(), Error> {
        let path = &self.destination.path;
        let _lock = lock(path, &self.context)?;
        // Another process may have finished or corrected a run here meanwhile.
        let occupant = Occupant::of(path)?;
        self.check_vacant(&occupant)?;
        let mut predictions = Vec::new();
        files::write_lines(rows, &mut predictions)?;
        let mut change = Change::new(path, contents::access(path));
        change.put(WEIGHTS, classifier.to_bytes())?;
        change.put(SETTINGS, run.header.settings.to_toml())?;
        change.put(METRICS, format!("{:#}\n", run.metrics()))?;
        change.put(PREDICTIONS, predictions)?;
        change.put(CLASSIFIER, json!(run).to_string())?;
        page::renew(&mut change, path, || page::of_classifier(path, run))?;
        let kept = occupant.keep_unless_carried_over(None)?;
        change.clear(occupant.files);
        change.commit()?;
        if let Some(note) = kept {
            self.context.note(note);
        }
        fs::remove_dir_all(self.work()).ok();
        Ok(())
    }
}

/// A run that saved nothing leaves no lock behind.
impl Drop for ClassifierFolder {
    fn drop(&mut self) {
        fs::remove_file(self.work().join("lock")).ok();
        fs::remove_dir(self.work()).ok();
    }
}

fn work(path: &Path, id: &str) -> PathBuf {
    path.join(format!("unfinished-{id}"))
}
