//! What a user has said about a run's clusters, and how that bears on each instance.

use std::collections::{BTreeMap, BTreeSet};

use relscope_stats::{Matrix, kmeans, soft};
use serde::{Deserialize, Serialize};

/// Names, merges and pins.
///
/// Cluster `c` begins as the instances nearest to centre `c`. A merge keeps both centres and gives
/// them one owner, so no cluster's number ever changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Corrections {
    /// The user's name for a cluster.
    pub names: BTreeMap<usize, String>,
    /// For each cluster that was merged away, the cluster that has its instances now.
    pub merged: BTreeMap<usize, usize>,
    /// For each pinned instance, by its position among the novel ones, the cluster that it must be in.
    pub pins: BTreeMap<usize, usize>,
    /// The pinned instances that hold their cluster's relation from the tail to the head.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub reversed: BTreeSet<usize>,
    /// The name that the user's answers give a cluster which the user has not named directly. While several answers
    /// agree on it, it is in `names` too. Otherwise it serves as the cluster's suggested name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub answered: BTreeMap<usize, String>,
    /// The clusters that were created by pinning to a new name, or for a named relation of plain text. Their numbers
    /// follow those of the clusters that discovery found.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub added: BTreeMap<usize, Reach>,
    /// What each cluster had when it was merged away. The first release did not record this.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub absorbed: BTreeMap<usize, Absorbed>,
    /// For each pair from plain text whose relation had a name before discovery, the cluster of that relation. The run
    /// itself sets this, and a pin overrules it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settled: BTreeMap<usize, usize>,
    /// The user's name for the entity that a [mention](Role::mention) stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub entities: BTreeMap<usize, String>,
}

/// One of an instance's two entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The head.
    Head,
    /// The tail.
    Tail,
}

impl Role {
    /// Both roles, the head first.
    pub const BOTH: [Self; 2] = [Self::Head, Self::Tail];

    /// The number of this mention of an `instance`, among the mentions of all instances.
    pub fn mention(self, instance: usize) -> usize {
        2 * instance + self as usize
    }
}

/// Which instances belong to a cluster that discovery did not find.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// Only the instances that are pinned to it.
    Pins,
    /// Its pins, and the instances that are nearest to its centre, as for any other cluster.
    Nearest,
    /// Its pins, and the pairs that were [settled](Corrections::settled) in it.
    Settled,
    /// No instances, since the cluster was removed. Its entry stays so that later clusters keep their numbers.
    Removed,
}

/// What a cluster gets back when its merge is undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absorbed {
    /// The cluster that it was merged into, which may have been merged on since.
    pub into: usize,
    /// Its entry in [`Corrections::names`].
    pub name: Option<String>,
    /// Its entry in [`Corrections::answered`].
    pub answered: Option<String>,
    /// The instances that were pinned to it.
    pub pins: Vec<usize>,
}

/// A run's instances and centres, in the space where it clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    /// A row for each novel instance, `[instances, d]`.
    pub points: Matrix,
    /// A row for each centre, `[k, d]`.
    pub centres: Matrix,
}

/// Where instances go, once corrections are applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// Each instance's cluster.
    pub clusters: Vec<usize>,
    /// The probabilities of eq. 2, `[instances, k]`. A merged cluster has the sum over its centres, and a pinned
    /// instance has 1 for its own cluster.
    pub probabilities: Matrix,
}

impl Placement {
    /// Puts an `instance` in a `cluster` for certain.
    pub(crate) fn fix(&mut self, instance: usize, cluster: usize) {
        self.clusters[instance] = cluster;
        self.probabilities.row_mut(instance).fill(0.0);
        self.probabilities.row_mut(instance)[cluster] = 1.0;
    }

    /// The probability of each instance's own cluster.
    pub fn confidence(&self) -> Vec<f32> {
        self.probabilities.iter().zip(&self.clusters).map(|(row, &cluster)| row[cluster]).collect()
    }
}

