//! The CNN of Nguyen and Grishman (2015), with the sizes of Bassignana and Plank's code.
//!
//! A convolution is a sum over its window. So each word is multiplied once by every *slice* of every filter, a slice
//! being the filter's weights for one place in its window, and the products are then shifted and added.

use std::ops::Range;

use burn::{
    module::{Module, Param},
    tensor::{Device, Tensor, activation::relu},
};
use relscope_learn::LearnError;
use relscope_model::{
    Dropout, Linear, ops,
    tensor::{select_rows, upload, upload_parameter},
};
use relscope_stats::{Matrix, Rng};

use super::model_input::ModelInput;
use crate::{ClassifierSettings, Words};

/// The filters' window sizes. Each has the number of filters that the settings give.
const WINDOWS: [usize; 3] = [2, 3, 4];
/// The number of rows of zeros after each sentence, which let a window begin at each of its words.
const PADDING: usize = 3;
/// The size of the embedding for a word's distance from an entity.
const POSITION_SIZE: usize = 50;
/// The greatest distance from an entity that has an embedding of its own.
const MAX_DISTANCE: isize = 10;
/// The row of the position embeddings for padding.
const PADDING_ROW: usize = 0;
/// The row of the position embeddings that all distances beyond [`MAX_DISTANCE`] share.
const FAR_ROW: usize = 1;
/// The number of position embeddings: the two above, and one for each signed distance.
const POSITION_ROWS: usize = 2 * MAX_DISTANCE as usize + 3;

/// Sentences as sequences of word vectors.
pub struct CnnInput {
    pub sentences: Vec<Words>,
    /// The size of a word's vector.
    pub width: usize,
    pub device: Device,
}

/// The filters and the output layer. Each column of `words`, `from_head` and `from_tail` belongs to one slice.
#[derive(Module, Debug)]
pub struct Cnn {
    /// The filters' weights for the word vectors, and their biases.
    words: Linear,
    /// The filters' weights for the embedding of a word's distance from the head.
    from_head: Param<Tensor<2>>,
    /// The filters' weights for the embedding of a word's distance from the tail.
    from_tail: Param<Tensor<2>>,
    /// The position embeddings, which both entities share.
    positions: Param<Tensor<2>>,
    output: Linear,
}

impl ModelInput for CnnInput {
    type Model = Cnn;

    fn init_model(&self, classes: usize, settings: &ClassifierSettings, rng: &mut Rng) -> Cnn {
        Cnn::init(self.width, settings.filters, classes, rng, &self.device)
    }

    fn hidden(&self, model: &Cnn, indices: &[usize], dropout: &mut Dropout) -> Result<Tensor<2>, LearnError> {
        let sentences: Vec<&Words> = indices.iter().map(|&index| &self.sentences[index]).collect();
        Ok(dropout.apply(model.pooled_filters(&sentences)))
    }

    fn output_layer(model: &Cnn) -> &Linear {
        &model.output
    }
}

impl Cnn {
    /// A new CNN for word vectors of this `width`, with so many `filters` of each window size.
    fn init(width: usize, filters: usize, classes: usize, rng: &mut Rng, device: &Device) -> Self {
        // As in PyTorch, a filter's weights are uniform within one over the root of its number of inputs.
        let mut column_bounds = Vec::new();
        for window in WINDOWS {
            let bound = ((window * (width + 2 * POSITION_SIZE)) as f32).sqrt().recip();
            column_bounds.extend(std::iter::repeat_n(bound, window * filters));
        }
        let mut slices = |rows| {
            let values = Matrix::from_fn(rows, column_bounds.len(), |_, column| rng.uniform(column_bounds[column]));
            upload_parameter(values, device)
        };
        Self {
            words: Linear { weight: slices(width), bias: slices(1) },
            from_head: slices(POSITION_SIZE),
            from_tail: slices(POSITION_SIZE),
            positions: upload_parameter(Matrix::from_fn(POSITION_ROWS, POSITION_SIZE, |_, _| rng.normal()), device),
            output: Linear::init([WINDOWS.len() * filters, classes], rng, device),
        }
    }

    /// Each filter's largest response in each sentence, after a ReLU.
    fn pooled_filters(&self, sentences: &[&Words]) -> Tensor<2> {
        let PaddedSentences { vectors, head_rows, tail_rows, spans } = PaddedSentences::new(sentences);
        let window_count = vectors.rows() - PADDING;
        let products = self.words.forward(upload(vectors, &self.words.device()))
            + select_rows(self.positions.val().matmul(self.from_head.val()), &head_rows)
            + select_rows(self.positions.val().matmul(self.from_tail.val()), &tail_rows);

        let filters = products.dims()[1] / WINDOWS.iter().sum::<usize>();
        let mut responses = Vec::new();
        let mut first_slice = 0;
        for window in WINDOWS {
            let shifted = |shift: usize| {
                let slice = first_slice + shift;
                products.clone().slice([shift..window_count + shift, slice * filters..(slice + 1) * filters])
            };
            let mut sum = shifted(0);
            for shift in 1..window {
                sum = sum + shifted(shift);
            }
            responses.push(sum);
            first_slice += window;
        }
        relu(ops::max_pool(spans, Tensor::cat(responses, 1)))
    }
}

