//! Naming, merging and pinning.

use std::collections::{BTreeSet, HashMap, HashSet};

use relscope_corpus::{Instance, LabelKind};
use relscope_stats::commonest;

use super::Outcome;

/// One thing that a user says. A cluster is given by its number or its name, in any letter case.
#[derive(Clone, Debug)]
pub enum Correction {
    /// Names a cluster. An empty name takes the user's name away.
    Name {
        /// The cluster.
        cluster: String,
        /// Its name.
        name: String,
    },
    /// Merges clusters into the first of them, which keeps its number and its name.
    Merge(Vec<String>),
    /// Pins an instance to a cluster. A name that no cluster has starts a new one.
    Pin {
        /// The record's id.
        id: String,
        /// The cluster.
        cluster: String,
    },
    /// Frees the instances with this id. A cluster that their pins began stays.
    Unpin(String),
    /// Pins each labelled record to the cluster that its label gives. A name that no cluster has
    /// goes to the unnamed cluster that holds most of its records, or else starts a new one.
    Answers(Vec<Instance>),
}

/// Why a correction was refused. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum CorrectionError {
    /// No cluster has that number or name.
    #[error("there is no cluster {0:?}. Give a number from 0 to {1}, or its name")]
    NoCluster(String, usize),
    /// The name would be mistaken for a number.
    #[error("{0:?} cannot be a name, since numbers stand for clusters. Put a letter in it")]
    Numeric(String),
    /// Another cluster has the name.
    #[error("cluster {1} is already named {0:?}. Merge the two, or choose another name")]
    Taken(String, usize),
    /// A merge names fewer than two clusters.
    #[error("{0:?} is only one cluster. Give at least two to merge")]
    LoneMerge(String),
    /// The run has no such instance.
    #[error("the run has no record with the id {0:?}. Take ids from its assignments")]
    NoId(String),
    /// Different instances have the id.
    #[error("different records have the id {0:?}. Give the whole record in a file, with --pins")]
    SharedId(String),
    /// An answer is about a sentence that the run does not have.
    #[error("the run has no record with the text and entities of {0:?}. Change only the label of a record")]
    NoRecord(String),
    /// The instance is part of the test set.
    #[error("{0:?} is held out for the test, so it cannot be trained on. Pin another record")]
    HeldOut(String),
    /// There is no pin to take away.
    #[error("{0:?} is not pinned. The assignments mark those that are")]
    NotPinned(String),
    /// One instance, or two with the same text and spans, got two answers.
    #[error("{0:?} is labelled both {1:?} and {2:?}. Keep one")]
    Conflict(String, String, String),
    /// No record has a label.
    #[error("no record has a label. Write a cluster's number or a relation's name as the label of each")]
    NoAnswers,
}

type Result<T> = std::result::Result<T, CorrectionError>;

impl Outcome {
    /// Makes all of the corrections, in order, or none. Returns notes on what followed from them.
    pub fn correct(&mut self, corrections: &[Correction]) -> Result<Vec<String>> {
        let (mut changed, mut notes) = (self.clone(), Vec::new());
        for correction in corrections {
            match correction {
                Correction::Name { cluster, name } => changed.name(changed.cluster(cluster)?, name.trim())?,
                Correction::Merge(clusters) => changed.merge(clusters, &mut notes)?,
                Correction::Pin { id, cluster } => changed.pin_by_id(id, cluster.trim(), &mut notes)?,
                Correction::Unpin(id) => changed.unpin(id)?,
                Correction::Answers(records) => changed.answer(records, &mut notes)?,
            }
        }
        changed.conclude();
        *self = changed;
        Ok(notes)
    }

    fn cluster(&self, given: &str) -> Result<usize> {
        let (corrections, name) = (&self.run.corrections, given.trim());
        let suggested = || {
            let mut profiles = self.findings().standing().filter(|profile| !profile.named);
            profiles.find(|profile| same_name(&profile.name, name)).map(|profile| corrections.owner(profile.cluster))
        };
        let found = match name.parse::<usize>() {
            Ok(number) => (number < self.k()).then(|| corrections.owner(number)),
            Err(_) => self.named(name).or_else(suggested),
        };
        found.ok_or_else(|| CorrectionError::NoCluster(given.into(), self.k() - 1))
    }

    /// The cluster that the user has given this name.
    fn named(&self, name: &str) -> Option<usize> {
        self.run.corrections.names.iter().find(|(_, own)| same_name(own, name)).map(|(&cluster, _)| cluster)
    }

    fn with_id(&self, id: &str) -> Result<Vec<usize>> {
        let sentences = &self.run.sentences;
        let found = Vec::from_iter((0..sentences.len()).filter(|&index| sentences[index].id == id));
        if found.is_empty() { Err(CorrectionError::NoId(id.into())) } else { Ok(found) }
    }

    /// These instances and all others of the pool with the same text and spans. They are pinned as one.
    fn with_twins(&self, instances: &[usize]) -> Vec<usize> {
        let sentences = &self.run.sentences;
        let given: HashSet<_> = instances.iter().map(|&index| sentences[index].content()).collect();
        self.run.pool().into_iter().filter(|&index| given.contains(&sentences[index].content())).collect()
    }

    fn name(&mut self, cluster: usize, name: &str) -> Result<()> {
        match self.named(name) {
            _ if name.is_empty() => self.run.corrections.names.remove(&cluster),
            _ if is_number(name) => return Err(CorrectionError::Numeric(name.into())),
            Some(other) if other != cluster => return Err(CorrectionError::Taken(name.into(), other)),
            _ => self.run.corrections.names.insert(cluster, name.into()),
        };
        Ok(())
    }

