//! The prose model as a whole: frozen blocks, the trained network on them, and its file.

use burn::tensor::{Device, Tensor};
use relscope_config::ModelSettings;
use relscope_learn::{LearnError, Weights, parameters, weights};
use relscope_model::{Encoder, EncoderFiles, Precision, WeightsReader, WeightsWriter};
use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

use crate::{lexicon::LEXICON, network::Network, sentence::TokenizedSentence};

/// The network has this many of the encoder's blocks, above those of the start that it rests on.
const TRAINED_BLOCKS: usize = 2;

/// Finds mentions, and scores the pairs among them.
///
/// Its lower blocks are those of a start for discovery, so the two share most of their weights.
pub struct ProseModel {
    pub(crate) encoder: Encoder,
    pub(crate) network: Network,
}

/// What a weights file says of itself.
#[derive(PartialEq, Serialize, Deserialize)]
struct Metadata {
    version: u32,
    /// The names of the relations that it has classes for, in their order.
    relations: Vec<String>,
}

impl Metadata {
    fn current() -> Self {
        Self { version: 1, relations: LEXICON.relations().map(|(_, relation)| relation.name.clone()).collect() }
    }
}

impl ProseModel {
    /// A model that is yet to be trained, on the encoder in `files` with the blocks of a `start`.
    pub fn untrained(files: EncoderFiles<'_>, start: &Weights, device: &Device) -> Result<Self, LearnError> {
        Self::with_blocks(files, start, &WeightsReader::new(files.weights)?, device)
    }

    /// The model with the `trained` weights that [`Self::to_bytes`] wrote. Of the encoder in `files` it reads only what
    /// lies below the blocks of the `start`.
    pub fn load(files: EncoderFiles<'_>, start: &Weights, trained: &[u8], device: &Device) -> Result<Self, LearnError> {
        let reader = WeightsReader::sealed(trained)?;
        if weights::metadata::<Metadata>(&reader)? != Metadata::current() {
            return Err(LearnError::ForeignFile("it was trained on other relations than the lexicon has".into()));
        }
        let Self { encoder, network } = Self::with_blocks(files, start, &reader, device)?;
        Ok(Self { encoder, network: parameters::restore(network, &weights::parameters(&reader)?)? })
    }

    /// A model with new heads, whose upper blocks come from `blocks`.
    fn with_blocks(
        files: EncoderFiles<'_>,
        start: &Weights,
        blocks: &WeightsReader<'_>,
        device: &Device,
    ) -> Result<Self, LearnError> {
        let layer = start.about.layer + TRAINED_BLOCKS;
        let settings = ModelSettings { trained_blocks: TRAINED_BLOCKS, ..ModelSettings::at(Some(layer)) };
        let encoder = Encoder::load_under(files, &start.parameters, settings, device)?;
        let layers = encoder.load_layers(blocks)?;
        Ok(Self { network: Network::new(layers, &mut Rng::new(0, "prose heads"), device), encoder })
    }

    /// The frozen blocks' output for these `sentences`, of which there is at least one.
    pub(crate) fn frozen_states(&self, sentences: &[&TokenizedSentence]) -> Tensor<2> {
        self.encoder.frozen.forward(&sentences.iter().map(|sentence| sentence.ids.as_slice()).collect::<Vec<_>>())
    }

    /// The trained weights as a safetensors file, in 8 bits.
    pub async fn to_bytes(&self) -> Result<Vec<u8>, LearnError> {
        let mut writer = WeightsWriter::new(Precision::Byte);
        for (name, matrix) in parameters::save(&self.network).await? {
            writer.add(&name, &matrix);
        }
        Ok(writer.seal(weights::to_json(&Metadata::current())))
    }
}
