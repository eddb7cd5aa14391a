//! Trains a classifier's model, and runs it on instances.

use std::ops::Range;

use burn::tensor::activation::softmax;
use relscope_corpus::NO_RELATION;
use relscope_learn::{
    Checkpoint, LearnError, Observer, Optimiser,
    loss::weighted_cross_entropy,
    parameters::{self, Parameters},
    training::{Schedule, Training},
};
use relscope_model::{Dropout, tensor::read};
use relscope_run::{Event, Phase};
use relscope_stats::{LabelScores, Matrix, Rng};

use super::model_input::ModelInput;
use crate::{ClassifierData, ClassifierSettings};

/// How many instances are labelled at once.
const CHUNK: usize = 64;
/// The share of the steps over which a scheduled learning rate rises. It falls to zero over the rest.
const WARM_UP_SHARE: f64 = 0.1;

/// What a classifier says of some instances, with a row for each.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// The probability of each class.
    pub probabilities: Matrix,
    /// The state just before the output layer.
    pub hidden: Matrix,
}

/// Trains a new model on the training sets of `data`, or goes on from a checkpoint, and returns its parameters.
pub(super) async fn train<I: ModelInput>(
    input: &I,
    data: &ClassifierData,
    settings: &ClassifierSettings,
    seed: u32,
    resumed: Option<Checkpoint>,
    observer: &mut impl Observer,
) -> Result<Parameters, LearnError> {
    let classes = &data.classes;
    let class_of = |label: &str| classes.partition_point(|class| class.as_str() < label);
    let labels: Vec<usize> = data.train.iter().flat_map(|set| set.labels()).map(class_of).collect();
    let class_weights = class_weights(&labels, classes.len(), settings);

    let rng = |purpose: &str, epoch| Rng::new(seed.into(), purpose).fork(epoch);
    let model = input.init_model(classes.len(), settings, &mut rng("weights", 0));
    let device = I::output_layer(&model).device();
    let schedule = Schedule::passes(settings.epochs, labels.len(), settings.batch_size);
    let mut training = Training::new(model, Optimiser::new(settings.learning_rate), schedule, resumed, &device)?;
    for epoch in training.epochs() {
        for (step, batch) in rng("order", epoch).permutation(labels.len()).chunks(settings.batch_size).enumerate() {
            training.optimiser.rate = learning_rate(settings, schedule, epoch, step);
            let decay = 1.0 - training.optimiser.rate * settings.weight_decay;
            if decay < 1.0 {
                training.decay_weights(decay);
            }
            let model = training.tracked();
            let mut dropout = Dropout::new(settings.dropout, rng("dropout", epoch).fork(step));
            let logits = I::output_layer(&model).forward(input.hidden(&model, batch, &mut dropout)?);
            let gold: Vec<usize> = batch.iter().map(|&index| labels[index]).collect();
            training.step(model, weighted_cross_entropy(logits, &gold, &class_weights), observer).await?;
        }
        if let Some(dev) = &data.dev {
            // The development set follows the training sets among the input's instances.
            let indices = labels.len()..labels.len() + dev.instances.len();
            let predicted = predict(input, &training.model, indices, observer).await?.probabilities.argmax_rows();
            let pairs: Vec<[&str; 2]> =
                dev.labels().zip(predicted).map(|(gold, class)| [gold, classes[class].as_str()]).collect();
            let macro_f1 = LabelScores::of(&pairs, NO_RELATION).macro_f1;
            observer.event(Event::Validated { epoch, macro_f1 }).await?;
        }
        training.end_epoch(observer).await?;
    }
    parameters::save(&training.model).await
}

/// Builds a model for so many `classes` from the `parameters` that [`train`] returned.
pub(super) fn load<I: ModelInput>(
    input: &I,
    parameters: &Parameters,
    classes: usize,
    settings: &ClassifierSettings,
) -> Result<I::Model, LearnError> {
    let model = input.init_model(classes, settings, &mut Rng::new(0, "replaced"));
    Ok(parameters::restore(model, parameters)?)
}

/// Runs `model` without dropout on the instances at these `indices`.
pub(super) async fn predict<I: ModelInput>(
    input: &I,
    model: &I::Model,
    indices: Range<usize>,
    observer: &mut impl Observer,
) -> Result<Predictions, LearnError> {
    let indices: Vec<usize> = indices.collect();
    let progress = |done| Event::Progress { phase: Phase::Labelling, done, total: indices.len() };
    let output_layer = I::output_layer(model);
    let mut probabilities = Vec::new();
    let mut hidden = Vec::new();
    for (number, chunk) in indices.chunks(CHUNK).enumerate() {
        observer.event(progress(number * CHUNK)).await?;
        let states = input.hidden(model, chunk, &mut Dropout::off())?;
        probabilities.extend(read(softmax(output_layer.forward(states.clone()), 1)).await?.into_values());
        hidden.extend(read(states).await?.into_values());
    }
    observer.event(progress(indices.len())).await?;

    let [hidden_size, classes] = output_layer.weight.dims();
    let probabilities = Matrix::new(indices.len(), classes, probabilities);
    if !probabilities.is_finite() {
        return Err(LearnError::diverged("the probabilities are NaN", &output_layer.device()));
    }
    Ok(Predictions { probabilities, hidden: Matrix::new(indices.len(), hidden_size, hidden) })
}

/// The weight of each class in the loss: one over its number of `labels` if the settings balance the classes, or else 1.
fn class_weights(labels: &[usize], classes: usize, settings: &ClassifierSettings) -> Vec<f32> {
    if !settings.balance {
        return vec![1.0; classes];
    }
    let mut sizes = vec![0.0; classes];
    for &label in labels {
        sizes[label] += 1.0;
    }
    sizes.into_iter().map(f32::recip).collect()
}

/// The learning rate for a `step`, counted from 0, of an `epoch`, counted from 1.
fn learning_rate(settings: &ClassifierSettings, schedule: Schedule, epoch: usize, step: usize) -> f64 {
    if !settings.schedule {
        return settings.learning_rate;
    }
    // The middle of the step is taken, so that neither the first step nor the last has a rate of zero.
    let steps_done = ((epoch - 1) * schedule.steps_per_epoch + step) as f64 + 0.5;
    let share_done = steps_done / (schedule.epochs as f64 * schedule.steps_per_epoch as f64);
    settings.learning_rate * (share_done / WARM_UP_SHARE).min((1.0 - share_done) / (1.0 - WARM_UP_SHARE))
}
