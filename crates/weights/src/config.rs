//! The part of a `config.json` that every family of encoders has.

use std::ops::Range;

use relscope_config::ModelSettings;
use serde::Deserialize;

use crate::ModelError;

/// The name of the file that holds an encoder's configuration.
pub const CONFIG_FILE: &str = "config.json";

/// The sizes of an encoder of any family.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct EncoderConfig {
    /// The number of word pieces.
    pub vocab_size: usize,
    /// The width of a token's state.
    pub hidden_size: usize,
    /// The number of blocks.
    pub num_hidden_layers: usize,
    /// The number of attention heads.
    pub num_attention_heads: usize,
    /// The width inside the feed-forward sublayer.
    pub intermediate_size: usize,
    /// The most pieces that a sentence may have, the two special ones included.
    #[serde(rename = "max_position_embeddings")]
    pub max_pieces: usize,
}

impl EncoderConfig {
    /// Reads the sizes from a `config.json` that has them under the usual keys of `transformers`.
    /// It does not check that the model's family is supported.
    pub fn from_json(json: &[u8]) -> Result<Self, ModelError> {
        serde_json::from_slice::<Self>(json).map_err(|error| ModelError::damaged(CONFIG_FILE, error))?.checked()
    }

    /// Refuses sizes that no encoder can have.
    pub fn checked(self) -> Result<Self, ModelError> {
        if self.hidden_size == 0
            || self.intermediate_size == 0
            || self.max_pieces < 3
            || !self.hidden_size.is_multiple_of(self.num_attention_heads)
        {
            return Err(ModelError::damaged(CONFIG_FILE, "its sizes do not fit together"));
        }
        Ok(self)
    }

    /// The blocks that `settings` train, counted from 1. The relation vectors are pooled from the last of them.
    pub fn trained(&self, settings: &ModelSettings) -> Result<Range<usize>, ModelError> {
        let blocks = self.num_hidden_layers;
        let layer = settings.layer_of(blocks);
        if !(1..=blocks).contains(&layer) {
            return Err(ModelError::NoSuchLayer { layer, blocks });
        }
        Ok(layer + 1 - settings.trained_blocks.min(layer)..layer + 1)
    }
}

/// Reads the `model_type` of a `config.json`. The oldest BERT checkpoints name none, so the default is `bert`.
pub fn model_type(json: &[u8]) -> Result<String, ModelError> {
    let fields: serde_json::Map<String, serde_json::Value> =
        serde_json::from_slice(json).map_err(|error| ModelError::damaged(CONFIG_FILE, error))?;
    match fields.get("model_type") {
        None => Ok("bert".into()),
        Some(serde_json::Value::String(name)) => Ok(name.clone()),
        Some(other) => Err(ModelError::Unsupported(format!("model_type {other}"))),
    }
}
