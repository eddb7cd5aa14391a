//! The CNN of Nguyen and Grishman (2015), with the sizes of Bassignana and Plank's code.
//!
//! A convolution is a sum over its window. So each word is multiplied by every slice of every filter
//! once, and the products are then shifted and added.

use burn::tensor::{Device, Tensor, activation::relu};
use relscope_learn::net::Net;
use relscope_model::{ops, tensor::rows};
use relscope_stats::{Matrix, Rng};

use crate::Words;

const WIDTHS: [usize; 3] = [2, 3, 4];
/// The rows of zeros after each sentence, so that a window begins at each of its words.
const PADDING: usize = 3;
const POSITION_SIZE: usize = 50;
/// Distances from an entity beyond this share one row of the table. Padding has one more.
const FAR: isize = 10;
const POSITIONS: usize = 2 * FAR as usize + 3;
const FROM: [&str; 2] = ["from_head", "from_tail"];

/// A net for word vectors of this `width`, and the size of its hidden state.
pub fn net(width: usize, filters: usize, device: &Device, rng: &mut Rng) -> (Net, usize) {
    // As PyTorch draws a convolution. Each column is one filter's slice for one place in its window.
    let bound = |window: usize| ((window * (width + 2 * POSITION_SIZE)) as f32).sqrt().recip();
    let bounds = Vec::from_iter(WIDTHS.into_iter().flat_map(|window| vec![bound(window); window * filters]));
    let mut net = Net::new(None, device);
    for (name, rows) in [("words.weight", width), ("words.bias", 1), (FROM[0], POSITION_SIZE), (FROM[1], POSITION_SIZE)]
    {
        net.set(name, Matrix::from_fn(rows, bounds.len(), |_, column| rng.uniform(bounds[column])));
    }
    net.set("positions", Matrix::from_fn(POSITIONS, POSITION_SIZE, |_, _| rng.normal()));
    (net, WIDTHS.len() * filters)
}

/// Each filter's largest answer in each sentence.
pub fn hidden(net: &Net, sentences: &[&Words]) -> Tensor<2> {
    let (mut values, mut positions, mut spans) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
    let width = sentences[0].table.columns();
    for Words { table, rows, entities } in sentences {
        let (start, length) = (positions[0].len(), rows.len().max(1));
        rows.iter().for_each(|&row| values.extend_from_slice(table.row(row)));
        values.extend_from_slice(&vec![0.0; (length + PADDING - rows.len()) * width]);
        for (positions, entity) in positions.iter_mut().zip(entities) {
            positions.extend((0..rows.len()).map(|at| position(at, entity)));
            positions.resize(start + length + PADDING, 0);
        }
        spans.push(start..start + length);
    }
    let count = positions[0].len();
    let mut products = net.layer("words").forward(net.input(Matrix::new(count, width, values)));
    for (name, positions) in FROM.into_iter().zip(&positions) {
        products = products + rows(net.get("positions").matmul(net.get(name)), positions);
    }
    let (filters, mut slice) = (products.dims()[1] / WIDTHS.iter().sum::<usize>(), 0);
    let convolved = WIDTHS.map(|window| {
        let term = |shift| {
            products
                .clone()
                .slice([shift..count - PADDING + shift, (slice + shift) * filters..(slice + shift + 1) * filters])
        };
        let sum = (1..window).map(term).fold(term(0), |sum, term| sum + term);
        slice += window;
        sum
    });
    relu(ops::max_pool(spans, Tensor::cat(convolved.into(), 1)))
}

/// The table's row for a word's distance from an entity.
fn position(at: usize, entity: &std::ops::Range<usize>) -> usize {
    let distance = at as isize - at.clamp(entity.start, entity.end.saturating_sub(1).max(entity.start)) as isize;
    if distance.abs() > FAR { 1 } else { (2 + FAR + distance) as usize }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use relscope_model::tensor::read;

    use super::*;

    #[test]
    fn shifted_products_are_a_convolution_of_each_sentence_alone() {
        let (mut rng, filters) = (Rng::new(0, "test"), 2);
        let (net, size) = net(3, filters, &Device::flex(), &mut rng);
        let table = std::rc::Rc::new(Matrix::from_fn(20, 3, |_, _| 10.0 * rng.normal()));
        let long = Words { table: table.clone(), rows: (0..16).collect(), entities: [1..3, 15..16] };
        let short = Words { table: table.clone(), rows: vec![19, 17], entities: [1..2, 0..1] };
        let found = block_on(read(hidden(&net, &[&short, &long]))).unwrap();
        assert_eq!(found.shape(), [2, size]);

        let get = |name| block_on(read(net.get(name))).unwrap();
        let (words, bias, from) = (
            table.matmul(&get("words.weight")),
            get("words.bias"),
            FROM.map(|name| get("positions").matmul(&get(name))),
        );
        for (sentence, found) in [short, long].iter().zip(found.iter()) {
            let term = |at: usize, column: usize| {
                let place =
                    |entity: usize| if at < sentence.rows.len() { position(at, &sentence.entities[entity]) } else { 0 };
                let word = sentence.rows.get(at).map_or(0.0, |&row| words.row(row)[column]);
                word + bias.row(0)[column] + from[0].row(place(0))[column] + from[1].row(place(1))[column]
            };
            for (unit, found) in found.iter().enumerate() {
                let (window, first) = [(2, 0), (3, 2), (4, 5)][unit / filters];
                let at = |start: usize| {
                    (0..window).map(|shift| term(start + shift, (first + shift) * filters + unit % filters)).sum()
                };
                assert!((found - (0..sentence.rows.len()).map(at).fold(0.0, f32::max)).abs() < 1e-4);
            }
        }
        assert_eq!([0, 1, 2, 3, 12, 13].map(|at| position(at, &(1..3))), [11, 12, 12, 13, 22, 1]);
    }
}
