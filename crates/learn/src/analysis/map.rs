//! Maps of the pool in two dimensions: a t-SNE map for each clustering, and a quick sketch before there is any.

use relscope_config::Settings;
use relscope_run::{Event, Labelling, Place, Placement};
use relscope_stats::{Projection, map};

use crate::{LearnError, Observer, PoolClusters, Task, Trainer, cached_encoder::CacheProgress};

/// The sketch grows by this many instances at a time.
const SKETCH_GROUP: usize = 64;

/// The members of the pool that maps show. A large pool is sampled.
pub(crate) fn mapped_members(task: &Task, settings: &Settings) -> Vec<usize> {
    settings.rng("map sample").fork(0).sample(task.pool.len(), settings.map_points)
}

/// Joins each instance's cluster with the `positions` of the [mapped members](mapped_members).
pub(crate) fn labelling(
    task: &Task,
    settings: &Settings,
    epoch: usize,
    placement: Placement,
    positions: &[[f32; 2]],
) -> Labelling {
    let members = mapped_members(task, settings).into_iter().zip(positions);
    let map = members.map(|(member, &at)| Place { instance: task.pool[member], at }).collect();
    Labelling { epoch, confidence: placement.confidence(), clusters: placement.clusters, map }
}

/// Gives every instance its cluster, and lays the pool out on a map. The next map starts from this one.
pub(super) fn map_clusters(trainer: &mut Trainer<'_>, clusters: &PoolClusters) -> Labelling {
    let epoch = trainer.stage.trained;
    let points = clusters.pool_points.select(&mapped_members(trainer.task, trainer.settings));
    let start = map::MapStart::of(trainer.stage.map.as_deref(), trainer.stage.clusters.is_some());
    let positions = map::layout(&points, start, &mut trainer.rng("map", epoch));

    let placement = trainer.constraints.corrections.place(&clusters.geometry, trainer.settings.capl.alpha);
    let labelling = labelling(trainer.task, trainer.settings, epoch, placement, &positions);
    trainer.stage.map = Some(positions);
    labelling
}

/// Encodes the instances that the map will show ahead of the others, and reports a growing sketch of them. It shows
/// the frozen layers' vectors on the first group's two principal components, and changes nothing in the run.
pub(crate) async fn sketch(
    trainer: &mut Trainer<'_>,
    progress: &mut CacheProgress,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    let task = trainer.task;
    let members = mapped_members(task, trainer.settings);
    let mut rng = trainer.rng("sketch", 0);
    let order: Vec<usize> = rng.permutation(members.len()).into_iter().map(|at| task.pool[members[at]]).collect();

    let mut plane = None;
    let mut places = Vec::new();
    for group in order.chunks(SKETCH_GROUP) {
        let instances: Vec<_> = group.iter().map(|&index| &task.novel[index]).collect();
        trainer.encoder.fill_some(instances.iter().copied(), progress, observer).await?;
        let vectors = trainer.encoder.frozen_vectors(&instances)?;
        let points = plane.get_or_insert_with(|| Projection::fit(&vectors, None, 2, &mut rng)).apply(&vectors);
        for (&instance, point) in group.iter().zip(points.iter()) {
            // A very small first group may have fewer than two components.
            let at = [0, 1].map(|axis| point.get(axis).copied().unwrap_or(0.0));
            places.push(Place { instance, at });
        }
        observer.event(Event::Sketch(places.clone())).await?;
    }
    Ok(())
}
