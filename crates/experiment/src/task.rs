//! Which instances a run learns from, sorts and is scored on.

use std::collections::{BTreeMap, BTreeSet};

use relscope_config::{Clusters, Settings, SettingsError};
use relscope_corpus::Instance;
use relscope_run::{
    Scorer, Split, make_room,
    prepare::{self, PrepareError},
};
use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

use crate::{ExperimentScale, Sample};

/// A protocol: known relations, novel ones, and a test set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExperimentTask {
    /// Its name in file names.
    pub name: String,
    /// Its name above a table. Unset, that is `name`.
    #[serde(default, skip_serializing)]
    pub title: Option<String>,
    /// The heading that it stands under in the plan's [overview](crate::Overview), if it is to be in one.
    #[serde(default, skip_serializing)]
    pub section: Option<String>,
    /// The labelled instances. Without any, a run starts from built-in weights, as `discover` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Pick>,
    /// The pool and the test set.
    pub novel: Pick,
    /// How a smaller sample is drawn from the novel data, if one is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    /// Whether K is estimated. Otherwise it is the number of novel relations.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimate_k: bool,
    /// How many novel instances are held out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_size: Option<usize>,
    /// The share of the novel instances that is held out, if `test_size` is not given.
    #[serde(default = "test_share")]
    pub test_share: f64,
    /// Whether the pool keeps only 1/r of the relation of rank r, in a seeded order. The test set stays whole.
    #[serde(default)]
    pub long_tail: bool,
    /// Whether each seed picks the next relations of the shuffle, so that the seeds are the folds of a
    /// cross-validation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub folds: bool,
    /// Whether it is left out, with a note, if its data is not at hand.
    #[serde(default, skip_serializing)]
    pub optional: bool,
}

fn test_share() -> f64 {
    0.15
}

/// Some of the relations of a file or a data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    /// The name of any input that discovery reads.
    pub data: String,
    /// Keeps these relations alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Relations>,
    /// Leaves these relations out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<Relations>,
}

/// A set of relations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number of relations, or a list of their names")]
pub enum Relations {
    /// This many relations from a shuffle that is the same for every run. They are the first ones, or with
    /// [`ExperimentTask::folds`] the next ones for each seed.
    Count(usize),
    /// The relations with these names.
    Named(Vec<String>),
}

