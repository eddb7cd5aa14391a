//! The mirrored dense autoencoder in whose code RoCORE and SelfORE cluster.

use burn::tensor::{Tensor, activation::leaky_relu};
use relscope_model::tensor::read;
use relscope_stats::{Matrix, Rng};

use crate::LearnError;
use crate::{
    loss::{mean, sum},
    net::Net,
};

const LAYERS: usize = 3;
const HALVES: [&str; 2] = ["encode", "decode"];

/// Adds one to `net`, with these sizes from its input to its code.
pub fn draw(net: &mut Net, mut sizes: [usize; LAYERS + 1], rng: &mut Rng) {
    for half in HALVES {
        (0..LAYERS).for_each(|at| net.draw_layer(&format!("{half}.{at}"), [sizes[at], sizes[at + 1]], rng));
        sizes.reverse();
    }
}

fn pass(net: &Net, half: &str, input: Tensor<2>) -> Tensor<2> {
    (0..LAYERS).fold(input, |input, at| {
        net.layer(&format!("{half}.{at}")).forward(if at == 0 { input } else { leaky_relu(input, 0.01) })
    })
}

pub fn encode(net: &Net, vectors: Tensor<2>) -> Tensor<2> {
    pass(net, HALVES[0], vectors)
}

/// The codes of `vectors`, in host memory.
pub async fn codes(net: &Net, vectors: &Matrix) -> Result<Matrix, LearnError> {
    let mut values = Vec::new();
    for rows in Vec::from_iter(0..vectors.rows()).chunks(2048) {
        values.extend(read(encode(net, net.input(vectors.select(rows)))).await?.into_values());
    }
    let codes = Matrix::new(vectors.rows(), values.len() / vectors.rows(), values);
    codes.is_finite().then_some(codes).ok_or_else(|| LearnError::diverged("the codes are NaN or infinite", &net.device))
}

/// The codes of `vectors`, and the mean squared error of rebuilding them from those.
pub fn rebuild(net: &Net, vectors: Tensor<2>) -> [Tensor<2>; 2] {
    let codes = encode(net, vectors.clone());
    [codes.clone(), mean((pass(net, HALVES[1], codes) - vectors).square())]
}

/// The sum of its squared weights, without the biases.
pub fn squares(net: &Net) -> Tensor<2> {
    let layers = HALVES.iter().flat_map(|half| (0..LAYERS).map(move |at| net.layer(&format!("{half}.{at}"))));
    sum(Tensor::cat(layers.map(|layer| sum(layer.weight.square())).collect(), 0))
}
