//! First points for the map, while the store is still being filled.

use relscope_model::TokenizedInstance;
use relscope_run::{Event, Place};
use relscope_stats::Projection;

use super::Capl;
use crate::{LearnError, Observer, encoding::CacheProgress};

/// The sketch grows by this many instances at a time.
const GROUP: usize = 64;

impl Capl<'_> {
    /// Encodes the instances that the map will show ahead of the rest, and reports where the frozen blocks
    /// put them on the first group's two principal components. This changes nothing in the run.
    pub(super) async fn sketch(
        &mut self,
        filling: &mut CacheProgress,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let (task, shown, mut rng) = (self.task, self.shown(), self.rng("sketch", 0));
        let order: Vec<usize> = rng.permutation(shown.len()).into_iter().map(|at| task.pool[shown[at]]).collect();
        let (mut plane, mut places) = (None, Vec::new());
        for group in order.chunks(GROUP) {
            let instances: Vec<&TokenizedInstance> = group.iter().map(|&index| &task.novel[index]).collect();
            self.encoding.fill_some(instances.iter().copied(), filling, observer).await?;
            let vectors = self.encoding.frozen_vectors(&instances)?;
            let points = plane.get_or_insert_with(|| Projection::fit(&vectors, None, 2, &mut rng)).apply(&vectors);
            let at = |row: &[f32]| [0, 1].map(|axis| row.get(axis).copied().unwrap_or(0.0));
            places.extend(group.iter().zip(points.iter()).map(|(&instance, row)| Place { instance, at: at(row) }));
            observer.event(Event::Sketch(places.clone())).await?;
        }
        Ok(())
    }
}
