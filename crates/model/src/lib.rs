//! A BERT-family encoder in Burn, cut for training its top.
//!
//! 1. A [`Tokenizer`] turns an instance into [`TokenizedInstance`].
//! 2. The [`FrozenLayers`] (the embeddings and the frozen blocks) runs once for each sentence, and its
//!    output goes into a [`ActivationCache`].
//! 3. A [`Batch`] packs stored states, and the trained [`TrainableLayers`] turns them into one vector for
//!    each instance, computing only the entity tokens' rows.
//!
//! [`Encoder::load`] reads all three from a checkpoint's bytes, onto a device from
//! [`device::select`]. A [`Tagger`] runs the same blocks to find entities.
//! Nothing here blocks on a GPU or touches a file system.

mod backend;
mod batch;
mod bert;
pub mod device;
mod dropout;
mod encoder;
mod layout;
mod legibility;
pub mod ops;
mod sample;
mod shapes;
mod states;
mod store;
mod tagger;
pub mod tensor;
mod tokenizer;
mod vocabulary;

pub use batch::Batch;
pub use bert::{FrozenLayers, Linear, TensorSource, TrainableLayers};
pub use dropout::Dropout;
pub use encoder::Encoder;
pub use layout::Arrangement;
pub use relscope_weights::{EncoderConfig, EncoderFiles, ModelError, Precision, WeightsReader, WeightsWriter};
pub use states::{DeviceCache, StateSource};
pub use store::{ActivationCache, MemoryCache};
pub use tagger::{Mention, Tagger};
pub use tokenizer::{TokenizedInstance, Tokenizer};
pub use vocabulary::word_piece_tokenizer;
