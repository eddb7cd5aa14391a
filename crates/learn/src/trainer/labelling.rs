//! What pseudo-labelling works from: the present relation vectors, and the state that k-means carries between epochs.

use relscope_model::TokenizedInstance;
use relscope_run::{Event, Nearness};
use relscope_stats::{Matrix, Whitening};

use super::Trainer;
use crate::{LearnError, Observer, PoolClusters, analysis::KnownStats, clustering::ClusterInput};

/// Each epoch fits the whitening on about this many known instances at most.
const MAX_WHITENING_SAMPLE: usize = 8192;
/// A block ends in LayerNorm, so a healthy one gives values far below this.
const MAX_VALUE: f32 = 1e6;

/// The novel instances as the encoder sees them at one moment.
pub(crate) struct Embedding {
    /// The relation vector of each novel instance, held out or not.
    pub vectors: Matrix,
    /// The known relations' statistics under the same weights, if this epoch has a use for them.
    pub known_stats: Option<KnownStats>,
}

impl Embedding {
    pub fn whitening(&self) -> Option<&Whitening> {
        self.known_stats.as_ref().map(|stats| &stats.whitening)
    }
}

impl Trainer<'_> {
    /// Computes the novel instances' relation vectors, without dropout. Whitening needs the known relations'
    /// statistics in every epoch, and the known-or-new marks need them in the first.
    pub(crate) async fn embed_novel(&self, observer: &mut impl Observer) -> Result<Embedding, LearnError> {
        let is_first = self.pretrained.is_none();
        let whitens = self.settings.clustering.whiten;
        let mut sample = Vec::new();
        if self.inherited_stats.is_none() && (whitens || is_first) {
            sample = KnownStats::sample(self.task, MAX_WHITENING_SAMPLE, self.settings);
        }

        let instances: Vec<_> = sample.iter().map(|&index| &self.task.known[index]).chain(&self.task.novel).collect();
        let vectors = self.embed(&instances, observer).await?;
        let rows: Vec<usize> = (0..vectors.rows()).collect();
        let (known_rows, novel_rows) = rows.split_at(sample.len());

        let fitted = KnownStats::fit(self.task, &sample, &vectors.select(known_rows), is_first);
        let known_stats = fitted.or_else(|| self.inherited_stats.clone());
        if whitens && known_stats.is_none() && self.stage.trained == 0 {
            let note = "No known relation has two different instances, so vectors are not whitened";
            observer.event(Event::Note(note.into())).await?;
        }
        Ok(Embedding { vectors: vectors.select(novel_rows), known_stats })
    }

    /// The relation vectors of `instances` under the present weights. It fails if training has diverged.
    pub(crate) async fn embed(
        &self,
        instances: &[&TokenizedInstance],
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let vectors = self.encoder.vectors(&self.model.layers, instances, observer).await?;
        if !vectors.values().iter().all(|value| value.abs() < MAX_VALUE) {
            return Err(LearnError::diverged("the relation vectors are NaN or huge", &self.encoder.encoder.device));
        }
        Ok(vectors)
    }

    /// Clusters the pool, from the last epoch's assignments if there are any.
    pub(crate) fn k_means(&self, embedding: Embedding) -> PoolClusters {
        let input = ClusterInput {
            embedding,
            pool: &self.task.pool,
            k: self.stage.k.expect("K is given or estimated before the pool is clustered"),
            previous: self.stage.clusters.as_deref(),
            numbered_like: self.stage.baseline.as_deref(),
            constraints: &self.constraints,
        };
        PoolClusters::fit(input, &self.settings.clustering, &mut self.rng("clustering", self.stage.trained))
    }

    /// Remembers the pool's assignments, so that the next k-means starts from them.
    pub(crate) fn keep_assignments(&mut self, clusters: &PoolClusters) {
        self.stage.clusters = Some(clusters.assignments.clone());
    }

    /// The distances, neighbours and pins from which the next epoch's targets follow.
    pub(crate) fn nearness(&self, clusters: &PoolClusters) -> Nearness {
        let mut rng = self.rng("neighbours", self.stage.trained + 1);
        clusters.nearness(&self.constraints.pins, self.settings.loss.neighbours, &mut rng)
    }
}
