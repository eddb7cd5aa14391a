//! The record of one seed of a study's row. It holds no text of the corpora.

use indexmap::IndexMap;
use relscope_classify::{ClassifierRunFile, ClassifierSettings, SeedRun};
use relscope_config::DeviceChoice;
use relscope_corpus::NO_RELATION;
use relscope_stats::{LabelScores, Matrix, Projection, Rng, Spread};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Mix, StudyTrial};
use crate::{
    Cloud, RecordError,
    naming::{Methods, classifier_name},
    systems::{SeedResult, by_system},
};

/// One run of a [`Study`](super::Study).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyRecord {
    version: u32,
    /// The row's name.
    pub row: String,
    /// The seed.
    pub seed: u32,
    /// The training mix.
    pub train: Mix,
    /// The settings as the study gives them, for this seed alone.
    pub settings: ClassifierSettings,
    /// The hash of the data.
    pub data: String,
    /// What was trained, in words.
    pub system: String,
    /// The device's name.
    pub device: String,
    /// The size of the training set.
    pub instances: usize,
    /// The set-up's terms and answers.
    pub setup: IndexMap<String, String>,
    /// Each epoch's macro-F1 on the dev abstracts.
    pub dev: Vec<f64>,
    /// The scores on each test set.
    pub tests: IndexMap<String, LabelScores>,
    /// For the first seed: each test set's hidden states on their two principal components.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub map: Vec<Cloud>,
}

impl StudyTrial<'_> {
    /// The settings that the study gives the run with this `seed`. The device is left open.
    fn request(&self, seed: u32) -> ClassifierSettings {
        self.settings.for_one_seed(seed).with_device(DeviceChoice::Auto)
    }

    /// Whether the run with this `seed` and this many test sets keeps a map.
    fn is_drawn(&self, seed: u32, tests: usize) -> bool {
        self.row.plot && seed == self.settings.seed && tests > 1
    }
}

impl StudyRecord {
    const VERSION: u32 = 1;

    /// The record of one seed's `run`. `hidden` has the hidden states of each of the `file`'s test sets.
    pub fn new(trial: &StudyTrial<'_>, file: &ClassifierRunFile, run: &SeedRun, hidden: &[Matrix]) -> Self {
        let names = || file.tests.iter().map(|test| test.name.clone());
        let scores = (0..file.tests.len()).map(|test| LabelScores::of(&file.pairs(run, test), NO_RELATION));
        let map = if trial.is_drawn(run.seed, hidden.len()) { principal_plane(names(), hidden) } else { Vec::new() };
        Self {
            version: Self::VERSION,
            row: trial.row.name.clone(),
            seed: run.seed,
            train: trial.row.train,
            settings: trial.request(run.seed),
            data: file.header.data.clone(),
            system: file.system(),
            device: file.header.device.name.clone(),
            instances: file.classes.values().sum(),
            setup: file.setup().into_iter().map(|(term, answer)| (term.into(), answer)).collect(),
            dev: run.dev.clone(),
            tests: names().zip(scores).collect(),
            map,
        }
    }

    /// Opens a record.
    pub fn from_json(bytes: &[u8]) -> Result<Self, RecordError> {
        relscope_config::versioned(bytes, Self::VERSION)?.map_err(RecordError::Version)
    }

    /// The name of each part in which this differs from the run that `trial` asks for. The data is compared only if its
    /// hash is given as `data`.
    pub fn differences(&self, trial: &StudyTrial<'_>, data: Option<&str>) -> Vec<String> {
        if self.settings.system != trial.settings.system {
            let [ran, asked] = [self.settings.system, trial.settings.system].map(classifier_name);
            return vec![format!("system (it ran {ran}, not {asked})")];
        }
        let mut found = relscope_config::differences(&self.settings, &trial.request(self.seed));
        let lacks_map = trial.is_drawn(self.seed, self.tests.len()) && self.map.is_empty();
        if self.row != trial.row.name {
            found.push("name".into());
        }
        if lacks_map {
            found.push("plot".into());
        }
        if self.train != trial.row.train {
            found.push("train".into());
        }
        if data.is_some_and(|data| data != self.data) {
            found.push("the data".into());
        }
        found
    }

    /// The mean of its test sets' macro-F1.
    pub fn average(&self) -> f64 {
        Spread::of(self.tests.values().map(|scores| scores.macro_f1)).map_or(0.0, |spread| spread.mean)
    }
}

/// The `hidden` states of each named test set, on the first two principal components of all of them together.
fn principal_plane(names: impl Iterator<Item = String>, hidden: &[Matrix]) -> Vec<Cloud> {
    let Some(all) = hidden.iter().cloned().reduce(|all, more| all.vstack(&more)) else { return Vec::new() };
    let projection = Projection::fit(&all, None, 2, &mut Rng::new(0, "map"));
    let place = |row: &[f32]| [0, 1].map(|axis| row.get(axis).map_or(0.0, |at| (at * 100.0).round() / 100.0));
    let cloud = |(relation, states)| Cloud {
        relation,
        known: false,
        places: projection.apply(states).iter().map(place).collect(),
    };
    names.zip(hidden).map(cloud).collect()
}

impl SeedResult for StudyRecord {
    fn key(&self) -> (&str, u32) {
        (&self.row, self.seed)
    }

    fn label(&self) -> String {
        Methods::classifiers().label(&self.row, &classifier_name(self.settings.system))
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.row, self.train, &self.data) == (&other.row, other.train, &other.data)
            && relscope_config::differences(&self.settings, &other.settings).iter().all(|key| key == "seed")
    }

    fn entry(&self) -> Value {
        let tests = self.tests.iter().map(|(name, scores)| (name.as_str(), json!(scores.macro_f1)));
        [("seed", json!(self.seed)), ("average", json!(self.average()))].into_iter().chain(tests).collect()
    }
}

/// A JSON object that maps each row of a study to its runs, as [`summary`](crate::summary) does for a plan. Each run
/// has its `seed`, its `average` and each test set's macro-F1.
pub fn study_summary<'a>(records: impl IntoIterator<Item = &'a StudyRecord>) -> Value {
    by_system(records)
}
