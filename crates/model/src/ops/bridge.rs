//! Makes a Burn operation of a pair of functions over slices.

use std::fmt::Debug;

use burn::{
    backend::{
        Autodiff, Flex,
        autodiff::{
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, Ops, OpsKind},
        },
        flex::FlexTensor,
    },
    tensor::{Tensor, TensorData},
};

/// A matrix that a kernel reads.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub values: &'a [f32],
    pub shape: [usize; 2],
}

/// An operation on `N` matrices.
pub trait Kernel<const N: usize>: Debug + Send + 'static {
    /// The output's values and its width.
    fn forward(&self, inputs: [Input<'_>; N]) -> (Vec<f32>, usize);

    /// Each input's gradient, given the output's. One that is not `needed` may be left empty.
    fn backward(&self, inputs: [Input<'_>; N], gradient: Input<'_>, needed: [bool; N]) -> [Vec<f32>; N];
}

/// Runs a kernel on tensors of the CPU. If any of them is on the autodiff device, so is the output.
pub fn apply<const N: usize>(kernel: impl Kernel<N>, inputs: [Tensor<2>; N]) -> Tensor<2> {
    let forward = |inputs: &[FlexTensor; N]| {
        let (values, width) = kernel.forward(inputs.each_ref().map(input));
        wrap([values.len() / width, width], values)
    };
    if !inputs.iter().any(Tensor::is_autodiff) {
        return Tensor::from_primitive::<Flex>(forward(&inputs.map(unwrap)));
    }
    let inputs = inputs.map(|tensor| {
        let tensor = if tensor.is_autodiff() { tensor } else { Tensor::from_inner(tensor) };
        tensor.try_into_primitive::<Autodiff<Flex>>().expect("the tensor is on the CPU")
    });
    let values = inputs.each_ref().map(|tensor| dense(tensor.primitive()));
    let output = forward(&values);
    let step = Step(kernel).prepare::<NoCheckpointing>(inputs.each_ref().map(|tensor| tensor.node()));
    Tensor::from_primitive::<Autodiff<Flex>>(match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(values, output),
        OpsKind::UnTracked(step) => step.finish(output),
    })
}

/// A kernel's place in the autodiff graph.
#[derive(Debug)]
struct Step<K>(K);

impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Step<K> {
    type State = [FlexTensor; N];

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (inputs, of_output) = (ops.state.each_ref().map(input), dense(&gradients.consume::<Flex>(&ops.node)));
        let of_inputs = self.0.backward(inputs, input(&of_output), ops.parents.each_ref().map(Option::is_some));
        for ((parent, values), input) in ops.parents.iter().zip(of_inputs).zip(inputs) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, wrap(input.shape, values));
            }
        }
    }
}

/// The storage of a tensor that is on the CPU without autodiff.
pub fn unwrap(tensor: Tensor<2>) -> FlexTensor {
    dense(&tensor.try_into_primitive::<Flex>().expect("the tensor is on the CPU"))
}

/// The same values in a buffer that holds just them, row after row. Most tensors are like that already.
fn dense(tensor: &FlexTensor) -> FlexTensor {
    let layout = tensor.layout();
    if layout.contiguous_offsets() == Some((0, tensor.storage::<f32>().len())) {
        tensor.clone()
    } else {
        FlexTensor::from_data(tensor.clone().into_data())
    }
}

fn input(tensor: &FlexTensor) -> Input<'_> {
    Input { values: tensor.storage(), shape: tensor.layout().shape().dims() }
}

fn wrap(shape: [usize; 2], values: Vec<f32>) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values, shape))
}
