//! Any net's parameters: drawn afresh, read back to the host, and put on a device again.

use std::collections::BTreeMap;

use burn::tensor::Device;
use relscope_model::{
    Linear, ModelError,
    tensor::{read, upload},
};
use relscope_stats::{Matrix, Rng};

use crate::{LearnError, Trainable};

/// What the names of a baseline's or a classifier's own tensors begin with.
pub(crate) const HEAD: &str = "head.";

/// Parameters in host memory, under their checkpoint names and in PyTorch's layout.
pub type Parameters = BTreeMap<String, Matrix>;

/// Reads every parameter back from the device.
///
/// A step's loss can be finite while its gradient is not. So the values are checked here, or a checkpoint
/// that nothing can go on from would replace the last good one.
pub async fn save(net: &impl Trainable) -> Result<Parameters, LearnError> {
    let mut saved = Parameters::new();
    for (name, parameter) in net.clone().parameters() {
        let matrix = read(parameter.clone()).await?;
        if !matrix.is_finite() {
            return Err(LearnError::diverged("the weights are NaN or infinite", &parameter.device()));
        }
        saved.insert(name, if matrix.rows() > 1 { matrix.transposed() } else { matrix });
    }
    Ok(saved)
}

/// Gives every parameter the value that [`save`] read from a net of the same shape.
pub fn restore(net: &mut impl Trainable, saved: &Parameters) -> Result<(), ModelError> {
    for (name, parameter) in net.parameters() {
        let [rows, columns] = parameter.dims();
        let matrix = lookup(saved, &name, if rows > 1 { [columns, rows] } else { [rows, columns] })?;
        *parameter = upload(if rows > 1 { matrix.transposed() } else { matrix }, &parameter.device());
    }
    Ok(())
}

pub(crate) fn lookup(parameters: &Parameters, name: &str, expected: [usize; 2]) -> Result<Matrix, ModelError> {
    match parameters.get(name) {
        Some(matrix) if matrix.shape() == expected => Ok(matrix.clone()),
        Some(matrix) => Err(ModelError::Shape { name: name.into(), expected, found: matrix.shape().into() }),
        None => Err(ModelError::MissingTensor(name.into())),
    }
}

/// A layer that is drawn as PyTorch draws one.
pub(crate) fn fresh_linear([inputs, outputs]: [usize; 2], rng: &mut Rng, device: &Device) -> Linear {
    let bound = (inputs as f32).sqrt().recip();
    let mut draw = |rows, columns| Matrix::from_fn(rows, columns, |_, _| rng.uniform(bound));
    Linear { weight: upload(draw(outputs, inputs).transposed(), device), bias: upload(draw(1, outputs), device) }
}
