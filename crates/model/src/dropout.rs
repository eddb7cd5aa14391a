//! Seeded dropout.

use burn::tensor::Tensor;
use relscope_kernels::Mask;
use relscope_stats::Rng;

use crate::ops;

/// Dropout with masks from relscope's own generator, so that a seed gives the same masks on every device.
///
/// Burn's own dropout draws from state that is global to the process. It also does nothing when its input
/// has no autodiff, which would make CaPL's two views equal.
#[derive(Clone, Debug)]
pub struct Dropout {
    rate: f64,
    rng: Rng,
}

impl Dropout {
    /// Drops each value with probability `rate`, and scales up the rest.
    pub fn new(rate: f64, rng: Rng) -> Self {
        Self { rate, rng }
    }

    /// Drops nothing.
    pub fn off() -> Self {
        Self::new(0.0, Rng::new(0, "unused"))
    }

    /// Applies a new mask to `input`.
    pub fn apply(&mut self, input: Tensor<2>) -> Tensor<2> {
        ops::dropout(self.mask(), input)
    }

    /// Draws a new mask.
    pub(crate) fn mask(&mut self) -> Mask {
        Mask::new(self.rate, self.rng.bits())
    }
}
