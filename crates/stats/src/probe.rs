//! A linear probe that tells two kinds of vectors apart.

use crate::{Matrix, Whitening, matrix::squared_norm};

/// Fisher's linear discriminant, scaled so that one kind of vector scores 0 on average and the other 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// A weight for each dimension, and then the bias: `[1, d + 1]`.
    pub weights: Matrix,
}

impl Probe {
    /// Fits the probe to vectors that should score 0 and vectors that should score 1. It is `None` if they do not vary.
    pub fn fit(zeros: &Matrix, ones: &Matrix) -> Option<Self> {
        let labels = [vec![0; zeros.rows()], vec![1; ones.rows()]].concat();
        let Whitening { map, class_means } = Whitening::fit(&zeros.vstack(ones), &labels, 2)?;
        let [zero, one] = [0, 1].map(|class| class_means.select(&[class]));
        let gap = one.centred_on(&zero).matmul(&map);
        let direction = gap.matmul_nt(&map);
        let bias = -zero.matmul_nt(&direction).values()[0];
        let length = squared_norm(gap.values());
        let values = direction.values().iter().chain([&bias]).map(|value| value / length).collect();
        let weights = Matrix::new(1, zeros.columns() + 1, values);
        weights.is_finite().then_some(Self { weights })
    }

    /// The mean score of some `vectors`.
    pub fn mean_score(&self, vectors: &Matrix) -> f32 {
        let mean = vectors.mean();
        mean.values().iter().chain([&1.0]).zip(self.weights.values()).map(|(value, weight)| value * weight).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn a_shift_along_a_noisy_axis_hardly_moves_the_score() {
        let mut rng = Rng::new(0, "test");
        let mut around = |mean: [f32; 2]| {
            Matrix::from_fn(500, 20, |_, axis| {
                mean.get(axis).unwrap_or(&0.0) + rng.uniform([0.1, 5.0][usize::from(axis == 1)])
            })
        };
        let (zeros, ones) = (around([3.0, 0.0]), around([5.0, 1.0]));
        let probe = Probe::fit(&zeros, &ones).unwrap();
        assert!(probe.mean_score(&zeros).abs() < 1e-3 && (probe.mean_score(&ones) - 1.0).abs() < 1e-3);
        assert!(probe.mean_score(&around([3.0, 3.0])).abs() < 0.1);
    }
}
