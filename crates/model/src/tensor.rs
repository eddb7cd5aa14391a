//! Moves values between host memory and a device.

use burn::tensor::{Device, Int, Tensor, TensorData};
use relscope_stats::Matrix;

use crate::{ModelError, device};

/// Puts a matrix on a device.
pub fn upload(matrix: Matrix, device: &Device) -> Tensor<2> {
    let shape = matrix.shape();
    Tensor::from_data(TensorData::new(matrix.into_values(), shape), device)
}

/// These rows of a tensor.
pub fn rows(tensor: Tensor<2>, rows: &[usize]) -> Tensor<2> {
    pick(tensor, rows.iter().copied(), rows.len())
}

/// These rows of a tensor, and then its first one again until there are `count`.
pub(crate) fn pick(tensor: Tensor<2>, rows: impl IntoIterator<Item = usize>, count: usize) -> Tensor<2> {
    let rows = rows.into_iter().chain(std::iter::repeat(0)).take(count).map(|row| row as i32);
    let rows = Tensor::<1, Int>::from_data(TensorData::new(rows.collect(), [count]), &tensor.device());
    tensor.select(0, rows)
}

/// Reads a tensor back without blocking, which a browser forbids. All reading goes through here,
/// so that values are never used after the GPU has reported a fault.
pub async fn read(tensor: Tensor<2>) -> Result<Matrix, ModelError> {
    let [rows, columns] = tensor.dims();
    // A GPU that failed its check must not take down the CPU that the run fell back to.
    let on_gpu = !device::is_cpu(&tensor.device());
    let data = tensor.into_data_async().await;
    // A fault that was reported comes first, since a failed read only follows from it.
    if let Some(fault) = device::fault().filter(|_| on_gpu) {
        return Err(ModelError::Device(fault));
    }
    let data = data.map_err(|error| ModelError::Device(error.to_string()))?;
    let values = data.try_into_vec::<f32>().map_err(|error| ModelError::Device(error.to_string()))?;
    Ok(Matrix::new(rows, columns, values))
}