    fn pin_by_id(&mut self, id: &str, cluster: &str, notes: &mut Vec<String>) -> Result<()> {
        let (instances, sentences) = (self.with_id(id)?, &self.run.sentences);
        if instances.iter().any(|&other| sentences[other].content() != sentences[instances[0]].content()) {
            return Err(CorrectionError::SharedId(id.into()));
        }
        self.pin(&instances, cluster, notes)
    }

    fn unpin(&mut self, id: &str) -> Result<()> {
        let instances = self.with_twins(&self.with_id(id)?);
        let freed = instances.iter().filter_map(|instance| self.run.corrections.pins.remove(instance)).count();
        if freed > 0 { Ok(()) } else { Err(CorrectionError::NotPinned(id.into())) }
    }

    fn merge(&mut self, given: &[String], notes: &mut Vec<String>) -> Result<()> {
        let clusters = given.iter().map(|cluster| self.cluster(cluster)).collect::<Result<Vec<_>>>()?;
        let others = BTreeSet::from_iter(clusters.iter().filter(|&&cluster| cluster != clusters[0]));
        if others.is_empty() {
            return Err(CorrectionError::LoneMerge(given.join(",")));
        }
        let corrections = &mut self.run.corrections;
        for &from in others {
            corrections.merge(from, clusters[0]);
            if let Some(name) = corrections.names.remove(&from) {
                let kept = corrections.names.entry(clusters[0]).or_insert_with(|| name.clone());
                notes.extend((*kept != name).then(|| format!("{name:?} is now part of {kept:?}")));
            }
        }
        Ok(())
    }

    fn pin(&mut self, instances: &[usize], given: &str, notes: &mut Vec<String>) -> Result<()> {
        if let Some(sentence) = instances.iter().map(|&index| &self.run.sentences[index]).find(|found| found.held_out) {
            return Err(CorrectionError::HeldOut(sentence.id.clone()));
        }
        let cluster = match self.cluster(given) {
            Err(_) if !given.is_empty() && !is_number(given) => {
                let (cluster, geometry) = (self.k(), &mut self.geometry);
                geometry.centres = geometry.centres.above(&geometry.points.select(instances).mean());
                self.run.corrections.names.insert(cluster, given.into());
                notes.push(format!("{given:?} is a new cluster, number {cluster}"));
                cluster
            }
            found => found?,
        };
        if !is_number(given) {
            // A suggested name that the user has taken up must not change any more.
            self.run.corrections.names.entry(cluster).or_insert_with(|| given.into());
        }
        let twins = self.with_twins(instances);
        self.run.corrections.pins.extend(twins.into_iter().map(|instance| (instance, cluster)));
        Ok(())
    }

    fn answer(&mut self, records: &[Instance], notes: &mut Vec<String>) -> Result<()> {
        let answers = self.answers(records)?;
        let blank = records.iter().filter(|record| label(record).is_none()).count();
        notes.extend(
            (blank > 0).then(|| format!("{blank} of {} records have no label, and are not pinned", records.len())),
        );

        let clusters = self.placement().clusters;
        let meant = Vec::from_iter(
            answers.iter().filter(|(_, name)| !is_number(name)).filter_map(|(_, name)| self.cluster(name).ok()),
        );
        for ((name, cluster), count) in commonest(answers.iter().map(|&(instance, name)| (name, clusters[instance]))) {
            // That some instances hold no relation says nothing of the rest of their cluster.
            let is_fresh =
                self.cluster(name).is_err() && !is_number(name) && LabelKind::of(name) == LabelKind::Relation;
            if is_fresh && !self.run.corrections.names.contains_key(&cluster) && !meant.contains(&cluster) {
                self.name(cluster, name)?;
                let size = clusters.iter().filter(|&&other| other == cluster).count();
                notes.push(format!("Cluster {cluster} is now named {name:?}, after {count} of its {size} instances"));
            }
        }
        for name in BTreeSet::from_iter(answers.iter().map(|&(_, name)| name)) {
            let instances = Vec::from_iter(answers.iter().filter(|answer| answer.1 == name).map(|answer| answer.0));
            self.pin(&instances, name, notes)?;
        }
        Ok(())
    }

    /// Each labelled record as an instance of the run.
    fn answers<'a>(&self, records: &'a [Instance]) -> Result<Vec<(usize, &'a str)>> {
        let (lookup, mut given, mut answers) = (self.lookup(), HashMap::new(), Vec::new());
        for (record, name) in records.iter().filter_map(|record| Some((record, label(record)?))) {
            let id = || record.id.to_string();
            let instance = lookup(record).ok_or_else(|| CorrectionError::NoRecord(id()))?;
            match given.insert(self.run.sentences[instance].content(), name) {
                None => answers.push((instance, name)),
                Some(other) if !same_name(other, name) => {
                    return Err(CorrectionError::Conflict(id(), other.into(), name.into()));
                }
                Some(_) => {}
            }
        }
        if answers.is_empty() { Err(CorrectionError::NoAnswers) } else { Ok(answers) }
    }
}

fn label(record: &Instance) -> Option<&str> {
    record.gold().map(str::trim).filter(|label| !label.is_empty())
}

fn same_name(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

fn is_number(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit()) && text.parse::<f64>().is_ok()
}
