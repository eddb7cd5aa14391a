//! Moves values between host memory and a device.

use burn::tensor::{Device, Int, Tensor, TensorData};
use relscope_stats::Matrix;

use crate::{ModelError, device};

/// Puts a matrix on a device.
pub fn upload(matrix: Matrix, device: &Device) -> Tensor<2> {
    let shape = matrix.shape();
    Tensor::from_data(TensorData::new(matrix.into_values(), shape), device)
}

/// Puts row numbers on a device.
pub fn indices(rows: impl IntoIterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = rows.into_iter().map(|row| row as i32).collect();
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Reads a tensor back without blocking, which a browser forbids. All reading goes through here,
/// so that values are never used after the GPU has reported a fault.
pub async fn read(tensor: Tensor<2>) -> Result<Matrix, ModelError> {
    let [rows, columns] = tensor.dims();
    // A GPU that failed its check must not take down the CPU that the run fell back to.
    let on_gpu = tensor.device().without_autodiff() != Device::flex();
    let data = tensor.into_data_async().await.map_err(|error| ModelError::Device(error.to_string()))?;
    let values = data.try_into_vec::<f32>().map_err(|error| ModelError::Device(error.to_string()))?;
    match device::fault().filter(|_| on_gpu) {
        Some(fault) => Err(ModelError::Device(fault)),
        None => Ok(Matrix::new(rows, columns, values)),
    }
}
