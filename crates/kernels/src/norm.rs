//! Dropout, the residual sum and layer normalisation as one kernel, with its gradient.

use rayon::prelude::*;

use crate::{
    Mask, column_sums,
    rows::zeros,
    simd::{sum, vectorised},
};

/// How many rows one parallel task takes.
const TASK_ROWS: usize = 32;

/// Dropout on an update, the residual sum and layer normalisation, in one pass over the rows.
///
/// Its inputs are the update and the residual, `[rows, width]`, then the weight and the bias, `[width]`.
#[derive(Clone, Copy, Debug)]
pub struct AddNorm {
    /// Dropout on the update.
    pub mask: Mask,
    /// Added to the variance.
    pub epsilon: f32,
}

impl AddNorm {
    /// The output, `[rows, width]`.
    pub fn forward(&self, [update, residual, weight, bias]: [&[f32]; 4]) -> Vec<f32> {
        let width = weight.len();
        let mut output = zeros(update.len());
        output.par_chunks_mut(TASK_ROWS * width).enumerate().for_each(|(task, output)| {
            let mut factors = vec![0.0; width];
            vectorised(
                #[inline(always)]
                || {
                    for (row, output) in (task * TASK_ROWS..).zip(output.chunks_exact_mut(width)) {
                        self.standardise([update, residual], row, &mut factors, output);
                        for ((value, weight), bias) in output.iter_mut().zip(weight).zip(bias) {
                            *value = *value * weight + bias;
                        }
                    }
                },
            )
        });
        output
    }

    /// The gradient of each input, given the output's.
    pub fn backward(&self, [update, residual, weight, _]: [&[f32]; 4], gradient: &[f32]) -> [Vec<f32>; 4] {
        let width = weight.len();
        let size = TASK_ROWS * weight.len();
        let mut grad_update = zeros(update.len());
        let mut grad_residual = zeros(update.len());
        // One row for each task, so that the order of the sum does not depend on the threads.
        let mut grad_weight = vec![0.0; update.len().div_ceil(size) * width];
        let tasks =
            (grad_update.par_chunks_mut(size), grad_residual.par_chunks_mut(size), grad_weight.par_chunks_mut(width));
        tasks.into_par_iter().enumerate().for_each(|(task, (grad_update, grad_residual, grad_weight))| {
            let mut standard = vec![0.0; width];
            let rows = grad_update.chunks_exact_mut(width).zip(grad_residual.chunks_exact_mut(width));
            vectorised(
                #[inline(always)]
                || {
                    // A row of `grad_update` first holds the dropout factors, which are then multiplied by the gradient.
                    for (row, (factors, grad_sum)) in (task * TASK_ROWS..).zip(rows) {
                        let scale = self.standardise([update, residual], row, factors, &mut standard);
                        let gradient = &gradient[row * width..][..width];
                        let standard = &standard[..width];
                        for column in 0..width {
                            grad_weight[column] += gradient[column] * standard[column];
                            grad_sum[column] = gradient[column] * weight[column];
                        }
                        let mean = sum(grad_sum, grad_sum, |value, _| value) / width as f32;
                        let slope = sum(grad_sum, standard, |a, b| a * b) / width as f32;
                        for column in 0..width {
                            grad_sum[column] = (grad_sum[column] - mean - slope * standard[column]) * scale;
                            factors[column] *= grad_sum[column];
                        }
                    }
                },
            )
        });
        [grad_update, grad_residual, column_sums(&grad_weight, width), column_sums(gradient, width)]
    }

    /// Writes one row's dropout factors, and its residual sum standardised to mean 0 and variance 1. Returns the factor
    /// that the sum was scaled by.
    #[inline(always)]
    fn standardise(&self, [update, residual]: [&[f32]; 2], row: usize, factors: &mut [f32], output: &mut [f32]) -> f32 {
        let width = output.len();
        self.mask.fill(row, 0, factors);
        let terms = update[row * width..].iter().zip(&*factors).zip(&residual[row * width..]);
        for (value, ((update, factor), residual)) in output.iter_mut().zip(terms) {
            *value = update * factor + residual;
        }
        let mean = sum(output, output, |value, _| value) / width as f32;
        let variance = sum(output, output, |value, _| (value - mean) * (value - mean)) / width as f32;
        let scale = 1.0 / (variance + self.epsilon).sqrt();
        for value in output.iter_mut() {
            *value = (*value - mean) * scale;
        }
        scale
    }
}
