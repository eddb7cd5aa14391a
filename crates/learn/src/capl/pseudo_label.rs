//! Cluster-aware pseudo-labelling: the step between epochs, which turns the unlabelled pool into training targets.

use relscope_stats::Matrix;

use super::equations;
use crate::{LearnError, Observer, PoolClusters, Trainer, analysis};

/// Finds K centres in the pool, by k-means on the relation vectors that the encoder gives now.
///
/// The first time, k-means starts afresh. After that it starts from the last assignment, so that each cluster keeps
/// its number from epoch to epoch.
pub(crate) async fn cluster_pool(
    trainer: &mut Trainer<'_>,
    observer: &mut impl Observer,
) -> Result<PoolClusters, LearnError> {
    let embedding = trainer.embed_novel(observer).await?;
    analysis::before_clustering(trainer, &embedding, observer).await?;

    let clusters = trainer.k_means(embedding);
    analysis::after_clustering(trainer, &clusters, observer).await?;
    trainer.keep_assignments(&clusters);
    Ok(clusters)
}

/// The soft pseudo-label p of each instance of the pool, `[pool, k]`.
///
/// A hard label would give an instance wholly to its nearest centre, and so teach the encoder every mistake of k-means.
/// Eq. 2 spreads the label over the centres by their distance, so a doubtful instance teaches less.
pub(crate) fn soft_labels(trainer: &Trainer<'_>, clusters: &PoolClusters) -> Matrix {
    let nearness = trainer.nearness(clusters);
    let labels = equations::soft_assign(nearness.distances.clone(), trainer.settings.capl.alpha);
    // The paper trains on these labels as they are. Other recipes smooth and sharpen them, and pins replace them.
    nearness.adjust(labels, &trainer.settings.loss)
}
