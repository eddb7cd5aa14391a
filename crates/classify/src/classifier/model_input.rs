//! What the training loop needs from a kind of classifier.

use burn::{module::Module, tensor::Tensor};
use relscope_learn::LearnError;
use relscope_model::{Dropout, Linear};
use relscope_stats::Rng;

use crate::ClassifierSettings;

/// Instances in the form that one kind of model reads, together with that model's forward pass.
pub trait ModelInput {
    /// The model. Its fields' names are the tensors' names in a classifier's files.
    type Model: Module;

    /// A model for so many `classes`, with newly initialised weights wherever the encoder has none to give.
    fn init_model(&self, classes: usize, settings: &ClassifierSettings, rng: &mut Rng) -> Self::Model;

    /// The state before the output layer for the instances at these `indices`, with a row for each.
    fn hidden(&self, model: &Self::Model, indices: &[usize], dropout: &mut Dropout) -> Result<Tensor<2>, LearnError>;

    /// The layer that maps the hidden state to the classes' logits.
    fn output_layer(model: &Self::Model) -> &Linear;
}
