use burn::tensor::Tensor;
use relscope_model::{Encoder, Linear, ModelError, TrainableLayers};
use relscope_stats::Rng;

use crate::{
    LearnError, Trainable,
    parameters::{Parameters, fresh_linear, lookup, save},
};

pub(crate) const CLASSIFIER: &str = "classifier";
pub(crate) const CENTRES: &str = "centres";

/// Everything that training changes.
#[derive(Clone, Debug)]
pub struct Network {
    /// The encoder's trained block.
    pub block: TrainableLayers,
    /// φ of eq. 1, if there are known relations.
    pub classifier: Option<Linear>,
    /// The cluster centres, `[k, d]`, while they are being trained.
    pub centres: Option<Tensor<2>>,
}

impl Network {
    /// Puts saved parameters on the encoder's device. With no `classes` there is no classifier.
    pub(crate) fn load(parameters: &Parameters, classes: usize, encoder: &Encoder) -> Result<Self, ModelError> {
        let mut source = |name: &str, expected| lookup(parameters, name, expected);
        let block = encoder.layers_from(&mut source)?;
        let classifier = (classes > 0)
            .then(|| Linear::load(&mut source, CLASSIFIER, [encoder.vector_size(), classes], &encoder.device));
        Ok(Self { classifier: classifier.transpose()?, block, centres: None })
    }

    /// Gives the network a new classifier.
    pub(crate) fn reset_classifier(&mut self, classes: usize, encoder: &Encoder, rng: &mut Rng) {
        self.classifier = Some(fresh_linear([encoder.vector_size(), classes], rng, &encoder.device));
    }

    /// Reads the block and the classifier back from the device.
    pub(crate) async fn read(&self) -> Result<Parameters, LearnError> {
        save(&Self { centres: None, ..self.clone() }).await
    }
}

impl Trainable for Network {
    fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let classifier = self.classifier.iter_mut().flat_map(|classifier| classifier.parameters(CLASSIFIER));
        let centres = self.centres.iter_mut().map(|centres| (CENTRES.to_owned(), centres));
        self.block.parameters().chain(classifier).chain(centres)
    }
}
