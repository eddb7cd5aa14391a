//! The operations as calls to `relscope-kernels`.

use burn::{
    backend::Flex,
    optim::{AdamState, AdaptiveMomentumState},
    tensor::Tensor,
};
use relscope_kernels::{Adam, AddNorm, Attention, MatrixView, MaxPool, MeanPool, column_sums, gelu, matmul};

use super::bridge::{Kernel, KernelInput, into_flex};

#[derive(Debug)]
pub struct LinearKernel;

impl Kernel<3> for LinearKernel {
    fn forward(&self, [input, weight, bias]: [KernelInput<'_>; 3]) -> (Vec<f32>, usize) {
        (matmul(view(input), view(weight), Some(bias.values)), weight.shape[1])
    }

    fn backward(
        &self,
        [input, weight, _]: [KernelInput<'_>; 3],
        gradient: KernelInput<'_>,
        needed: [bool; 3],
    ) -> [Vec<f32>; 3] {
        let product_if = |needed, left, right| if needed { matmul(left, right, None) } else { Vec::new() };
        [
            product_if(needed[0], view(gradient), view(weight).transposed()),
            product_if(needed[1], view(input).transposed(), view(gradient)),
            column_sums(gradient.values, gradient.shape[1]),
        ]
    }
}

#[derive(Debug)]
pub struct GeluKernel;

impl Kernel<1> for GeluKernel {
    fn forward(&self, [input]: [KernelInput<'_>; 1]) -> (Vec<f32>, usize) {
        (gelu::forward(input.values), input.shape[1])
    }

    fn backward(&self, [input]: [KernelInput<'_>; 1], gradient: KernelInput<'_>, _: [bool; 1]) -> [Vec<f32>; 1] {
        [gelu::backward(input.values, gradient.values)]
    }
}

impl Kernel<4> for AddNorm {
    fn forward(&self, inputs: [KernelInput<'_>; 4]) -> (Vec<f32>, usize) {
        (self.forward(inputs.map(|input| input.values)), inputs[0].shape[1])
    }

    fn backward(&self, inputs: [KernelInput<'_>; 4], gradient: KernelInput<'_>, _: [bool; 4]) -> [Vec<f32>; 4] {
        self.backward(inputs.map(|input| input.values), gradient.values)
    }
}

impl Kernel<3> for Attention {
    fn forward(&self, inputs: [KernelInput<'_>; 3]) -> (Vec<f32>, usize) {
        let width = inputs[0].shape[1];
        (self.forward(inputs.map(|input| input.values), width), width)
    }

    fn backward(&self, inputs: [KernelInput<'_>; 3], gradient: KernelInput<'_>, _: [bool; 3]) -> [Vec<f32>; 3] {
        self.backward(inputs.map(|input| input.values), gradient.shape[1], gradient.values)
    }
}

impl Kernel<1> for MeanPool {
    fn forward(&self, [input]: [KernelInput<'_>; 1]) -> (Vec<f32>, usize) {
        (self.forward(input.values, input.shape[1]), input.shape[1])
    }

    fn backward(&self, [input]: [KernelInput<'_>; 1], gradient: KernelInput<'_>, _: [bool; 1]) -> [Vec<f32>; 1] {
        [self.backward(input.shape, gradient.values)]
    }
}

impl Kernel<1> for MaxPool {
    fn forward(&self, [input]: [KernelInput<'_>; 1]) -> (Vec<f32>, usize) {
        (self.forward(input.values, input.shape[1]), input.shape[1])
    }

    fn backward(&self, [input]: [KernelInput<'_>; 1], gradient: KernelInput<'_>, _: [bool; 1]) -> [Vec<f32>; 1] {
        [self.backward(input.values, input.shape[1], gradient.values)]
    }
}

pub fn adam<const D: usize>(
    adam: Adam,
    parameter: Tensor<D>,
    gradient: Tensor<D>,
    state: Option<AdamState<D>>,
) -> (Tensor<D>, Option<AdamState<D>>) {
    let AdaptiveMomentumState { time, moment_1, moment_2, .. } = match state {
        Some(state) => state.momentum,
        None => AdaptiveMomentumState::new(0, parameter.zeros_like(), parameter.zeros_like()),
    };
    let mut tensors = [parameter, moment_1, moment_2].map(into_flex);
    adam.step(time + 1, tensors.each_mut().map(|tensor| tensor.storage_mut()), into_flex(gradient).storage());
    let [parameter, moment_1, moment_2] = tensors.map(Tensor::from_primitive::<Flex>);
    (parameter, Some(AdamState::new(AdaptiveMomentumState::new(time + 1, moment_1, moment_2))))
}

fn view(input: KernelInput<'_>) -> MatrixView<'_> {
    MatrixView::new(input.values, input.shape)
}
