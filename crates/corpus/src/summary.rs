//! Counts that describe a corpus, and the instances in it that look wrong.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use serde::{Serialize, Serializer};

use crate::{Document, Instance, LabelKind};

/// How many different labels are counted by name.
const MAX_LABELS: usize = 10_000;
/// How many instances are remembered, as hashes, to find their repeats.
const MAX_REMEMBERED: usize = 1_500_000;

/// Counts that describe documents, gathered one document at a time in bounded memory.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CorpusSummary {
    /// How many documents there are.
    pub documents: usize,
    /// How many entities are marked. Each mention counts.
    pub entities: usize,
    /// How many instances there are.
    pub instances: usize,
    /// How many instances each label has.
    pub labels: BTreeMap<String, usize>,
    /// How many instances have no label.
    pub unlabelled: usize,
    /// How many instances have a label that means [`LabelKind::NoRelation`].
    pub no_relation: usize,
    /// How many instances have a label that means [`LabelKind::NoneOfTheAbove`].
    pub none_of_the_above: usize,
    /// The lengths of the instances' texts.
    pub lengths: Lengths,
    /// What may be wrong, in the order in which it was first met.
    pub problems: Vec<InstanceProblem>,
    /// The hash of each pair's first label, by the pair's hash.
    #[serde(skip)]
    first_labels: HashMap<u64, u64>,
    /// The hashes of pairs together with a label other than their first.
    #[serde(skip)]
    further_labels: HashSet<u64>,
}

/// A histogram of lengths in code points. It serialises as `min`, `median` and `max`, which are null if it is empty.
#[derive(Clone, Debug, Default)]
pub struct Lengths(BTreeMap<usize, usize>);

/// One kind of doubtful instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InstanceProblem {
    /// A name for programs, such as `duplicate`.
    pub kind: &'static str,
    /// The problem in words, to stand before the count.
    pub description: &'static str,
    /// How many instances have the problem.
    pub count: usize,
    /// The id of the first instance that has the problem.
    pub first: String,
}

impl CorpusSummary {
    /// Counts a document and its instances.
    pub fn add(&mut self, document: &Document) {
        self.documents += 1;
        self.entities += document.entities.len();
        for instance in document.instances() {
            self.instances += 1;
            *self.lengths.0.entry(instance.text.chars().count()).or_default() += 1;
            self.count_label(&instance);
            self.find_repeat(&instance);
            let head = instance.head.chars();
            let tail = instance.tail.chars();
            if head == tail {
                self.flag("same_span", "instances whose head is also their tail", &instance);
            } else if head.start < tail.end && tail.start < head.end {
                self.flag("overlap", "instances whose head and tail overlap", &instance);
            }
        }
    }

    fn count_label(&mut self, instance: &Instance) {
        let Some(label) = instance.gold() else {
            self.unlabelled += 1;
            return;
        };
        match LabelKind::of(label) {
            LabelKind::Relation => {}
            LabelKind::NoRelation => self.no_relation += 1,
            LabelKind::NoneOfTheAbove => self.none_of_the_above += 1,
        }
        if self.labels.len() < MAX_LABELS || self.labels.contains_key(label) {
            *self.labels.entry(label.to_owned()).or_default() += 1;
        } else {
            self.flag("unlisted_label", "instances whose label is not listed, as there are too many labels", instance);
        }
    }

    fn find_repeat(&mut self, instance: &Instance) {
        let pair = hash((&instance.text, instance.head.chars(), instance.tail.chars()));
        let label = hash((pair, instance.gold()));
        let has_room = self.first_labels.len() + self.further_labels.len() < MAX_REMEMBERED;
        match self.first_labels.get(&pair) {
            Some(&first) if first == label || self.further_labels.contains(&label) => {
                self.flag("duplicate", "instances that repeat an earlier one's text, pair and label", instance);
            }
            Some(_) => {
                if has_room {
                    self.further_labels.insert(label);
                }
                self.flag("conflict", "instances that give an earlier one's pair another label", instance);
            }
            None if has_room => {
                self.first_labels.insert(pair, label);
            }
            None => self.flag("unchecked", "instances whose repeats were not sought, as there are too many", instance),
        }
    }

    fn flag(&mut self, kind: &'static str, description: &'static str, instance: &Instance) {
        match self.problems.iter_mut().find(|problem| problem.kind == kind) {
            Some(problem) => problem.count += 1,
            None => self.problems.push(InstanceProblem { kind, description, count: 1, first: instance.id.to_string() }),
        }
    }
}

impl Lengths {
    /// The shortest length.
    pub fn min(&self) -> Option<usize> {
        self.0.keys().next().copied()
    }

    /// The middle length, or the shorter of the middle two.
    pub fn median(&self) -> Option<usize> {
        let half = self.0.values().sum::<usize>().div_ceil(2);
        let mut seen = 0;
        for (&length, count) in &self.0 {
            seen += count;
            if seen >= half {
                return Some(length);
            }
        }
        None
    }

    /// The longest length.
    pub fn max(&self) -> Option<usize> {
        self.0.keys().next_back().copied()
    }
}

impl Serialize for Lengths {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("min", self.min()), ("median", self.median()), ("max", self.max())])
    }
}

/// A hash that stands in for a value which only has to be recognised again. It is never stored.
pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
