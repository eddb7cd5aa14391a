use std::ops::Range;

use burn::tensor::{Device, Tensor};
use relscope_config::Pooling;
use relscope_kernels::{Mask, Pool};

use super::{Block, TensorSource};
use crate::{Batch, Dropout, EncoderConfig, ModelError, batch::Part, ops};

/// The trained blocks, which turn stored states into relation vectors. Usually there is one.
#[derive(Clone, Debug)]
pub struct TrainableLayers {
    /// These run on every token, since the last one attends to them all.
    lower: Vec<Block>,
    /// A block takes 10 kB. Held inline, its copies in the async loop would overflow a thread's stack in a debug build.
    last: Box<Block>,
    pooling: Pooling,
}

impl TrainableLayers {
    /// Takes the blocks of `layers`, counted from 1 and at least one, from `source`.
    pub fn load(
        source: &mut TensorSource<'_>,
        config: &EncoderConfig,
        layers: Range<usize>,
        pooling: Pooling,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let mut load = |layer| Block::load(source, config, layer, device);
        let lower = (layers.start..layers.end - 1).map(&mut load).collect::<Result<_, _>>()?;
        Ok(Self { lower, last: Box::new(load(layers.end - 1)?), pooling })
    }

    /// The width of a token's state.
    pub fn width(&self) -> usize {
        self.last.width()
    }

    /// Every parameter under its name in a checkpoint.
    pub fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        self.lower.iter_mut().chain([&mut *self.last]).flat_map(Block::parameters)
    }

    /// Every token's state without dropout, over sentences of these `lengths` that lie end to end.
    pub fn forward(&self, states: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        self.lower.iter().chain([&*self.last]).fold(states, |states, block| block.forward(states, lengths))
    }

    /// `VIEWS` relation vectors of each instance under different dropout masks, each with a row for
    /// an instance: its head beside its tail (eq. 7 and 8), and then the masks of its prompt.
    ///
    /// The views part in the last block. They share the dropout of those below it.
    pub fn views<const VIEWS: usize>(&self, batch: &Batch, dropout: &mut Dropout) -> [Tensor<2>; VIEWS] {
        let mut draw = || -> [Mask; 3] { std::array::from_fn(|_| dropout.mask()) };
        let (mut masks, mut lower_masks) = (draw(), Vec::from_iter(self.lower.iter().map(|_| draw())));
        let pooled = |part: &Part| {
            let lengths = Vec::from_iter(part.sentences.iter().map(|extent| extent.keys));
            let mut states = part.states.clone();
            for (block, masks) in self.lower.iter().zip(&mut lower_masks) {
                states = block.every_row(states, &lengths, *masks);
                *masks = masks.map(|mask| mask.skip(lengths.iter().sum()));
            }
            let rows = self.last.wanted_rows(part, states, VIEWS, masks);
            masks = masks.map(|mask| mask.skip(part.wanted.len() * VIEWS));
            match self.pooling {
                Pooling::Mean => ops::pool(Pool { spans: part.spans.clone() }, rows),
                Pooling::Max => ops::max_pool(part.spans.clone(), rows),
            }
        };
        let pooled = Tensor::cat(batch.parts.iter().map(pooled).collect(), 0);
        let (instances, width) = (batch.parts.iter().map(|part| part.sentences.len()).sum::<usize>(), self.width());
        let size = pooled.dims()[0] / instances * width;
        std::array::from_fn(|view| pooled.clone().narrow(1, view * width, width).reshape([instances, size]))
    }

    /// The relation vector of each instance, without dropout.
    pub fn vectors(&self, batch: &Batch) -> Tensor<2> {
        let [vectors] = self.views(batch, &mut Dropout::off());
        vectors
    }
}
