//! The known relations' statistics, and the moment at which a run decides which of its instances look known.

use relscope_config::Settings;
use relscope_run::Event;
use relscope_stats::{Bounds, MAX_COMPANY, Matrix, Probe, Whitening};

use crate::{LearnError, Observer, Task, Trainer, Weights, trainer::Embedding};

/// How the known relations' vectors are spread. Vectors are whitened by this, and compared with its class means.
#[derive(Clone)]
pub(crate) struct KnownStats {
    pub whitening: Whitening,
    /// The relations that the whitening was fitted on, in the order of its class means.
    pub classes: Vec<String>,
    /// The likenesses at which new ends and known begins.
    pub bounds: Option<Bounds>,
    /// See [`Weights::randomness`].
    pub randomness: Option<Probe>,
}

impl KnownStats {
    /// The statistics that are stored with `weights`, if they have any.
    pub fn of(weights: &Weights) -> Option<Self> {
        Some(Self {
            whitening: weights.whitening.clone()?,
            classes: weights.about.whitening_classes.clone(),
            bounds: weights.bounds.clone(),
            randomness: weights.randomness.clone(),
        })
    }

    /// Fits the statistics on a `sample` of the task's known instances, for each of which `vectors` has a row.
    /// The bounds cost a second whitening, so they are only fitted on request.
    pub fn fit(task: &Task, sample: &[usize], vectors: &Matrix, with_bounds: bool) -> Option<Self> {
        if sample.is_empty() {
            return None;
        }
        let classes = task.relations();
        let labels: Vec<usize> = sample.iter().map(|&index| task.labels[index]).collect();
        let whitening = Whitening::fit(vectors, &labels, classes.len())?;
        let bounds = if with_bounds { Bounds::fit(vectors, &labels, classes.len()) } else { None };
        Some(Self { whitening, classes: classes.to_vec(), bounds, randomness: None })
    }

    /// The known instances to fit on, which are the same in every epoch. A set above `limit` is thinned evenly within
    /// each relation. Instances that hold no relation are left out.
    pub fn sample(task: &Task, limit: usize, settings: &Settings) -> Vec<usize> {
        let relations = task.relations().len();
        let mut candidates = settings.rng("whitening sample").fork(0).permutation(task.known.len());
        candidates.retain(|&index| task.labels[index] < relations);

        let stride = candidates.len().div_ceil(limit);
        let mut seen = vec![0_usize; relations];
        let mut sample = Vec::new();
        for index in candidates {
            let label = task.labels[index];
            if seen[label].is_multiple_of(stride) {
                sample.push(index);
            }
            seen[label] += 1;
        }
        sample
    }
}

/// Marks each novel instance as known or new, and keeps the weights that did so for later predictions.
///
/// This comes before joint training, which moves the encoder away from the known means and would make all look new.
pub(super) async fn detect_known(
    trainer: &mut Trainer<'_>,
    embedding: &Embedding,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    let pool = &trainer.task.pool;
    let members = trainer.rng("company", 0).sample(pool.len(), MAX_COMPANY);
    let rows: Vec<usize> = members.into_iter().map(|member| pool[member]).collect();
    let mut weights = trainer.weights(embedding.known_stats.clone()).await?;
    weights.company = Some(embedding.vectors.select(&rows));

    if weights.bounds.is_none() {
        let note = if trainer.task.known.is_empty() && trainer.inherited_stats.is_none() {
            "The run uses no known instances, so nothing is marked known"
        } else {
            "Telling known from new takes three known relations with two instances each, so no instance is marked known"
        };
        observer.event(Event::Note(note.into())).await?;
    }
    trainer.stage.marks = weights.marks(&embedding.vectors);
    trainer.stage.presence_tested = true;
    trainer.pretrained = Some(weights);
    Ok(())
}
