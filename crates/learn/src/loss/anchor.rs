//! The anchor, which takes the place of eq. 1 when there are no known instances.

use burn::tensor::Tensor;
use relscope_model::parameters;

use super::{StepLoss, sum};
use crate::{CaplModel, Trainer};

impl Trainer<'_> {
    /// The squared distance of the trained layers' parameters from those that they began with, times its weight.
    pub(crate) fn anchor_loss(&self, model: &CaplModel) -> StepLoss {
        let mut distances = Vec::new();
        for (present, initial) in
            parameters::list(&model.layers).into_iter().zip(parameters::list(&self.initial_layers))
        {
            distances.push(sum((present.tensor - initial.tensor.autodiff()).square()));
        }
        StepLoss::anchor(Tensor::cat(distances, 0).sum_dim(0) * self.settings.loss.anchor)
    }
}
