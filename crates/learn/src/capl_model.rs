//! The parameters that CaPL trains.

use burn::{
    module::{Module, Param},
    tensor::Tensor,
};
use relscope_model::{Encoder, Linear, ModelError, ParameterLoader, TrainableLayers, parameters::stored_block_name};
use relscope_stats::Rng;

use crate::{
    LearnError,
    parameters::{Parameters, look_up, read_back},
};

/// The name of [`CaplModel::classifier`] in files and in the optimiser.
pub(crate) const CLASSIFIER: &str = "classifier";
/// The name of [`CaplModel::centres`] in files and in the optimiser.
pub(crate) const CENTRES: &str = "centres";

/// Everything that CaPL's training changes. The fields' names are the tensors' names in weights files and checkpoints.
#[derive(Module, Debug)]
pub struct CaplModel {
    /// The encoder's trainable layers.
    pub layers: TrainableLayers,
    /// The classifier φ of eq. 1, if there are known relations.
    pub classifier: Option<Linear>,
    /// The cluster centres, `[k, d]`, while they are being trained.
    pub centres: Option<Param<Tensor<2>>>,
}

impl CaplModel {
    /// A copy whose parameters gather gradients, for computing the loss of one step.
    pub fn tracked(&self) -> Self {
        self.clone().train()
    }

    /// Puts saved parameters on the encoder's device. If there are no `classes`, the model has no classifier.
    pub(crate) fn load(parameters: &Parameters, classes: usize, encoder: &Encoder) -> Result<Self, ModelError> {
        let layers = encoder.layers_from(&mut |name, shape| look_up(parameters, &stored_block_name(name), shape))?;
        let mut model = Self { layers, classifier: None, centres: None };
        if classes > 0 {
            let mut source = |name: &str, shape| look_up(parameters, name, shape);
            let mut loader = ParameterLoader::new(&mut source, &encoder.device);
            model.classifier = Some(Linear::load(&mut loader, CLASSIFIER, [encoder.vector_size(), classes])?);
        }
        Ok(model)
    }

    /// Gives the model a newly initialised classifier for so many `classes`.
    pub(crate) fn reset_classifier(&mut self, classes: usize, encoder: &Encoder, rng: &mut Rng) {
        self.classifier = Some(Linear::init([encoder.vector_size(), classes], rng, &encoder.device));
    }

    /// Reads the layers and the classifier back from the device. The centres are left out.
    pub(crate) async fn read(&self) -> Result<Parameters, LearnError> {
        read_back(&Self { centres: None, ..self.clone() }).await
    }
}
