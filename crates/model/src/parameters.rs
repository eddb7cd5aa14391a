//! Lists the parameters of any Burn module by name.
//!
//! Burn's own records read tensors back synchronously, which panics in a browser. This list only holds tensors, so
//! the caller can [`read`](crate::tensor::read) them asynchronously.

use std::any::Any;

use burn::{
    module::{Module, ModuleVisitor, Param, ParamId},
    tensor::Tensor,
};

/// How the names of the trained blocks' tensors begin in relscope's weights files and checkpoints.
pub const BLOCK_PREFIX: &str = "encoder.";

/// The container type with which a block tells a visitor that a name is complete, wherever the block is nested.
pub(crate) const FULL_NAME: &str = "FullName";

/// One parameter of a module.
#[derive(Clone, Debug)]
pub struct NamedParameter {
    /// The path of fields that leads to the parameter, such as `classifier.weight`. A parameter of an encoder's block
    /// has its [stored name](stored_block_name) instead.
    pub name: String,
    /// The key under which Burn keeps the parameter's gradient.
    pub id: ParamId,
    /// The parameter's value, [as a matrix](as_matrix).
    pub tensor: Tensor<2>,
}

/// The parameters of `module`, in the order of its fields.
pub fn list(module: &impl Module) -> Vec<NamedParameter> {
    let mut collector = Collector::default();
    module.visit(&mut collector);
    collector.parameters
}

/// The name in relscope's own files of a block's tensor that has this `name` in the encoder's checkpoint.
/// It begins with [`BLOCK_PREFIX`], as BERT's names already do.
pub fn stored_block_name(name: &str) -> String {
    if name.starts_with(BLOCK_PREFIX) { name.to_owned() } else { format!("{BLOCK_PREFIX}{name}") }
}

/// A tensor of any rank as a matrix with the same last dimension. A vector becomes one row.
pub fn as_matrix<const D: usize>(tensor: Tensor<D>) -> Tensor<2> {
    // Reshaping a matrix would add a node to the autodiff graph, and a parameter would no longer be a leaf.
    if let Some(matrix) = (&tensor as &dyn Any).downcast_ref::<Tensor<2>>() {
        return matrix.clone();
    }
    let dims = tensor.dims();
    tensor.reshape([dims[..D - 1].iter().product(), dims[D - 1]])
}

#[derive(Default)]
struct Collector {
    /// The full name of each module that has been entered and not yet left.
    open_modules: Vec<String>,
    parameters: Vec<NamedParameter>,
}

impl ModuleVisitor for Collector {
    fn enter_module(&mut self, name: &str, container_type: &str) {
        let full_name = match self.open_modules.last() {
            Some(parent) if container_type != FULL_NAME => format!("{parent}.{name}"),
            _ => name.to_owned(),
        };
        self.open_modules.push(full_name);
    }

    fn exit_module(&mut self, _name: &str, _container_type: &str) {
        self.open_modules.pop();
    }

    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let name = self.open_modules.last().cloned().unwrap_or_default();
        self.parameters.push(NamedParameter { name, id: parameter.id, tensor: as_matrix(parameter.val()) });
    }
}
