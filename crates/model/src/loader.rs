//! Turns a checkpoint's tensors into parameters on a device.

use std::collections::HashMap;

use burn::{
    module::{Param, ParamId},
    tensor::{Device, Tensor},
};
use relscope_stats::Matrix;
use relscope_weights::ModelError;

use crate::tensor::upload_parameter;

/// Supplies a tensor, given its name and its shape in PyTorch's layout. A vector is a matrix of one row.
pub type TensorSource<'a> = dyn FnMut(&str, [usize; 2]) -> Result<Matrix, ModelError> + 'a;

/// Loads parameters by name, and remembers the names so that trained parameters are saved under them.
pub struct ParameterLoader<'a> {
    source: &'a mut TensorSource<'a>,
    device: Device,
    names: HashMap<ParamId, String>,
}

impl<'a> ParameterLoader<'a> {
    /// A loader that takes tensors from `source` and puts them on `device`.
    pub fn new<'s: 'a>(source: &'a mut TensorSource<'s>, device: &Device) -> Self {
        Self { source, device: device.clone(), names: HashMap::new() }
    }

    /// The weight of a dense layer, `[inputs, outputs]`. The checkpoint holds its transpose, as PyTorch does.
    pub fn weight(&mut self, name: &str, [inputs, outputs]: [usize; 2]) -> Result<Param<Tensor<2>>, ModelError> {
        let values = (self.source)(name, [outputs, inputs])?;
        Ok(self.register(name, values.transposed()))
    }

    /// A bias or a norm's scale, as a matrix of one row: `[1, length]`.
    pub fn vector(&mut self, name: &str, length: usize) -> Result<Param<Tensor<2>>, ModelError> {
        let values = (self.source)(name, [1, length])?;
        Ok(self.register(name, values))
    }

    /// A table of embeddings, `[entries, width]`, which stays in host memory and is not trained.
    pub fn table(&mut self, name: &str, shape: [usize; 2]) -> Result<Matrix, ModelError> {
        (self.source)(name, shape)
    }

    /// The checkpoint's name for each parameter that was loaded.
    pub(crate) fn into_names(self) -> HashMap<ParamId, String> {
        self.names
    }

    fn register(&mut self, name: &str, values: Matrix) -> Param<Tensor<2>> {
        let parameter = upload_parameter(values, &self.device);
        self.names.insert(parameter.id, name.to_owned());
        parameter
    }
}
