//! The GELU activation, x Φ(x), in its exact form and not the tanh one.

use rayon::prelude::*;

use crate::{
    rows::{TASK_VALUES, zeros},
    simd::{exp, polynomial, vectorised},
};

/// GELU of each value.
pub fn forward(input: &[f32]) -> Vec<f32> {
    elementwise(
        input,
        input,
        #[inline(always)]
        |x, _| x * normal(x).0,
    )
}

/// The input's gradient, given the output's.
pub fn backward(input: &[f32], gradient: &[f32]) -> Vec<f32> {
    elementwise(
        input,
        gradient,
        #[inline(always)]
        |x, gradient| {
            let (cdf, density) = normal(x);
            gradient * (cdf + x * density)
        },
    )
}

/// The standard normal's distribution function and density, to about 2e-7.
/// Formula 26.2.17 of Abramowitz and Stegun.
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let density = exp(-0.5 * x * x) * 0.398_942_3;
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let tail = density * t * polynomial(t, [1.330_274_5, -1.821_255_9, 1.781_477_9, -0.356_563_78, 0.319_381_53]);
    (if x < 0.0 { tail } else { 1.0 - tail }, density)
}

/// Applies `function` to each pair of values of `a` and `b`, on all threads.
fn elementwise(a: &[f32], b: &[f32], function: impl Fn(f32, f32) -> f32 + Sync) -> Vec<f32> {
    let mut result = zeros(a.len());
    let tasks = (result.par_chunks_mut(TASK_VALUES), a.par_chunks(TASK_VALUES), b.par_chunks(TASK_VALUES));
    tasks.into_par_iter().for_each(|(result, a, b)| {
        vectorised(
            #[inline(always)]
            || {
                for ((value, &a), &b) in result.iter_mut().zip(a).zip(b) {
                    *value = function(a, b);
                }
            },
        )
    });
    result
}
