//! The description of a cluster: its name, its wording, its examples and its nearest known relation.

use std::collections::{BTreeMap, HashSet};

use relscope_stats::{commonest, stability, tally};
use serde::{Deserialize, Serialize};

use super::{Findings, Mark, ProfileInput, Status, names, relation_title, wording};
use crate::{Placement, Sentence, naming::Naming};

/// How many sentences and pairs of each kind a profile has.
const SHOWN: usize = 3;

/// A cluster, described without gold labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// Its number.
    pub cluster: usize,
    /// The user's name for it, or else a suggested one: the known relation that most of its instances
    /// are marked with, or the name of its pattern.
    pub name: String,
    /// Whether the name is the user's.
    pub named: bool,
    /// The statement that its sentences make. Only a cluster of English sentences has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub naming: Option<Naming>,
    /// The cluster that has its instances now, if it was merged away.
    pub merged_into: Option<usize>,
    /// Whether it was created by a pin, and removed when its last pin was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// Its number of instances.
    pub size: usize,
    /// How many instances are pinned to it.
    pub pins: usize,
    /// How many of its instances have each status.
    pub statuses: BTreeMap<Status, usize>,
    /// The phrases that set it apart, the most telling first.
    pub wording: Vec<String>,
    /// The instances nearest to its centre.
    pub typical: Vec<ClusterExample>,
    /// The instances that came closest to going elsewhere.
    pub borderline: Vec<ClusterExample>,
    /// The entity pairs that it has more than once, the commonest first.
    pub pairs: Vec<EntityPair>,
    /// The known relation that most of its instances are nearest to.
    pub nearest_known: Option<NearestKnown>,
    /// How well it comes back under other seeds, from 0 to 1. See [`stability::of`].
    pub stability: f32,
}

/// An instance of a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterExample {
    /// Its position among the novel instances.
    pub instance: usize,
    /// Its record's id.
    pub id: String,
    /// The probability of this cluster.
    pub probability: f32,
    /// The likeliest other cluster, if there is one.
    pub rival: Option<usize>,
}

/// A pair of entities that several instances of a cluster share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntityPair {
    /// The head's text.
    pub head: String,
    /// The tail's text.
    pub tail: String,
    /// How many instances have both.
    pub count: usize,
}

/// The known relation that a cluster is nearest to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearestKnown {
    /// The relation's label.
    pub relation: String,
    /// The share of the cluster's instances that are nearest to it.
    pub share: f32,
    /// The mean likeness of those instances to it.
    pub likeness: f32,
}

impl Profile {
    /// How many of its instances have each status, as a phrase.
    pub fn tally(&self) -> String {
        super::tally(|status| self.count(status))
    }

    /// How many of its instances have this status.
    pub fn count(&self, status: Status) -> usize {
        self.statuses.get(&status).copied().unwrap_or(0)
    }

    /// Its name as people see it, with a question mark after one that is only suggested.
    pub fn shown_name(&self) -> String {
        if self.named { self.name.clone() } else { format!("{}?", self.name) }
    }

    /// How it compares with the known relations, in full sentences. Some relation is always the
    /// nearest, so this says first how many instances look known at all.
    pub fn comparison(&self) -> Option<String> {
        let NearestKnown { relation, share, likeness } = self.nearest_known.as_ref()?;
        Some(format!(
            "{} of its {} instances look like a known relation. The least distant one, which need not be theirs, is {} \
             for {:.0}% of all, at a likeness of {likeness:.2}.",
            self.count(Status::Known),
            self.size,
            relation_title(relation),
            share * 100.0
        ))
    }

