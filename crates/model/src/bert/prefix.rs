use burn::tensor::{Device, Tensor};
use half::{f16, vec::HalfFloatVecExt};
use relscope_stats::Matrix;

use super::{Block, TensorSource, layers::Norm};
use crate::{
    ActivationCache, EncoderConfig, ModelError, TokenizedInstance, device, shapes,
    tensor::{read, upload},
};

/// How many tokens go through the frozen blocks at once: few enough for a CPU's cache, and on a
/// GPU few enough for WebGPU's least limit on a buffer.
const CPU_CHUNK: usize = 2048;
const GPU_CHUNK: usize = 4096;

/// The frozen part of an encoder: the embeddings and the blocks below the trained one.
pub struct FrozenLayers {
    // The tables stay in host memory: BERT's word table alone is near WebGPU's limit for a buffer.
    words: Matrix,
    positions: Matrix,
    first_position: usize,
    /// The first segment's embedding, or zeros.
    segment: Vec<f32>,
    norm: Norm,
    blocks: Vec<Block>,
    device: Device,
}

impl FrozenLayers {
    /// Takes the embeddings and the first `depth` blocks from `source`.
    pub(crate) fn load(
        source: &mut TensorSource<'_>,
        config: &EncoderConfig,
        depth: usize,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let mut table =
            |name, rows| source(&format!("embeddings.{name}_embeddings.weight"), [rows, config.hidden_size]);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            first_position: config.first_position,
            segment: match config.type_vocab_size {
                0 => vec![0.0; config.hidden_size],
                rows => table("token_type", rows)?.row(0).to_vec(),
            },
            norm: Norm::load(source, "embeddings.LayerNorm", config, device)?,
            blocks: (1..=depth).map(|layer| Block::load(source, config, layer, device)).collect::<Result<_, _>>()?,
            device: device.clone(),
        })
    }

    /// The table of word pieces, `[vocabulary, width]`.
    pub fn words(&self) -> &Matrix {
        &self.words
    }

    /// The distinct sentences of `instances` that `store` lacks, in chunks for [`Self::fill`].
    pub fn missing<'a>(
        &self,
        instances: impl IntoIterator<Item = &'a TokenizedInstance>,
        store: &mut dyn ActivationCache,
    ) -> Vec<Vec<&'a [u32]>> {
        self.chunks(
            instances.into_iter().map(|pieces| pieces.ids.as_slice()).filter(|ids| !store.contains(ids)).collect(),
        )
    }

    /// The distinct `sentences`, in chunks that go through a block at once.
    ///
    /// On the CPU a sentence's states do not depend on the rest of its chunk. On a GPU their
    /// rounding may, and a chunk holds only sentences that are padded to one length.
    pub fn chunks<'a>(&self, mut sentences: Vec<&'a [u32]>) -> Vec<Vec<&'a [u32]>> {
        sentences.sort_unstable_by_key(|ids| (ids.len(), *ids));
        sentences.dedup();
        let on_cpu = device::is_cpu(&self.device);
        let slots = |ids: &[u32]| if on_cpu { ids.len() } else { shapes::key_slots(ids.len()) };
        let (mut chunks, mut room) = (Vec::<Vec<&[u32]>>::new(), 0);
        for ids in sentences {
            match chunks.last_mut().filter(|chunk| slots(ids) <= room && (on_cpu || slots(ids) == slots(chunk[0]))) {
                Some(chunk) => chunk.push(ids),
                None => {
                    chunks.push(vec![ids]);
                    room = if on_cpu { CPU_CHUNK } else { GPU_CHUNK };
                }
            }
            room = room.saturating_sub(slots(ids));
        }
        chunks
    }

    /// Runs one chunk from [`Self::missing`] and stores its states.
    pub async fn fill(&self, chunk: &[&[u32]], store: &mut dyn ActivationCache) -> Result<(), ModelError> {
        let (states, mut start) = (read(self.forward(chunk)).await?, 0);
        for ids in chunk {
            let rounded = Vec::<f16>::from_f32_slice(&states.values()[start..][..ids.len() * states.columns()]);
            if !rounded.iter().all(|value| value.is_finite()) {
                return Err(ModelError::NotFinite);
            }
            start += rounded.len();
            store.put(ids, rounded)?;
        }
        Ok(())
    }

    /// The sentences' states end to end, in as many rows as [`shapes::rows`] says.
    pub(crate) fn forward(&self, sentences: &[&[u32]]) -> Tensor<2> {
        let lengths: Vec<usize> = sentences.iter().map(|ids| ids.len()).collect();
        let mut embedded = Matrix::zeros(shapes::rows(lengths.iter().sum(), &self.device), self.words.columns());
        for (row, (position, &id)) in embedded.iter_mut().zip(sentences.iter().flat_map(|ids| ids.iter().enumerate())) {
            let position = self.positions.row(self.first_position + position);
            let terms = self.words.row(id as usize).iter().zip(&self.segment).zip(position);
            row.iter_mut()
                .zip(terms)
                .for_each(|(value, ((word, segment), position))| *value = word + segment + position);
        }
        let states = self.norm.forward(upload(embedded, &self.device));
        self.blocks.iter().fold(states, |states, block| block.forward(states, &lengths))
    }
}
