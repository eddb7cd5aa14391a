//! What a user has said about a run's clusters, and how that bears on each instance.

use std::collections::BTreeMap;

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
    /// From a cluster that was merged away to the one that has its instances now.
    pub merged: BTreeMap<usize, usize>,
    /// From a novel instance, by its position, to the cluster that it must be in.
    pub pins: BTreeMap<usize, usize>,
}

/// A run's instances and centres, in the space where it clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    /// `[instances, d]`.
    pub points: Matrix,
    /// `[k, d]`.
    pub centres: Matrix,
}

/// Where instances go, once corrections are applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// Each instance's cluster.
    pub clusters: Vec<usize>,
    /// Eq. 2, `[instances, k]`. A cluster has the sum over its centres, and a pinned instance 1 for its own.
    pub probabilities: Matrix,
}

impl Placement {
    /// The probability of each instance's own cluster.
    pub fn confidence(&self) -> Vec<f32> {
        self.probabilities.iter().zip(&self.clusters).map(|(row, &cluster)| row[cluster]).collect()
    }
}

impl Corrections {
    /// The cluster that a centre belongs to.
    pub fn owner(&self, centre: usize) -> usize {
        self.merged.get(&centre).copied().unwrap_or(centre)
    }

    /// The centres, of `k`, that belong to `cluster`.
    pub fn centres(&self, cluster: usize, k: usize) -> Vec<usize> {
        (0..k).filter(|&centre| self.owner(centre) == cluster).collect()
    }

    /// Sends each point to the owner of its nearest centre, or to where it is pinned.
    pub fn place(&self, Geometry { points, centres }: &Geometry, alpha: f64) -> Placement {
        let nearest = kmeans::assign(points, centres.clone()).clusters;
        let mut clusters: Vec<usize> = nearest.into_iter().map(|centre| self.owner(centre)).collect();
        let mut probabilities = soft::student_t(points, centres, alpha as f32);
        for row in probabilities.iter_mut() {
            for (&from, &into) in &self.merged {
                row[into] += std::mem::take(&mut row[from]);
            }
        }
        for (&instance, &cluster) in &self.pins {
            clusters[instance] = cluster;
            probabilities.row_mut(instance).fill(0.0);
            probabilities.row_mut(instance)[cluster] = 1.0;
        }
        Placement { clusters, probabilities }
    }

    /// Gives the centres and pins of `from` to `into`. Neither may have been merged away.
    pub(crate) fn merge(&mut self, from: usize, into: usize) {
        let held = self.merged.values_mut().chain(self.pins.values_mut());
        held.filter(|cluster| **cluster == from).for_each(|cluster| *cluster = into);
        self.merged.insert(from, into);
    }

    /// Whether these can belong to a run of this size.
    pub(crate) fn fits(&self, instances: usize, k: usize) -> bool {
        let is_cluster = |cluster: &usize| *cluster < k && !self.merged.contains_key(cluster);
        self.merged.keys().all(|&centre| centre < k)
            && self.pins.keys().all(|&instance| instance < instances)
            && self.names.keys().chain(self.merged.values()).chain(self.pins.values()).all(is_cluster)
    }
}
