use burn::tensor::{Device, Tensor, module::layer_norm};
use relscope_kernels::{AddNorm, Mask};

use super::TensorSource;
use crate::{ModelError, ops, tensor::upload};

/// A dense layer.
#[derive(Clone, Debug)]
pub struct Linear {
    /// `[inputs, outputs]`: the transpose of PyTorch's layout.
    pub weight: Tensor<2>,
    /// `[1, outputs]`.
    pub bias: Tensor<2>,
}

impl Linear {
    /// Takes `name.weight` and `name.bias`, in PyTorch's layout, from `source`.
    pub fn load(
        source: &mut TensorSource<'_>,
        name: &str,
        [inputs, outputs]: [usize; 2],
        device: &Device,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            weight: upload(source(&format!("{name}.weight"), [outputs, inputs])?.transposed(), device),
            bias: upload(source(&format!("{name}.bias"), [1, outputs])?, device),
        })
    }

    /// From `[n, inputs]` to `[n, outputs]`.
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        ops::linear([input, self.weight.clone(), self.bias.clone()])
    }

    /// Its parameters under their names.
    pub fn parameters(&mut self, name: &str) -> [(String, &mut Tensor<2>); 2] {
        [(format!("{name}.weight"), &mut self.weight), (format!("{name}.bias"), &mut self.bias)]
    }
}

/// Layer normalisation.
#[derive(Clone, Debug)]
pub struct Norm {
    /// `[1, width]`.
    weight: Tensor<2>,
    /// `[1, width]`.
    bias: Tensor<2>,
    epsilon: f64,
}

impl Norm {
    pub fn load(
        source: &mut TensorSource<'_>,
        name: &str,
        config: &crate::EncoderConfig,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let mut row = |part| source(&format!("{name}.{part}"), [1, config.hidden_size]).map(|row| upload(row, device));
        Ok(Self { weight: row("weight")?, bias: row("bias")?, epsilon: config.layer_norm_eps })
    }

    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let [weight, bias] = [&self.weight, &self.bias].map(|row| row.clone().squeeze_dim(0));
        layer_norm(input, weight, Some(bias), self.epsilon)
    }

    /// Normalises `residual` plus `update`, the latter under a dropout mask.
    pub fn add(&self, update: Tensor<2>, mask: Mask, residual: Tensor<2>) -> Tensor<2> {
        let norm = AddNorm { mask, epsilon: self.epsilon as f32 };
        ops::add_norm(norm, [update, residual, self.weight.clone(), self.bias.clone()])
    }

    pub fn parameters(&mut self, name: &str) -> [(String, &mut Tensor<2>); 2] {
        [(format!("{name}.weight"), &mut self.weight), (format!("{name}.bias"), &mut self.bias)]
    }
}
