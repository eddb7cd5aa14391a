//! Tells whether a sentence supports a statement, with a model that was trained for natural language inference.

use std::collections::{BTreeMap, HashMap};

use burn::tensor::{Device, activation::softmax};
use relscope_weights::{CONFIG_FILE, EncoderFiles, ModelError, WeightsReader};
use serde::Deserialize;

use crate::{
    families::{Architecture, bert::Bert},
    family::EncoderFamily,
    frozen::FrozenLayers,
    loader::ParameterLoader,
    nn::Linear,
    tensor::{read, select_rows},
    tokenizer::Tokenizer,
};

/// A RoBERTa with a classifier of sequences, one of whose classes is entailment.
///
/// BERT's classifiers need the second segment embedding, which the encoders here do not load.
pub struct Entailment {
    tokenizer: Tokenizer,
    encoder: FrozenLayers,
    dense: Linear,
    output: Linear,
    /// The index of the class for entailment.
    class: usize,
}

/// The part of a `config.json` that names the classes.
#[derive(Deserialize)]
struct Classes {
    #[serde(default)]
    id2label: BTreeMap<usize, String>,
}

impl Entailment {
    /// Loads a checkpoint, and refuses one that has no class for entailment.
    pub fn load(files: EncoderFiles<'_>, device: &Device) -> Result<Self, ModelError> {
        let architecture = Architecture::new(Bert::from_json(files.config)?);
        let config = architecture.config();
        let Classes { id2label } =
            serde_json::from_slice(files.config).map_err(|error| ModelError::damaged(CONFIG_FILE, error))?;
        let Some(class) = id2label.values().position(|label| label.eq_ignore_ascii_case("entailment")) else {
            return Err(ModelError::Unsupported("id2label, which has no class \"entailment\",".to_owned()));
        };
        let reader = WeightsReader::new(files.weights)?;
        let mut source = |name: &str, shape| reader.matrix(name, shape);
        let width = config.hidden_size;
        let mut loader = ParameterLoader::new(&mut source, device);
        let dense = Linear::load(&mut loader, "classifier.dense", [width, width])?;
        let output = Linear::load(&mut loader, "classifier.out_proj", [width, id2label.len()])?;
        let encoder = FrozenLayers::load(&mut source, &architecture, config.num_hidden_layers, device)?;
        Ok(Self { tokenizer: Tokenizer::new(files.tokenizer, config)?, encoder, dense, output, class })
    }

    /// For each premise and hypothesis, the probability that the first entails the second. It is 0 if the two are too
    /// long for the model.
    pub async fn of(&self, claims: &[[String; 2]]) -> Result<Vec<f32>, ModelError> {
        let encode = |[premise, hypothesis]: &[String; 2]| self.tokenizer.encode_both(premise, hypothesis);
        let inputs: Vec<Option<Vec<u32>>> = claims.iter().map(encode).collect::<Result<_, _>>()?;
        let mut entailed = HashMap::<&[u32], f32>::new();
        for chunk in self.encoder.chunks(inputs.iter().flatten().map(Vec::as_slice).collect()) {
            let starts: Vec<usize> =
                chunk.iter().scan(0, |next, ids| Some(std::mem::replace(next, *next + ids.len()))).collect();
            let first_pieces = select_rows(self.encoder.forward(&chunk), &starts);
            let probabilities = read(softmax(self.output.forward(self.dense.forward(first_pieces).tanh()), 1)).await?;
            if !probabilities.is_finite() {
                return Err(ModelError::NotFinite);
            }
            entailed.extend(chunk.into_iter().zip(probabilities.iter().map(|row| row[self.class])));
        }
        Ok(inputs.iter().map(|ids| ids.as_ref().map_or(0.0, |ids| entailed[ids.as_slice()])).collect())
    }
}
