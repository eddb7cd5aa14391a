//! An encoder's files in host memory: its configuration, and its weights as named matrices.
//!
//! This is the part of the model that needs no Burn. It is a crate of its own so that the playground's model can be
//! packed long before Burn is built.

mod config;
mod error;
mod file;
mod packing;

pub use config::{CONFIG_FILE, EncoderConfig, model_type};
pub use error::ModelError;
pub use file::{Precision, WeightsReader, WeightsWriter, rounded_to_half};
pub use packing::{EncoderFiles, block_prefix};
