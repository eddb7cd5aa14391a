use std::ops::Range;

use relscope_config::ModelSettings;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::ModelError;

/// The name of the file that holds an encoder's configuration.
pub const CONFIG_FILE: &str = "config.json";

/// What DistilBERT calls BERT's keys.
const DISTILBERT_KEYS: [(&str, &str); 5] = [
    ("dim", "hidden_size"),
    ("n_layers", "num_hidden_layers"),
    ("n_heads", "num_attention_heads"),
    ("hidden_dim", "intermediate_size"),
    ("activation", "hidden_act"),
];

/// The part of a `config.json` that shapes the encoder.
///
/// BERT, DistilBERT, RoBERTa and XLM-R have the same blocks, and differ only in their embeddings.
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
    /// The width inside the feed-forward layer.
    pub intermediate_size: usize,
    /// The number of position embeddings.
    pub max_position_embeddings: usize,
    /// The position embedding of a sentence's first piece. RoBERTa and XLM-R count on from their padding id.
    #[serde(skip)]
    pub first_position: usize,
    /// The number of segment embeddings. Only the first is used, and DistilBERT has none.
    pub type_vocab_size: usize,
    /// LayerNorm's epsilon.
    #[serde(default = "bert_epsilon")]
    pub layer_norm_eps: f64,
}

fn bert_epsilon() -> f64 {
    1e-12
}

impl EncoderConfig {
    /// The configuration of a BERT with these sizes and no vocabulary yet, for a model with random weights.
    pub fn bert(blocks: usize, width: usize, heads: usize, inner_width: usize) -> Self {
        Self {
            vocab_size: 0,
            hidden_size: width,
            num_hidden_layers: blocks,
            num_attention_heads: heads,
            intermediate_size: inner_width,
            max_position_embeddings: 128,
            first_position: 0,
            type_vocab_size: 1,
            layer_norm_eps: bert_epsilon(),
        }
    }

    /// Reads a `config.json`, and refuses by name whatever would be computed wrongly.
    pub fn from_json(json: &[u8]) -> Result<Self, ModelError> {
        let damaged = |error| ModelError::damaged(CONFIG_FILE, error);
        let mut fields: Map<String, Value> = serde_json::from_slice(json).map_err(damaged)?;
        // The oldest BERT checkpoints name no type.
        let kind = fields.get("model_type").cloned().unwrap_or_else(|| "bert".into());
        let first_position = match kind.as_str() {
            Some("bert") => 0,
            Some("roberta" | "xlm-roberta") => {
                fields.get("pad_token_id").and_then(Value::as_u64).unwrap_or(1).saturating_add(1) as usize
            }
            Some("distilbert") => {
                for (own, common) in DISTILBERT_KEYS {
                    let value = fields.remove(own);
                    fields.extend(value.map(|value| (common.to_owned(), value)));
                }
                fields.insert("type_vocab_size".into(), 0.into());
                0
            }
            _ => return Err(ModelError::Unsupported(format!("model_type {kind}"))),
        };
        for (key, supported) in [
            ("hidden_act", Value::from("gelu")),
            ("position_embedding_type", "absolute".into()),
            ("is_decoder", false.into()),
        ] {
            if let Some(value) = fields.get(key).filter(|value| **value != supported) {
                return Err(ModelError::Unsupported(format!("{key} {value}")));
            }
        }
        let config = Self { first_position, ..Self::deserialize(fields).map_err(damaged)? };
        if config.hidden_size == 0
            || config.intermediate_size == 0
            || config.max_pieces() < 3
            || !config.hidden_size.is_multiple_of(config.num_attention_heads)
        {
            return Err(ModelError::damaged(CONFIG_FILE, "its sizes do not fit together"));
        }
        Ok(config)
    }

    /// The longest sentence, in pieces, the two special ones included.
    pub fn max_pieces(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position)
    }

    /// The blocks that `shape` trains, counted from 1. The last of them is read.
    pub fn trained(&self, shape: &ModelSettings) -> Result<Range<usize>, ModelError> {
        let blocks = self.num_hidden_layers;
        let layer = shape.layer_of(blocks);
        if (1..=blocks).contains(&layer) {
            Ok(layer + 1 - shape.trained_blocks.min(layer)..layer + 1)
        } else {
            Err(ModelError::NoSuchLayer { layer, blocks })
        }
    }
}
