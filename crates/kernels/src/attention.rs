//! Multi-head attention and its gradient, over sentences that are packed without padding.

use std::ops::Range;

use rayon::prelude::*;

use crate::{
    Mask, MatrixView,
    matmul::Multiplier,
    rows::{pieces, zeros},
    simd::{exp, sum, vectorised},
};

/// How many rows one sentence has among the queries, and among the keys and values. Neither is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Its rows among the queries.
    pub queries: usize,
    /// Its rows among the keys and values.
    pub keys: usize,
}

/// Multi-head attention within each of some sentences that lie end to end, with no padding.
///
/// Its inputs are the queries, the keys and the values, each `[rows, width]`. The output has
/// `views` rows in turn for each query, which share its weights and differ in their dropout.
#[derive(Clone, Debug)]
pub struct Attention {
    /// The sentences, in the order of their rows.
    pub sentences: Vec<Extent>,
    /// The number of heads, which divides the width.
    pub heads: usize,
    /// The number of output rows for each query.
    pub views: usize,
    /// Dropout on the weights: a row for each output row, a layer for each head, a column for each key.
    pub mask: Mask,
}

/// The rows of one sentence: first among the queries, and then among the keys.
type SentenceRows = [Range<usize>; 2];

/// What a thread reuses from one head to the next.
#[derive(Default)]
struct Scratch {
    multiplier: Multiplier,
    /// The softmax, `[queries, keys]`.
    weights: Vec<f32>,
    /// The dropout mask's factors, `[queries × views, keys]`.
    factors: Vec<f32>,
    /// The weights after dropout, `[queries × views, keys]`. The backward pass reuses it for their gradient.
    dropped: Vec<f32>,
    /// The gradient of the scores, `[queries, keys]`.
    grad_scores: Vec<f32>,
}

impl Attention {
    /// The output, `[queries × views, width]`, from the queries, the keys and the values.
    pub fn forward(&self, inputs: [&[f32]; 3], width: usize) -> Vec<f32> {
        let mut output = zeros(inputs[0].len() * self.views);
        let outputs = pieces(&mut output, self.sentences.iter().map(|extent| extent.queries * self.views * width));
        (self.places(), outputs).into_par_iter().for_each_init(Scratch::default, |scratch, (place, output)| {
            for head in 0..self.heads {
                let [_, _, values] = self.attention_weights(inputs, width, &place, head, scratch);
                let dropped = MatrixView::new(&scratch.dropped, [place[0].len() * self.views, values.rows]);
                scratch.multiplier.add(dropped, values, &mut output[head * values.columns..], width);
            }
        });
        output
    }

    /// The gradient of each input, given the output's. The weights are computed again.
    pub fn backward(&self, inputs: [&[f32]; 3], width: usize, gradient: &[f32]) -> [Vec<f32>; 3] {
        let mut gradients = inputs.map(|input| zeros(input.len()));
        let [grad_queries, grad_keys, grad_values] = &mut gradients;
        let grad_queries = pieces(grad_queries, self.sentences.iter().map(|extent| extent.queries * width));
        let [grad_keys, grad_values] =
            [grad_keys, grad_values].map(|all| pieces(all, self.sentences.iter().map(|extent| extent.keys * width)));
        let tasks = (self.places(), grad_queries, grad_keys, grad_values).into_par_iter();
        tasks.for_each_init(Scratch::default, |scratch, (place, grad_queries, grad_keys, grad_values)| {
            for head in 0..self.heads {
                let [queries, keys, values] = self.attention_weights(inputs, width, &place, head, scratch);
                let Scratch { multiplier, weights, factors, dropped, grad_scores } = scratch;
                let first = head * keys.columns;
                let rows = queries.rows * self.views;
                let grad_output = MatrixView::new(&gradient[place[0].start * self.views * width..], [rows, width])
                    .columns(first..first + keys.columns);
                let dropped_transposed = MatrixView::new(dropped, [rows, keys.rows]).transposed();
                multiplier.add(dropped_transposed, grad_output, &mut grad_values[first..], width);

                let grad_dropped = reset(dropped, rows * keys.rows);
                multiplier.add(grad_output, values.transposed(), grad_dropped, keys.rows);
                let grad_scores = reset(grad_scores, weights.len());
                self.softmax_backward([weights, factors, grad_dropped], keys, grad_scores);
                let grad_scores = MatrixView::new(grad_scores, [queries.rows, keys.rows]);
                multiplier.add(grad_scores, keys, &mut grad_queries[first..], width);
                multiplier.add(grad_scores.transposed(), queries, &mut grad_keys[first..], width);
            }
        });
        gradients
    }

