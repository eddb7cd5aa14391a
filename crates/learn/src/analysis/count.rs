//! The estimate of K, for a run that was not given the number of clusters.

use relscope_run::{Event, counting};
use relscope_stats::{
    Matrix, Whitening,
    count::{Count, Curve, MAX_GROUPS},
};

use crate::{LearnError, Observer, Trainer, trainer::Embedding};

/// Estimates K from the relation `vectors` of the novel instances. It also returns the curve that K was read from.
pub(super) fn estimate_k(trainer: &Trainer<'_>, vectors: &Matrix, whitening: Option<&Whitening>) -> (Count, Curve) {
    let pool = vectors.select(&trainer.task.pool);
    let curve = counting::curve(&pool, whitening, trainer.settings, &mut trainer.rng("count", 0));
    (curve.count(trainer.settings.cluster_penalty), curve)
}

/// Estimates K and reports it, with a note if the estimate has run into its upper limit.
pub(super) async fn report_estimate(
    trainer: &Trainer<'_>,
    embedding: &Embedding,
    observer: &mut impl Observer,
) -> Result<usize, LearnError> {
    let (count, curve) = estimate_k(trainer, &embedding.vectors, embedding.whitening());
    let largest_tried = curve.0.last().map(|&(k, _)| k);
    observer.event(Event::Counted { count, curve }).await?;
    if let Some(most) = largest_tried
        && count.plausible[1] >= most
    {
        // The counts that are tried grow by a tenth, so this asks whether the next would have passed the fixed limit.
        let why = if most * 11 / 10 > MAX_GROUPS { "" } else { " on so few instances" };
        let note = format!(
            "The estimate tries at most {most} clusters{why}, and there may be more. The setting clusters gives the number"
        );
        observer.event(Event::Note(note)).await?;
    }
    Ok(count.best)
}
