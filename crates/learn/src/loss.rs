//! The paper's equations as differentiable functions. Each loss is a `[1, 1]` tensor.

use burn::tensor::{Tensor, activation::log_softmax};
use relscope_model::tensor::upload;
use relscope_stats::{Matrix, Projection};

/// Eq. 1: the mean cross-entropy of `logits`, `[n, classes]`, against `labels`.
pub fn cross_entropy(logits: Tensor<2>, labels: &[usize]) -> Tensor<2> {
    let [n, classes] = logits.dims();
    // Built on the host, because Burn's `one_hot` blocks on the GPU.
    let truth = upload(Matrix::from_fn(n, classes, |row, class| f32::from(labels[row] == class)), &logits.device());
    -mean_row_sum(log_softmax(logits, 1) * truth)
}

/// The same with a weight for each class. As in PyTorch, the sum is divided by that of the weights.
pub fn weighted_cross_entropy(logits: Tensor<2>, labels: &[usize], weights: &[f32]) -> Tensor<2> {
    let total: f32 = labels.iter().map(|&label| weights[label]).sum();
    let share = |row: usize, class| if labels[row] == class { weights[class] / total } else { 0.0 };
    let truth = upload(Matrix::from_fn(labels.len(), weights.len(), share), &logits.device());
    -sum(log_softmax(logits, 1) * truth)
}

/// The logarithm of eq. 2: the Student-t assignment of `points`, `[n, d]`, to `centres`, `[k, d]`.
pub fn log_soft_assign(points: Tensor<2>, centres: Tensor<2>, alpha: f64) -> Tensor<2> {
    let norms = points.clone().square().sum_dim(1) + centres.clone().square().sum_dim(1).transpose();
    let distances = (norms - points.matmul(centres.transpose()) * 2.0).clamp_min(0.0);
    log_softmax((distances / alpha).log1p() * (-(alpha + 1.0) / 2.0), 1)
}

/// Eq. 3 to 5: KL[p‖q], KL[p‖q′] and KL[q‖q′], each averaged over the batch.
///
/// `targets` is p, `[n, k]`, a constant. `views` are log q and log q′. The gradient of the third
/// term flows through both.
pub fn consistency(targets: &Matrix, [first, second]: [Tensor<2>; 2]) -> [Tensor<2>; 3] {
    let device = first.device();
    let logarithm = |row, column: usize| targets.row(row)[column].max(f32::MIN_POSITIVE).ln();
    let log_targets = upload(Matrix::from_fn(targets.rows(), targets.columns(), logarithm), &device);
    let targets = upload(targets.clone(), &device);
    let divergence =
        |p: Tensor<2>, log_p: &Tensor<2>, log_q: &Tensor<2>| mean_row_sum(p * (log_p.clone() - log_q.clone()));
    [
        divergence(targets.clone(), &log_targets, &first),
        divergence(targets, &log_targets, &second),
        divergence(first.clone().exp(), &first, &second),
    ]
}

/// The mean cross-entropy of pinned instances. `log_q` is their log q, `[n, k]`, and `allowed` is 1
/// at the centres of each one's cluster and 0 elsewhere.
pub fn pinned(log_q: Tensor<2>, allowed: Matrix) -> Tensor<2> {
    let allowed = upload(allowed, &log_q.device());
    -((log_q.exp() * allowed).sum_dim(1) + 1e-20).log().mean_dim(0)
}

/// [`Projection::apply`] on the device, so that gradients pass through it to `vectors`.
pub fn project(vectors: Tensor<2>, projection: &Projection) -> Tensor<2> {
    let [mean, map] = [&projection.mean, &projection.map].map(|matrix| upload(matrix.clone(), &vectors.device()));
    let projected = (vectors - mean).matmul(map);
    match projection.length {
        Some(length) => projected.clone() * length / (projected.square().sum_dim(1) + Projection::EPSILON).sqrt(),
        None => projected,
    }
}

/// The sum of squared differences between two tensors of one shape.
pub fn squared_distance(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    sum((a - b).square())
}

/// The same values, through which no gradient flows.
pub(crate) fn constant(tensor: Tensor<2>) -> Tensor<2> {
    Tensor::from_inner(tensor.inner())
}

/// The mean of all values, `[1, 1]`.
pub(crate) fn mean(tensor: Tensor<2>) -> Tensor<2> {
    tensor.mean_dim(1).mean_dim(0)
}

/// The sum of all values, `[1, 1]`.
pub(crate) fn sum(tensor: Tensor<2>) -> Tensor<2> {
    tensor.sum_dim(1).sum_dim(0)
}

fn mean_row_sum(terms: Tensor<2>) -> Tensor<2> {
    terms.sum_dim(1).mean_dim(0)
}
