//! Supervised relation classifiers.
//!
//! [`Features`] are instances in the form that one of the systems reads. A [`Classifier`] learns from some of them,
//! in the same training loop as the baselines of discovery, and can then label any.

mod cnn;
mod features;
mod fit;
mod model_input;
mod transformer;

use std::ops::Range;

use features::AnyInput;
pub use features::{Features, check_instance};
pub use fit::Predictions;
use relscope_learn::{
    Checkpoint, LearnError, Observer,
    parameters::Parameters,
    weights::{self, VERSION, to_json},
};
use relscope_model::{Precision, WeightsReader, WeightsWriter};
use serde::{Deserialize, Serialize};

use crate::{ClassifierData, ClassifierSettings};

/// A trained classifier in host memory.
#[derive(Clone, Debug)]
pub struct Classifier {
    metadata: ClassifierMetadata,
    parameters: Parameters,
}

/// What a classifier's file says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ClassifierMetadata {
    version: u32,
    classes: Vec<String>,
    /// The [width](Features::width) of the features that the classifier was trained on.
    width: usize,
    /// The id of the run that trained the classifier.
    run: String,
}

impl Classifier {
    /// Trains under one `seed`, or goes on from a checkpoint of the same training. The `features` must have been made
    /// of [`ClassifierData::instances`]. The id of the `run` is kept with the weights.
    pub async fn train(
        features: &Features<'_>,
        data: &ClassifierData,
        settings: &ClassifierSettings,
        seed: u32,
        run: &str,
        resumed: Option<Checkpoint>,
        observer: &mut impl Observer,
    ) -> Result<Self, LearnError> {
        let parameters = match &features.input {
            AnyInput::Transformer(input) => fit::train(input, data, settings, seed, resumed, observer).await?,
            AnyInput::Cnn(input) => fit::train(input, data, settings, seed, resumed, observer).await?,
        };
        let classes = data.classes.clone();
        let metadata = ClassifierMetadata { version: VERSION, classes, width: features.width(), run: run.into() };
        Ok(Self { metadata, parameters })
    }

    /// Labels the instances at these `indices` of the `features`, which must have been made under the `settings` that
    /// the classifier was trained with.
    pub async fn predict(
        &self,
        features: &Features<'_>,
        indices: Range<usize>,
        settings: &ClassifierSettings,
        observer: &mut impl Observer,
    ) -> Result<Predictions, LearnError> {
        let classes = self.metadata.classes.len();
        match &features.input {
            AnyInput::Transformer(input) => {
                let model = fit::load(input, &self.parameters, classes, settings)?;
                fit::predict(input, &model, indices, observer).await
            }
            AnyInput::Cnn(input) => {
                let model = fit::load(input, &self.parameters, classes, settings)?;
                fit::predict(input, &model, indices, observer).await
            }
        }
    }

    /// The classes that the classifier tells apart, sorted.
    pub fn classes(&self) -> &[String] {
        &self.metadata.classes
    }

    /// The width of the word vectors or token states that the classifier reads.
    pub fn width(&self) -> usize {
        self.metadata.width
    }

    /// The id of the run that trained the classifier.
    pub fn run(&self) -> &str {
        &self.metadata.run
    }

    /// Writes the classifier as a safetensors file. Trained blocks have the names and layout of `transformers`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = WeightsWriter::new(Precision::Full);
        for (name, matrix) in &self.parameters {
            writer.add(name, matrix);
        }
        writer.seal(to_json(&self.metadata))
    }

    /// Opens what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LearnError> {
        let reader = WeightsReader::sealed(bytes)?;
        Ok(Self { metadata: weights::metadata(&reader)?, parameters: weights::parameters(&reader)? })
    }
}
