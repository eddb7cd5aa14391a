use std::ops::Range;

use burn::tensor::Device;
use half::f16;
use relscope_config::{ModelSettings, Pooling, sha256};
use relscope_stats::{Matrix, Rng};

use crate::{
    EncoderConfig, EncoderFiles, FrozenLayers, ModelError, TensorSource, Tokenizer, TrainableLayers, WeightsReader,
    tensor::read, word_piece_tokenizer,
};

/// A checkpoint cut at its trained blocks. Those above them are never read.
pub struct Encoder {
    /// Its sizes.
    pub config: EncoderConfig,
    /// What it was loaded for.
    pub settings: ModelSettings,
    /// The block that is read, counted from 1.
    pub layer: usize,
    /// The trained blocks, of which that is the last.
    pub trained: Range<usize>,
    /// Its tokeniser.
    pub tokenizer: Tokenizer,
    /// Everything below the trained block.
    pub frozen: FrozenLayers,
    /// Tells whether a pre-trained block belongs on this prefix. It is a hash of the prefix's biases,
    /// norms and position embeddings in 16 bits: a packed or renamed copy keeps it, a fine-tuned one does not.
    /// Markers, a prompt and max pooling each change it too.
    pub lineage: String,
    /// The absolute path of its folder, which whoever loads it from one fills in. Trained weights keep it.
    pub path: Option<String>,
    /// Where its tensors are.
    pub device: Device,
}

impl Encoder {
    /// Loads everything below the blocks that `shape` trains.
    pub fn load(files: EncoderFiles<'_>, shape: ModelSettings, device: &Device) -> Result<Self, ModelError> {
        let config = EncoderConfig::from_json(files.config)?;
        let reader = WeightsReader::new(files.weights)?;
        Self::from_source(config, files.tokenizer, &mut |name, shape| reader.matrix(name, shape), shape, device)
    }

    /// An encoder of this `width` that knows only these lower-case `words`, and its trained block. It has one frozen
    /// block, and random weights that are the same on every device. It is for timing a device without a download.
    pub fn random<'a>(
        words: impl IntoIterator<Item = &'a str>,
        width: usize,
        device: &Device,
    ) -> Result<(Self, TrainableLayers), ModelError> {
        let vocabulary: Vec<&str> = ["[UNK]", "[CLS]", "[SEP]"].into_iter().chain(words).collect();
        let tokenizer = word_piece_tokenizer(vocabulary.join("\n").as_bytes(), b"{}")?;
        let config =
            EncoderConfig { vocab_size: vocabulary.len(), ..EncoderConfig::bert(2, width, width / 32, 4 * width) };
        let mut rng = Rng::new(0, "random encoder");
        let mut source = |name: &str, [rows, columns]: [usize; 2]| {
            let middle = if name.ends_with("LayerNorm.weight") { 1.0 } else { 0.0 };
            Ok(Matrix::from_fn(rows, columns, |_, _| middle + rng.uniform(0.05)))
        };
        let encoder = Self::from_source(config, &tokenizer, &mut source, ModelSettings::at(Some(2)), device)?;
        let block = encoder.layers_from(&mut source)?;
        Ok((encoder, block))
    }

    fn from_source(
        config: EncoderConfig,
        tokenizer: &[u8],
        weights: &mut TensorSource<'_>,
        shape: ModelSettings,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let trained = config.trained(&shape)?;
        let tokenizer = Tokenizer::new(tokenizer, &config)?.shaped(&shape)?;
        let mut traits = Vec::new();
        let mut source = |name: &str, shape| {
            let matrix = weights(name, shape)?;
            if matrix.rows() == 1 || name.contains("position") {
                traits.push((
                    name.to_owned(),
                    Vec::from_iter(matrix.values().iter().flat_map(|&value| f16::from_f32(value).to_le_bytes())),
                ));
            }
            Ok(matrix)
        };
        let prefix = FrozenLayers::load(&mut source, &config, trained.start - 1, device)?;
        traits.sort();
        if shape.markers || shape.active_prompt().is_some() || shape.pooling != Pooling::Mean {
            let reading = serde_json::json!([shape.markers, shape.active_prompt(), shape.pooling]);
            traits.push((String::new(), reading.to_string().into_bytes()));
        }
        let lineage = sha256(traits.iter().map(|(_, bytes)| bytes));
        Ok(Self {
            config,
            settings: shape,
            layer: trained.end - 1,
            trained,
            tokenizer,
            frozen: prefix,
            lineage,
            path: None,
            device: device.clone(),
        })
    }

    /// A hash of what the frozen blocks make of a fixed sentence. It changes with the code or the driver that
    /// computes them, which neither the encoder's files nor the device's name show.
    pub async fn fingerprint(&self) -> Result<String, ModelError> {
        let ids: Vec<u32> = (0..self.config.vocab_size.min(self.config.max_pieces()).min(16) as u32).collect();
        let states = read(self.frozen.forward(&[&ids])).await?;
        Ok(sha256(states.values().iter().map(|&value| f16::from_f32(value).to_le_bytes())))
    }

    /// The length of a relation vector.
    pub fn vector_size(&self) -> usize {
        self.settings.parts() * self.config.hidden_size
    }

    /// Loads the trained blocks from the checkpoint's weights, or from a file that relscope wrote.
    pub fn load_layers(&self, weights: &WeightsReader<'_>) -> Result<TrainableLayers, ModelError> {
        self.layers_from(&mut |name, shape| weights.matrix(name, shape))
    }

    /// Loads the trained blocks from any source of tensors.
    pub fn layers_from(&self, source: &mut TensorSource<'_>) -> Result<TrainableLayers, ModelError> {
        TrainableLayers::load(source, &self.config, self.trained.clone(), self.settings.pooling, &self.device)
    }
}
