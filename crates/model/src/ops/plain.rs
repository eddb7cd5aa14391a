//! The operations in terms of Burn's own.

use std::{f64::consts::FRAC_1_SQRT_2, ops::Range};

use burn::{
    optim::{AdamConfig, AdamState, Optimizer},
    tensor::{Tensor, activation::softmax, module::layer_norm},
};
use relscope_kernels::{Adam, AddNorm, Attention, Mask, Pool};
use relscope_stats::Matrix;

use crate::{
    shapes,
    tensor::{pick, upload},
};

/// Added to the attention scores of padding. Its exponential is zero, and sums with it are finite.
const HIDDEN: f32 = -1e9;

pub fn linear([input, weight, bias]: [Tensor<2>; 3]) -> Tensor<2> {
    input.matmul(weight) + bias
}

/// GELU from its definition, so that autodiff gives the exact derivative. The backward pass of Burn's own
/// takes `tanh` of a cubic, which several drivers turn into NaN for the activations of a real encoder.
pub fn gelu(input: Tensor<2>) -> Tensor<2> {
    let twice_the_share = (input.clone() * FRAC_1_SQRT_2).erf() + 1.0;
    input * twice_the_share * 0.5
}

pub fn dropped(mask: Mask, input: Tensor<2>) -> Tensor<2> {
    if !mask.drops() {
        return input;
    }
    let [rows, width] = input.dims();
    let mut factors = Matrix::zeros(rows, width);
    factors.iter_mut().enumerate().for_each(|(row, factors)| mask.fill(row, 0, factors));
    upload(factors, &input.device()) * input
}

pub fn add_norm(AddNorm { mask, epsilon }: AddNorm, [update, residual, weight, bias]: [Tensor<2>; 4]) -> Tensor<2> {
    layer_norm(dropped(mask, update) + residual, weight.squeeze_dim(0), Some(bias.squeeze_dim(0)), epsilon.into())
}

/// Moves the rows into a padded rectangle, attends there, and moves them back.
pub fn attend(attention: &Attention, [queries, keys, values]: [Tensor<2>; 3]) -> Tensor<2> {
    let Attention { heads, views, mask, .. } = *attention;
    let ([query_rows, width], device) = (queries.dims(), queries.device());
    let (query_places, key_places): (Vec<_>, Vec<_>) = attention.places().into_iter().map(Into::into).unzip();
    let longest = |places: &[Range<usize>]| places.iter().map(Range::len).max().unwrap_or(0);
    let (query_slots, key_slots) =
        (shapes::query_slots(longest(&query_places)), shapes::key_slots(longest(&key_places)));
    let (count, size) = (key_places.len(), width / heads);

    // `[sentences, heads, slots, size]`. A slot of padding repeats the sentence's last row.
    let padded = |rows: Tensor<2>, places: &[Range<usize>], slots: usize| {
        let sources = places.iter().flat_map(|rows| (0..slots).map(|slot| rows.start + slot.min(rows.len() - 1)));
        pick(rows, sources, count * slots).reshape([count, slots, heads, size]).swap_dims(1, 2)
    };
    let [keys, values] = [keys, values].map(|rows| padded(rows, &key_places, key_slots));
    let scores =
        padded(queries, &query_places, query_slots).matmul(keys.swap_dims(2, 3)) * (size as f64).sqrt().recip();
    let hidden = Matrix::from_fn(count, key_slots, |at, slot| if slot < key_places[at].len() { 0.0 } else { HIDDEN });
    let mut weights = softmax(scores + upload(hidden, &device).reshape([count, 1, 1, key_slots]), 3);

    let slots = query_slots * views;
    if mask.drops() || views > 1 {
        let mut factors = Matrix::zeros(count * heads * slots, key_slots);
        for (index, factors) in factors.iter_mut().enumerate() {
            let (sentence, head) = (index / slots / heads, index / slots % heads);
            mask.fill(query_places[sentence].start * views + index % slots, head, factors);
        }
        let factors = upload(factors, &device).reshape([count * heads * query_slots, views, key_slots]);
        let shared = weights.reshape([count * heads * query_slots, 1, key_slots]);
        weights = (shared * factors).reshape([count, heads, slots, key_slots]);
    }
    let filled = query_places.iter().enumerate().flat_map(|(at, rows)| at * slots..at * slots + rows.len() * views);
    pick(weights.matmul(values).swap_dims(1, 2).reshape([count * slots, width]), filled, query_rows * views)
}

pub fn pool(pool: &Pool, input: Tensor<2>) -> Tensor<2> {
    let mut shares = Matrix::zeros(pool.spans.len(), input.dims()[0]);
    pool.shares().for_each(|(span, row, share)| shares.row_mut(span)[row] = share);
    upload(shares, &input.device()).matmul(input)
}

/// A short span repeats its last row.
pub fn max_pool(spans: &[Range<usize>], input: Tensor<2>) -> Tensor<2> {
    let (slots, width) = (shapes::query_slots(spans.iter().map(Range::len).max().unwrap_or(1)), input.dims()[1]);
    let sources = spans.iter().flat_map(|rows| (0..slots).map(|slot| rows.start + slot.min(rows.len() - 1)));
    let padded = pick(input, sources, spans.len() * slots).reshape([spans.len(), slots, width]);
    padded.max_dim(1).reshape([spans.len(), width])
}

pub fn adam(
    Adam { rate, betas: [first, second], epsilon }: Adam,
    parameter: Tensor<2>,
    gradient: Tensor<2>,
    state: Option<AdamState<2>>,
) -> (Tensor<2>, AdamState<2>) {
    let adam = AdamConfig::new().with_beta_1(first).with_beta_2(second).with_epsilon(epsilon).build();
    let (moved, state) = adam.step(rate, parameter, gradient, state);
    (moved, state.expect("Adam keeps a state"))
}
