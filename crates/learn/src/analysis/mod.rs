//! What a run of CaPL finds out and reports besides its training: which instances look known, how many clusters there
//! are, how stable they are, maps, and the traces that the playground teaches with.
//!
//! The loop calls in here at three points. Apart from the estimate of K, nothing here changes which instances share
//! a cluster.

mod count;
mod known;
mod map;
mod marks;
mod trace;

pub(crate) use known::KnownStats;
pub(crate) use map::{labelling, mapped_members, sketch};
use relscope_run::{Event, Moment};
use relscope_stats::stability;

use crate::{LearnError, Observer, PoolClusters, Trainer, trainer::Embedding};

/// The frozen layers have run, and nothing has been trained yet.
pub(crate) async fn after_encoding(trainer: &mut Trainer<'_>, observer: &mut impl Observer) -> Result<(), LearnError> {
    if trainer.settings.explain && trainer.stage.baseline.is_none() {
        trace::report_encoding(trainer, observer).await?;
    }
    Ok(())
}

/// The pool is about to be clustered. The first time, this marks the instances, judges the pool and, if need be,
/// estimates K.
pub(crate) async fn before_clustering(
    trainer: &mut Trainer<'_>,
    embedding: &Embedding,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    if trainer.pretrained.is_none() {
        known::detect_known(trainer, embedding, observer).await?;
        if trainer.settings.explain {
            trace::report_plain_k_means(trainer, Moment::Pretrained, embedding.vectors.clone(), observer).await?;
        }
        count::assess(trainer, embedding, observer).await?;
    }
    Ok(())
}

/// The pool has new `clusters`, which this maps and reports.
pub(crate) async fn after_clustering(
    trainer: &mut Trainer<'_>,
    clusters: &PoolClusters,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    if trainer.stage.reclusterings.is_empty() {
        let rng = trainer.rng("stability", 0);
        trainer.stage.reclusterings = stability::recluster(clusters.points_before_refits(), clusters.k(), &rng);
    }
    observer.event(Event::Labelled(map::map_clusters(trainer, clusters))).await?;
    if trainer.settings.explain {
        let moment = Moment::after(trainer.stage.trained);
        let nearness = trainer.nearness(clusters);
        trace::report(trainer, moment, clusters, nearness, observer).await?;
    }
    Ok(())
}
