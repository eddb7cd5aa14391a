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

/// One sentence's rows among the queries, and among the keys.
type Place = [Range<usize>; 2];

/// What a thread reuses from one head to the next.
#[derive(Default)]
struct Scratch {
    multiplier: Multiplier,
    /// The softmax, `[queries, keys]`.
    weights: Vec<f32>,
    /// The mask, and the weights under it, `[queries × views, keys]`.
    factors: Vec<f32>,
    dropped: Vec<f32>,
    /// The gradient of the scores, `[queries, keys]`.
    of_scores: Vec<f32>,
}

impl Attention {
    /// `[queries × views, width]`.
    pub fn forward(&self, inputs: [&[f32]; 3], width: usize) -> Vec<f32> {
        let mut output = zeros(inputs[0].len() * self.views);
        let outputs = pieces(&mut output, self.sentences.iter().map(|extent| extent.queries * self.views * width));
        (self.places(), outputs).into_par_iter().for_each_init(Scratch::default, |scratch, (place, output)| {
            for head in 0..self.heads {
                let [_, _, values] = self.weigh(inputs, width, &place, head, scratch);
                let dropped = MatrixView::new(&scratch.dropped, [place[0].len() * self.views, values.rows]);
                scratch.multiplier.add(dropped, values, &mut output[head * values.columns..], width);
            }
        });
        output
    }

    /// The gradient of each input, given the output's. The weights are computed again.
    pub fn backward(&self, inputs: [&[f32]; 3], width: usize, gradient: &[f32]) -> [Vec<f32>; 3] {
        let mut gradients = inputs.map(|input| zeros(input.len()));
        let [of_queries, of_keys, of_values] = &mut gradients;
        let of_queries = pieces(of_queries, self.sentences.iter().map(|extent| extent.queries * width));
        let [of_keys, of_values] =
            [of_keys, of_values].map(|all| pieces(all, self.sentences.iter().map(|extent| extent.keys * width)));
        let tasks = (self.places(), of_queries, of_keys, of_values).into_par_iter();
        tasks.for_each_init(Scratch::default, |scratch, (place, of_queries, of_keys, of_values)| {
            for head in 0..self.heads {
                let [queries, keys, values] = self.weigh(inputs, width, &place, head, scratch);
                let Scratch { multiplier, weights, factors, dropped, of_scores } = scratch;
                let (first, rows) = (head * keys.columns, queries.rows * self.views);
                let of_output = MatrixView::new(&gradient[place[0].start * self.views * width..], [rows, width])
                    .columns(first..first + keys.columns);
                let across = MatrixView::new(dropped, [rows, keys.rows]).transposed();
                multiplier.add(across, of_output, &mut of_values[first..], width);

                let of_dropped = reset(dropped, rows * keys.rows);
                multiplier.add(of_output, values.transposed(), of_dropped, keys.rows);
                let of_scores = reset(of_scores, weights.len());
                self.softmax_backward([weights, factors, of_dropped], keys, of_scores);
                let of_scores = MatrixView::new(of_scores, [queries.rows, keys.rows]);
                multiplier.add(of_scores, keys, &mut of_queries[first..], width);
                multiplier.add(of_scores.transposed(), queries, &mut of_keys[first..], width);
            }
        });
        gradients
    }

    /// Each sentence's rows among the queries, and among the keys.
    pub fn places(&self) -> Vec<Place> {
        let advance = |[queries, keys]: &mut Place, extent: &Extent| {
            (*queries, *keys) = (queries.end..queries.end + extent.queries, keys.end..keys.end + extent.keys);
            Some([queries.clone(), keys.clone()])
        };
        self.sentences.iter().scan([0..0, 0..0], advance).collect()
    }

    /// Leaves one head's weights and mask in `scratch`, and returns its queries, keys and values.
    fn weigh<'a>(
        &self,
        inputs: [&'a [f32]; 3],
        width: usize,
        place: &Place,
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
                    dropped.iter_mut().zip(terms).for_each(|(value, (factor, weight))| *value = factor * weight);
                }
            },
        );
        [queries, keys, values]
    }

    /// From the gradient of the dropped weights, through the mask and the softmax, to that of the scores.
    fn softmax_backward(
        &self,
        [weights, factors, of_dropped]: [&[f32]; 3],
        keys: MatrixView<'_>,
        of_scores: &mut [f32],
    ) {
        let rows = of_scores.chunks_exact_mut(keys.rows).zip(weights.chunks_exact(keys.rows));
        for (query, (of_scores, weights)) in rows.enumerate() {
            for start in (0..self.views).map(|view| (query * self.views + view) * keys.rows) {
                let terms = factors[start..].iter().zip(&of_dropped[start..]);
                of_scores.iter_mut().zip(terms).for_each(|(value, (factor, gradient))| *value += factor * gradient);
            }
            let mean = sum(of_scores, weights, |a, b| a * b);
            of_scores
                .iter_mut()
                .zip(weights)
                .for_each(|(value, weight)| *value = (*value - mean) * weight * scale(keys));
        }
    }
}

/// What the dot products of queries with these keys are multiplied by.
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
    scores.iter_mut().for_each(|weight| *weight *= share);
}

fn reset(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    buffer.clear();
    buffer.resize(length, 0.0);
    buffer
}
