//! BERT's layers. Tensors have the names that `transformers` gives them.

mod block;
mod layers;
mod prefix;
mod top;

pub(crate) use block::Block;
pub use layers::Linear;
pub use prefix::FrozenLayers;
use relscope_stats::Matrix;
pub use top::TrainableLayers;

use crate::ModelError;

/// Supplies a tensor by its name and its shape in PyTorch's layout.
pub type TensorSource<'a> = dyn FnMut(&str, [usize; 2]) -> Result<Matrix, ModelError> + 'a;
