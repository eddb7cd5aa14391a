//! Soft labels: each row holds one instance's probabilities over the clusters.

use crate::{Matrix, Rng, neighbours};

/// The Student-t assignment of CaPL's eq. 2. From `[n, d]` and `[k, d]` to `[n, k]`.
pub fn student_t(points: &Matrix, centres: &Matrix, alpha: f32) -> Matrix {
    let mut labels = points.squared_distances(centres);
    for row in labels.iter_mut() {
        // Taken relative to the nearest centre, so that a large alpha cannot underflow a whole row.
        let nearest = row.iter().copied().fold(f32::INFINITY, f32::min);
        for value in row.iter_mut() {
            *value = ((alpha + *value) / (alpha + nearest)).powf(-(alpha + 1.0) / 2.0);
        }
        normalise(row);
    }
    labels
}

/// Each point's label averaged over its `count` [nearest](neighbours) points, itself among them.
pub fn smooth(labels: &Matrix, points: &Matrix, count: usize, rng: &mut Rng) -> Matrix {
    let mut smoothed = Matrix::zeros(labels.rows(), labels.columns());
    for (row, near) in smoothed.iter_mut().zip(neighbours::nearest(points, count.clamp(1, points.rows()), rng)) {
        row.copy_from_slice(labels.select(&near).mean().values());
    }
    smoothed
}

/// Squares each probability, divides by its cluster's total and renormalises. Confident labels
/// grow more so, and large clusters do not swallow small ones.
pub fn sharpen(labels: &Matrix) -> Matrix {
    let shares = labels.mean();
    let mut sharpened = labels.clone();
    for row in sharpened.iter_mut() {
        for (value, share) in row.iter_mut().zip(shares.values()) {
            *value *= *value / share.max(f32::MIN_POSITIVE);
        }
        normalise(row);
    }
    sharpened
}

fn normalise(row: &mut [f32]) {
    let total: f32 = row.iter().sum();
    row.iter_mut().for_each(|value| *value /= total);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_alpha_and_far_centres_still_give_probabilities() {
        let labels = student_t(&Matrix::zeros(1, 1), &Matrix::new(2, 1, vec![900., 1000.]), 1000.0);
        assert!(labels.row(0)[0] > 0.999 && labels.is_finite());
    }
}
