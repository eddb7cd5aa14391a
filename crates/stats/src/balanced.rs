//! k-means under the demand that the clusters be of one size.
//!
//! Each point is shared among the centres by their nearness, and Sinkhorn's iteration (Cuturi, 2013)
//! weights the centres until each has an equal share of the points.

use crate::{
    Matrix, Rng,
    kmeans::{self, Clustering},
    matrix::squared_norm,
};

/// How softly a point is shared, as a part of the points' mean squared distance from their middle.
const SOFTNESS: f64 = 0.1;
/// How often the centres move, and how often their weights are corrected before each move.
const MOVES: usize = 25;
const CORRECTIONS: usize = 10;
/// No centre is further than this from a point, in units of the softness, so that none is out of reach.
const MAX_EXPONENT: f64 = 200.0;

/// The best of a run from `centres` and of `restarts` runs from k-means++ seeds.
pub fn fit(points: &Matrix, centres: Matrix, restarts: usize, rng: &Rng) -> Clustering {
    let k = centres.rows();
    let others = (0..restarts).map(|restart| from_centres(points, kmeans::seeds(points, k, &mut rng.fork(restart))));
    others.fold(from_centres(points, centres), |best, next| if next.inertia < best.inertia { next } else { best })
}

/// Runs from the given centres. A point goes to the centre with most of it, which need not be the
/// nearest, and the inertia is the cost of the sharing.
pub fn from_centres(points: &Matrix, mut centres: Matrix) -> Clustering {
    let (n, k) = (points.rows(), centres.rows());
    let spread = f64::from(squared_norm(points.minus_rows(&points.mean(), |_| 0).values())) / n as f64;
    let softness = (SOFTNESS * spread).max(f64::MIN_POSITIVE);
    let (mut weights, mut clusters, mut inertia) = (vec![1.0; k], Vec::new(), 0.0);
    for _ in 0..MOVES {
        let (mut affinities, mut nearest_sum) = (Vec::with_capacity(n * k), 0.0);
        for row in points.squared_distances(&centres).iter() {
            let nearest = row.iter().copied().fold(f32::INFINITY, f32::min);
            nearest_sum += f64::from(nearest);
            affinities.extend(row.iter().map(|far| (-(f64::from(far - nearest) / softness).min(MAX_EXPONENT)).exp()));
        }
        (0..CORRECTIONS).for_each(|_| correct(&mut weights, &affinities));

        let totals = Vec::from_iter(affinities.chunks(k).map(|row| dot(row, &weights)));
        let share = |point: usize, centre: usize| affinities[point * k + centre] * weights[centre] / totals[point];
        let sizes = Vec::from_iter((0..k).map(|centre| (0..n).map(|point| share(point, centre)).sum::<f64>()));
        centres =
            Matrix::from_fn(n, k, |point, centre| (share(point, centre) / sizes[centre]) as f32).matmul_tn(points);
        clusters = Matrix::from_fn(n, k, |point, centre| share(point, centre) as f32).argmax_rows();
        let log_sum = |values: &[f64]| values.iter().map(|value| value.ln()).sum::<f64>();
        inertia = nearest_sum + softness * (log_sum(&weights) * n as f64 / k as f64 - log_sum(&totals));
    }
    Clustering { centres, clusters, inertia }
}

/// One step of Sinkhorn's iteration: divides each weight by its centre's size. The largest is kept at 1.
fn correct(weights: &mut [f64], affinities: &[f64]) {
    let mut pulls = vec![0.0; weights.len()];
    for row in affinities.chunks(weights.len()) {
        let scale = dot(row, weights).recip();
        pulls.iter_mut().zip(row).for_each(|(pull, affinity)| *pull += affinity * scale);
    }
    let least = pulls.iter().copied().fold(f64::INFINITY, f64::min);
    weights.iter_mut().zip(pulls).for_each(|(weight, pull)| *weight = least / pull);
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scores;

    #[test]
    fn two_near_groups_stay_apart_where_k_means_would_halve_a_wide_one() {
        let mut rng = Rng::new(0, "test");
        let labels = Vec::from_iter((0..300).map(|point| point % 3));
        let points = Matrix::from_fn(300, 2, |point, axis| match (labels[point], axis) {
            (0, 0) => 6.0,
            (0, _) => rng.uniform(4.0),
            (group, 1) => 2.0 * group as f32 - 3.0 + rng.uniform(0.3),
            _ => rng.uniform(0.3),
        });
        let ari = |found: &Clustering| Scores::of(labels.iter().zip(&found.clusters)).unwrap().ari;
        let plain = kmeans::fit(&points, 3, 5, &rng);
        assert!(ari(&plain) < 0.6);
        assert_eq!(ari(&fit(&points, plain.centres, 3, &rng)), 1.0);
    }

    #[test]
    fn identical_points_and_a_far_centre_stay_finite() {
        let same = from_centres(&Matrix::new(4, 1, vec![2.0; 4]), Matrix::new(2, 1, vec![2.0, 1e6]));
        assert_eq!(same.centres.values(), [2.0; 2]);
        assert!(same.inertia.is_finite());
    }
}
