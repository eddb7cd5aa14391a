//! The part of an encoder that is never trained, and so runs only once for each sentence.

use burn::tensor::{Device, Tensor};
use half::{f16, vec::HalfFloatVecExt};
use relscope_stats::Matrix;
use relscope_weights::ModelError;

use crate::{
    any_block::AnyBlock,
    backend,
    cache::ActivationCache,
    families::Architecture,
    family::Embeddings,
    loader::TensorSource,
    padding::{key_slots, padded_rows},
    tensor::{read, upload},
    tokenized::TokenizedInstance,
};

/// How many tokens go through the frozen blocks at once on the CPU: few enough for the processor's cache.
const CPU_CHUNK: usize = 2048;
/// How many tokens go through the frozen blocks at once on a GPU: few enough for WebGPU's least limit on a buffer.
const GPU_CHUNK: usize = 4096;

/// The embeddings and the blocks below the trained ones.
pub struct FrozenLayers {
    embeddings: Box<dyn Embeddings>,
    blocks: Vec<AnyBlock>,
    device: Device,
}

impl FrozenLayers {
    /// Loads the embeddings and the first `depth` blocks from `source`.
    pub(crate) fn load(
        source: &mut TensorSource<'_>,
        architecture: &Architecture,
        depth: usize,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let embeddings = architecture.load_embeddings(source, device)?;
        let blocks = (1..=depth).map(|layer| architecture.load_block(source, layer, device));
        Ok(Self { embeddings, blocks: blocks.collect::<Result<_, _>>()?, device: device.clone() })
    }

    /// The embedding of each word piece, `[vocabulary, width]`.
    pub fn words(&self) -> &Matrix {
        self.embeddings.words()
    }

    /// The distinct sentences of `instances` that `cache` lacks, in chunks for [`Self::fill`].
    pub fn missing<'a>(
        &self,
        instances: impl IntoIterator<Item = &'a TokenizedInstance>,
        cache: &mut dyn ActivationCache,
    ) -> Vec<Vec<&'a [u32]>> {
        let sentences = instances.into_iter().flat_map(TokenizedInstance::inputs).map(|input| input.ids.as_slice());
        self.chunks(sentences.filter(|ids| !cache.contains(ids)).collect())
    }

    /// Sorts the distinct `sentences` by length, and cuts them into chunks that go through a block at once.
    ///
    /// On the CPU a sentence's states do not depend on the rest of its chunk. On a GPU their rounding may, and a
    /// chunk holds only sentences that are padded to the same length.
    pub fn chunks<'a>(&self, mut sentences: Vec<&'a [u32]>) -> Vec<Vec<&'a [u32]>> {
        sentences.sort_unstable_by_key(|ids| (ids.len(), *ids));
        sentences.dedup();
        let on_cpu = backend::is_cpu(&self.device);
        let slots = |ids: &[u32]| if on_cpu { ids.len() } else { key_slots(ids.len()) };
        let mut chunks: Vec<Vec<&[u32]>> = Vec::new();
        let mut free_slots = 0;
        for ids in sentences {
            match chunks.last_mut() {
                Some(chunk) if slots(ids) <= free_slots && (on_cpu || slots(ids) == slots(chunk[0])) => chunk.push(ids),
                _ => {
                    chunks.push(vec![ids]);
                    free_slots = if on_cpu { CPU_CHUNK } else { GPU_CHUNK };
                }
            }
            free_slots = free_slots.saturating_sub(slots(ids));
        }
        chunks
    }

    /// Runs one chunk from [`Self::missing`], and puts each sentence's states into `cache`.
    pub async fn fill(&self, chunk: &[&[u32]], cache: &mut dyn ActivationCache) -> Result<(), ModelError> {
        let states = read(self.forward(chunk)).await?;
        let mut start = 0;
        for ids in chunk {
            let rounded = Vec::<f16>::from_f32_slice(&states.values()[start..][..ids.len() * states.columns()]);
            if !rounded.iter().all(|value| value.is_finite()) {
                return Err(ModelError::NotFinite);
            }
            start += rounded.len();
            cache.put(ids, rounded)?;
        }
        Ok(())
    }

    /// The packed states of the `sentences`. On a GPU, rows of padding follow them.
    pub fn forward(&self, sentences: &[&[u32]]) -> Tensor<2> {
        let lengths: Vec<usize> = sentences.iter().map(|ids| ids.len()).collect();
        let mut vectors = Matrix::zeros(padded_rows(lengths.iter().sum(), &self.device), self.words().columns());
        let tokens = sentences.iter().flat_map(|ids| ids.iter().enumerate());
        for (vector, (position, &id)) in vectors.iter_mut().zip(tokens) {
            self.embeddings.look_up(id, position, vector);
        }
        let mut states = self.embeddings.forward(upload(vectors, &self.device));
        for block in &self.blocks {
            states = block.forward(states, &lengths);
        }
        states
    }
}
