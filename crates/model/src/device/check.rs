//! The known-answer check: a small block, forward and backward, on the GPU and on the CPU.

use burn::tensor::Device;
use relscope_stats::{Matrix, Rng};

use crate::{
    Batch, Block, Config, Dropout, ModelError, Pieces,
    tensor::{read, upload},
};

const WIDTH: usize = 32;
/// Relative to the largest value of a tensor, or to 1 if that is smaller.
const TOLERANCE: f32 = 2e-3;

/// Succeeds if `device` gives the CPU's output and gradients. The error says what differed.
pub async fn against_cpu(device: &Device) -> Result<(), String> {
    let found = answers(device).await.map_err(|error| error.to_string())?;
    let expected = answers(&Device::flex()).await.map_err(|error| error.to_string())?;
    compare(&found, &expected)
}

fn compare(found: &[(String, Matrix)], expected: &[(String, Matrix)]) -> Result<(), String> {
    for ((name, found), (_, expected)) in found.iter().zip(expected) {
        let scale = expected.values().iter().fold(1.0f32, |most, value| most.max(value.abs()));
        if !found.values().iter().zip(expected.values()).all(|(a, b)| (a - b).abs() <= TOLERANCE * scale) {
            return Err(format!("{name} differs from the CPU's"));
        }
    }
    Ok(())
}

async fn answers(device: &Device) -> Result<Vec<(String, Matrix)>, ModelError> {
    let device = device.clone().autodiff();
    let config = Config {
        vocab_size: 1,
        hidden_size: WIDTH,
        num_hidden_layers: 1,
        num_attention_heads: 2,
        intermediate_size: 2 * WIDTH,
        max_position_embeddings: 8,
        type_vocab_size: 1,
        layer_norm_eps: 1e-12,
    };
    let mut rng = Rng::new(0, "device check");
    let mut random = |[rows, columns]: [usize; 2]| Matrix::from_fn(rows, columns, |_, _| rng.within(0.5));
    let mut block = Block::load(&mut |_, shape| Ok(random(shape)), &config, 1, &device)?;
    for (_, parameter) in block.parameters() {
        *parameter = parameter.clone().require_grad();
    }
    let long = Pieces { ids: vec![0; 8], head: 1..3, tail: 5..7, cut: false };
    let short = Pieces { ids: vec![0; 5], head: 3..4, tail: 1..2, cut: false };
    let batch = Batch::new(&[&long, &short], random([13, WIDTH]), &device);

    let [vectors] = block.views(&batch, &mut Dropout::new(0.1, Rng::new(0, "device check masks")));
    let gradients = (vectors.clone() * upload(random([2, 2 * WIDTH]), &device)).sum().backward();
    let mut answers = vec![("the output".to_owned(), read(vectors).await?)];
    for (name, parameter) in block.parameters() {
        let gradient =
            parameter.grad(&gradients).ok_or_else(|| ModelError::Device(format!("{name} has no gradient")))?;
        answers.push((format!("the gradient of {name}"), read(gradient).await?));
    }
    Ok(answers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_or_nan_gradient_fails_the_check() {
        let expected = futures::executor::block_on(answers(&Device::flex())).unwrap();
        assert_eq!(compare(&expected, &expected), Ok(()));
        for error in [0.05, f32::NAN] {
            let mut found = expected.clone();
            found[1].1.row_mut(0)[0] += error;
            assert!(compare(&found, &expected).unwrap_err().contains("query.weight"));
        }
    }
}
