//! What the setting `explain` adds to a run: the word pieces, what plain k-means finds before CaPL has done anything,
//! and the numbers behind each clustering.

use relscope_config::FirstCentres;
use relscope_model::{
    Dropout, TokenizedInstance,
    tensor::{read, upload},
};
use relscope_run::{Event, KnownView, Moment, Nearness, Trace, WordPieces, shown_known};
use relscope_stats::{Matrix, map};

use super::{
    count::estimate_k,
    map::{map_clusters, mapped_members},
};
use crate::{
    LearnError, Observer, PoolClusters, Trainer,
    clustering::{ClusterInput, Constraints},
    trainer::Embedding,
};

/// Reports the word pieces, and what k-means makes of the frozen layers' output.
pub(super) async fn report_encoding(trainer: &mut Trainer<'_>, observer: &mut impl Observer) -> Result<(), LearnError> {
    let tokenizer = &trainer.encoder.encoder.tokenizer;
    let spell = |instance: &TokenizedInstance| WordPieces {
        pieces: tokenizer.spell(instance),
        head: [instance.head.start, instance.head.end],
        tail: [instance.tail.start, instance.tail.end],
    };
    observer.event(Event::Tokenised(trainer.task.novel.iter().map(spell).collect())).await?;

    let novel: Vec<_> = trainer.task.novel.iter().collect();
    let vectors = trainer.encoder.frozen_vectors(&novel)?;
    report_plain_k_means(trainer, Moment::Encoded, vectors, observer).await
}

/// Reports what k-means++ makes of the novel instances' relation `vectors`, with no whitening and no balance.
pub(super) async fn report_plain_k_means(
    trainer: &mut Trainer<'_>,
    moment: Moment,
    vectors: Matrix,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    let mut plain = trainer.settings.clustering.clone();
    plain.whiten = false;
    plain.balance = false;
    plain.first_centres = FirstCentres::Kmeans;
    let input = ClusterInput {
        k: trainer.stage.k.unwrap_or_else(|| estimate_k(trainer, &vectors, None).0.best),
        embedding: Embedding { vectors, known_stats: None },
        pool: &trainer.task.pool,
        previous: None,
        numbered_like: trainer.stage.baseline.as_deref(),
        constraints: &Constraints::default(),
    };
    let clusters = PoolClusters::fit(input, &plain, &mut trainer.rng("clustering", 0));
    let labelling = map_clusters(trainer, &clusters);
    trainer.stage.baseline = Some(clusters.assignments.clone());
    observer.event(Event::Baseline { moment, labelling }).await?;

    let nearness = clusters.nearness(&[], 1, &mut trainer.rng("neighbours", 0));
    report(trainer, moment, &clusters, nearness, observer).await
}

/// Reports the numbers behind `clusters`.
pub(super) async fn report(
    trainer: &mut Trainer<'_>,
    moment: Moment,
    clusters: &PoolClusters,
    nearness: Nearness,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    let mut views = None;
    if moment >= Moment::Clustered {
        views = Some(distances_under_dropout(trainer, clusters).await?.map(rounded));
    }
    let nearness = Nearness { distances: rounded(nearness.distances), ..nearness };
    let known = known_view(trainer, moment, clusters).await?;
    observer.event(Event::Traced(Box::new(Trace { moment, nearness, views, known }))).await
}

/// The pool's squared distances to the centres under two dropout masks. Training draws masks of its own.
async fn distances_under_dropout(trainer: &Trainer<'_>, clusters: &PoolClusters) -> Result<[Matrix; 2], LearnError> {
    let pool = &trainer.task.pool;
    let training = &trainer.settings.training;
    let mut dropout = Dropout::new(training.dropout, trainer.rng("shown dropout", trainer.stage.trained));
    let mut distances = [Vec::new(), Vec::new()];
    for chunk in pool.chunks(training.batch_size) {
        let instances: Vec<_> = chunk.iter().map(|&index| &trainer.task.novel[index]).collect();
        let batch = trainer.encoder.batch(&instances, &trainer.encoder.encoder.device)?;
        for (distances, vectors) in distances.iter_mut().zip(trainer.model.layers.views::<2>(&batch, &mut dropout)) {
            let points = clusters.project(read(vectors).await?);
            distances.extend(points.squared_distances(&clusters.geometry.centres).into_values());
        }
    }
    Ok(distances.map(|values| Matrix::new(pool.len(), clusters.k(), values)))
}

/// A sample of the known instances at this `moment`: how the classifier labels them, and where they lie on one map
/// with the pool. The next such map starts from this one.
async fn known_view(
    trainer: &mut Trainer<'_>,
    moment: Moment,
    clusters: &PoolClusters,
) -> Result<Option<KnownView>, LearnError> {
    let shown = shown_known(trainer.task.known.len(), trainer.settings);
    if shown.is_empty() {
        return Ok(None);
    }
    let instances: Vec<_> = shown.iter().map(|&index| &trainer.task.known[index]).collect();
    let mut view = KnownView { accuracy: None, predicted: Vec::new(), map: Vec::new() };
    let vectors = match &trainer.model.classifier {
        Some(classifier) if moment > Moment::Encoded => {
            let vectors = trainer.embed(&instances, &mut Vec::new()).await?;
            let logits = classifier.forward(upload(vectors.clone(), &trainer.encoder.encoder.device));
            let answers = read(logits).await?.argmax_rows();
            let right = answers.iter().zip(trainer.known_labels(&shown)).filter(|&(&answer, label)| answer == label);
            view.accuracy = Some(right.count() as f32 / shown.len() as f32);
            view.predicted = answers.into_iter().map(|answer| trainer.classes[answer].clone()).collect();
            vectors
        }
        _ => trainer.encoder.frozen_vectors(&instances)?,
    };

    let pool_points = clusters.pool_points.select(&mapped_members(trainer.task, trainer.settings));
    let points = pool_points.vstack(&clusters.project(vectors));
    let start = map::MapStart::of(trainer.stage.known_map.as_deref(), matches!(moment, Moment::Trained(_)));
    view.map = map::layout(&points, start, &mut trainer.rng("known map", trainer.stage.trained));
    trainer.stage.known_map = Some(view.map.clone());
    Ok(Some(view))
}

/// Rounds `distances` to five significant digits, which halves the size of a run file.
fn rounded(mut distances: Matrix) -> Matrix {
    for value in distances.iter_mut().flatten() {
        *value = format!("{value:.4e}").parse().unwrap_or(*value);
    }
    distances
}
