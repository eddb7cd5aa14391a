//! The operations in terms of Burn's own, which run on any device.

use std::{f64::consts::FRAC_1_SQRT_2, ops::Range};

use burn::{
    optim::{AdamConfig, AdamState, Optimizer},
    tensor::{Tensor, activation::softmax, module::layer_norm},
};
use relscope_kernels::{Adam, AddNorm, Attention, Mask, MeanPool};
use relscope_stats::Matrix;

use crate::{
    padding::{key_slots, query_slots},
    tensor::{select_padded, upload},
};

/// Added to the attention scores of padding. Its exponential is zero, and sums with it are finite.
const PADDING_SCORE: f32 = -1e9;

pub fn linear([input, weight, bias]: [Tensor<2>; 3]) -> Tensor<2> {
    input.matmul(weight) + bias
}

/// GELU from its definition, so that autodiff gives the exact derivative. The backward pass of Burn's own
/// takes `tanh` of a cubic, which several drivers turn into NaN for the activations of a real encoder.
pub fn gelu(input: Tensor<2>) -> Tensor<2> {
    let twice_the_cdf = (input.clone() * FRAC_1_SQRT_2).erf() + 1.0;
    input * twice_the_cdf * 0.5
}

/// Multiplies each value of `input` by its factor in the dropout `mask`.
pub fn dropout(mask: Mask, input: Tensor<2>) -> Tensor<2> {
    if !mask.drops() {
        return input;
    }
    let [rows, width] = input.dims();
    let mut factors = Matrix::zeros(rows, width);
    for (row, factors) in factors.iter_mut().enumerate() {
        mask.fill(row, 0, factors);
    }
    upload(factors, &input.device()) * input
}

pub fn add_norm(AddNorm { mask, epsilon }: AddNorm, [update, residual, weight, bias]: [Tensor<2>; 4]) -> Tensor<2> {
    layer_norm(dropout(mask, update) + residual, weight.squeeze_dim(0), Some(bias.squeeze_dim(0)), epsilon.into())
}

/// Moves the packed rows into a padded rectangle, attends there, and packs the result again.
pub fn attend(attention: &Attention, [queries, keys, values]: [Tensor<2>; 3]) -> Tensor<2> {
    let Attention { heads, views, mask, .. } = *attention;
    let [packed_rows, width] = queries.dims();
    let device = queries.device();
    let head_size = width / heads;
    let sentences = attention.sentences.len();
    let query_rows = consecutive(attention.sentences.iter().map(|sentence| sentence.queries));
    let key_rows = consecutive(attention.sentences.iter().map(|sentence| sentence.keys));
    let query_slots = query_slots(longest(&query_rows));
    let key_slots = key_slots(longest(&key_rows));

    // The result is `[sentences, heads, slots, head size]`.
    let split_heads = |packed: Tensor<2>, rows: &[Range<usize>], slots: usize| {
        pad_spans(packed, rows, slots).reshape([sentences, slots, heads, head_size]).swap_dims(1, 2)
    };
    let keys = split_heads(keys, &key_rows, key_slots);
    let values = split_heads(values, &key_rows, key_slots);
    let queries = split_heads(queries, &query_rows, query_slots);
    let scores = queries.matmul(keys.swap_dims(2, 3)) * (head_size as f64).sqrt().recip();
    let padding =
        Matrix::from_fn(
            sentences,
            key_slots,
            |sentence, slot| {
                if slot < key_rows[sentence].len() { 0.0 } else { PADDING_SCORE }
            },
        );
    let mut weights = softmax(scores + upload(padding, &device).reshape([sentences, 1, 1, key_slots]), 3);

    // Each query has one output row for each view. The views share its weights, and differ in their dropout.
    let output_slots = query_slots * views;
    if mask.drops() || views > 1 {
        let mut factors = Matrix::zeros(sentences * heads * output_slots, key_slots);
        for (index, factors) in factors.iter_mut().enumerate() {
            let sentence = index / output_slots / heads;
            let head = index / output_slots % heads;
            mask.fill(query_rows[sentence].start * views + index % output_slots, head, factors);
        }
        let factors = upload(factors, &device).reshape([sentences * heads * query_slots, views, key_slots]);
        let shared = weights.reshape([sentences * heads * query_slots, 1, key_slots]);
        weights = (shared * factors).reshape([sentences, heads, output_slots, key_slots]);
    }
    let outputs = weights.matmul(values).swap_dims(1, 2).reshape([sentences * output_slots, width]);
    let filled_slots = query_rows.iter().enumerate().flat_map(|(sentence, rows)| {
        let first = sentence * output_slots;
        first..first + rows.len() * views
    });
    select_padded(outputs, filled_slots, packed_rows * views)
}

pub fn mean_pool(pool: &MeanPool, input: Tensor<2>) -> Tensor<2> {
    let mut shares = Matrix::zeros(pool.spans.len(), input.dims()[0]);
    for (span, row, share) in pool.shares() {
        shares.row_mut(span)[row] = share;
    }
    upload(shares, &input.device()).matmul(input)
}

pub fn max_pool(spans: &[Range<usize>], input: Tensor<2>) -> Tensor<2> {
    let slots = query_slots(longest(spans));
    let width = input.dims()[1];
    pad_spans(input, spans, slots).reshape([spans.len(), slots, width]).max_dim(1).reshape([spans.len(), width])
}

pub fn adam<const D: usize>(
    Adam { rate, betas: [beta_1, beta_2], epsilon }: Adam,
    parameter: Tensor<D>,
    gradient: Tensor<D>,
    state: Option<AdamState<D>>,
) -> (Tensor<D>, Option<AdamState<D>>) {
    let adam = AdamConfig::new().with_beta_1(beta_1).with_beta_2(beta_2).with_epsilon(epsilon).build();
    adam.step(rate, parameter, gradient, state)
}

/// Gathers `slots` rows for each of the `spans`. A span that is shorter than that repeats its last row.
fn pad_spans(input: Tensor<2>, spans: &[Range<usize>], slots: usize) -> Tensor<2> {
    let rows = spans.iter().flat_map(|span| (0..slots).map(|slot| span.start + slot.min(span.len() - 1)));
    select_padded(input, rows, spans.len() * slots)
}

/// Ranges of these `lengths` that follow one another from 0.
fn consecutive(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for length in lengths {
        ranges.push(start..start + length);
        start += length;
    }
    ranges
}

fn longest(spans: &[Range<usize>]) -> usize {
    spans.iter().map(Range::len).max().unwrap_or(0)
}
