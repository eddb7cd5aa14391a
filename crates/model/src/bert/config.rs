use serde::Deserialize;
use serde_json::Value;

use crate::ModelError;

const FILE: &str = "config.json";

/// The part of a `config.json` that shapes the encoder.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Config {
    /// The number of word pieces.
    pub vocab_size: usize,
    /// The width of a token's state.
    pub hidden_size: usize,
    /// The number of blocks.
    pub num_hidden_layers: usize,
    /// The number of attention heads.
    pub num_attention_heads: usize,
    /// The width inside the feed-forward layer.
    pub intermediate_size: usize,
    /// The longest sentence, in pieces.
    pub max_position_embeddings: usize,
    /// The number of segment embeddings. Only the first is used.
    pub type_vocab_size: usize,
    /// LayerNorm's epsilon.
    #[serde(default = "bert_epsilon")]
    pub layer_norm_eps: f64,
}

fn bert_epsilon() -> f64 {
    1e-12
}

impl Config {
    /// Reads a `config.json`, and refuses by name whatever would be computed wrongly.
    pub fn from_json(json: &[u8]) -> Result<Self, ModelError> {
        let damaged = |error| ModelError::damaged(FILE, error);
        let fields: Value = serde_json::from_slice(json).map_err(damaged)?;
        for (key, supported) in [
            ("model_type", Value::from("bert")),
            ("hidden_act", "gelu".into()),
            ("position_embedding_type", "absolute".into()),
            ("is_decoder", false.into()),
        ] {
            if let Some(value) = fields.get(key).filter(|value| **value != supported) {
                return Err(ModelError::Unsupported(format!("{key} {value}")));
            }
        }
        let config = Self::deserialize(fields).map_err(damaged)?;
        if config.hidden_size == 0
            || config.intermediate_size == 0
            || config.type_vocab_size == 0
            || !config.hidden_size.is_multiple_of(config.num_attention_heads)
        {
            return Err(ModelError::damaged(FILE, "its sizes do not fit together"));
        }
        Ok(config)
    }

    /// The block to train, counted from 1. The default lies two thirds of the way up: the
    /// paper's block 8 of BERT-base, and block 4 of MiniLM.
    pub fn layer(&self, asked: Option<usize>) -> Result<usize, ModelError> {
        let blocks = self.num_hidden_layers;
        let layer = asked.unwrap_or((2 * blocks).div_ceil(3));
        if (1..=blocks).contains(&layer) { Ok(layer) } else { Err(ModelError::NoSuchLayer { layer, blocks }) }
    }
}