    /// The profile of every cluster, in the order of their numbers.
    pub(super) fn all(input: ProfileInput<'_>, findings: &Findings) -> Vec<Self> {
        let Findings { marks, reclusterings, .. } = findings;
        let ProfileInput { sentences, geometry, corrections, settings } = input;
        let k = geometry.centres.rows();
        let placement = corrections.place(geometry, settings.capl.alpha);
        let mut members = vec![Vec::new(); k];
        for (instance, &cluster) in placement.clusters.iter().enumerate() {
            members[cluster].push(instance);
        }
        let centres = corrections.nearest_centres(geometry);
        let centre_stability = stability::of(&centres, k, reclusterings);
        let distances = geometry.points.squared_distances(&geometry.centres);

        let pins = tally(corrections.pins.values().copied());
        let wordings = wording::distinctive(sentences, &members);
        let names = names::all(input, findings, &placement, &members, &wordings);
        let describe = |(cluster, ((name, naming), wording)): (usize, (names::Named, Vec<String>))| {
            let members = &members[cluster];
            let own = corrections.centres(cluster, k);
            let distance = |member| own.iter().map(|&centre| distances.row(member)[centre]).fold(f32::MAX, f32::min);
            let example = |member| example(member, sentences, &placement);
            let margin = |member| {
                let ClusterExample { probability, rival, .. } = example(member);
                probability - rival.map_or(0.0, |rival| placement.probabilities.row(member)[rival])
            };
            let typical = lowest(members.iter().copied(), sentences, distance);
            let borderline =
                lowest(members.iter().copied().filter(|member| !typical.contains(member)), sentences, margin);
            // No seed moves a pair that was settled before discovery.
            let stability = |member: &usize| {
                if corrections.settled.contains_key(member) { 1.0 } else { centre_stability[centres[*member]] }
            };
            Self {
                cluster,
                named: corrections.names.contains_key(&cluster),
                name,
                naming,
                merged_into: corrections.merged.get(&cluster).copied(),
                removed: corrections.is_removed(cluster),
                size: members.len(),
                pins: pins.get(&cluster).copied().unwrap_or(0),
                statuses: commonest(members.iter().map(|&member| marks[member].status)).into_iter().collect(),
                typical: typical.into_iter().map(example).collect(),
                borderline: borderline.into_iter().map(example).collect(),
                pairs: pairs(members, sentences),
                nearest_known: nearest_known(members, marks),
                stability: members.iter().fold(0.0, |sum, member| sum + stability(member))
                    / members.len().max(1) as f32,
                wording,
            }
        };
        names.into_iter().zip(wordings).enumerate().map(describe).collect()
    }
}

fn example(instance: usize, sentences: &[Sentence], placement: &Placement) -> ClusterExample {
    let own = placement.clusters[instance];
    let row = placement.probabilities.row(instance);
    let rival =
        (0..row.len()).filter(|&other| other != own && row[other] > 0.0).max_by(|&a, &b| row[a].total_cmp(&row[b]));
    ClusterExample { instance, id: sentences[instance].id.clone(), probability: row[own], rival }
}

/// The few `members` with the lowest `measure`, without two that have the same text.
fn lowest(members: impl Iterator<Item = usize>, sentences: &[Sentence], measure: impl Fn(usize) -> f32) -> Vec<usize> {
    let mut measured: Vec<(f32, usize)> = members.map(|member| (measure(member), member)).collect();
    measured.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut seen = HashSet::new();
    measured
        .into_iter()
        .map(|(_, member)| member)
        .filter(|&member| seen.insert(&sentences[member].text))
        .take(SHOWN)
        .collect()
}

fn pairs(members: &[usize], sentences: &[Sentence]) -> Vec<EntityPair> {
    let repeated = commonest(members.iter().map(|&member| sentences[member].entities()))
        .into_iter()
        .filter(|(_, count)| *count > 1);
    repeated.take(SHOWN).map(|([head, tail], count)| EntityPair { head, tail, count }).collect()
}

fn nearest_known(members: &[usize], marks: &[Mark]) -> Option<NearestKnown> {
    let nearest = || members.iter().filter_map(|&member| marks[member].nearest.as_ref());
    let (relation, count) = commonest(nearest().map(|(relation, _)| relation)).into_iter().next()?;
    let sum: f32 = nearest().filter(|(other, _)| other == relation).map(|(_, likeness)| likeness).sum();
    let share = count as f32 / members.len() as f32;
    Some(NearestKnown { relation: relation.clone(), share, likeness: sum / count as f32 })
}
