//! A training set and the sets that it is tested on, checked against each other.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use relscope_config::sha256;
use relscope_corpus::{Instance, Mapping, NO_RELATION, Seen};
use relscope_run::make_room_for;
use relscope_stats::Rng;

use crate::{ClassifierSettings, LabelOrigin, LabelledInput, PREDICTED_KEYS, UnknownLabels, labelled::listed};

/// A classifier's inputs as they were read.
#[derive(Clone, Debug)]
pub struct ClassifierInputs {
    /// The training inputs, which count as one set.
    pub train: Vec<LabelledInput>,
    /// The dev set.
    pub dev: Option<LabelledInput>,
    /// The test sets.
    pub tests: Vec<LabelledInput>,
}

impl ClassifierInputs {
    /// Every input, in the order of training, dev and tests.
    pub fn iter(&self) -> impl Iterator<Item = &LabelledInput> + Clone {
        self.train.iter().chain(&self.dev).chain(&self.tests)
    }
}

/// Instances that each have a label.
#[derive(Clone, Debug)]
pub struct LabelledSet {
    /// What the user called it.
    pub name: String,
    /// The instances.
    pub instances: Vec<Instance>,
    /// Where its entities and labels come from.
    pub origin: LabelOrigin,
}

/// All that a classifier learns from and is scored on.
#[derive(Clone, Debug)]
pub struct ClassifierData {
    /// The training set's labels, sorted.
    pub classes: Vec<String>,
    /// The training inputs, which count as one set.
    pub train: Vec<LabelledSet>,
    /// The dev set, which is scored after every epoch. It chooses nothing.
    pub dev: Option<LabelledSet>,
    /// The test sets, which are scored after the last epoch.
    pub tests: Vec<LabelledSet>,
    /// What was added, left out or noticed.
    pub notes: Vec<String>,
}

/// Why data cannot be learnt from or scored.
#[derive(Debug, thiserror::Error)]
pub enum DataError {
    /// An instance has no label.
    #[error(
        "the instance {id:?} of {set:?} has no label, or an empty one. Label it or remove it, or say which column has the labels"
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
         Give a mapping (science joins SciERC and SemEval-2018), or set unknown_labels to drop or miss"
    )]
    UnknownLabels {
        /// The test set.
        set: String,
        /// The labels that training lacks, with their counts.
        unknown: String,
        /// The training set's labels.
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
            let is_wanted = wanted(label);
            if !is_wanted {
                *dropped.entry(label.to_owned()).or_default() += 1;
            }
            is_wanted
        });
        dropped
    }
}

impl ClassifierData {
    /// Treats the inputs as `mapping` and `settings` say. An instance that is not `usable` is left out.
    pub fn new(
        ClassifierInputs { train, dev, tests }: ClassifierInputs,
        mapping: &Mapping,
        settings: &ClassifierSettings,
        mut usable: impl FnMut(&Instance) -> bool,
    ) -> Result<Self, DataError> {
        let mut notes = Vec::new();
        let mut names = HashSet::new();
        if let Some(twice) = tests.iter().find(|test| !names.insert(&test.name)) {
            return Err(DataError::Twice(twice.name.clone()));
        }
        let mut into_set = |input: LabelledInput| {
            let mut set = input.into_set(mapping, settings, &mut usable, &mut notes)?;
            set.instances.retain(&mut usable);
            if set.instances.is_empty() { Err(DataError::Empty(set.name)) } else { Ok(set) }
        };
        let mut train = train.into_iter().map(&mut into_set).collect::<Result<Vec<_>, _>>()?;
        let mut dev = dev.map(&mut into_set).transpose()?;
        let mut tests = tests.into_iter().map(&mut into_set).collect::<Result<Vec<_>, _>>()?;

        let mut rng = Rng::new(settings.seed.into(), "negatives");
        for set in &mut train {
            let dropped = set.retain(|label| label != NO_RELATION || rng.unit() < settings.negative_share);
            if !dropped.is_empty() {
                notes.push(format!("Not trained on, of {}: {}", set.name, listed(&dropped)));
            }
        }
        let labels: BTreeSet<&str> = train.iter().flat_map(LabelledSet::labels).collect();
        let classes: Vec<String> = labels.into_iter().map(String::from).collect();
        if classes.len() < 2 {
            return Err(DataError::OneClass(classes.concat()));
        }
        let empty: BTreeSet<_> = mapping.rename.values().filter(|&name| !classes.contains(name)).collect();
        notes.extend(
            empty.into_iter().map(|name| format!("The mapping's class {name} is empty: no training instance has it")),
        );

        let mut seen = Seen::default();
        for instance in train.iter().flat_map(|set| &set.instances) {
            seen.add(&instance.text);
        }
        for set in dev.iter_mut().chain(&mut tests) {
            check_against_training(set, &classes, &seen, settings, &mut notes)?;
            notes.extend(make_room_for(&[&PREDICTED_KEYS[..], &["test"]].concat(), &mut set.instances));
        }
        Ok(Self { classes, train, dev, tests, notes })
    }

    /// Every set in the order of training, dev and tests.
    pub fn sets(&self) -> impl Iterator<Item = &LabelledSet> {
        self.train.iter().chain(&self.dev).chain(&self.tests)
    }

    /// The instances of every set, in the order of [`Self::sets`].
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.sets().flat_map(|set| &set.instances)
    }

    /// A hash that changes with any instance, and with the set that it is in.
    pub fn hash(&self) -> String {
        let parts = serde_json::json!([self.train.len(), self.tests.iter().map(|set| &set.name).collect::<Vec<_>>()]);
        let sets = self.sets().flat_map(|set| serde_json::to_vec(&set.instances));
        sha256(sets.chain([parts.to_string().into_bytes()]))
    }
}

/// Checks a dev or test set against the training `classes` and the sentences that training has `seen`. Instances with
/// other labels are treated as the settings say.
fn check_against_training(
    set: &mut LabelledSet,
    classes: &[String],
    seen: &Seen,
    settings: &ClassifierSettings,
    notes: &mut Vec<String>,
) -> Result<(), DataError> {
    let mut known = set.clone();
    let unknown = known.retain(|label| classes.iter().any(|class| class == label));
    let name = set.name.clone();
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
    let present: HashSet<&str> = set.labels().collect();
    let absent: Vec<_> = classes.iter().map(String::as_str).filter(|class| !present.contains(class)).collect();
    if !absent.is_empty() {
        let absent = absent.join(", ");
        notes.push(format!("These classes are empty in {name}, so its macro-F1 counts one only if it is predicted, and then as 0: {absent}"));
    }
    let leaked = set.instances.iter().filter(|instance| seen.has(&instance.text, instance.head.start)).count();
    if leaked > 0 {
        let all = set.instances.len();
        notes.push(format!(
            "Training has the sentences of {leaked} of the {all} instances of {name}, which flatters its scores. An audit of the two sets shows them"
        ));
    }
    Ok(())
}
