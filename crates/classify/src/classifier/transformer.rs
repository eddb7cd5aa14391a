//! The classifiers that put a dense layer on the encoder's trainable layers.

use burn::{module::Module, tensor::Tensor};
use relscope_learn::{CachedEncoder, LearnError};
use relscope_model::{Dropout, Linear, TokenizedInstance, TrainableLayers};
use relscope_stats::Rng;

use super::model_input::ModelInput;
use crate::ClassifierSettings;

/// Tokenised instances whose frozen states are in the encoder's cache.
pub struct TransformerInput<'a> {
    pub encoder: CachedEncoder<'a>,
    /// The trainable layers as training starts them.
    pub layers: &'a TrainableLayers,
    pub instances: Vec<TokenizedInstance>,
    /// Whether the classifier reads the whole relation vector, and not just its first state.
    pub reads_relation_vector: bool,
}

#[derive(Module, Debug)]
pub struct TransformerModel {
    layers: TrainableLayers,
    output: Linear,
}

impl ModelInput for TransformerInput<'_> {
    type Model = TransformerModel;

    fn init_model(&self, classes: usize, _: &ClassifierSettings, rng: &mut Rng) -> TransformerModel {
        let encoder = self.encoder.encoder;
        let size = if self.reads_relation_vector { encoder.vector_size() } else { self.layers.width() };
        TransformerModel { layers: self.layers.clone(), output: Linear::init([size, classes], rng, &encoder.device) }
    }

    fn hidden(
        &self,
        model: &TransformerModel,
        indices: &[usize],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError> {
        let instances: Vec<&TokenizedInstance> = indices.iter().map(|&index| &self.instances[index]).collect();
        let batch = self.encoder.batch(&instances, &model.output.device())?;
        let [vectors] = model.layers.views(&batch, dropout);
        Ok(if self.reads_relation_vector { vectors } else { vectors.narrow(1, 0, model.layers.width()) })
    }

    fn output_layer(model: &TransformerModel) -> &Linear {
        &model.output
    }
}
