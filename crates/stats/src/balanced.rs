//! Balanced k-means, whose clusters all have the same size.
//!
//! Each point is assigned softly to the centres, by its distances. Sinkhorn's iteration (Cuturi, 2013) then weights the
//! centres until each has an equal share of the points.

use crate::{
    Matrix, Rng,
    kmeans::{self, Clustering},
    matrix::squared_norm,
};

/// The temperature of the soft assignment, as a share of the points' mean squared distance from their mean.
const TEMPERATURE: f64 = 0.1;
/// How many times the centres are updated.
const UPDATES: usize = 25;
/// How many Sinkhorn steps come before each update of the centres.
const SINKHORN_STEPS: usize = 10;
/// Squared distances are capped at this many temperatures, so that no affinity underflows to zero.
const MAX_EXPONENT: f64 = 200.0;

/// The best of a run from `centres` and of `restarts` runs from k-means++ seeds.
pub fn fit(points: &Matrix, centres: Matrix, restarts: usize, rng: &Rng) -> Clustering {
    let k = centres.rows();
    let mut best = from_centres(points, centres);
    for restart in 0..restarts {
        let next = from_centres(points, kmeans::seeds(points, k, &mut rng.fork(restart)));
        if next.inertia < best.inertia {
            best = next;
        }
    }
    best
}

/// Runs balanced k-means from the given centres. A point goes to the centre that has its largest share, which need not
/// be the nearest. The inertia is the cost of the soft assignment.
pub fn from_centres(points: &Matrix, mut centres: Matrix) -> Clustering {
    let n = points.rows();
    let k = centres.rows();
    let variance = f64::from(squared_norm(points.centred_on(&points.mean()).values())) / n as f64;
    let temperature = (TEMPERATURE * variance).max(f64::MIN_POSITIVE);
    let mut weights = vec![1.0; k];
    let mut clusters = Vec::new();
    let mut inertia = 0.0;
    for _ in 0..UPDATES {
        let mut affinities = Vec::with_capacity(n * k);
        let mut nearest_sum = 0.0;
        for row in points.squared_distances(&centres).iter() {
            let nearest = row.iter().copied().fold(f32::INFINITY, f32::min);
            nearest_sum += f64::from(nearest);
            affinities.extend(
                row.iter().map(|distance| (-(f64::from(distance - nearest) / temperature).min(MAX_EXPONENT)).exp()),
            );
        }
        for _ in 0..SINKHORN_STEPS {
            sinkhorn_step(&mut weights, &affinities);
        }

        let totals: Vec<_> = affinities.chunks(k).map(|row| dot(row, &weights)).collect();
        let share = |point: usize, centre: usize| affinities[point * k + centre] * weights[centre] / totals[point];
        let sizes: Vec<_> = (0..k).map(|centre| (0..n).map(|point| share(point, centre)).sum::<f64>()).collect();
        centres =
            Matrix::from_fn(n, k, |point, centre| (share(point, centre) / sizes[centre]) as f32).matmul_tn(points);
        clusters = Matrix::from_fn(n, k, |point, centre| share(point, centre) as f32).argmax_rows();
        let log_sum = |values: &[f64]| values.iter().map(|value| value.ln()).sum::<f64>();
        inertia = nearest_sum + temperature * (log_sum(&weights) * n as f64 / k as f64 - log_sum(&totals));
    }
    Clustering { centres, clusters, inertia }
}

/// One step of Sinkhorn's iteration: divides each weight by its centre's size. The largest is kept at 1.
fn sinkhorn_step(weights: &mut [f64], affinities: &[f64]) {
    let mut masses = vec![0.0; weights.len()];
    for row in affinities.chunks(weights.len()) {
        let scale = dot(row, weights).recip();
        for (mass, affinity) in masses.iter_mut().zip(row) {
            *mass += affinity * scale;
        }
    }
    let least = masses.iter().copied().fold(f64::INFINITY, f64::min);
    for (weight, mass) in weights.iter_mut().zip(masses) {
        *weight = least / mass;
    }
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
        let labels: Vec<_> = (0..300).map(|point| point % 3).collect();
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
