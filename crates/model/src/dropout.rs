use burn::tensor::Tensor;
use relscope_kernels::Mask;
use relscope_stats::Rng;

use crate::ops;

/// Dropout with masks from our own generator, so that a seed gives the same masks on every device.
///
/// Burn's module draws from state that is global to the process, and falls silent when its input
/// is not tracked, which would make CaPL's two views equal.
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

    /// `input` under a new mask.
    pub fn apply(&mut self, input: Tensor<2>) -> Tensor<2> {
        ops::dropped(self.mask(), input)
    }

    /// A new mask.
    pub(crate) fn mask(&mut self) -> Mask {
        Mask::new(self.rate, self.rng.bits())
    }
}
