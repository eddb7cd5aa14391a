//! Trains the prose model on annotated sentences.

mod examples;

use burn::tensor::Tensor;
use half::slice::HalfFloatSliceExt;
use relscope_corpus::Document;
use relscope_learn::{
    LearnError, Observer, Optimiser,
    training::{Schedule, Training, share_of_peak},
};
use relscope_model::{ActivationCache, Dropout, MemoryCache, tensor::upload};
use relscope_stats::{Matrix, Rng};

use self::examples::{Allowed, Example};
use crate::{
    ProseModel,
    network::{Network, Pair},
};

/// The number of sentences in a step.
const BATCH_SIZE: usize = 32;
/// The highest learning rate.
const PEAK_RATE: f64 = 5e-4;
const DROPOUT: f64 = 0.1;
/// A set is drawn by the square root of its size. A complete one is drawn this many times as often, since it alone
/// shows what is no entity and no relation.
const COMPLETE_WEIGHT: f64 = 2.5;
/// Keeps the logarithm finite.
const MIN_PROBABILITY: f64 = 1e-12;

/// A data set with one sentence in each document.
pub struct AnnotatedSet {
    /// The sentences, with their entities and labelled relations.
    pub documents: Vec<Document>,
    /// Whether all names and all relations are marked, so that whatever is unmarked is a negative example.
    pub is_complete: bool,
}

impl ProseModel {
    /// Trains for this many `steps`. Some sentence of the `sets` must be short enough to read.
    pub async fn train(
        self,
        sets: &[AnnotatedSet],
        steps: usize,
        observer: &mut impl Observer,
    ) -> Result<Self, LearnError> {
        let Self { encoder, network } = self;
        let examples = examples::of(sets, &encoder.tokenizer)?;
        let weight = |(set, examples): (&AnnotatedSet, &Vec<Example>)| {
            (examples.len() as f64).sqrt() * if set.is_complete { COMPLETE_WEIGHT } else { 1.0 }
        };
        let weights: Vec<f64> = sets.iter().zip(&examples).map(weight).collect();

        let mut cache = MemoryCache::default();
        for chunk in encoder.frozen.chunks(examples.iter().flatten().map(|example| &example.sentence.ids[..]).collect())
        {
            encoder.frozen.fill(&chunk, &mut cache).await?;
        }

        let schedule = Schedule { epochs: 1, steps_per_epoch: steps, warm_up_epochs: 1 };
        let mut training = Training::new(network, Optimiser::new(PEAK_RATE), schedule, None, &encoder.device)?;
        for step in 0..steps {
            let mut rng = Rng::new(0, "prose").fork(step);
            let mut batch = Vec::new();
            for _ in 0..BATCH_SIZE {
                let set = &examples[rng.weighted_index(&weights)];
                batch.push(&set[rng.index(set.len())]);
            }
            let mut states = Vec::new();
            for example in &batch {
                states.extend(cache.get(&example.sentence.ids).expect("every example was encoded").to_f32_vec());
            }
            let width = encoder.config.hidden_size;
            let frozen = Matrix::new(states.len() / width, width, states);

            let tracked = training.tracked();
            let loss = loss(&tracked, frozen, &batch, &mut Dropout::new(DROPOUT, rng));
            training.optimiser.rate = PEAK_RATE * share_of_peak(step, steps);
            training.step(tracked, loss, observer).await?;
        }
        Ok(Self { encoder, network: training.model })
    }
}

/// The tagger's loss plus the pair head's, for a `batch` whose sentences have these `frozen` states.
fn loss(network: &Network, frozen: Matrix, batch: &[&Example], dropout: &mut Dropout) -> Tensor<2> {
    let sentences: Vec<_> = batch.iter().map(|example| &example.sentence).collect();
    let encoded = network.encode(upload(frozen, &network.device()), &sentences, dropout);
    let tags: Vec<_> = batch.iter().flat_map(|example| &example.tags).map(Option::as_ref).collect();
    let tag_loss = partial_label_loss(network.tags(&encoded), &tags);

    let mut pairs = Vec::new();
    let mut classes = Vec::new();
    for (sentence, example) in batch.iter().enumerate() {
        for ([head, tail], allowed) in &example.pairs {
            pairs.push(Pair { sentence, head: head.clone(), tail: tail.clone() });
            classes.push(Some(allowed));
        }
    }
    if pairs.is_empty() {
        return tag_loss;
    }
    tag_loss + partial_label_loss(network.classes(&encoded, &pairs, dropout), &classes)
}

/// The mean over the rows of −ln of the total probability of each row's `allowed` columns. With one allowed column that
/// is the cross-entropy. A row without a set allows every column, and so adds nothing.
fn partial_label_loss(probabilities: Tensor<2>, allowed: &[Option<&Allowed>]) -> Tensor<2> {
    let [rows, columns] = probabilities.dims();
    let is_allowed = |row: usize, column| allowed[row].is_none_or(|allowed| allowed.contains(&column));
    let mask = upload(
        Matrix::from_fn(rows, columns, |row, column| f32::from(is_allowed(row, column))),
        &probabilities.device(),
    );
    -((probabilities * mask).sum_dim(1) + MIN_PROBABILITY).log().mean_dim(0)
}
