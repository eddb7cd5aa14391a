//! Small operations on tensors that the losses of several methods share.

use burn::tensor::{Tensor, activation::log_softmax};
use relscope_model::tensor::upload;
use relscope_stats::{Matrix, Projection};

/// The cross-entropy of `logits`, `[n, classes]`, with a weight for each class. As in PyTorch, the sum is divided by
/// the sum of the instances' weights.
pub fn weighted_cross_entropy(logits: Tensor<2>, labels: &[usize], weights: &[f32]) -> Tensor<2> {
    let total: f32 = labels.iter().map(|&label| weights[label]).sum();
    let share = |row: usize, class| if labels[row] == class { weights[class] / total } else { 0.0 };
    let shares = upload(Matrix::from_fn(labels.len(), weights.len(), share), &logits.device());
    -sum(log_softmax(logits, 1) * shares)
}

/// [`Projection::apply`] on the device, so that gradients pass through it to `vectors`.
pub fn project(vectors: Tensor<2>, projection: &Projection) -> Tensor<2> {
    let mean = upload(projection.mean.clone(), &vectors.device());
    let map = upload(projection.map.clone(), &vectors.device());
    let projected = (vectors - mean).matmul(map);
    match projection.length {
        Some(length) => projected.clone() * length / (projected.square().sum_dim(1) + Projection::EPSILON).sqrt(),
        None => projected,
    }
}

/// The values of a `tensor` as a constant, through which no gradient flows.
pub fn detach(tensor: Tensor<2>) -> Tensor<2> {
    Tensor::from_inner(tensor.inner())
}

/// The mean of all values, `[1, 1]`.
pub fn mean(tensor: Tensor<2>) -> Tensor<2> {
    tensor.mean_dim(1).mean_dim(0)
}

/// The sum of all values, `[1, 1]`.
pub fn sum(tensor: Tensor<2>) -> Tensor<2> {
    tensor.sum_dim(1).sum_dim(0)
}
