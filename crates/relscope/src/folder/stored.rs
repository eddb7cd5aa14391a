use std::{
    fmt::Display,
    fs,
    path::{Path, PathBuf},
};

use relscope_corpus::{Instance, read_records};
use relscope_learn::{Checkpoint, Weights};
use relscope_run::{ADDED_KEYS, Assigned, Correction, Event, Kind, Outcome, RunFile, Sentence, sha256};

use super::{
    Contents, Trained,
    contents::{self, ASSIGNMENTS, CHECKPOINT, POINTS, PRETRAINED, RUN_FILE, WEIGHTS, geometry_from_bytes},
};
use crate::{Context, Error};

pub(super) const FOREIGN: &str = "it is from another run. Put this run's own back";

/// A finished run in its folder.
#[derive(Clone, Debug)]
pub struct StoredRun {
    path: PathBuf,
    outcome: Outcome,
    records: Vec<Instance>,
    /// Of the run file as it was read.
    hash: String,
}

impl StoredRun {
    /// Whether a folder holds one.
    pub fn is_at(path: &Path) -> bool {
        contents::has(path, RUN_FILE)
    }

    /// Opens a run folder. The weights are not read yet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        contents::settle(path)?;
        if !Self::is_at(path) {
            let error = if super::StoredClassifier::is_at(path) { Error::NoClusters } else { Error::NoRun };
            return Err(error(path.into()));
        }
        let (run, hash) = parse(path, RUN_FILE, |bytes| RunFile::from_json(bytes).map(|run| (run, sha256([bytes]))))?;
        let geometry = parse(path, POINTS, geometry_from_bytes)?;
        let mut records: Vec<Instance> = parse(path, ASSIGNMENTS, read_records)?.instances().collect();
        for record in &mut records {
            record.extra.retain(|key, _| !ADDED_KEYS.contains(&key.as_str()));
        }
        let is_same = |(record, sentence): (&Instance, &Sentence)| Sentence::of(record, sentence.held_out) == *sentence;
        if records.len() != run.sentences.len() || !records.iter().zip(&run.sentences).all(is_same) {
            let cause = "its records are not those of the run. Put the original back, and edit a copy".into();
            return Err(Error::RunFolder { path: path.join(ASSIGNMENTS), cause });
        }
        let outcome = Outcome::open(run, geometry).map_err(|cause| damaged(path, RUN_FILE, cause))?;
        Ok(Self { path: path.into(), outcome, records, hash })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The run file, the findings and the points.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// Every novel record with its cluster, as in `assignments.jsonl`.
    pub fn assigned(&self) -> Vec<Assigned> {
        self.outcome.assigned(&self.records)
    }

    /// Up to `count` records whose labels would tell most. Their own label is taken off, to be filled
    /// in and given back as [`Correction::Answers`].
    pub fn questions(&self, count: usize, context: &Context) -> Vec<Assigned> {
        let assigned = self.assigned();
        let blank = |index: usize| {
            let mut question = assigned[index].clone();
            question.record.label = Some(String::new().into());
            question
        };
        let questions = self.outcome.questions(count);
        if questions.len() < count {
            context.note(format!("Fewer instances than that are left to ask about: {}", questions.len()));
        }
        questions.into_iter().map(blank).collect()
    }

    /// Makes all of the corrections and saves them, or changes nothing.
    pub fn correct(&mut self, corrections: &[Correction], context: &Context) -> Result<(), Error> {
        let mut outcome = self.outcome.clone();
        let notes = outcome.correct(corrections)?;
        self.replace(&Contents { outcome: &outcome, records: &self.records, trained: Trained::Earlier })?;
        notes.into_iter().for_each(|note| context.note(note));
        (self.hash, self.outcome) = (sha256([outcome.run().to_json()]), outcome);
        Ok(())
    }

    /// Writes a later state of this run over the one that was opened.
    pub(crate) fn replace(&self, contents: &Contents<'_>) -> Result<(), Error> {
        let change = contents.stage(&self.path)?;
        if !fs::read(self.path.join(RUN_FILE)).is_ok_and(|bytes| sha256([bytes]) == self.hash) {
            return Err(Error::Changed(self.path.clone()));
        }
        change.commit()
    }

    pub(crate) fn records(&self) -> &[Instance] {
        &self.records
    }

    pub(crate) fn hash(&self) -> &str {
        &self.hash
    }

    fn require_model(&self) -> Result<(), Error> {
        let recipe = self.outcome.run().header.settings.recipe;
        (recipe.about().kind == Kind::Capl).then_some(()).ok_or(Error::NoModel(recipe.name()))
    }

    pub(crate) fn weights(&self) -> Result<Weights, Error> {
        self.require_model()?;
        let weights = parse(&self.path, WEIGHTS, Weights::from_bytes)?;
        let (stored, trained) = (&self.outcome.geometry().centres, weights.centres.as_ref());
        // Corrections only ever add centres.
        if trained.is_some_and(|centres| {
            centres.columns() == stored.columns() && stored.values().starts_with(centres.values())
        }) {
            Ok(weights)
        } else {
            Err(damaged(&self.path, WEIGHTS, FOREIGN))
        }
    }

    pub(crate) fn pretrained(&self) -> Result<Weights, Error> {
        parse(&self.path, PRETRAINED, Weights::from_bytes)
    }

    pub(crate) fn checkpoint(&self) -> Result<Checkpoint, Error> {
        self.require_model()?;
        let (checkpoint, events) = parse(&self.path, CHECKPOINT, Checkpoint::from_bytes)?;
        // Corrections change no step.
        let is_step = |event: &&Event| matches!(event, Event::Step(_));
        let same = events.iter().filter(is_step).eq(self.outcome.run().events.iter().filter(is_step));
        same.then_some(checkpoint).ok_or_else(|| damaged(&self.path, CHECKPOINT, FOREIGN))
    }
}

pub(super) fn parse<T, E: Display>(
    folder: &Path,
    name: &str,
    parse: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T, Error> {
    let path = folder.join(name);
    parse(&fs::read(&path).map_err(Error::reading(&path))?).map_err(|cause| damaged(folder, name, cause))
}

pub(super) fn damaged(folder: &Path, name: &str, cause: impl Display) -> Error {
    Error::RunFolder { path: folder.join(name), cause: cause.to_string() }
}
