//! The dense autoencoder in whose code RoCORE and SelfORE cluster.

use burn::{
    module::Module,
    tensor::{Device, Tensor, activation::leaky_relu},
};
use relscope_model::{
    Linear,
    tensor::{read, upload},
};
use relscope_stats::{Matrix, Rng};

use crate::{
    LearnError,
    loss::{mean, sum},
};

/// How many vectors are encoded at once when nothing is learnt.
const CHUNK: usize = 2048;
/// The slope of the leaky ReLU between two layers, for negative inputs.
const NEGATIVE_SLOPE: f64 = 0.01;

/// Dense layers from a vector to its code, and layers of the same sizes in reverse order back again.
#[derive(Module, Debug)]
pub struct Autoencoder {
    pub encode: Vec<Linear>,
    pub decode: Vec<Linear>,
}

/// What an autoencoder makes of a batch of vectors.
pub struct Reconstruction {
    pub codes: Tensor<2>,
    /// The mean squared error of rebuilding the vectors from their codes, `[1, 1]`.
    pub error: Tensor<2>,
}

impl Autoencoder {
    /// A new autoencoder whose encoding layers have outputs of these `layer_sizes`. The last is the size of the code.
    pub fn init(input_size: usize, layer_sizes: [usize; 3], rng: &mut Rng, device: &Device) -> Self {
        let mut init_layers = |sizes: &[usize]| -> Vec<Linear> {
            sizes.windows(2).map(|pair| Linear::init([pair[0], pair[1]], rng, device)).collect()
        };
        let mut sizes = vec![input_size];
        sizes.extend(layer_sizes);
        let encode = init_layers(&sizes);
        sizes.reverse();
        Self { encode, decode: init_layers(&sizes) }
    }

    /// The device that the autoencoder is on. It has autodiff if the autoencoder gathers gradients.
    pub fn device(&self) -> Device {
        self.encode[0].device()
    }

    /// The code of each of the `vectors`.
    pub fn codes(&self, vectors: Tensor<2>) -> Tensor<2> {
        forward(&self.encode, vectors)
    }

    /// The code of each of any number of `vectors` in host memory. It fails if a code is not finite.
    pub async fn read_codes(&self, vectors: &Matrix) -> Result<Matrix, LearnError> {
        let device = self.device();
        let rows: Vec<usize> = (0..vectors.rows()).collect();
        let mut values = Vec::new();
        for chunk in rows.chunks(CHUNK) {
            values.extend(read(self.codes(upload(vectors.select(chunk), &device))).await?.into_values());
        }
        let codes = Matrix::new(vectors.rows(), values.len() / vectors.rows(), values);
        if !codes.is_finite() {
            return Err(LearnError::diverged("the codes are NaN or infinite", &device));
        }
        Ok(codes)
    }

    /// Encodes the `vectors`, and decodes them again.
    pub fn reconstruct(&self, vectors: Tensor<2>) -> Reconstruction {
        let codes = self.codes(vectors.clone());
        let error = mean((forward(&self.decode, codes.clone()) - vectors).square());
        Reconstruction { codes, error }
    }

    /// The sum of the squared weights of all layers, without their biases: `[1, 1]`.
    pub fn squared_weights(&self) -> Tensor<2> {
        let layers = self.encode.iter().chain(&self.decode);
        sum(Tensor::cat(layers.map(|layer| sum(layer.weight.val().square())).collect(), 0))
    }
}

/// Applies the `layers` in turn, with a leaky ReLU between each two.
fn forward(layers: &[Linear], input: Tensor<2>) -> Tensor<2> {
    let mut output = layers[0].forward(input);
    for layer in &layers[1..] {
        output = layer.forward(leaky_relu(output, NEGATIVE_SLOPE));
    }
    output
}