impl Corrections {
    /// Whether the user has named, merged and pinned nothing.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.merged.is_empty() && self.pins.is_empty() && self.entities.is_empty()
    }

    /// The cluster that a centre belongs to.
    pub fn owner(&self, centre: usize) -> usize {
        self.merged.get(&centre).copied().unwrap_or(centre)
    }

    /// Which of the `k` centres belong to `cluster`.
    pub fn centres(&self, cluster: usize, k: usize) -> Vec<usize> {
        (0..k).filter(|&centre| self.owner(centre) == cluster).collect()
    }

    /// The centres that take no instance unless it is pinned to them.
    pub fn closed_centres(&self) -> Vec<usize> {
        self.added.keys().copied().filter(|&centre| self.is_closed(centre)).collect()
    }

    /// Sends each point to the owner of its nearest open centre, or to where it is pinned.
    pub fn place(&self, geometry: &Geometry, alpha: f64) -> Placement {
        let clusters = self.homes(geometry);
        let mut distances = geometry.points.squared_distances(&geometry.centres);
        let closed = self.closed_centres();
        for row in distances.iter_mut() {
            for &centre in &closed {
                row[centre] = f32::INFINITY;
            }
        }
        let mut probabilities = soft::at_distances(distances, alpha as f32);
        for row in probabilities.iter_mut() {
            for (&from, &into) in &self.merged {
                row[into] += std::mem::take(&mut row[from]);
            }
        }
        let mut placement = Placement { clusters, probabilities };
        for (&instance, &cluster) in self.settled.iter().chain(&self.pins) {
            placement.fix(instance, self.owner(cluster));
        }
        placement
    }

    /// The instances that a `placement` puts in each of `k` clusters, without those that were settled beforehand.
    pub(crate) fn unsettled_members(&self, placement: &Placement, k: usize) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); k];
        for (instance, &cluster) in placement.clusters.iter().enumerate() {
            if !self.settled.contains_key(&instance) && self.added.get(&cluster) != Some(&Reach::Settled) {
                members[cluster].push(instance);
            }
        }
        members
    }

    /// The nearest open centre of each point.
    pub(crate) fn nearest_centres(&self, geometry: &Geometry) -> Vec<usize> {
        kmeans::assign_open(&geometry.points, geometry.centres.clone(), &self.closed_centres()).clusters
    }

    /// Each point's home, which is the cluster that it is in unless it is pinned.
    pub(crate) fn homes(&self, geometry: &Geometry) -> Vec<usize> {
        self.nearest_centres(geometry).into_iter().map(|centre| self.owner(centre)).collect()
    }

    /// Whether a centre takes only the instances that are pinned to it.
    pub(crate) fn is_closed(&self, centre: usize) -> bool {
        matches!(self.added.get(&centre), Some(Reach::Pins | Reach::Settled | Reach::Removed))
    }

    pub(crate) fn is_removed(&self, cluster: usize) -> bool {
        self.added.get(&cluster) == Some(&Reach::Removed)
    }

    /// Whether a cluster has been neither merged away nor taken away.
    pub(crate) fn stands(&self, cluster: usize) -> bool {
        !self.merged.contains_key(&cluster) && !self.is_removed(cluster)
    }

    /// Whether a cluster has nothing but its pins, and no other cluster has been merged into it.
    pub(crate) fn has_only_pins(&self, cluster: usize) -> bool {
        self.added.get(&cluster) == Some(&Reach::Pins) && self.parts(cluster).is_empty()
    }

    /// The clusters that have been merged into `cluster`.
    pub(crate) fn parts(&self, cluster: usize) -> Vec<usize> {
        self.merged.keys().copied().filter(|&part| self.owner(part) == cluster).collect()
    }

    /// The instances that are pinned to `cluster`.
    pub(crate) fn pinned_to(&self, cluster: usize) -> Vec<usize> {
        self.pins.iter().filter(|(_, to)| **to == cluster).map(|(&instance, _)| instance).collect()
    }

    /// Moves all pins of the cluster `from` to the cluster `into`.
    pub(crate) fn move_pins(&mut self, from: usize, into: usize) {
        for cluster in self.pins.values_mut() {
            if *cluster == from {
                *cluster = into;
            }
        }
    }

    /// Gives the centres and pins of `from` to `into`, and also its name if `into` has none. Both must stand.
    pub(crate) fn merge(&mut self, from: usize, into: usize) {
        let absorbed = Absorbed {
            into,
            name: self.names.remove(&from),
            answered: self.answered.remove(&from),
            pins: self.pinned_to(from),
        };
        if let Some(name) = &absorbed.name
            && !self.names.contains_key(&into)
        {
            self.names.insert(into, name.clone());
            self.answered.remove(&into);
        }
        self.absorbed.insert(from, absorbed);
        self.move_pins(from, into);
        for part in self.parts(from) {
            self.merged.insert(part, into);
        }
        self.merged.insert(from, into);
    }

    /// Removes a cluster that was created by a pin. It must have no pins left.
    pub(crate) fn remove(&mut self, cluster: usize) {
        self.added.insert(cluster, Reach::Removed);
        self.names.remove(&cluster);
        self.answered.remove(&cluster);
        self.merged.remove(&cluster);
        self.absorbed.remove(&cluster);
    }

    /// Whether these corrections refer only to instances and clusters that a run of this size has.
    pub(crate) fn fits(&self, instances: usize, k: usize) -> bool {
        let is_cluster = |cluster: &usize| *cluster < k && self.stands(*cluster);
        let named = self.names.keys().chain(self.answered.keys());
        self.merged.keys().all(|&centre| centre < k)
            && self.added.keys().all(|centre| (1..k).contains(centre))
            && self.absorbed.keys().all(|cluster| self.merged.contains_key(cluster))
            && self.pins.keys().all(|&instance| instance < instances)
            && self.settled.iter().all(|(&instance, &cluster)| instance < instances && cluster < k)
            && named.chain(self.merged.values()).chain(self.pins.values()).all(is_cluster)
    }
}
