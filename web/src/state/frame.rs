//! A run's clusters at one point of its timeline, ready to be drawn.

use std::collections::BTreeSet;

use relscope_run::{Labelling, Moment, Scorer, Trace};
use relscope_stats::{Scores, map::steady};

/// An x and a y.
pub type Point = [f32; 2];

/// The clusters after one step of the method.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The step. The frame of `Clustered` also serves `SoftLabelled`, which moves no sentence.
    pub moment: Moment,
    pub labelling: Labelling,
    /// The places of `labelling.map`, rotated to match those of the frame before.
    pub places: Vec<Point>,
    /// The instances of each cluster, the most confident first.
    pub members: Vec<Vec<usize>>,
    pub scores: Option<Scores>,
    /// How many optimiser steps came before this frame.
    pub steps: usize,
    pub names: Vec<String>,
    /// The clusters whose names the visitor has given or confirmed. The others' are only suggested.
    pub named: BTreeSet<usize>,
    /// The numbers behind the clusters, if the run explains its steps.
    pub trace: Option<Box<Trace>>,
    /// The places on the map that also has the known instances: first the novel ones, and then the known.
    pub places_with_known: Option<Vec<Point>>,
}

impl Frame {
    /// Makes the frame that follows the one `before`. In joint training it inherits that frame's cluster names.
    pub fn new(moment: Moment, labelling: Labelling, scorer: &Scorer, before: Option<&Self>) -> Self {
        let places: Vec<Point> = labelling.map.iter().map(|place| place.at).collect();
        let same_clusters = if moment > Moment::Clustered { before } else { None };
        Self {
            moment,
            places: steady(&places, before.map_or(&[], |before| &before.places)),
            members: labelling.members(),
            scores: scorer.score(&labelling.clusters),
            labelling,
            steps: 0,
            names: same_clusters.map(|before| before.names.clone()).unwrap_or_default(),
            named: same_clusters.map(|before| before.named.clone()).unwrap_or_default(),
            trace: None,
            places_with_known: None,
        }
    }

    /// The frame of the labelling that follows some epochs of joint training.
    pub fn of_epoch(labelling: Labelling, scorer: &Scorer, before: Option<&Self>) -> Self {
        let moment = if labelling.epoch == 0 { Moment::Clustered } else { Moment::Trained(labelling.epoch) };
        Self::new(moment, labelling, scorer, before)
    }

    pub fn name(&self, cluster: usize) -> String {
        self.names.get(cluster).cloned().unwrap_or_else(|| format!("cluster {cluster}"))
    }

    pub fn is_suggested(&self, cluster: usize) -> bool {
        cluster < self.names.len() && !self.named.contains(&cluster)
    }

    /// A cluster's name where only plain text can be shown. A suggested name ends in a question mark.
    pub fn caption(&self, cluster: usize) -> String {
        self.with_doubt(cluster, &self.name(cluster))
    }

    /// Adds a question mark to `name`, which may be shortened, if the cluster's name is only suggested.
    pub fn with_doubt(&self, cluster: usize, name: &str) -> String {
        if self.is_suggested(cluster) { format!("{name}?") } else { name.into() }
    }

    /// The clusters that have members.
    pub fn clusters(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|&cluster| !self.members[cluster].is_empty())
    }

    /// The classifier's accuracy on the known instances, if the trace has it.
    pub fn accuracy(&self) -> Option<f32> {
        self.trace.as_ref()?.known.as_ref()?.accuracy
    }
}

/// The centre of the densest half of these places, and the radius that holds that half. A plain mean could fall
/// between two parts of a cluster.
pub fn robust_centre(mut places: Vec<Point>) -> (Point, f32) {
    let mean =
        |places: &[Point]| [0, 1].map(|axis| places.iter().map(|at| at[axis]).sum::<f32>() / places.len() as f32);
    let half = places.len() / 2;
    let mut centre = mean(&places);
    for _ in 0..4 {
        places.select_nth_unstable_by(half, |a, b| distance(*a, centre).total_cmp(&distance(*b, centre)));
        centre = mean(&places[..=half]);
    }
    (centre, distance(places[half], centre))
}

pub fn distance([x, y]: Point, [u, v]: Point) -> f32 {
    ((x - u).powi(2) + (y - v).powi(2)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_centre_of_a_split_cluster_lies_in_its_larger_part() {
        assert_eq!(robust_centre([vec![[0.0, 0.0]; 6], vec![[9.0, 9.0]; 4]].concat()), ([0.0, 0.0], 0.0));
    }
}
