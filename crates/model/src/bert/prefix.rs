use burn::tensor::{Device, Tensor};
use half::{f16, vec::HalfFloatVecExt};
use relscope_stats::Matrix;

use super::{Block, Config, Source, layers::Norm};
use crate::{
    ModelError, Pieces, Store,
    tensor::{read, upload},
};

/// About how many tokens go through the frozen blocks at once.
const CHUNK_TOKENS: usize = 1024;

/// The frozen part of an encoder: the embeddings and the blocks below the trained one.
pub struct Prefix {
    // The tables stay in host memory: BERT's word table alone is near WebGPU's limit for a buffer.
    words: Matrix,
    positions: Matrix,
    segments: Matrix,
    norm: Norm,
    blocks: Vec<Block>,
    device: Device,
}

impl Prefix {
    /// Takes the embeddings and the first `depth` blocks from `source`.
    pub(crate) fn load(
        source: &mut Source<'_>,
        config: &Config,
        depth: usize,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let mut table =
            |name, rows| source(&format!("embeddings.{name}_embeddings.weight"), [rows, config.hidden_size]);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", config.type_vocab_size)?,
            norm: Norm::load(source, "embeddings.LayerNorm", config, device)?,
            blocks: (1..=depth).map(|layer| Block::load(source, config, layer, device)).collect::<Result<_, _>>()?,
            device: device.clone(),
        })
    }

    /// The distinct sentences of `instances` that `store` lacks, in chunks for [`Self::fill`].
    ///
    /// A chunk's sentences have one length. So nothing is padded or masked, and a sentence's
    /// states do not depend on which others happened to be missing.
    pub fn missing<'a>(instances: impl IntoIterator<Item = &'a Pieces>, store: &mut dyn Store) -> Vec<Vec<&'a [u32]>> {
        let mut sentences: Vec<&[u32]> =
            instances.into_iter().map(|pieces| pieces.ids.as_slice()).filter(|ids| !store.contains(ids)).collect();
        sentences.sort_unstable_by_key(|ids| (ids.len(), *ids));
        sentences.dedup();
        let by_length = sentences.chunk_by(|a, b| a.len() == b.len());
        by_length.flat_map(|same| same.chunks(CHUNK_TOKENS.div_ceil(same[0].len()))).map(<[_]>::to_vec).collect()
    }

    /// Runs one chunk from [`Self::missing`] and stores its states.
    pub async fn fill(&self, chunk: &[&[u32]], store: &mut dyn Store) -> Result<(), ModelError> {
        let states = read(self.forward(chunk)).await?;
        for (ids, states) in chunk.iter().zip(states.values().chunks(states.values().len() / chunk.len())) {
            let rounded = Vec::<f16>::from_f32_slice(states);
            if !rounded.iter().all(|value| value.is_finite()) {
                return Err(ModelError::NotFinite);
            }
            store.put(ids, rounded)?;
        }
        Ok(())
    }

    /// The states of sentences of one length, `[tokens, width]`.
    fn forward(&self, sentences: &[&[u32]]) -> Tensor<2> {
        let length = sentences[0].len();
        let mut embedded = self.words.select(&sentences.concat().into_iter().map(|id| id as usize).collect::<Vec<_>>());
        for (token, row) in embedded.iter_mut().enumerate() {
            for ((value, segment), position) in
                row.iter_mut().zip(self.segments.row(0)).zip(self.positions.row(token % length))
            {
                *value += segment + position;
            }
        }
        let states = self.norm.forward(upload(embedded, &self.device));
        self.blocks.iter().fold(states, |states, block| block.forward(states, sentences.len()))
    }
}
