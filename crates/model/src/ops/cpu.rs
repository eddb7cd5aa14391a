//! The operations as calls to `relscope-kernels`.

use burn::{
    backend::Flex,
    optim::{AdamState, AdaptiveMomentumState},
    tensor::Tensor,
};
use relscope_kernels::{Adam, AddNorm, Attention, MatrixView, MaxPool, Pool, column_sums, gelu, matmul};

use super::bridge::{Input, Kernel, unwrap};

#[derive(Debug)]
pub struct Linear;

impl Kernel<3> for Linear {
    fn forward(&self, [input, weight, bias]: [Input<'_>; 3]) -> (Vec<f32>, usize) {
        (matmul(view(input), view(weight), Some(bias.values)), weight.shape[1])
    }

    fn backward(&self, [input, weight, _]: [Input<'_>; 3], gradient: Input<'_>, needed: [bool; 3]) -> [Vec<f32>; 3] {
        let product_if = |needed, left, right| if needed { matmul(left, right, None) } else { Vec::new() };
        [
            product_if(needed[0], view(gradient), view(weight).transposed()),
            product_if(needed[1], view(input).transposed(), view(gradient)),
            column_sums(gradient.values, gradient.shape[1]),
        ]
    }
}

#[derive(Debug)]
pub struct Gelu;

impl Kernel<1> for Gelu {
    fn forward(&self, [input]: [Input<'_>; 1]) -> (Vec<f32>, usize) {
        (gelu::forward(input.values), input.shape[1])
    }

    fn backward(&self, [input]: [Input<'_>; 1], gradient: Input<'_>, _: [bool; 1]) -> [Vec<f32>; 1] {
        [gelu::backward(input.values, gradient.values)]
    }
}

impl Kernel<4> for AddNorm {
    fn forward(&self, inputs: [Input<'_>; 4]) -> (Vec<f32>, usize) {
        (self.forward(inputs.map(|input| input.values)), inputs[0].shape[1])
    }

    fn backward(&self, inputs: [Input<'_>; 4], gradient: Input<'_>, _: [bool; 4]) -> [Vec<f32>; 4] {
        self.backward(inputs.map(|input| input.values), gradient.values)
    }
}

impl Kernel<3> for Attention {
    fn forward(&self, inputs: [Input<'_>; 3]) -> (Vec<f32>, usize) {
        let width = inputs[0].shape[1];
        (self.forward(inputs.map(|input| input.values), width), width)
    }

    fn backward(&self, inputs: [Input<'_>; 3], gradient: Input<'_>, _: [bool; 3]) -> [Vec<f32>; 3] {
        self.backward(inputs.map(|input| input.values), gradient.shape[1], gradient.values)
    }
}

impl Kernel<1> for Pool {
    fn forward(&self, [input]: [Input<'_>; 1]) -> (Vec<f32>, usize) {
        (self.forward(input.values, input.shape[1]), input.shape[1])
    }

    fn backward(&self, [input]: [Input<'_>; 1], gradient: Input<'_>, _: [bool; 1]) -> [Vec<f32>; 1] {
        [self.backward(input.shape, gradient.values)]
    }
}

impl Kernel<1> for MaxPool {
    fn forward(&self, [input]: [Input<'_>; 1]) -> (Vec<f32>, usize) {
        (self.forward(input.values, input.shape[1]), input.shape[1])
    }

    fn backward(&self, [input]: [Input<'_>; 1], gradient: Input<'_>, _: [bool; 1]) -> [Vec<f32>; 1] {
        [self.backward(input.values, input.shape[1], gradient.values)]
    }
}

pub fn adam(
    adam: Adam,
    parameter: Tensor<2>,
    gradient: Tensor<2>,
    state: Option<AdamState<2>>,
) -> (Tensor<2>, AdamState<2>) {
    let (steps, first, second) = match state {
        Some(AdamState { momentum }) => (momentum.time, momentum.moment_1, momentum.moment_2),
        None => (0, parameter.zeros_like(), parameter.zeros_like()),
    };
    let mut tensors = [parameter, first, second].map(unwrap);
    adam.step(steps + 1, tensors.each_mut().map(|tensor| tensor.storage_mut()), unwrap(gradient).storage());
    let [parameter, first, second] = tensors.map(Tensor::from_primitive::<Flex>);
    (parameter, AdamState::new(AdaptiveMomentumState::new(steps + 1, first, second)))
}

fn view(input: Input<'_>) -> MatrixView<'_> {
    MatrixView::new(input.values, input.shape)
}