/// Sentences end to end, each followed by padding. Every word and every place of padding has one row.
struct PaddedSentences {
    vectors: Matrix,
    /// For each row, the position embedding of its distance from the head.
    head_rows: Vec<usize>,
    /// For each row, the position embedding of its distance from the tail.
    tail_rows: Vec<usize>,
    /// For each sentence, the rows at which its windows begin.
    spans: Vec<Range<usize>>,
}

impl PaddedSentences {
    fn new(sentences: &[&Words]) -> Self {
        let width = sentences[0].table.columns();
        let mut values = Vec::new();
        let mut head_rows = Vec::new();
        let mut tail_rows = Vec::new();
        let mut spans = Vec::new();
        for Words { table, rows, entities: [head, tail] } in sentences {
            let start = head_rows.len();
            // A sentence without words still gets one window.
            let end = start + rows.len().max(1);
            for (position, &row) in rows.iter().enumerate() {
                values.extend_from_slice(table.row(row));
                head_rows.push(position_row(position, head));
                tail_rows.push(position_row(position, tail));
            }
            values.resize((end + PADDING) * width, 0.0);
            head_rows.resize(end + PADDING, PADDING_ROW);
            tail_rows.resize(end + PADDING, PADDING_ROW);
            spans.push(start..end);
        }
        Self { vectors: Matrix::new(head_rows.len(), width, values), head_rows, tail_rows, spans }
    }
}

/// The row of the position embeddings for a word at `position`, by its signed distance from the `entity`.
fn position_row(position: usize, entity: &Range<usize>) -> usize {
    let nearest = position.clamp(entity.start, entity.end.saturating_sub(1).max(entity.start));
    let distance = position as isize - nearest as isize;
    if distance.abs() > MAX_DISTANCE { FAR_ROW } else { (2 + MAX_DISTANCE + distance) as usize }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use relscope_model::tensor::read;

    use super::*;

    #[test]
    fn shifted_products_are_a_convolution_of_each_sentence_alone() {
        let mut rng = Rng::new(0, "test");
        let filters = 2;
        let cnn = Cnn::init(3, filters, 4, &mut rng, &Device::flex());
        let table = std::rc::Rc::new(Matrix::from_fn(20, 3, |_, _| 10.0 * rng.normal()));
        let long = Words { table: table.clone(), rows: (0..16).collect(), entities: [1..3, 15..16] };
        let short = Words { table: table.clone(), rows: vec![19, 17], entities: [1..2, 0..1] };
        let found = block_on(read(cnn.pooled_filters(&[&short, &long]))).unwrap();
        assert_eq!(found.shape(), [2, cnn.output.weight.dims()[0]]);

        let values = |parameter: &Param<Tensor<2>>| block_on(read(parameter.val())).unwrap();
        let words = table.matmul(&values(&cnn.words.weight));
        let bias = values(&cnn.words.bias);
        let from_head = values(&cnn.positions).matmul(&values(&cnn.from_head));
        let from_tail = values(&cnn.positions).matmul(&values(&cnn.from_tail));
        for (sentence, found) in [short, long].iter().zip(found.iter()) {
            let [head, tail] = &sentence.entities;
            let product = |position: usize, column: usize| {
                let row_for = |entity| if position < sentence.rows.len() { position_row(position, entity) } else { 0 };
                let word = sentence.rows.get(position).map_or(0.0, |&row| words.row(row)[column]);
                word + bias.row(0)[column] + from_head.row(row_for(head))[column] + from_tail.row(row_for(tail))[column]
            };
            for (unit, found) in found.iter().enumerate() {
                let (window, first_slice) = [(2, 0), (3, 2), (4, 5)][unit / filters];
                let response = |start: usize| {
                    (0..window)
                        .map(|shift| product(start + shift, (first_slice + shift) * filters + unit % filters))
                        .sum()
                };
                assert!((found - (0..sentence.rows.len()).map(response).fold(0.0, f32::max)).abs() < 1e-4);
            }
        }
        assert_eq!([0, 1, 2, 3, 12, 13].map(|position| position_row(position, &(1..3))), [11, 12, 12, 13, 22, 1]);
    }
}
