//! Estimates how many groups a set of points has, from the silhouette of its clusterings.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Matrix, Projection, Rng, kmeans, ward::Tree};

/// The most groups that are tried.
pub const MAX_GROUPS: usize = 100;
/// A larger set is sampled down to this size.
const MAX_POINTS: usize = 3000;
/// A count is not tried if its groups would have fewer points than this on average.
const MIN_MEAN_GROUP_SIZE: usize = 4;
/// The temperature of the softmax over the scores, by which [`Curve::count`] averages the counts near the peak.
const TEMPERATURE: f64 = 0.01;

/// The silhouette at each number of groups that was tried, in rising order.
///
/// Small groups look tight by chance. So at k groups of n points, [`Self::of`] takes k / 2n off the silhouette.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve(pub Vec<(usize, f64)>);

/// What a count k loses from its silhouette: `weight` × (`growth` × ln k + 4 / k).
///
/// Without the term ln k, the different wordings of one relation would count as relations of their own. Without 4 / k,
/// one relation that is unlike all others would often bring the estimate down to two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Penalty {
    /// The weight of both terms.
    pub weight: f64,
    /// The weight of ln k among them.
    pub growth: f64,
}

impl Penalty {
    /// A penalty of this `weight`, in which ln k counts in full.
    pub fn new(weight: f64) -> Self {
        Self { weight, growth: 1.0 }
    }

    fn at(self, k: usize) -> f64 {
        self.weight * (self.growth * (k as f64).ln() + 4.0 / k as f64)
    }
}

/// The number of groups that a [`Curve`] suggests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// The estimate.
    pub best: usize,
    /// The least and the greatest number of groups that fit about as well. This is not a confidence interval.
    pub plausible: [usize; 2],
}

impl Count {
    /// The greatest number of groups that a plot of the curve should show. The whole curve would squeeze its peak into
    /// a corner.
    pub fn last_drawn(&self) -> usize {
        self.plausible[1].max(4).saturating_mul(3)
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "The number of clusters is estimated at {}", self.best)?;
        match self.plausible {
            [least, most] if least < most => write!(formatter, ", and from {least} to {most} fit about as well"),
            _ => Ok(()),
        }
    }
}

impl Curve {
    /// Measures the silhouette of `points` at many counts. Each clustering is a cut of one Ward tree, refined by
    /// k-means.
    pub fn of(points: &Matrix, rng: &mut Rng) -> Self {
        if points.rows() < 3 {
            return Self::default();
        }
        let sample = Projection::narrow(points.select(&rng.sample(points.rows(), MAX_POINTS)), rng);
        let tree = Tree::new(&sample);
        let most = (sample.rows() / MIN_MEAN_GROUP_SIZE).clamp(2, MAX_GROUPS);
        let distinct: HashSet<Vec<u32>> =
            sample.iter().map(|row| row.iter().map(|value| value.to_bits()).collect()).collect();
        let most = most.min(distinct.len());
        // Every count up to 20, and then steps of 5 to 10%.
        let counts = std::iter::successors(Some(2), |&k: &usize| Some(k + (k / 10).max(1))).take_while(|&k| k <= most);
        let beyond_chance = |k: usize| {
            silhouette(&sample, &kmeans::from_clusters(&sample, &tree.cut(k), k))
                - k as f64 / (2 * sample.rows()) as f64
        };
        Self(counts.map(|k| (k, beyond_chance(k))).collect())
    }

    /// The highest silhouette, or 0 if there is none above that.
    pub fn peak(&self) -> f64 {
        self.0.iter().map(|&(_, silhouette)| silhouette).fold(0.0, f64::max)
    }

    /// The score of each count: its silhouette less the `penalty`.
    pub fn scores(&self, penalty: Penalty) -> impl Iterator<Item = (usize, f64)> {
        self.0.iter().map(move |&(k, silhouette)| (k, silhouette - penalty.at(k)))
    }

    /// Estimates the count as the middle of the scores' peak: a mean of ln k, weighted by a softmax over the scores.
    /// The peak is often flat, so its highest point alone would be erratic.
    pub fn count(&self, penalty: Penalty) -> Count {
        let top = self.scores(penalty).map(|(_, score)| score).fold(f64::MIN, f64::max);
        let mut sum = 0.0;
        let mut total = 0.0;
        for (k, score) in self.scores(penalty) {
            // The second factor is the width of the interval that this count covers on a logarithmic axis.
            let weight = ((score - top) / TEMPERATURE).exp() * (k / 10).max(1) as f64 / k as f64;
            sum += weight * (k as f64).ln();
            total += weight;
        }
        let best = if total > 0.0 { (sum / total).exp().round() as usize } else { 1 };
        let mut plausible = [best; 2];
        for (k, score) in self.scores(penalty) {
            if top - score <= 2.0 * TEMPERATURE {
                plausible = [plausible[0].min(k), plausible[1].max(k)];
            }
        }
        Count { best, plausible }
    }
}

/// The mean silhouette under squared distances. A point's mean squared distance to a group's points equals its squared
/// distance to the group's centre plus the group's variance, so no pairs of points need to be compared.
fn silhouette(points: &Matrix, clustering: &kmeans::Clustering) -> f64 {
    let clusters = &clustering.clusters;
    let k = clustering.centres.rows();
    let distances = points.squared_distances(&points.group_means(clusters, k));
    let mut sizes = vec![0.0; k];
    let mut scatter = vec![0.0; k];
    for (row, &own) in distances.iter().zip(clusters) {
        sizes[own] += 1.0;
        scatter[own] += f64::from(row[own]);
    }
    let of_point = |(row, &own): (&[f32], &usize)| {
        let mean = |group: usize| f64::from(row[group]) + scatter[group] / sizes[group];
        let inside = mean(own) * sizes[own] / (sizes[own] - 1.0);
        let outside =
            (0..k).filter(|&group| group != own && sizes[group] > 0.0).map(mean).fold(f64::INFINITY, f64::min);
        let silhouette = (outside - inside) / inside.max(outside);
        // It is undefined for a point that is alone in its group, or if there is only one group.
        if silhouette.is_finite() { silhouette } else { 0.0 }
    };
    distances.iter().zip(clusters).map(of_point).sum::<f64>() / points.rows() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn the_silhouette_matches_a_worked_example() {
        let points = Matrix::new(4, 1, vec![0.0, 1.0, 4.0, 9.0]);
        let clustering = kmeans::Clustering { centres: Matrix::zeros(3, 1), clusters: vec![0, 0, 1, 2], inertia: 0.0 };
        assert!((silhouette(&points, &clustering) - (15.0 / 16.0 + 8.0 / 9.0) / 4.0).abs() < 1e-6);
    }

    #[test]
    fn separate_groups_are_counted() {
        for groups in [2, 5, 13] {
            let count = Curve::of(&blobs(groups, 20).0, &mut Rng::new(0, "test")).count(Penalty::new(0.035));
            assert_eq!(count, Count { best: groups, plausible: [groups; 2] });
        }
    }

    #[test]
    fn a_penalty_settles_a_flat_curve_lower() {
        let curve = Curve((4..=12).map(|k| (k, 0.5)).collect());
        assert_eq!(curve.count(Penalty::new(0.0)), Count { best: 7, plausible: [4, 12] });
        assert_eq!(curve.count(Penalty::new(2.0)).best, 4);
    }

    #[test]
    fn identical_points_are_one_group() {
        for n in [1, 2, 3, 40] {
            let best = Curve::of(&Matrix::zeros(n, 3), &mut Rng::new(0, "test")).count(Penalty::new(0.035)).best;
            assert_eq!(best, 1);
        }
    }
}
