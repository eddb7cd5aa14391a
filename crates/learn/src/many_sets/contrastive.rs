//! The supervised contrastive loss of Khosla et al. (2020).

use burn::tensor::{Tensor, activation::log_softmax};
use relscope_model::tensor::upload;
use relscope_stats::Matrix;

/// Cosines are divided by this before the softmax.
const TEMPERATURE: f32 = 0.1;
/// The logit that keeps an instance from being its own neighbour.
const EXCLUDED: f32 = -1e4;

/// Each instance chooses among the others by a softmax over their cosines with it. The loss is the cross-entropy of
/// that choice with the instances that share its label, of which each must have at least one.
///
/// The `vectors`, `[n, d]`, are centred first, so that the loss ignores whatever a whole data set has in common.
pub(super) fn loss(vectors: Tensor<2>, labels: &[usize]) -> Tensor<2> {
    let device = vectors.device();
    let n = labels.len();
    let centred = vectors.clone() - vectors.mean_dim(0);
    let directions = centred.clone() / (centred.square().sum_dim(1) + 1e-6).sqrt();
    let diagonal = Matrix::from_fn(n, n, |row, column| if row == column { EXCLUDED } else { 0.0 });
    let logits = directions.clone().matmul(directions.transpose()) / TEMPERATURE + upload(diagonal, &device);

    let is_partner = |row: usize, column: usize| row != column && labels[row] == labels[column];
    let partners: Vec<usize> = (0..n).map(|row| (0..n).filter(|&column| is_partner(row, column)).count()).collect();
    let targets = Matrix::from_fn(n, n, |row, column| f32::from(is_partner(row, column)) / partners[row] as f32);
    -(log_softmax(logits, 1) * upload(targets, &device)).sum_dim(1).mean_dim(0)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use futures::executor::block_on;
    use relscope_model::tensor::read;

    use super::*;

    #[test]
    fn the_loss_matches_a_worked_example() {
        // About their mean, the points lie at right angles: each has the cosines 0, 0 and -1 with the others.
        let points = Matrix::new(4, 2, vec![6.0, 5.0, 5.0, 6.0, 4.0, 5.0, 5.0, 4.0]);
        let value = |labels: [usize; 4]| {
            block_on(read(loss(upload(points.clone(), &Device::flex()), &labels))).unwrap().values()[0]
        };
        assert!((value([0, 0, 1, 1]) - 2f32.ln()).abs() < 1e-3);
        assert!((value([0, 1, 0, 1]) - 2f32.ln() - 10.0).abs() < 1e-3);
    }
}
