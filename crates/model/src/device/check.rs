//! The known-answer check: two blocks, forward and backward, on the GPU and on the CPU.

use burn::tensor::{Device, Tensor};
use relscope_stats::{Matrix, Rng};

use crate::{
    Batch, Dropout, ModelError, States,
    sample::Sample,
    tensor::{read, upload},
};

/// Relative to the largest value of a tensor, or to 1 if that is smaller.
const TOLERANCE: f32 = 2e-3;

/// Succeeds if `device` gives the CPU's output and gradients. The error says what differed.
pub async fn against_cpu(device: &Device) -> Result<(), String> {
    for sample in [Sample::small, Sample::large] {
        let found = answers(sample, device).await.map_err(|error| error.cause())?;
        let expected = answers(sample, &Device::flex()).await.map_err(|error| error.cause())?;
        compare(&found, &expected)?;
    }
    Ok(())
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

async fn answers(sample: fn(&Device) -> Sample, device: &Device) -> Result<Vec<(String, Matrix)>, ModelError> {
    let device = device.clone().autodiff();
    let Sample { config, mut block, pieces, store } = sample(&device);
    for (_, parameter) in block.parameters() {
        *parameter = parameter.clone().require_grad();
    }
    let batch = Batch::gather(&Vec::from_iter(&pieces), States::Stored(&store), &config, &device)?;

    let mut rng = Rng::new(0, "device check");
    let views: [Tensor<2>; 2] = block.views(&batch, &mut Dropout::new(0.1, rng.at(0)));
    let vectors = Tensor::cat(views.into(), 0);
    let weights = Matrix::from_fn(2 * pieces.len(), 2 * block.width(), |_, _| rng.within(0.5));
    let gradients = (vectors.clone() * upload(weights, &device)).sum().backward();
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
        let expected = futures::executor::block_on(answers(Sample::small, &Device::flex())).unwrap();
        assert_eq!(compare(&expected, &expected), Ok(()));
        for error in [0.05, f32::NAN] {
            let mut found = expected.clone();
            found[1].1.row_mut(0)[0] += error;
            assert!(compare(&found, &expected).unwrap_err().contains("query.weight"));
        }
    }
}
