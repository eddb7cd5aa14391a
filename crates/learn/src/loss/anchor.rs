//! The anchor, which takes the place of eq. 1 when there are no known instances.

use burn::tensor::Tensor;

use super::{StepLoss, sum};
use crate::{Network, Trainer};

impl Trainer<'_> {
    /// The squared distance of the trained layers' parameters from those that they began with, times its weight.
    pub(crate) fn anchor_loss(&self, model: &Network) -> StepLoss {
        let mut present = model.block.clone();
        let mut initial = self.initial_layers.clone();
        let mut distances = Vec::new();
        for ((_, now), (_, first)) in present.parameters().zip(initial.parameters()) {
            distances.push(sum((now.clone() - Tensor::from_inner(first.clone())).square()));
        }
        StepLoss::anchor(Tensor::cat(distances, 0).sum_dim(0) * self.settings.loss.anchor)
    }
}
