//! A training set and the sets that it is tested on, checked against each other.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use relscope_config::sha256;
use relscope_corpus::{Instance, Mapping, NO_RELATION, Seen};
use relscope_run::make_room_for;
use relscope_stats::Rng;

use crate::{ClassifierSettings, LabelOrigin, LabelledInput, PREDICTED_KEYS, UnknownLabels, labelled::listed};

/// Instances that each have a label.
#[derive(Clone, Debug)]
pub struct LabelledSet {
    /// What the user called it.
    pub name: String,
    /// The instances.
    pub instances: Vec<Instance>,
    /// Where their marks come from.
    pub origin: LabelOrigin,
}

/// All that a classifier learns from and is scored on.
#[derive(Clone, Debug)]
pub struct ClassifierData {
    /// The training set's labels, sorted.
    pub classes: Vec<String>,
    /// The training inputs, which count as one set.
    pub train: Vec<LabelledSet>,
    /// Scored after every epoch. It chooses nothing.
    pub dev: Option<LabelledSet>,
    /// Scored after the last.
    pub tests: Vec<LabelledSet>,
    /// What was added, left out or noticed.
    pub notes: Vec<String>,
}

/// Why data cannot be learnt from or scored.
#[derive(Debug, thiserror::Error)]
pub enum DataError {
    /// An instance has no label.
    #[error(
        "the instance {id:?} of {set:?} has no label, or an empty one. Label it or remove it, or name the labels' column with --label-column"
    )]
    Unlabelled {
        /// Its input.
        set: String,
        /// Its id.
        id: String,
    },
    /// Everything was left out.
    #[error("no instance of {0:?} is left to use. Check the mapping, and the settings that drop labels")]
    Empty(String),
    /// There is nothing to tell apart.
    #[error("the training set has only the class {0:?}. Give instances of at least two")]
    OneClass(String),
    /// A test label is no class.
    #[error(
        "{set:?} has labels that no training instance has, so their classes would be empty: {unknown}. The classes are {classes}. \
         Give a --mapping (science joins SciERC and SemEval-2018), or --unknown-labels drop or miss"
    )]
    UnknownLabels {
        /// The test set.
        set: String,
        /// Those labels, with their counts.
        unknown: String,
        /// The training set's.
        classes: String,
    },
    /// Scores are kept by their test set's name.
    #[error("the test set {0:?} is given twice. Give each once")]
    Twice(String),
}

impl LabelledSet {
    /// Each instance's label.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.instances.iter().map(|instance| instance.gold().unwrap_or_default())
    }

    /// Drops the instances that are not `wanted`, and counts them by label.
    fn retain(&mut self, mut wanted: impl FnMut(&str) -> bool) -> BTreeMap<String, usize> {
        let mut dropped = BTreeMap::new();
        self.instances.retain(|instance| {
            let label = instance.gold().unwrap_or_default();
            wanted(label) || {
                *dropped.entry(label.to_owned()).or_default() += 1;
                false
            }
        });
        dropped
    }
}

