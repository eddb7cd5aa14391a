use std::ops::Range;

/// Averages runs of rows: one row out for each span. Spans may overlap.
#[derive(Clone, Debug)]
pub struct Pool {
    /// The rows of the input that each row of the output is the mean of.
    pub spans: Vec<Range<usize>>,
}

impl Pool {
    /// From `[rows, width]` to `[spans, width]`.
    pub fn forward(&self, input: &[f32], width: usize) -> Vec<f32> {
        let mut output = vec![0.0; self.spans.len() * width];
        for (span, row, share) in self.shares() {
            add(&mut output[span * width..][..width], &input[row * width..], share);
        }
        output
    }

    /// The gradient of an input of this shape, given the output's.
    pub fn backward(&self, [rows, width]: [usize; 2], gradient: &[f32]) -> Vec<f32> {
        let mut of_input = vec![0.0; rows * width];
        for (span, row, share) in self.shares() {
            add(&mut of_input[row * width..][..width], &gradient[span * width..], share);
        }
        of_input
    }

    /// Each span's number with each of its rows, and that row's share of the mean.
    pub fn shares(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let spans = self.spans.iter().enumerate();
        spans.flat_map(|(span, rows)| rows.clone().map(move |row| (span, row, 1.0 / rows.len() as f32)))
    }
}

fn add(sums: &mut [f32], terms: &[f32], factor: f32) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * factor);
}