    /// Each sentence's rows among the queries, and among the keys.
    pub fn places(&self) -> Vec<SentenceRows> {
        let mut places = Vec::with_capacity(self.sentences.len());
        let mut query = 0;
        let mut key = 0;
        for extent in &self.sentences {
            places.push([query..query + extent.queries, key..key + extent.keys]);
            query += extent.queries;
            key += extent.keys;
        }
        places
    }

    /// Computes one head's attention weights and dropout mask for one sentence, into `scratch`. Returns that head's
    /// queries, keys and values.
    fn attention_weights<'a>(
        &self,
        inputs: [&'a [f32]; 3],
        width: usize,
        place: &SentenceRows,
        head: usize,
        scratch: &mut Scratch,
    ) -> [MatrixView<'a>; 3] {
        let size = width / self.heads;
        let [queries, keys, values] = [0, 1, 2].map(|input| {
            let rows = &place[input.min(1)];
            MatrixView::new(&inputs[input][rows.start * width..], [rows.len(), width])
                .columns(head * size..(head + 1) * size)
        });
        let Scratch { multiplier, weights, factors, dropped, .. } = scratch;
        let weights = reset(weights, queries.rows * keys.rows);
        multiplier.add(queries, keys.transposed(), weights, keys.rows);
        let [factors, dropped] = [factors, dropped].map(|buffer| reset(buffer, weights.len() * self.views));
        vectorised(
            #[inline(always)]
            || {
                for scores in weights.chunks_exact_mut(keys.rows) {
                    softmax(scores, scale(keys));
                }
                let rows = factors.chunks_exact_mut(keys.rows).zip(dropped.chunks_exact_mut(keys.rows));
                for (row, (factors, dropped)) in rows.enumerate() {
                    self.mask.fill(place[0].start * self.views + row, head, factors);
                    let terms = factors.iter().zip(&weights[row / self.views * keys.rows..]);
                    for (value, (factor, weight)) in dropped.iter_mut().zip(terms) {
                        *value = factor * weight;
                    }
                }
            },
        );
        [queries, keys, values]
    }

    /// Takes the gradient of the weights after dropout back through the mask and the softmax, and adds the result to
    /// `grad_scores`.
    fn softmax_backward(
        &self,
        [weights, factors, grad_dropped]: [&[f32]; 3],
        keys: MatrixView<'_>,
        grad_scores: &mut [f32],
    ) {
        let rows = grad_scores.chunks_exact_mut(keys.rows).zip(weights.chunks_exact(keys.rows));
        for (query, (grad_scores, weights)) in rows.enumerate() {
            for start in (0..self.views).map(|view| (query * self.views + view) * keys.rows) {
                let terms = factors[start..].iter().zip(&grad_dropped[start..]);
                for (value, (factor, gradient)) in grad_scores.iter_mut().zip(terms) {
                    *value += factor * gradient;
                }
            }
            let mean = sum(grad_scores, weights, |a, b| a * b);
            for (value, weight) in grad_scores.iter_mut().zip(weights) {
                *value = (*value - mean) * weight * scale(keys);
            }
        }
    }
}

/// The factor 1 / √d of scaled dot-product attention.
#[inline(always)]
fn scale(keys: MatrixView<'_>) -> f32 {
    (keys.columns as f32).sqrt().recip()
}

#[inline(always)]
fn softmax(scores: &mut [f32], scale: f32) {
    let most = scores.iter().fold(f32::NEG_INFINITY, |most, &score| if score > most { score } else { most });
    for score in scores.iter_mut() {
        *score = exp((*score - most) * scale);
    }
    let share = sum(scores, scores, |weight, _| weight).recip();
    for weight in scores.iter_mut() {
        *weight *= share;
    }
}

/// Fills `buffer` with `length` zeros.
fn reset(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    buffer.clear();
    buffer.resize(length, 0.0);
    buffer
}
