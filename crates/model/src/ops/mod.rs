//! The operations that a block is made of, and Adam's step.
//!
//! Most exist twice. The module `burn` composes Burn's own operations, and is what a GPU runs. The module `cpu`
//! hands the work to `relscope-kernels`, and registers a backward pass with Burn's autodiff. The tests hold the
//! second to the first.

mod bridge;
mod burn;
mod cpu;
#[cfg(test)]
mod tests;

use std::ops::Range;

use ::burn::{
    optim::{AdamState, LearningRate, Optimizer},
    tensor::{Device, Tensor},
};
use relscope_kernels::{Adam, AddNorm, Attention, Extent, Mask, MaxPool, MeanPool};

pub use self::burn::dropout;
use crate::backend::is_cpu;

/// Multiplies the input, `[n, inputs]`, by the weight, `[inputs, outputs]`, and adds the bias, `[1, outputs]`.
pub(crate) fn linear(inputs: [Tensor<2>; 3]) -> Tensor<2> {
    if is_cpu(&inputs[0].device()) { bridge::apply(cpu::LinearKernel, inputs) } else { burn::linear(inputs) }
}

/// The exact GELU. Prefer it to Burn's own, whose gradient is NaN for large inputs on several GPU drivers.
pub fn gelu(input: Tensor<2>) -> Tensor<2> {
    if is_cpu(&input.device()) { bridge::apply(cpu::GeluKernel, [input]) } else { burn::gelu(input) }
}

/// Dropout, a residual sum and a layer norm. The inputs are the update, the residual, the scale and the bias.
pub(crate) fn add_norm(norm: AddNorm, inputs: [Tensor<2>; 4]) -> Tensor<2> {
    if is_cpu(&inputs[0].device()) { bridge::apply(norm, inputs) } else { burn::add_norm(norm, inputs) }
}

/// Multi-head attention of each token to all tokens of its sentence, with dropout on the attention weights.
///
/// The inputs are the queries, the keys and the values of packed sentences of these `lengths`. They and the output
/// are `[tokens, width]`.
pub fn self_attention(inputs: [Tensor<2>; 3], lengths: &[usize], heads: usize, mask: Mask) -> Tensor<2> {
    let sentences = lengths.iter().map(|&length| Extent { queries: length, keys: length }).collect();
    attend(Attention { sentences, heads, views: 1, mask }, inputs)
}

/// Multi-head attention in which a sentence may have fewer queries than keys, as [`Attention`] describes it.
/// On a GPU the inputs may end in rows of padding, and then the output does too.
pub(crate) fn attend(attention: Attention, inputs: [Tensor<2>; 3]) -> Tensor<2> {
    if is_cpu(&inputs[0].device()) { bridge::apply(attention, inputs) } else { burn::attend(&attention, inputs) }
}

/// The mean of the rows in each of the `spans`, none of which is empty.
pub fn mean_pool(spans: Vec<Range<usize>>, input: Tensor<2>) -> Tensor<2> {
    let pool = MeanPool { spans };
    if is_cpu(&input.device()) { bridge::apply(pool, [input]) } else { burn::mean_pool(&pool, input) }
}

/// Each column's largest value in each of the `spans` of rows, none of which is empty.
pub fn max_pool(spans: Vec<Range<usize>>, input: Tensor<2>) -> Tensor<2> {
    if is_cpu(&input.device()) { bridge::apply(MaxPool { spans }, [input]) } else { burn::max_pool(&spans, input) }
}

/// Adam with PyTorch's constants, as a Burn optimiser.
///
/// A GPU runs Burn's own Adam. The CPU runs one fused kernel, which updates the parameter and its moments in place
/// if nothing else holds them.
#[derive(Clone, Copy, Debug)]
pub struct FusedAdam;

impl Optimizer for FusedAdam {
    type State<const D: usize> = AdamState<D>;

    fn step<const D: usize>(
        &self,
        rate: LearningRate,
        parameter: Tensor<D>,
        gradient: Tensor<D>,
        state: Option<AdamState<D>>,
    ) -> (Tensor<D>, Option<AdamState<D>>) {
        // Burn's default epsilon, 1e-5, would swamp the small gradients of the KL terms.
        let adam = Adam { rate, betas: [0.9, 0.999], epsilon: 1e-8 };
        let step = if is_cpu(&parameter.device()) { cpu::adam } else { burn::adam };
        step(adam, parameter, gradient, state)
    }

    fn to_device<const D: usize>(state: AdamState<D>, device: &Device) -> AdamState<D> {
        AdamState::new(state.momentum.to_device(device))
    }
}
