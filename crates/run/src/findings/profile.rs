use std::collections::{BTreeMap, HashSet};

use relscope_stats::{commonest, kmeans, stability};
use serde::{Deserialize, Serialize};

use super::{Evidence, Findings, Mark, Status, wording};
use crate::{Placement, Sentence};

/// How many sentences and pairs of each kind a profile has.
const SHOWN: usize = 3;

/// A cluster, described without gold labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// Its number.
    pub cluster: usize,
    /// The user's name for it, or else one that is suggested by its wording.
    pub name: String,
    /// Whether the name is the user's.
    pub named: bool,
    /// The cluster that has its instances now, if it was merged away.
    pub merged_into: Option<usize>,
    /// Its number of instances.
    pub size: usize,
    /// How many of them are pinned to it.
    pub pins: usize,
    /// How many of them have each status.
    pub statuses: BTreeMap<Status, usize>,
    /// The phrases that set it apart, the most telling first.
    pub wording: Vec<String>,
    /// The instances nearest to its centre.
    pub typical: Vec<Example>,
    /// The instances that came closest to going elsewhere.
    pub borderline: Vec<Example>,
    /// The entity pairs that it has more than once, the commonest first.
    pub pairs: Vec<Pair>,
    /// The known relation that most of its instances are nearest to.
    pub nearest_known: Option<NearestKnown>,
    /// How well it comes back under other seeds, from 0 to 1. See [`stability::of`].
    pub stability: f32,
}

/// An instance of a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// Its position among the novel instances.
    pub instance: usize,
    /// Its record's id.
    pub id: String,
    /// The probability of this cluster.
    pub probability: f32,
    /// The likeliest other cluster, if there is one.
    pub rival: Option<usize>,
}

/// Two entities.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair {
    /// The head's text.
    pub head: String,
    /// The tail's text.
    pub tail: String,
    /// How many instances have both.
    pub count: usize,
}

/// How a cluster stands to a known relation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearestKnown {
    /// The relation's label.
    pub relation: String,
    /// The share of the cluster's instances that are nearest to it.
    pub share: f32,
    /// Their mean likeness to it.
    pub likeness: f32,
}

impl Profile {
    /// How many of its instances have each status, as a phrase.
    pub fn tally(&self) -> String {
        super::tally(|status| self.statuses.get(&status).copied().unwrap_or(0))
    }

    pub(super) fn all(evidence: Evidence<'_>, Findings { marks, reclusterings, .. }: &Findings) -> Vec<Self> {
        let Evidence { sentences, geometry, corrections, settings } = evidence;
        let (k, placement) = (geometry.centres.rows(), corrections.place(geometry, settings.alpha));
        let mut members = vec![Vec::new(); k];
        placement.clusters.iter().enumerate().for_each(|(instance, &cluster)| members[cluster].push(instance));
        let centres = kmeans::assign(&geometry.points, geometry.centres.clone()).clusters;
        let firmness = stability::of(&centres, k, reclusterings);
        let distances = geometry.points.squared_distances(&geometry.centres);

        let mut taken: HashSet<String> = corrections.names.values().cloned().collect();
        let describe = |(cluster, (members, wording)): (usize, (&Vec<usize>, Vec<String>))| {
            let own = corrections.centres(cluster, k);
            let distance = |member| own.iter().map(|&centre| distances.row(member)[centre]).fold(f32::MAX, f32::min);
            let example = |member| example(member, sentences, &placement);
            let margin = |member| {
                let Example { probability, rival, .. } = example(member);
                probability - rival.map_or(0.0, |rival| placement.probabilities.row(member)[rival])
            };
            let typical = least(members.iter().copied(), sentences, distance);
            let borderline =
                least(members.iter().copied().filter(|member| !typical.contains(member)), sentences, margin);
            let given = corrections.names.get(&cluster).cloned();
            Self {
                cluster,
                named: given.is_some(),
                name: given.unwrap_or_else(|| super::suggest_name(cluster, &wording, &mut taken)),
                merged_into: corrections.merged.get(&cluster).copied(),
                size: members.len(),
                pins: corrections.pins.values().filter(|&&pinned| pinned == cluster).count(),
                statuses: commonest(members.iter().map(|&member| marks[member].status)).into_iter().collect(),
                typical: typical.into_iter().map(example).collect(),
                borderline: borderline.into_iter().map(example).collect(),
                pairs: pairs(members, sentences),
                nearest_known: nearest_known(members, marks),
                stability: members.iter().fold(0.0, |sum, &member| sum + firmness[centres[member]])
                    / members.len().max(1) as f32,
                wording,
            }
        };
        members.iter().zip(wording::distinctive(sentences, &members)).enumerate().map(describe).collect()
    }
}

fn example(instance: usize, sentences: &[Sentence], placement: &Placement) -> Example {
    let (own, row) = (placement.clusters[instance], placement.probabilities.row(instance));
    let rival =
        (0..row.len()).filter(|&other| other != own && row[other] > 0.0).max_by(|&a, &b| row[a].total_cmp(&row[b]));
    Example { instance, id: sentences[instance].id.clone(), probability: row[own], rival }
}

/// The few `members` with the least `measure`, no sentence twice.
fn least(members: impl Iterator<Item = usize>, sentences: &[Sentence], measure: impl Fn(usize) -> f32) -> Vec<usize> {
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

fn pairs(members: &[usize], sentences: &[Sentence]) -> Vec<Pair> {
    let repeated = commonest(members.iter().map(|&member| sentences[member].entities()))
        .into_iter()
        .filter(|(_, count)| *count > 1);
    repeated.take(SHOWN).map(|([head, tail], count)| Pair { head, tail, count }).collect()
}

fn nearest_known(members: &[usize], marks: &[Mark]) -> Option<NearestKnown> {
    let nearest = || members.iter().filter_map(|&member| marks[member].nearest.as_ref());
    let (relation, count) = commonest(nearest().map(|(relation, _)| relation)).into_iter().next()?;
    let sum: f32 = nearest().filter(|(other, _)| other == relation).map(|(_, likeness)| likeness).sum();
    let share = count as f32 / members.len() as f32;
    Some(NearestKnown { relation: relation.clone(), share, likeness: sum / count as f32 })
}
