//! Max pooling over spans of rows, and its gradient.

use std::ops::Range;

/// Takes each column's largest value within spans of rows. The output has one row for each span, and no span may be
/// empty.
#[derive(Clone, Debug)]
pub struct MaxPool {
    /// The rows of the input that each row of the output is the maximum of.
    pub spans: Vec<Range<usize>>,
}

impl MaxPool {
    /// Pools `input`, from `[rows, width]` to `[spans, width]`.
    pub fn forward(&self, input: &[f32], width: usize) -> Vec<f32> {
        self.argmax(input, width).into_iter().map(|at| input[at]).collect()
    }

    /// The input's gradient, given the output's. If several values are the largest, the first gets the whole gradient.
    pub fn backward(&self, input: &[f32], width: usize, gradient: &[f32]) -> Vec<f32> {
        let mut grad_input = vec![0.0; input.len()];
        for (at, gradient) in self.argmax(input, width).into_iter().zip(gradient) {
            grad_input[at] += gradient;
        }
        grad_input
    }

    /// The index in `input` of each value of the output.
    fn argmax(&self, input: &[f32], width: usize) -> Vec<usize> {
        let mut all = Vec::with_capacity(self.spans.len() * width);
        for span in &self.spans {
            let mut most = input[span.start * width..][..width].to_vec();
            let mut rows = vec![span.start as u32; width];
            for row in span.clone().skip(1) {
                for ((most, best), &value) in most.iter_mut().zip(&mut rows).zip(&input[row * width..]) {
                    // Both are always written, so that the loop vectorises.
                    let is_larger = value > *most;
                    *best = if is_larger { row as u32 } else { *best };
                    *most = if is_larger { value } else { *most };
                }
            }
            all.extend(rows.into_iter().enumerate().map(|(column, row)| row as usize * width + column));
        }
        all
    }
}
