//! How well each cluster comes back when the points are clustered anew under other seeds.

use crate::{Confusion, Matrix, Projection, Rng, kmeans, tally, ward};

/// How many times the points are clustered anew.
const SEEDS: usize = 10;
/// Each clustering is fitted on four fifths of the points, and on at most this many.
const MAX_SAMPLE: usize = 1000;

/// Clusters `points` into `k` several times, each time on another sample. Returns the cluster of every point in each.
pub fn recluster(points: &Matrix, k: usize, rng: &Rng) -> Vec<Vec<usize>> {
    let points = Projection::narrow(points.clone(), &mut rng.fork(SEEDS));
    let again = |seed| {
        let mut rng = rng.fork(seed);
        let sample = points.select(&rng.sample(points.rows(), (points.rows() * 4 / 5).min(MAX_SAMPLE).max(k)));
        let centres = kmeans::from_centres(&sample, ward::centres(&sample, k, &mut rng)).centres;
        kmeans::assign(&points, centres).clusters
    };
    (0..SEEDS).map(again).collect()
}

/// The stability of each of the `k` `clusters` (Hennig 2007): its largest Jaccard overlap with a cluster of another
/// clustering, averaged over the `others`. It is 1 for a cluster that always comes back whole, and 0 for an empty one.
pub fn of(clusters: &[usize], k: usize, others: &[Vec<usize>]) -> Vec<f32> {
    let mut stability = vec![0.0; k];
    for other in others {
        let shared = Confusion::of(clusters.iter().copied().zip(other.iter().copied()), [k, k]);
        let sizes = tally(other);
        for (cluster, mean) in stability.iter_mut().enumerate() {
            let row = shared.row(cluster);
            let size = shared.row(cluster).iter().sum::<usize>();
            let overlaps = sizes.iter().map(|(&&new, other)| row[new] as f32 / (size + other - row[new]) as f32);
            *mean += overlaps.fold(0.0, f32::max) / others.len() as f32;
        }
    }
    stability
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn the_halves_of_one_group_are_less_stable_than_whole_groups() {
        let (points, labels) = blobs(3, 40);
        assert!(of(&labels, 3, &recluster(&points, 3, &Rng::new(0, "test"))).iter().all(|&value| value > 0.999));
        let halved: Vec<usize> = (0..120).map(|point| if point % 6 == 0 { 3 } else { labels[point] }).collect();
        let stability = of(&halved, 4, &recluster(&points, 4, &Rng::new(0, "test")));
        assert!(stability[0].max(stability[3]) < stability[1].min(stability[2]), "{stability:?}");
    }
}