impl ClassifierData {
    /// Treats the inputs as `mapping` and `settings` say. An instance that is not `usable` is left out.
    pub fn new(
        (train, dev, tests): (Vec<LabelledInput>, Option<LabelledInput>, Vec<LabelledInput>),
        mapping: &Mapping,
        settings: &ClassifierSettings,
        mut usable: impl FnMut(&Instance) -> bool,
    ) -> Result<Self, DataError> {
        let (mut notes, mut names) = (Vec::new(), HashSet::new());
        if let Some(twice) = tests.iter().find(|test| !names.insert(&test.name)) {
            return Err(DataError::Twice(twice.name.clone()));
        }
        let mut sets = |inputs: Vec<LabelledInput>| -> Result<Vec<LabelledSet>, DataError> {
            let set = |input: LabelledInput| {
                let mut set = input.into_set(mapping, settings, &mut usable, &mut notes)?;
                set.instances.retain(&mut usable);
                if set.instances.is_empty() { Err(DataError::Empty(set.name)) } else { Ok(set) }
            };
            inputs.into_iter().map(set).collect()
        };
        let (mut train, mut dev, mut tests) = (sets(train)?, sets(Vec::from_iter(dev))?.pop(), sets(tests)?);

        let mut rng = Rng::new(settings.seed.into(), "negatives");
        for set in &mut train {
            let dropped = set.retain(|label| label != NO_RELATION || rng.unit() < settings.negative_share);
            notes.extend(
                (!dropped.is_empty()).then(|| format!("Not trained on, of {}: {}", set.name, listed(&dropped))),
            );
        }
        let classes = Vec::from_iter(
            BTreeSet::from_iter(train.iter().flat_map(LabelledSet::labels)).into_iter().map(String::from),
        );
        if classes.len() < 2 {
            return Err(DataError::OneClass(classes.concat()));
        }
        let empty = BTreeSet::from_iter(mapping.rename.values().filter(|&name| !classes.contains(name)));
        notes.extend(
            empty.into_iter().map(|name| format!("The mapping's class {name} is empty: no training instance has it")),
        );

        let mut seen = Seen::default();
        train.iter().flat_map(|set| &set.instances).for_each(|instance| seen.add(&instance.text));
        for set in dev.iter_mut().chain(&mut tests) {
            check(set, &classes, &seen, settings, &mut notes)?;
            notes.extend(make_room_for(&[&PREDICTED_KEYS[..], &["test"]].concat(), &mut set.instances));
        }
        Ok(Self { classes, train, dev, tests, notes })
    }

    /// Every set in the order of training, dev and tests.
    pub fn sets(&self) -> impl Iterator<Item = &LabelledSet> {
        self.train.iter().chain(&self.dev).chain(&self.tests)
    }

    /// All their instances.
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.sets().flat_map(|set| &set.instances)
    }

    /// Changes with any instance, and with the part that it plays.
    pub fn hash(&self) -> String {
        let parts = serde_json::json!([self.train.len(), self.tests.iter().map(|set| &set.name).collect::<Vec<_>>()]);
        let sets = self.sets().flat_map(|set| serde_json::to_vec(&set.instances));
        sha256(sets.chain([parts.to_string().into_bytes()]))
    }
}

/// Holds a dev or test set against the `classes` and the sentences that training has `seen`.
fn check(
    set: &mut LabelledSet,
    classes: &[String],
    seen: &Seen,
    settings: &ClassifierSettings,
    notes: &mut Vec<String>,
) -> Result<(), DataError> {
    let mut known = set.clone();
    let (unknown, name) = (known.retain(|label| classes.iter().any(|class| class == label)), set.name.clone());
    if !unknown.is_empty() {
        let unknown = listed(&unknown);
        match settings.unknown_labels {
            UnknownLabels::Refuse => {
                return Err(DataError::UnknownLabels { set: name, unknown, classes: classes.join(", ") });
            }
            UnknownLabels::Drop if known.instances.is_empty() => return Err(DataError::Empty(name)),
            UnknownLabels::Drop => {
                notes.push(format!("Left out of {name}, since no training instance has the label: {unknown}"));
                *set = known;
            }
            UnknownLabels::Miss => {
                notes.push(format!("Always wrong in {name}, since no training instance has the label: {unknown}"));
            }
        }
    }
    let present = HashSet::<_>::from_iter(set.labels());
    let absent = Vec::from_iter(classes.iter().map(String::as_str).filter(|class| !present.contains(class)));
    if !absent.is_empty() {
        let absent = absent.join(", ");
        notes.push(format!("These classes are empty in {name}, so its macro-F1 counts one only if it is predicted, and then as 0: {absent}"));
    }
    let leaked = set.instances.iter().filter(|instance| seen.has(&instance.text, instance.head.start)).count();
    if leaked > 0 {
        let all = set.instances.len();
        notes.push(format!(
            "Training has the sentences of {leaked} of the {all} instances of {name}, which flatters its scores. `relscope audit` shows them"
        ));
    }
    Ok(())
}
