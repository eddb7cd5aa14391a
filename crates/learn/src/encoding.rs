use std::collections::HashMap;

use relscope_model::{Batch, Block, Encoder, Pieces, Prefix, Store, device::Device, tensor::read};
use relscope_run::{Event, Phase};
use relscope_stats::Matrix;

use crate::{LearnError, Observer};

/// How many instances go through the trained block at once when nothing is learnt.
const CHUNK: usize = 128;

/// An encoder with the store of its frozen blocks' output.
pub struct Encoding<'a> {
    /// The encoder.
    pub encoder: &'a Encoder,
    /// A store that serves this encoder, layer and device only.
    pub store: &'a mut dyn Store,
}

impl Encoding<'_> {
    /// Runs the frozen blocks over whatever the store lacks. What was done is kept if it is stopped.
    pub async fn fill<'p>(
        &mut self,
        instances: impl IntoIterator<Item = &'p Pieces>,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let chunks = Prefix::missing(instances, self.store);
        let pieces = |chunk: &Vec<&[u32]>| chunk.iter().map(|ids| ids.len()).sum::<usize>();
        let total = chunks.iter().map(pieces).sum();
        let filling = async {
            let mut done = 0;
            for chunk in &chunks {
                observer.event(Event::Progress { phase: Phase::Encoding, done, total }).await?;
                self.encoder.prefix.fill(chunk, self.store).await?;
                done += pieces(chunk);
            }
            observer.event(Event::Progress { phase: Phase::Encoding, done, total }).await
        };
        let outcome = filling.await;
        self.store.flush()?;
        outcome
    }

    /// Packs stored instances for the trained block, on the encoder's device with or without autodiff.
    pub fn batch(&self, instances: &[&Pieces], device: &Device) -> Result<Batch, LearnError> {
        Ok(Batch::gather(instances, self.store, self.encoder.config.hidden_size, device)?)
    }

    /// The relation vector of each stored instance under `block`, without dropout: `[n, 2 × width]`.
    /// Progress is reported as labelling.
    pub async fn vectors(
        &self,
        block: &Block,
        instances: &[&Pieces],
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        // Equal instances are computed once, or rounding could part them.
        let mut firsts = HashMap::new();
        let first: Vec<usize> =
            (0..instances.len()).map(|index| *firsts.entry(instances[index]).or_insert(index)).collect();
        let mut order: Vec<usize> = (0..instances.len()).filter(|&index| first[index] == index).collect();
        let total = order.len();
        let mut vectors = Matrix::zeros(instances.len(), 2 * block.width());
        // Chunks of like length leave attention little padding.
        order.sort_by_key(|&index| instances[index].ids.len());
        for (number, chunk) in order.chunks(CHUNK).enumerate() {
            observer.event(Event::Progress { phase: Phase::Labelling, done: number * CHUNK, total }).await?;
            let members: Vec<&Pieces> = chunk.iter().map(|&index| instances[index]).collect();
            let found = read(block.vectors(&self.batch(&members, &self.encoder.device)?)).await?;
            for (&index, vector) in chunk.iter().zip(found.iter()) {
                vectors.row_mut(index).copy_from_slice(vector);
            }
        }
        observer.event(Event::Progress { phase: Phase::Labelling, done: total, total }).await?;
        Ok(vectors.select(&first))
    }
}
