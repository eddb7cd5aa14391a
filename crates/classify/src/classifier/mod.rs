//! Supervised relation classifiers.
//!
//! [`Features`] are instances as one of the systems reads them. A [`Classifier`] learns from some of
//! them in the loop that the baselines use, and labels any.

mod cnn;
mod features;

use std::ops::Range;

use burn::tensor::{Tensor, activation::softmax};
pub use features::{Features, check_instance};
use relscope_corpus::NO_RELATION;
use relscope_learn::{
    Checkpoint, LearnError, Observer, Optimiser, Trainable, loss,
    net::Net,
    parameters::{self, Parameters},
    training::Training,
    weights::{self, VERSION, to_json},
};
use relscope_model::{Dropout, Precision, WeightsReader, WeightsWriter, tensor::read};
use relscope_run::{Event, Phase};
use relscope_stats::{LabelScores, Matrix, Rng};
use serde::{Deserialize, Serialize};

use crate::{ClassifierData, ClassifierSettings};

const OUTPUT: &str = "output";
/// How many instances are labelled at once.
const CHUNK: usize = 64;
/// The share of the steps over which a scheduled learning rate rises.
const WARM_UP: f64 = 0.1;

/// A trained classifier in host memory.
#[derive(Clone, Debug)]
pub struct Classifier {
    about: About,
    parameters: Parameters,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct About {
    version: u32,
    classes: Vec<String>,
    /// See [`Features::width`].
    width: usize,
    /// The run that it is from.
    run: String,
}

/// What a classifier says of some instances, with a row for each.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// Each class's probability.
    pub probabilities: Matrix,
    /// The state just before the last layer.
    pub hidden: Matrix,
}

impl Classifier {
    /// Trains under one `seed`, or goes on from a checkpoint of the same. `features` are those of
    /// [`ClassifierData::instances`], and `run` is kept with the weights.
    pub async fn train(
        features: &Features<'_>,
        data: &ClassifierData,
        (settings, seed, run): (&ClassifierSettings, u32, &str),
        resumed: Option<Checkpoint>,
        observer: &mut impl Observer,
    ) -> Result<Self, LearnError> {
        let classes = &data.classes;
        let labels = data.train.iter().flat_map(|set| set.labels());
        let labels = Vec::from_iter(labels.map(|label| classes.partition_point(|class| class.as_str() < label)));
        let mut sizes = vec![0.0; classes.len()];
        labels.iter().for_each(|&label| sizes[label] += 1.0);
        let weights =
            Vec::from_iter(sizes.into_iter().map(|size: f32| if settings.balance { size.recip() } else { 1.0 }));

        let rng = |purpose: &str, epoch| Rng::new(seed.into(), purpose).fork(epoch);
        let net = net(features, classes.len(), settings, &mut rng("weights", 0));
        let steps = labels.len().div_ceil(settings.batch_size);
        let mut training =
            Training::new(net, Optimiser::new(settings.learning_rate), [settings.epochs, steps], resumed)?;
        for epoch in training.epochs() {
            for (step, members) in rng("order", epoch).permutation(labels.len()).chunks(settings.batch_size).enumerate()
            {
                let done = ((epoch - 1) * steps + step) as f64 + 0.5;
                training.optimiser.rate = rate(settings, done / (settings.epochs as f64 * steps as f64));
                let kept = 1.0 - training.optimiser.rate * settings.weight_decay;
                if kept < 1.0 {
                    training.net.parameters().for_each(|(_, parameter)| *parameter = parameter.clone() * kept);
                }
                let net = training.net.for_step();
                let mut dropout = Dropout::new(settings.dropout, rng("dropout", epoch).fork(step));
                let logits = net.layer(OUTPUT).forward(features.hidden(&net, members, &mut dropout)?);
                let gold = Vec::from_iter(members.iter().map(|&member| labels[member]));
                training.step(net, loss::weighted_cross_entropy(logits, &gold, &weights), observer).await?;
            }
            if let Some(dev) = &data.dev {
                let members = labels.len()..labels.len() + dev.instances.len();
                let predicted = answer(&training.net, features, members, observer).await?.probabilities.argmax_rows();
                let pairs = dev.labels().zip(predicted).map(|(gold, class)| [gold, classes[class].as_str()]);
                let macro_f1 = LabelScores::of(&Vec::from_iter(pairs), NO_RELATION).macro_f1;
                observer.event(Event::Validated { epoch, macro_f1 }).await?;
            }
            training.end_epoch(observer).await?;
        }
        let about = About { version: VERSION, classes: classes.clone(), width: features.width(), run: run.into() };
        Ok(Self { about, parameters: parameters::save(&training.net).await? })
    }

    /// Labels these `members` of `features`, which were made under the `settings` that it was trained with.
    pub async fn answer(
        &self,
        features: &Features<'_>,
        members: Range<usize>,
        settings: &ClassifierSettings,
        observer: &mut impl Observer,
    ) -> Result<Predictions, LearnError> {
        let mut net = net(features, self.about.classes.len(), settings, &mut Rng::new(0, "replaced"));
        parameters::restore(&mut net, &self.parameters)?;
        answer(&net, features, members, observer).await
    }

    /// Its classes, sorted.
    pub fn classes(&self) -> &[String] {
        &self.about.classes
    }

    /// The width of the word vectors or token states that it reads.
    pub fn width(&self) -> usize {
        self.about.width
    }

    /// The run that it is from.
    pub fn run(&self) -> &str {
        &self.about.run
    }

    /// As a safetensors file. Trained blocks have the names and layout of `transformers`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = WeightsWriter::new(Precision::Full);
        self.parameters.iter().for_each(|(name, matrix)| writer.add(name, matrix));
        writer.seal(to_json(&self.about))
    }

    /// Opens what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LearnError> {
        let reader = WeightsReader::sealed(bytes)?;
        Ok(Self { about: weights::metadata(&reader)?, parameters: weights::parameters(&reader)? })
    }
}

fn net(features: &Features<'_>, classes: usize, settings: &ClassifierSettings, rng: &mut Rng) -> Net {
    let (mut net, size) = features.net(settings, rng);
    net.draw_layer(OUTPUT, [size, classes], rng);
    net
}

/// The learning rate when this share of the steps is `done`.
fn rate(settings: &ClassifierSettings, done: f64) -> f64 {
    settings.learning_rate * if settings.schedule { (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP)) } else { 1.0 }
}

async fn answer(
    net: &Net,
    features: &Features<'_>,
    members: Range<usize>,
    observer: &mut impl Observer,
) -> Result<Predictions, LearnError> {
    let (output, total) = (net.layer(OUTPUT), members.len());
    let ([size, classes], mut both) = (output.weight.dims(), [Vec::new(), Vec::new()]);
    for (number, chunk) in Vec::from_iter(members).chunks(CHUNK).enumerate() {
        observer.event(Event::Progress { phase: Phase::Labelling, done: number * CHUNK, total }).await?;
        let hidden: Tensor<2> = features.hidden(net, chunk, &mut Dropout::off())?;
        for (values, tensor) in both.iter_mut().zip([softmax(output.forward(hidden.clone()), 1), hidden]) {
            values.extend(read(tensor).await?.into_values());
        }
    }
    observer.event(Event::Progress { phase: Phase::Labelling, done: total, total }).await?;
    let [probabilities, hidden] = both;
    let answers = Predictions {
        probabilities: Matrix::new(total, classes, probabilities),
        hidden: Matrix::new(total, size, hidden),
    };
    let diverged = || LearnError::diverged("the probabilities are NaN", &net.device);
    answers.probabilities.is_finite().then_some(answers).ok_or_else(diverged)
}
