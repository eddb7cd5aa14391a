//! Each kernel's output and gradients against Burn's own operations, both on the CPU.

use burn::tensor::{Device, Tensor, activation};
use futures::executor::block_on;
use relscope_kernels::{Adam, AddNorm, Attention, Extent, Mask, MaxPool, MeanPool};
use relscope_stats::{Matrix, Rng};

use super::{bridge, burn as reference, cpu};
use crate::tensor::{read, upload};

fn random([rows, columns]: [usize; 2], bound: f32, rng: &mut Rng) -> Tensor<2> {
    upload(Matrix::from_fn(rows, columns, |_, _| rng.uniform(bound)), &Device::flex())
}

/// Asserts that two tensors differ by less than 1e-5 of the largest expected value.
fn assert_close(found: Tensor<2>, expected: Tensor<2>, what: &str) {
    let [found, expected] = [found, expected].map(|tensor| block_on(read(tensor)).unwrap());
    assert_eq!(found.shape(), expected.shape(), "{what}");
    let scale = expected.values().iter().fold(0.0f32, |most, value| most.max(value.abs()));
    for (a, b) in found.values().iter().zip(expected.values()) {
        assert!((a - b).abs() < 1e-5 * scale, "{what}: {a} against {b}");
    }
}

fn agrees<const N: usize>(
    shapes: [[usize; 2]; N],
    bound: f32,
    kernel: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    reference: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    let mut rng = Rng::new(0, "inputs");
    let inputs = shapes.map(|shape| random(shape, bound, &mut rng));
    let expected = reference(inputs.clone());
    assert_close(kernel(inputs.clone()), expected.clone(), "the output");

    // Transposed, so that the kernel also meets a gradient that does not lie row after row.
    let [rows, columns] = expected.dims();
    let weights = Tensor::from_inner(random([columns, rows], 1.0, &mut rng));
    let gradients = |operation: &dyn Fn([Tensor<2>; N]) -> Tensor<2>| {
        let tracked = inputs.clone().map(|input| Tensor::from_inner(input).require_grad());
        let gradients = (operation(tracked.clone()).transpose() * weights.clone()).sum().backward();
        tracked.map(|input| input.grad(&gradients).unwrap())
    };
    for (index, (found, expected)) in gradients(&kernel).into_iter().zip(gradients(&reference)).enumerate() {
        assert_close(found, expected, &format!("the gradient of input {index}"));
    }
}

#[test]
fn linear() {
    agrees([[151, 45], [45, 203], [1, 203]], 1.0, |inputs| bridge::apply(cpu::LinearKernel, inputs), reference::linear);
}

#[test]
fn gelu() {
    for bound in [0.5, 12.0] {
        agrees([[70, 301]], bound, |inputs| bridge::apply(cpu::GeluKernel, inputs), |[input]| activation::gelu(input));
    }
    for bound in [0.5, 12.0, 100.0] {
        agrees([[70, 301]], bound, |inputs| bridge::apply(cpu::GeluKernel, inputs), |[input]| reference::gelu(input));
    }
}

#[test]
fn add_norm() {
    for mask in [Mask::default(), Mask::new(0.3, 5)] {
        let norm = AddNorm { mask, epsilon: 0.01 };
        let shapes = [[75, 43], [75, 43], [1, 43], [1, 43]];
        agrees(shapes, 2.0, |inputs| bridge::apply(norm, inputs), |inputs| reference::add_norm(norm, inputs));
    }
}

#[test]
fn attention() {
    let sentences = [[2, 5], [1, 1], [19, 19], [9, 37]].map(|[queries, keys]| Extent { queries, keys });
    for (views, mask) in [(1, Mask::default()), (2, Mask::default()), (1, Mask::new(0.3, 5)), (3, Mask::new(0.3, 5))] {
        let attention = Attention { sentences: sentences.into(), heads: 3, views, mask };
        let kernel = |inputs| bridge::apply(attention.clone(), inputs);
        agrees([[31, 60], [62, 60], [62, 60]], 2.0, kernel, |inputs| reference::attend(&attention, inputs));
    }
}

#[test]
fn mean_pool() {
    let pool = MeanPool { spans: vec![0..3, 2..4, 6..7, 0..3] };
    agrees([[8, 21]], 1.0, |inputs| bridge::apply(pool.clone(), inputs), |[input]| reference::mean_pool(&pool, input));
}

#[test]
fn max_pool() {
    let pool = MaxPool { spans: vec![0..3, 2..4, 6..7, 0..3] };
    agrees(
        [[8, 21]],
        1.0,
        |inputs| bridge::apply(pool.clone(), inputs),
        |[input]| reference::max_pool(&pool.spans, input),
    );
}

#[test]
fn a_part_of_a_tensor_is_read_as_that_part() {
    let whole = random([9, 7], 2.0, &mut Rng::new(0, "test"));
    for part in [whole.clone().narrow(0, 0, 4), whole.clone().narrow(0, 3, 4), whole.narrow(1, 2, 3)] {
        assert_close(bridge::apply(cpu::GeluKernel, [part.clone()]), activation::gelu(part), "the part");
    }
}

#[test]
fn adam() {
    let adam = Adam { rate: 0.1, betas: [0.9, 0.999], epsilon: 1e-3 };
    let start = random([130, 131], 1.0, &mut Rng::new(0, "start"));
    let [found, expected] = [cpu::adam, reference::adam].map(|step| {
        let mut rng = Rng::new(0, "gradients");
        let mut parameter = start.clone();
        let mut state = None;
        for _ in 0..4 {
            (parameter, state) = step(adam, parameter, random([130, 131], 0.01, &mut rng), state);
        }
        let momentum = state.unwrap().momentum;
        assert_eq!(momentum.time, 4);
        [parameter, momentum.moment_1, momentum.moment_2]
    });
    for (found, expected) in found.into_iter().zip(expected) {
        assert_close(found, expected, "Adam");
    }
}
