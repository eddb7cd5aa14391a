//! Moves values between host memory and a device.

use burn::{
    module::Param,
    tensor::{Device, Int, Tensor, TensorData},
};
use relscope_stats::Matrix;
use relscope_weights::ModelError;

use crate::backend;

/// Puts a matrix on a device.
pub fn upload(matrix: Matrix, device: &Device) -> Tensor<2> {
    let shape = matrix.shape();
    Tensor::from_data(TensorData::new(matrix.into_values(), shape), device)
}

/// Puts a matrix on a device as a parameter that can be trained.
pub fn upload_parameter(matrix: Matrix, device: &Device) -> Param<Tensor<2>> {
    Param::from_tensor(upload(matrix, device))
}

/// Selects these `rows` of a tensor, in the order given.
pub fn select_rows(tensor: Tensor<2>, rows: &[usize]) -> Tensor<2> {
    select_padded(tensor, rows.iter().copied(), rows.len())
}

/// Selects these `rows` of a tensor, and pads the result to `count` rows with copies of the tensor's first row.
pub(crate) fn select_padded(tensor: Tensor<2>, rows: impl IntoIterator<Item = usize>, count: usize) -> Tensor<2> {
    let rows = rows.into_iter().chain(std::iter::repeat(0)).take(count).map(|row| row as i32);
    let rows = Tensor::<1, Int>::from_data(TensorData::new(rows.collect(), [count]), &tensor.device());
    tensor.select(0, rows)
}

/// Reads a tensor back asynchronously, since a browser forbids blocking. All reading goes through here,
/// so that values are never used after the GPU has reported a fault.
pub async fn read(tensor: Tensor<2>) -> Result<Matrix, ModelError> {
    let [rows, columns] = tensor.dims();
    // A GPU that failed its check must not take down the CPU that the run fell back to.
    let on_gpu = !backend::is_cpu(&tensor.device());
    let data = tensor.into_data_async().await;
    // A fault that was reported comes first, since a failed read only follows from it.
    if on_gpu && let Some(fault) = backend::fault() {
        return Err(ModelError::Device(fault));
    }
    let data = data.map_err(|error| ModelError::Device(error.to_string()))?;
    let values = data.try_into_vec::<f32>().map_err(|error| ModelError::Device(error.to_string()))?;
    Ok(Matrix::new(rows, columns, values))
}
