//! The known-answer check: two blocks, forward and backward, on the GPU and on the CPU.

use burn::tensor::{Device, Tensor};
use relscope_stats::{Matrix, Rng};

use crate::{
    Batch, Dropout, ModelError, StateSource, TrainableLayers,
    sample::Sample,
    tensor::{read, upload},
};

/// The [largest gap](Answers::largest_gap) that passes.
const TOLERANCE: f32 = 2e-3;

/// Succeeds if `device` gives the CPU's output and gradients. The error says what differed.
pub async fn against_cpu(device: &Device) -> Result<(), String> {
    for sample in [Sample::small, Sample::large] {
        let found = answers_on(sample, device).await.map_err(|error| error.cause())?;
        let expected = answers_on(sample, &Device::flex()).await.map_err(|error| error.cause())?;
        let (name, gap) = found.largest_gap(&expected);
        if gap > TOLERANCE {
            return Err(format!("{name} differs from the CPU's"));
        }
    }
    Ok(())
}

async fn answers_on(sample: fn(&Device) -> Sample, device: &Device) -> Result<Answers, ModelError> {
    let Sample { config, block, pieces, store } = sample(device);
    let batch =
        Batch::gather(&Vec::from_iter(&pieces), StateSource::Host(&store), &config, &device.clone().autodiff())?;
    Answers::of(block, &batch).await
}

/// A block's output and each of its gradients, under names for people.
#[derive(Clone)]
pub struct Answers(Vec<(String, Matrix)>);

impl Answers {
    /// Takes `block` forward and backward over two dropout views of `batch`, which is on the block's device with
    /// autodiff. The masks and the loss are the same on every device.
    pub async fn of(mut block: TrainableLayers, batch: &Batch) -> Result<Self, ModelError> {
        for (_, parameter) in block.parameters() {
            *parameter = Tensor::from_inner(parameter.clone()).require_grad();
        }
        let mut rng = Rng::new(0, "device check");
        let views: [Tensor<2>; 2] = block.views(batch, &mut Dropout::new(0.1, rng.fork(0)));
        let vectors = Tensor::cat(views.into(), 0);
        let [rows, columns] = vectors.dims();
        let weights = upload(Matrix::from_fn(rows, columns, |_, _| rng.uniform(0.5)), &vectors.device());
        let gradients = (vectors.clone() * weights).sum().backward();

        let mut answers = vec![("the output".to_owned(), read(vectors).await?)];
        for (name, parameter) in block.parameters() {
            let gradient =
                parameter.grad(&gradients).ok_or_else(|| ModelError::Device(format!("{name} has no gradient")))?;
            answers.push((format!("the gradient of {name}"), read(gradient).await?));
        }
        Ok(Self(answers))
    }

    /// The tensor that differs most from the `expected` one, and by how much. The gap is relative to that tensor's
    /// largest value, or to 1 if that is smaller. It is infinite for NaN.
    pub fn largest_gap(&self, expected: &Self) -> (String, f32) {
        let (mut worst, mut largest) = ("the output", 0.0);
        for ((name, found), (_, expected)) in self.0.iter().zip(&expected.0) {
            let scale = expected.values().iter().fold(1.0f32, |most, value| most.max(value.abs()));
            for (found, expected) in found.values().iter().zip(expected.values()) {
                let gap = (found - expected).abs() / scale;
                if gap.is_nan() {
                    return (name.clone(), f32::INFINITY);
                }
                if gap > largest {
                    (worst, largest) = (name.as_str(), gap);
                }
            }
        }
        (worst.into(), largest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_or_nan_gradient_fails_the_check() {
        let expected = futures::executor::block_on(answers_on(Sample::small, &Device::flex())).unwrap();
        assert_eq!(expected.largest_gap(&expected).1, 0.0);
        for error in [0.05, f32::NAN] {
            let mut found = expected.clone();
            found.0[1].1.row_mut(0)[0] += error;
            let (name, gap) = found.largest_gap(&expected);
            assert!(name.contains("query.weight") && gap > TOLERANCE, "{name}: {gap}");
        }
    }
}
