use std::ops::Range;

/// Takes each column's largest value in runs of rows: one row out for each span. None is empty.
#[derive(Clone, Debug)]
pub struct MaxPool {
    /// The rows of the input that each row of the output is the maximum of.
    pub spans: Vec<Range<usize>>,
}

impl MaxPool {
    /// From `[rows, width]` to `[spans, width]`.
    pub fn forward(&self, input: &[f32], width: usize) -> Vec<f32> {
        self.winners(input, width).into_iter().map(|at| input[at]).collect()
    }

    /// The input's gradient, given the output's. Of equal values the first takes it all.
    pub fn backward(&self, input: &[f32], width: usize, gradient: &[f32]) -> Vec<f32> {
        let mut of_input = vec![0.0; input.len()];
        self.winners(input, width).into_iter().zip(gradient).for_each(|(at, gradient)| of_input[at] += gradient);
        of_input
    }

    /// Where in the input each value of the output lies.
    fn winners(&self, input: &[f32], width: usize) -> Vec<usize> {
        let mut all = Vec::with_capacity(self.spans.len() * width);
        for span in &self.spans {
            let (mut most, mut rows) = (input[span.start * width..][..width].to_vec(), vec![span.start as u32; width]);
            for row in span.clone().skip(1) {
                for ((most, best), &value) in most.iter_mut().zip(&mut rows).zip(&input[row * width..]) {
                    (*most, *best) = if value > *most { (value, row as u32) } else { (*most, *best) };
                }
            }
            all.extend(rows.into_iter().enumerate().map(|(column, row)| row as usize * width + column));
        }
        all
    }
}
