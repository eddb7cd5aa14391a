//! The pause between epochs: encode, whiten, cluster, soft-label and map.

use relscope_model::Pieces;
use relscope_run::{Event, Labelling, Place};
use relscope_stats::{Matrix, Whitening, map};

use super::Capl;
use crate::{
    LearnError, Observer,
    pseudo_label::{Evidence, PseudoLabels},
};

/// Each epoch refits the whitening on about this many known instances at most.
const MAX_WHITENING_SAMPLE: usize = 8192;
/// The map shows at most this many instances of the pool.
const MAX_MAP_POINTS: usize = 2000;
/// A block ends in LayerNorm, so a healthy one gives values far below this.
const MAX_VALUE: f32 = 1e6;

impl Capl<'_> {
    /// Clusters the pool under the present weights and reports the result. Also returns the
    /// whitening that it used, with its relations.
    pub(super) async fn label(
        &mut self,
        k: usize,
        observer: &mut impl Observer,
    ) -> Result<(PseudoLabels, Option<(Whitening, Vec<String>)>), LearnError> {
        let (task, epoch) = (self.task, self.stage.trained);
        let refit = self.settings.whiten && self.given_whitening.is_none();
        let known = if refit { self.whitening_sample() } else { Vec::new() };
        let vectors = self.vectors(&known, &task.novel, observer).await?;
        let rows: Vec<usize> = (0..vectors.rows()).collect();
        let (known_rows, novel_rows) = rows.split_at(known.len());

        let fitted = self.fit_whitening(&known, &vectors.select(known_rows));
        let whitening =
            fitted.map(|whitening| (whitening, task.classes.clone())).or_else(|| self.given_whitening.clone());
        if refit && whitening.is_none() && epoch == 0 {
            let note = "No known relation has two different instances, so vectors are not whitened";
            observer.event(Event::Note(note.into())).await?;
        }
        let evidence = Evidence {
            vectors: &vectors.select(novel_rows),
            pool: &task.pool,
            whitening: whitening.as_ref().map(|(whitening, _)| whitening),
            previous: self.stage.clusters.as_deref(),
        };
        let labels = PseudoLabels::new(evidence, k, self.settings, &mut self.rng("clustering", epoch));

        let shown = self.shown();
        let places =
            map::layout(&labels.pool_points.select(&shown), self.stage.map.as_deref(), &mut self.rng("map", epoch));
        let labelling = Labelling {
            epoch,
            clusters: labels.clusters.clone(),
            confidence: labels.probabilities.iter().zip(&labels.clusters).map(|(row, &cluster)| row[cluster]).collect(),
            map: shown.iter().zip(&places).map(|(&member, &at)| Place { instance: task.pool[member], at }).collect(),
        };
        self.stage.clusters = Some(task.pool.iter().map(|&index| labels.clusters[index]).collect());
        self.stage.map = Some(places);
        observer.event(Event::Labelled(labelling)).await?;
        Ok((labels, whitening))
    }

    /// The members of the pool that the map shows.
    pub(super) fn shown(&self) -> Vec<usize> {
        self.rng("map sample", 0).sample(self.task.pool.len(), MAX_MAP_POINTS)
    }

    /// The relation vectors of these `known` instances and then of `novel`.
    pub(super) async fn vectors(
        &self,
        known: &[usize],
        novel: &[Pieces],
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let instances: Vec<&Pieces> = known.iter().map(|&index| &self.task.known[index]).chain(novel).collect();
        self.checked_vectors(&instances, observer).await
    }

    /// The relation vectors under the present weights, checked for divergence.
    pub(super) async fn checked_vectors(
        &self,
        instances: &[&Pieces],
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let vectors = self.encoding.vectors(&self.network.block, instances, observer).await?;
        if vectors.values().iter().all(|value| value.abs() < MAX_VALUE) {
            Ok(vectors)
        } else {
            Err(LearnError::Diverged("the relation vectors are NaN or huge".into()))
        }
    }

    /// `vectors` has a row for each of the `known` instances.
    pub(super) fn fit_whitening(&self, known: &[usize], vectors: &Matrix) -> Option<Whitening> {
        let labels: Vec<usize> = known.iter().map(|&index| self.task.labels[index]).collect();
        (!known.is_empty()).then(|| Whitening::fit(vectors, &labels, self.task.classes.len()))?
    }

    /// The same known instances in every epoch: all of a small set, and a like share of each
    /// relation of a large one.
    fn whitening_sample(&self) -> Vec<usize> {
        let count = self.task.known.len();
        let mut seen = vec![0; self.task.classes.len()];
        let mut sample = self.rng("whitening sample", 0).permutation(count);
        sample.retain(|&index| {
            let seen = &mut seen[self.task.labels[index]];
            *seen += 1;
            (*seen - 1usize).is_multiple_of(count.div_ceil(MAX_WHITENING_SAMPLE))
        });
        sample
    }
}
