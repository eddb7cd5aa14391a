use burn::tensor::{Device, Tensor};
use relscope_kernels::{Attention, Extent, Mask};
use relscope_weights::block_prefix;

use super::{Linear, TensorSource, layers::Norm};
use crate::{EncoderConfig, ModelError, batch::Part, ops, shapes, tensor::pick};

const QUERY: &str = "attention.self.query";
const KEY: &str = "attention.self.key";
const VALUE: &str = "attention.self.value";
const MIX: &str = "attention.output.dense";
const MIX_NORM: &str = "attention.output.LayerNorm";
const WIDEN: &str = "intermediate.dense";
const NARROW: &str = "output.dense";
const OUTPUT_NORM: &str = "output.LayerNorm";

/// One transformer block.
#[derive(Clone, Debug)]
pub struct Block {
    /// Counted from 1.
    layer: usize,
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mix_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Block {
    /// Takes block `layer`, counted from 1, from `source`, which gives a tensor for a name and a shape.
    pub fn load(
        source: &mut TensorSource<'_>,
        config: &EncoderConfig,
        layer: usize,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part| block_prefix(layer) + part;
        Ok(Self {
            layer,
            heads: config.num_attention_heads,
            query: Linear::load(source, &name(QUERY), [width, width], device)?,
            key: Linear::load(source, &name(KEY), [width, width], device)?,
            value: Linear::load(source, &name(VALUE), [width, width], device)?,
            mix: Linear::load(source, &name(MIX), [width, width], device)?,
            mix_norm: Norm::load(source, &name(MIX_NORM), config, device)?,
            widen: Linear::load(source, &name(WIDEN), [width, inner], device)?,
            narrow: Linear::load(source, &name(NARROW), [inner, width], device)?,
            output_norm: Norm::load(source, &name(OUTPUT_NORM), config, device)?,
        })
    }

    /// The width of a token's state.
    pub fn width(&self) -> usize {
        self.query.bias.dims()[1]
    }

    /// Every parameter under its name in a checkpoint.
    pub fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let name = |part| block_prefix(self.layer) + part;
        let pairs = [
            self.query.parameters(&name(QUERY)),
            self.key.parameters(&name(KEY)),
            self.value.parameters(&name(VALUE)),
            self.mix.parameters(&name(MIX)),
            self.mix_norm.parameters(&name(MIX_NORM)),
            self.widen.parameters(&name(WIDEN)),
            self.narrow.parameters(&name(NARROW)),
            self.output_norm.parameters(&name(OUTPUT_NORM)),
        ];
        pairs.into_iter().flatten()
    }

    /// The whole block without dropout, over sentences of these `lengths` that lie end to end.
    /// `[tokens, width]` in and out.
    pub fn forward(&self, states: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        self.every_row(states, lengths, Default::default())
    }

    /// The same under dropout masks for the attention weights and the two sublayers.
    pub(super) fn every_row(&self, states: Tensor<2>, lengths: &[usize], [mask, masks @ ..]: [Mask; 3]) -> Tensor<2> {
        let sentences = lengths.iter().map(|&length| Extent { queries: length, keys: length }).collect();
        let attention = Attention { sentences, heads: self.heads, views: 1, mask };
        let inputs = [&self.query, &self.key, &self.value].map(|layer| layer.forward(states.clone()));
        self.after_attention(ops::attend(attention, inputs), states, masks)
    }

    /// The output at the part's wanted rows in each view, `[wanted, views × width]`.
    ///
    /// Only keys and values are computed for every token. All else is computed for the wanted
    /// rows alone, which is exact, since no other row is read. The views share everything up to
    /// the first mask: keys, values, queries and attention weights.
    pub(super) fn wanted_rows(
        &self,
        part: &Part,
        states: Tensor<2>,
        views: usize,
        [mask, masks @ ..]: [Mask; 3],
    ) -> Tensor<2> {
        let Part { wanted, sentences, .. } = part;
        let rows = shapes::rows(wanted.len(), &states.device());
        let repeated =
            |times| pick(states.clone(), wanted.iter().flat_map(|&row| std::iter::repeat_n(row, times)), rows * times);
        let inputs =
            [self.query.forward(repeated(1)), self.key.forward(states.clone()), self.value.forward(states.clone())];
        let context = ops::attend(Attention { sentences: sentences.clone(), heads: self.heads, views, mask }, inputs);
        self.after_attention(context, repeated(views), masks).reshape([rows, views * self.width()])
    }

    /// The output projection and the feed-forward layer, which treat each row by itself.
    fn after_attention(&self, context: Tensor<2>, input: Tensor<2>, masks: [Mask; 2]) -> Tensor<2> {
        let mixed = self.mix_norm.add(self.mix.forward(context), masks[0], input);
        let update = self.narrow.forward(ops::gelu(self.widen.forward(mixed.clone())));
        self.output_norm.add(update, masks[1], mixed)
    }
}
