//! The operations that a block is made of, and Adam's step.
//!
//! Each exists twice. `plain` composes Burn's own operations, and is what a GPU runs. `cpu` hands
//! the work to `relscope-kernels`, with its backward pass registered in Burn's autodiff. The tests
//! hold the second to the first.

mod bridge;
mod cpu;
mod plain;
#[cfg(test)]
mod tests;

use std::ops::Range;

use burn::{optim::AdamState, tensor::Tensor};
pub(crate) use plain::dropped;
use relscope_kernels::{Adam, AddNorm, Attention, MaxPool, Pool};

use crate::device::is_cpu;

/// `[n, inputs]` times the weight, `[inputs, outputs]`, plus the bias, `[1, outputs]`.
pub(crate) fn linear(inputs: [Tensor<2>; 3]) -> Tensor<2> {
    if is_cpu(&inputs[0].device()) { bridge::apply(cpu::Linear, inputs) } else { plain::linear(inputs) }
}

pub(crate) fn gelu(input: Tensor<2>) -> Tensor<2> {
    if is_cpu(&input.device()) { bridge::apply(cpu::Gelu, [input]) } else { plain::gelu(input) }
}

/// See [`AddNorm`].
pub(crate) fn add_norm(norm: AddNorm, inputs: [Tensor<2>; 4]) -> Tensor<2> {
    if is_cpu(&inputs[0].device()) { bridge::apply(norm, inputs) } else { plain::add_norm(norm, inputs) }
}

/// See [`Attention`]. On a GPU the inputs may end in rows of padding, and then the output does too.
pub(crate) fn attend(attention: Attention, inputs: [Tensor<2>; 3]) -> Tensor<2> {
    if is_cpu(&inputs[0].device()) { bridge::apply(attention, inputs) } else { plain::attend(&attention, inputs) }
}

/// See [`Pool`].
pub(crate) fn pool(pool: Pool, input: Tensor<2>) -> Tensor<2> {
    if is_cpu(&input.device()) { bridge::apply(pool, [input]) } else { plain::pool(&pool, input) }
}

/// Each column's largest value in each of the `spans` of rows, none of which is empty.
pub fn max_pool(spans: Vec<Range<usize>>, input: Tensor<2>) -> Tensor<2> {
    if is_cpu(&input.device()) { bridge::apply(MaxPool { spans }, [input]) } else { plain::max_pool(&spans, input) }
}

/// A parameter and its state after one step of Adam with PyTorch's constants. The CPU works in
/// place if nothing else holds them.
pub fn adam(
    rate: f64,
    parameter: Tensor<2>,
    gradient: Tensor<2>,
    state: Option<AdamState<2>>,
) -> (Tensor<2>, AdamState<2>) {
    // Burn's default epsilon, 1e-5, would swamp the small gradients of the KL terms.
    let adam = Adam { rate, betas: [0.9, 0.999], epsilon: 1e-8 };
    let step = if is_cpu(&parameter.device()) { cpu::adam } else { plain::adam };
    step(adam, parameter, gradient, state)
}
