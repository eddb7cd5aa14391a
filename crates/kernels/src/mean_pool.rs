//! Mean pooling over spans of rows, and its gradient.

use std::ops::Range;

/// Averages spans of rows. The output has one row for each span, and spans may overlap.
#[derive(Clone, Debug)]
pub struct MeanPool {
    /// The rows of the input that each row of the output is the mean of.
    pub spans: Vec<Range<usize>>,
}

impl MeanPool {
    /// Pools `input`, from `[rows, width]` to `[spans, width]`.
    pub fn forward(&self, input: &[f32], width: usize) -> Vec<f32> {
        let mut output = vec![0.0; self.spans.len() * width];
        for (span, row, share) in self.shares() {
            add(&mut output[span * width..][..width], &input[row * width..], share);
        }
        output
    }

    /// The gradient of an input of this shape, given the output's.
    pub fn backward(&self, [rows, width]: [usize; 2], gradient: &[f32]) -> Vec<f32> {
        let mut grad_input = vec![0.0; rows * width];
        for (span, row, share) in self.shares() {
            add(&mut grad_input[row * width..][..width], &gradient[span * width..], share);
        }
        grad_input
    }

    /// `(span, row, weight)` for every row of every span, where `weight` is the row's weight in the span's mean.
    pub fn shares(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let spans = self.spans.iter().enumerate();
        spans.flat_map(|(span, rows)| rows.clone().map(move |row| (span, row, 1.0 / rows.len() as f32)))
    }
}

fn add(sums: &mut [f32], terms: &[f32], factor: f32) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term * factor;
    }
}
