//! The term by which a run learns from the instances that the user has pinned to clusters.

use burn::tensor::Tensor;
use relscope_model::tensor::upload;
use relscope_stats::Matrix;

use crate::{
    CaplModel, LearnError, PoolClusters, Trainer,
    capl::{equations, train::predict_clusters},
    trainer::Minibatch,
};

/// Keeps the logarithm finite for an instance that is very far from its cluster.
const MIN_PROBABILITY: f64 = 1e-20;

/// The mean cross-entropy of the batch's pinned instances, times its weight. A merged cluster has several centres, and
/// their probabilities are summed.
pub(super) fn pin_loss(
    trainer: &Trainer<'_>,
    model: &CaplModel,
    clusters: &PoolClusters,
    batch: &mut Minibatch,
) -> Result<Tensor<2>, LearnError> {
    let pins: Vec<_> = batch.pins.iter().map(|&index| &trainer.constraints.pins[index]).collect();
    let members: Vec<usize> = pins.iter().map(|pin| pin.point).collect();
    let [vectors] = equations::relation_vectors(&model.layers, &trainer.pool_batch(&members)?, &mut batch.dropout);
    let log_q = predict_clusters(trainer, model, clusters, vectors);

    let is_own =
        Matrix::from_fn(pins.len(), clusters.k(), |row, centre| f32::from(pins[row].centres.contains(&centre)));
    let is_own = upload(is_own, &log_q.device());
    let probability = (log_q.exp() * is_own).sum_dim(1) + MIN_PROBABILITY;
    Ok(-probability.log().mean_dim(0) * trainer.settings.loss.pin_weight)
}
