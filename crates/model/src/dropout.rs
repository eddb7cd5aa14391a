use burn::tensor::{Tensor, TensorData};
use relscope_stats::Rng;

/// Dropout with masks from our own generator, so that a seed gives the same masks on every device.
///
/// Burn's module draws from state that is global to the process, and falls silent when its input
/// is not tracked, which would make CaPL's two views equal.
#[derive(Clone, Debug)]
pub struct Dropout {
    /// A value is dropped when its 16 random bits are below this.
    threshold: u16,
    rng: Rng,
}

impl Dropout {
    /// Drops each value with probability `rate`, and scales up the rest.
    pub fn new(rate: f64, rng: Rng) -> Self {
        Self { threshold: (rate * 65536.0).round() as u16, rng }
    }

    /// Drops nothing.
    pub fn off() -> Self {
        Self::new(0.0, Rng::new(0, "unused"))
    }

    /// Applies a new mask.
    pub fn apply<const D: usize>(&mut self, tensor: Tensor<D>) -> Tensor<D> {
        if self.threshold == 0 {
            return tensor;
        }
        let scale = 65536.0 / (65536.0 - f32::from(self.threshold));
        let mut mask = vec![0.0f32; tensor.shape().num_elements()];
        for four in mask.chunks_mut(4) {
            let bits = self.rng.bits();
            for (index, factor) in four.iter_mut().enumerate() {
                *factor = scale * f32::from((bits >> (16 * index)) as u16 >= self.threshold);
            }
        }
        let mask = Tensor::from_data(TensorData::new(mask, tensor.dims()), &tensor.device());
        tensor * mask
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use futures::executor::block_on;

    use super::*;
    use crate::tensor::read;

    #[test]
    fn drops_at_its_rate_and_keeps_the_mean() {
        let ones = Tensor::<2>::ones([300, 300], &Device::flex());
        let dropped = block_on(read(Dropout::new(0.1, Rng::new(0, "test")).apply(ones))).unwrap();
        let zeros = dropped.values().iter().filter(|&&value| value == 0.0).count();
        assert!((8700..9300).contains(&zeros), "{zeros}");
        assert!((dropped.mean().transposed().mean().values()[0] - 1.0).abs() < 0.005);
    }
}
