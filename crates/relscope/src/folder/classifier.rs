//! A classifier's run folder. As in a discovery's, nothing is replaced until the run has finished.

use std::{
    fs,
    path::{Path, PathBuf},
};

use relscope_classify::{Header, Predicted, RunFile};
use relscope_learn::classifier::Classifier;
use serde_json::json;

use super::{
    contents::{self, CLASSIFIER, CLASSIFIER_FILES, METRICS, PREDICTIONS, SETTINGS, WEIGHTS},
    place::Place,
    stored::{FOREIGN, damaged, parse},
};
use crate::{Context, Error, StoredRun, files, staged::Change};

/// A finished classifier in its folder.
#[derive(Clone, Debug)]
pub struct StoredClassifier {
    path: PathBuf,
    run: RunFile,
}

impl StoredClassifier {
    /// Whether a folder holds one.
    pub fn is_at(path: &Path) -> bool {
        contents::has(path, CLASSIFIER)
    }

    /// Opens a run folder. The weights are not read yet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        contents::settle(path)?;
        Ok(Self { path: path.into(), run: parse(path, CLASSIFIER, RunFile::from_json)? })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its set-up, predictions and scores.
    pub fn run(&self) -> &RunFile {
        &self.run
    }

    pub(crate) fn classifier(&self) -> Result<Classifier, Error> {
        let found = parse(&self.path, WEIGHTS, Classifier::from_bytes)?;
        let is_own = found.run() == self.run.header.id() && found.classes().iter().eq(self.run.classes.keys());
        is_own.then_some(found).ok_or_else(|| damaged(&self.path, WEIGHTS, FOREIGN))
    }
}

/// A folder that a classifier is about to fill.
pub struct ClassifierFolder {
    place: Place,
    id: String,
    /// Whether this very run is there already, whole.
    pub is_finished: bool,
    _lock: fs::File,
}

impl ClassifierFolder {
    /// Checks that the run with this `header` may use `path`, and that it can be written.
    pub fn open(path: &Path, header: &Header, overwrite: bool, context: &Context) -> Result<Self, Error> {
        let (id, place) = (header.id(), Place::new(path, overwrite));
        let _lock = files::wait_for_lock(&work(path, &id).join("lock"), "the same run", context)?;
        let mut folder = Self { place, id, is_finished: false, _lock };
        folder.is_finished = folder.check_vacant()?;
        Ok(folder)
    }

    /// The folder for its checkpoints.
    pub fn work(&self) -> PathBuf {
        work(&self.place.path, &self.id)
    }

    /// Fails if finishing would replace what it may not. Says whether this very run is there, whole.
    fn check_vacant(&self) -> Result<bool, Error> {
        let present = |name: &&str| self.place.path.join(name).exists();
        // Without its run file, the weights tell whose the other files are.
        let has_own_weights =
            || parse(&self.place.path, WEIGHTS, Classifier::from_bytes).is_ok_and(|found| found.run() == self.id);
        let holds = match StoredClassifier::open(&self.place.path) {
            _ if self.place.overwrite => return Ok(false),
            Ok(stored) if stored.run.header.id() == self.id => return Ok(CLASSIFIER_FILES.iter().all(present)),
            Ok(_) => "holds another run, with other data, settings, device or version".into(),
            Err(_) if StoredRun::is_at(&self.place.path) => "holds a discovery".into(),
            Err(_) => match contents::FILES.into_iter().chain(CLASSIFIER_FILES).find(present) {
                Some(name) if !has_own_weights() => format!("already has a {name}"),
                _ => return Ok(false),
            },
        };
        Err(self.place.occupied(holds))
    }

    /// Puts the run in the place of whatever run was there.
    pub fn finish(
        &self,
        run: &RunFile,
        classifier: &Classifier,
        rows: impl Iterator<Item = Predicted>,
    ) -> Result<(), Error> {
        let mut predictions = Vec::new();
        files::write_lines(rows, &mut predictions)?;
        let mut change = Change::new(&self.place.path);
        change.put(WEIGHTS, classifier.to_bytes())?;
        change.put(SETTINGS, run.header.settings.to_toml())?;
        change.put(METRICS, format!("{:#}\n", run.metrics()))?;
        change.put(PREDICTIONS, predictions)?;
        change.put(CLASSIFIER, json!(run).to_string())?;
        // Another process may have finished a run here meanwhile.
        self.check_vacant()?;
        change.clear(contents::FILES);
        change.commit()?;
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
