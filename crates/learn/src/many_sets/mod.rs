//! Pre-training on several labelled data sets at once, which gives weights that carry over to further domains.
//!
//! Data sets overlap in their relations and disagree on their names, so no step compares labels from two sets. Each
//! step draws a few instances each of several relations from one set, and a contrastive loss pulls those of one
//! relation together. There is no classifier.

mod contrastive;
mod random_pairs;
mod sampling;

use relscope_config::Settings;
use relscope_model::{Dropout, Encoder, MemoryCache, TokenizedInstance, TrainableLayers};
use relscope_run::{Event, Phase, Split};
use relscope_stats::{Bounds, Matrix, Probe, Whitening};

use self::{random_pairs::random_pair, sampling::Sampler};
use crate::{
    CachedEncoder, CaplModel, Checkpoint, InitialWeights, LearnError, Observer, Optimiser, Task, Weights,
    WeightsMetadata,
    analysis::KnownStats,
    pipeline,
    training::{Schedule, Training, share_of_peak},
};

/// The whitening is fitted on about this many instances of the first set, whose relations' means are kept too.
const FIRST_SET_SAMPLE: usize = 4096;
/// It is also fitted on about this many instances of each further set.
const FURTHER_SET_SAMPLE: usize = 1024;
/// The probe for random pairs is fitted on this many of them from each set.
const RANDOM_PAIRS: usize = 128;
/// The frozen layers' output is held for this many instances at once while the whitening is fitted.
const CHUNK: usize = 512;

/// A pre-training on several data sets.
pub struct ManySets<'a> {
    /// The encoder. Its frozen layers run anew in every step, since a step seldom meets a sentence twice.
    pub encoder: &'a Encoder,
    /// The known instances of each data set. Only the first set's relations become known relations of the weights.
    pub sets: &'a [Split],
    /// The settings, of which the batch size, the learning rate, the dropout and the seed count.
    pub settings: &'a Settings,
    /// The number of steps in each of the settings' epochs of pre-training.
    pub steps_per_epoch: usize,
}

impl ManySets<'_> {
    /// Trains from the `initial` weights, or from the `resumed` checkpoint, and then fits the whitening on all sets.
    pub async fn pretrain(
        &self,
        initial: &InitialWeights,
        resumed: Option<Checkpoint>,
        observer: &mut impl Observer,
    ) -> Result<Weights, LearnError> {
        let tokenise = |set| Task::new(set, &self.encoder.tokenizer, self.settings.data.max_pieces);
        let tasks: Vec<Task> = self.sets.iter().map(tokenise).collect::<Result<_, _>>()?;
        let layers = self.train(&tasks, initial.model(self.encoder)?.layers, resumed, observer).await?;
        let stats = self.known_stats(&tasks, &layers, observer).await?;
        let parameters = CaplModel { layers, classifier: None, centres: None }.read().await?;
        let about = WeightsMetadata::new(self.encoder, self.settings.encoder.clone(), Vec::new());
        Ok(Weights::new(about, parameters, self.encoder, stats))
    }

    async fn train(
        &self,
        tasks: &[Task],
        layers: TrainableLayers,
        resumed: Option<Checkpoint>,
        observer: &mut impl Observer,
    ) -> Result<TrainableLayers, LearnError> {
        let Self { encoder, settings, steps_per_epoch, .. } = *self;
        let epochs = settings.training.pretrain_epochs;
        let peak_rate = settings.training.learning_rate;
        let sampler = Sampler::new(tasks)?;
        let schedule = Schedule { epochs, steps_per_epoch, warm_up_epochs: epochs };
        let mut training = Training::new(layers, Optimiser::new(peak_rate), schedule, resumed, &encoder.device)?;
        for epoch in training.epochs() {
            for step in (epoch - 1) * steps_per_epoch..epoch * steps_per_epoch {
                let mut rng = settings.rng("many sets").fork(step);
                let (instances, labels) = sampler.draw(settings.training.batch_size, &mut rng);
                let mut cache = MemoryCache::default();
                let mut cached = CachedEncoder::new(encoder, &mut cache);
                cached.fill(instances.iter().copied(), &mut Vec::new()).await?;

                let tracked = training.tracked();
                let mut dropout = Dropout::new(settings.training.dropout, rng);
                let [vectors] = tracked.views(&cached.tracked_batch(&instances)?, &mut dropout);
                training.optimiser.rate = peak_rate * share_of_peak(step, epochs * steps_per_epoch);
                training.step(tracked, contrastive::loss(vectors, &labels), observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        Ok(training.model)
    }

    /// The whitening by the relations of all sets, with the means and the bounds of the first set's relations.
    async fn known_stats(
        &self,
        tasks: &[Task],
        layers: &TrainableLayers,
        observer: &mut impl Observer,
    ) -> Result<Option<KnownStats>, LearnError> {
        let mut instances: Vec<TokenizedInstance> = Vec::new();
        let mut labels = Vec::new();
        let mut classes = 0;
        for (number, set) in tasks.iter().enumerate() {
            let limit = if number == 0 { FIRST_SET_SAMPLE } else { FURTHER_SET_SAMPLE };
            for index in KnownStats::sample(set, limit, self.settings) {
                instances.push(set.known[index].clone());
                labels.push(classes + set.labels[index]);
            }
            classes += set.relations().len();
        }
        let vectors = self.vectors(layers, &instances, observer).await?;
        let random_vectors = self.vectors(layers, &self.random_pairs(), observer).await?;

        let kept = tasks[0].relations();
        Ok(Whitening::fit(&vectors, &labels, classes).map(|whitening| KnownStats {
            whitening: whitening.with_first_classes(kept.len()),
            classes: kept.to_vec(),
            bounds: Bounds::fit_first(&vectors, &labels, classes, kept.len()),
            randomness: Probe::fit(&vectors, &random_vectors),
        }))
    }

    /// Some sentences of each set, with words that are chosen at random as their entities.
    fn random_pairs(&self) -> Vec<TokenizedInstance> {
        let mut rng = self.settings.rng("random pairs");
        let mut pairs = Vec::new();
        for Split { known, .. } in self.sets {
            for index in rng.sample(known.len(), RANDOM_PAIRS) {
                if let Some(pair) = random_pair(&known[index], &mut rng) {
                    pairs.extend(self.encoder.tokenizer.encode(&pair.unlabelled(), self.settings.data.max_pieces));
                }
            }
        }
        pairs
    }

    async fn vectors(
        &self,
        layers: &TrainableLayers,
        instances: &[TokenizedInstance],
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let progress = |done| Event::Progress { phase: Phase::Labelling, done, total: instances.len() };
        let mut values = Vec::new();
        for (number, chunk) in instances.chunks(CHUNK).enumerate() {
            observer.event(progress(number * CHUNK)).await?;
            let vectors = pipeline::relation_vectors(self.encoder, std::slice::from_ref(layers), chunk).await?;
            values.extend(vectors[0].values());
        }
        observer.event(progress(instances.len())).await?;
        Ok(Matrix::new(instances.len(), self.encoder.vector_size(), values))
    }
}
