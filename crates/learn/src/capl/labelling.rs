//! The pause between epochs: encode, whiten, cluster, soft-label and map.

use relscope_model::TokenizedInstance;
use relscope_run::{Event, Labelling, Place, counting};
use relscope_stats::{
    Bounds, MAX_COMPANY, Matrix, Whitening,
    count::{Count, Curve, MAX_GROUPS},
    map, stability,
};

use super::{Capl, Reference};
use crate::{
    LearnError, Observer, Weights,
    pseudo_label::{Evidence, PseudoLabels},
};

/// Each epoch refits the whitening on about this many known instances at most.
const MAX_WHITENING_SAMPLE: usize = 8192;
/// A block ends in LayerNorm, so a healthy one gives values far below this.
const MAX_VALUE: f32 = 1e6;

impl Capl<'_> {
    /// The novel instances' relation vectors under the present weights, and what is known to compare
    /// them with, as far as this epoch needs that.
    pub(super) async fn measure(
        &self,
        observer: &mut impl Observer,
    ) -> Result<(Matrix, Option<Reference>), LearnError> {
        let first = self.pretrained.is_none();
        let refit = self.given.is_none() && (self.settings.clustering.whiten || first);
        let known = if refit { self.known_sample(MAX_WHITENING_SAMPLE) } else { Vec::new() };
        let instances = known.iter().map(|&index| &self.task.known[index]).chain(&self.task.novel);
        let vectors = self.vectors(&Vec::from_iter(instances), observer).await?;
        let rows: Vec<usize> = (0..vectors.rows()).collect();
        let (known_rows, novel_rows) = rows.split_at(known.len());

        let reference = self.fit_reference(&known, &vectors.select(known_rows), first).or_else(|| self.given.clone());
        if self.settings.clustering.whiten && reference.is_none() && self.stage.trained == 0 {
            let note = "No known relation has two different instances, so vectors are not whitened";
            observer.event(Event::Note(note.into())).await?;
        }
        Ok((vectors.select(novel_rows), reference))
    }

    /// Marks each novel instance as known or new, and keeps the weights that do so. It comes before
    /// joint training, which moves the block away from the known means and would make all look new.
    pub(super) async fn judge(
        &mut self,
        vectors: &Matrix,
        reference: Option<Reference>,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let sample = self.rng("company", 0).sample(self.task.pool.len(), MAX_COMPANY);
        let company = vectors.select(&Vec::from_iter(sample.into_iter().map(|member| self.task.pool[member])));
        let weights = Weights { company: Some(company), ..self.weights(reference).await? };
        if weights.bounds.is_none() {
            let note = if self.task.known.is_empty() && self.given.is_none() {
                "The run uses no known instances, so nothing is marked known"
            } else {
                "Telling known from new takes three known relations with two instances each, so no instance is marked known"
            };
            observer.event(Event::Note(note.into())).await?;
        }
        (self.stage.marks, self.pretrained) = (weights.marks(vectors), Some(weights));
        self.stage.presence_tested = true;
        Ok(())
    }

    /// Clusters the pool and reports the result. The first time, it estimates K if that was not given.
    pub(super) async fn label(
        &mut self,
        vectors: Matrix,
        whitening: Option<&Whitening>,
        observer: &mut impl Observer,
    ) -> Result<PseudoLabels, LearnError> {
        let (pool, epoch) = (&self.task.pool, self.stage.trained);
        let k = match self.stage.k {
            Some(k) => k,
            None => self.count(&vectors.select(pool), whitening, observer).await?,
        };
        let (previous, earlier) = (self.stage.clusters.as_deref(), self.stage.baseline.as_deref());
        let closed = &self.corrections.closed_centres();
        let evidence = Evidence { vectors, pool, whitening, previous, earlier, pins: &self.pins, closed };
        let labels = PseudoLabels::new(evidence, k, self.settings, &mut self.rng("clustering", epoch));

        if self.stage.reclusterings.is_empty() {
            self.stage.reclusterings = stability::recluster(labels.impartial_points(), k, &self.rng("stability", 0));
        }

        let labelling = self.present(&labels);
        (self.stage.k, self.stage.clusters) = (Some(k), Some(labels.pool_centres.clone()));
        observer.event(Event::Labelled(labelling)).await?;
        Ok(labels)
    }

    /// Places and maps the instances. The next map starts from this one.
    pub(super) fn present(&mut self, labels: &PseudoLabels) -> Labelling {
        let (shown, epoch) = (self.shown(), self.stage.trained);
        let start = map::MapStart::of(self.stage.map.as_deref(), self.stage.clusters.is_some());
        let places = map::layout(&labels.pool_points.select(&shown), start, &mut self.rng("map", epoch));
        let map =
            shown.iter().zip(&places).map(|(&member, &at)| Place { instance: self.task.pool[member], at }).collect();
        self.stage.map = Some(places);
        let placement = self.corrections.place(&labels.geometry, self.settings.capl.alpha);
        Labelling { epoch, confidence: placement.confidence(), clusters: placement.clusters, map }
    }

    /// The estimate of K from the relation vectors of the `pool`.
    pub(super) fn estimate(&self, pool: &Matrix, whitening: Option<&Whitening>) -> (Count, Curve) {
        let curve = counting::curve(pool, whitening, self.settings, &mut self.rng("count", 0));
        (curve.count(self.settings.cluster_penalty), curve)
    }

    async fn count(
        &self,
        pool: &Matrix,
        whitening: Option<&Whitening>,
        observer: &mut impl Observer,
    ) -> Result<usize, LearnError> {
        let (count, curve) = self.estimate(pool, whitening);
        let most = curve.0.last().map(|&(k, _)| k).filter(|&most| count.plausible[1] >= most);
        observer.event(Event::Counted { count, curve }).await?;
        if let Some(most) = most {
            let why = if most * 11 / 10 > MAX_GROUPS { "" } else { " on so few instances" };
            let note =
                format!("The estimate tries at most {most} clusters{why}, and there may be more. -k N sets the number");
            observer.event(Event::Note(note)).await?;
        }
        Ok(count.best)
    }

    /// The members of the pool that the map shows.
    pub(super) fn shown(&self) -> Vec<usize> {
        self.rng("map sample", 0).sample(self.task.pool.len(), self.settings.map_points)
    }

    /// The relation vectors under the present weights, checked for divergence.
    pub(super) async fn vectors(
        &self,
        instances: &[&TokenizedInstance],
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let vectors = self.encoding.vectors(&self.network.block, instances, observer).await?;
        if vectors.values().iter().all(|value| value.abs() < MAX_VALUE) {
            Ok(vectors)
        } else {
            Err(LearnError::diverged("the relation vectors are NaN or huge", &self.encoding.encoder.device))
        }
    }

    /// `vectors` has a row for each of the `known` instances. The bounds take a second whitening.
    pub(super) fn fit_reference(&self, known: &[usize], vectors: &Matrix, with_bounds: bool) -> Option<Reference> {
        let (classes, labels) =
            (self.task.relations(), Vec::from_iter(known.iter().map(|&index| self.task.labels[index])));
        Some(Reference {
            whitening: (!known.is_empty()).then(|| Whitening::fit(vectors, &labels, classes.len()))??,
            bounds: with_bounds.then(|| Bounds::fit(vectors, &labels, classes.len())).flatten(),
            classes: classes.to_vec(),
        })
    }

    /// The same known instances in every epoch: all of a small set, and a like share of each
    /// relation of one above `limit`. Those without a relation are left out.
    pub(super) fn known_sample(&self, limit: usize) -> Vec<usize> {
        let mut seen = vec![0; self.task.relations().len()];
        let mut sample = self.rng("whitening sample", 0).permutation(self.task.known.len());
        sample.retain(|&index| self.task.labels[index] < seen.len());
        let stride = sample.len().div_ceil(limit);
        sample.retain(|&index| {
            let seen = &mut seen[self.task.labels[index]];
            *seen += 1;
            (*seen - 1usize).is_multiple_of(stride)
        });
        sample
    }
}