/// Why a task's data does not serve.
#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    /// A relation was named that the data lacks.
    #[error("{data} has no relation {name:?}. Choose among those that it has")]
    NoSuchRelation {
        /// The data.
        data: String,
        /// The relation.
        name: String,
    },
    /// Fewer than two relations are left, or more were asked for than there are.
    #[error("{data} has {found} labelled relations, which is too few for the task. At least two must be left")]
    TooFew {
        /// The data.
        data: String,
        /// How many it has.
        found: usize,
    },
    /// Training would see the labels of a relation that is to be discovered.
    #[error(
        "the novel relation {0:?} is among those that are learnt from. Take it out of the known ones with `without`, and use no start that has seen it"
    )]
    NotNovel(String),
    /// The system learns from known relations, and has neither those nor pre-trained weights.
    #[error("the task has no known relations, and no built-in start fits this encoder. Give the task some as `known`")]
    NoKnown,
    /// Only instances that name no relation were drawn for the test.
    #[error("no instance of the test set names a relation. Hold out more")]
    NothingToScore,
    /// It cannot be split as asked.
    #[error(transparent)]
    Split(#[from] PrepareError),
    /// The settings that follow from the data are out of range.
    #[error(transparent)]
    Settings(#[from] SettingsError),
}

/// The distinct labels of `instances` that name a relation, sorted.
fn relations(instances: &[Instance]) -> Vec<&str> {
    let labels = instances.iter().filter_map(Instance::gold).filter(|label| Scorer::counts(label));
    labels.collect::<BTreeSet<_>>().into_iter().collect()
}

impl Pick {
    /// Whether it picks by a number, so that folds can differ.
    pub(crate) fn is_counted(&self) -> bool {
        [&self.only, &self.without].into_iter().any(|set| matches!(set, Some(Relations::Count(_))))
    }

    /// The instances whose relations are picked in this `fold`, and on request also those that name no relation.
    fn apply(
        &self,
        instances: &[Instance],
        fold: usize,
        keeps_unrelated: bool,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Instance>, TaskError> {
        let all = relations(instances);
        let data = || self.data.clone();
        let too_few = || TaskError::TooFew { data: data(), found: all.len() };
        let order = Rng::new(0, "relations").permutation(all.len());
        let mut kept: BTreeSet<_> = all.iter().copied().collect();
        for (set, stays) in [(&self.only, true), (&self.without, false)] {
            let members: Vec<&str> = match set {
                None => continue,
                Some(Relations::Count(count)) if *count > all.len() => return Err(too_few()),
                Some(Relations::Count(count)) => {
                    (0..*count).map(|place| all[order[(fold % all.len() * count + place) % all.len()]]).collect()
                }
                Some(Relations::Named(names)) => names.iter().map(String::as_str).collect(),
            };
            if let Some(&name) = members.iter().find(|name| !all.contains(name)) {
                return Err(TaskError::NoSuchRelation { data: data(), name: name.into() });
            }
            kept.retain(|name| members.contains(name) == stays);
        }
        if kept.len() < 2 {
            return Err(too_few());
        }
        let is_unrelated = |instance: &&Instance| !instance.gold().is_some_and(Scorer::counts);
        let unrelated = instances.iter().filter(is_unrelated).count();
        if unrelated > 0 && !keeps_unrelated {
            notes.push(format!("{unrelated} instances of {} name no relation, and are left out", data()));
        }
        let is_kept = |instance: &&Instance| {
            instance.gold().is_some_and(|label| kept.contains(label)) || (keeps_unrelated && is_unrelated(instance))
        };
        Ok(instances.iter().filter(is_kept).cloned().collect())
    }
}

impl ExperimentTask {
    /// Splits the instances of the `known` and the `novel` data for one run. If `settings` leave them unset, it fills
    /// in the test size, and K as the task has it.
    pub fn split(
        &self,
        [known, novel]: [&[Instance]; 2],
        scale: ExperimentScale,
        settings: &mut Settings,
        notes: &mut Vec<String>,
    ) -> Result<Split, TaskError> {
        let fold = if self.folds { settings.seed as usize } else { 0 };
        let known = match &self.known {
            Some(pick) => pick.apply(known, fold, false, notes)?,
            None => Vec::new(),
        };
        let mut novel = self.novel.apply(novel, fold, matches!(self.sample, Some(Sample::Natural(_))), notes)?;
        if let Some(sample) = self.sample {
            novel = sample.draw(novel, settings.rng("sample"));
            let found = relations(&novel).len();
            if found < 2 {
                return Err(TaskError::TooFew { data: format!("the sample of {}", self.novel.data), found });
            }
        }
        let known_relations = relations(&known);
        let novel_relations = relations(&novel);
        if let Some(&name) = novel_relations.iter().find(|name| known_relations.contains(name)) {
            return Err(TaskError::NotNovel(name.into()));
        }
        let share = (self.test_share * novel.len() as f64).round() as usize;
        *settings = settings.with(|settings| {
            let k = if self.estimate_k { Clusters::Auto } else { Clusters::Count(novel_relations.len()) };
            settings.clusters.get_or_insert(k);
            settings.data.test_size =
                Some(scale.test_size(settings.data.test_size.or(self.test_size).unwrap_or(share)));
        })?;

        let mut split = prepare::pool(novel, settings, notes)?;
        if self.long_tail {
            thin_by_rank(&mut split, settings.rng("long tail"));
        }
        prepare::add_known(&mut split, known, settings, notes)?;
        notes.extend(make_room(&mut split.novel));
        Ok(split)
    }
}

/// Gives the pool a long tail: the relations get ranks at random, and the one of rank r keeps 1/r of its instances.
fn thin_by_rank(split: &mut Split, mut rng: Rng) {
    let mut members = BTreeMap::<Option<&str>, Vec<usize>>::new();
    for index in rng.permutation(split.novel.len()).into_iter().filter(|&index| !split.held_out[index]) {
        members.entry(split.novel[index].gold()).or_default().push(index);
    }
    let mut keep = split.held_out.clone();
    for (members, rank) in members.values().zip(rng.permutation(members.len())) {
        for &index in members[..members.len().div_ceil(rank + 1)].iter() {
            keep[index] = true;
        }
    }
    split.keep_novel(&keep);
}
