use burn::tensor::{
    Device, Tensor,
    activation::{gelu, softmax},
};

use super::{Config, Linear, Source, layers::Norm};
use crate::{Batch, Dropout, ModelError};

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
    pub fn load(source: &mut Source<'_>, config: &Config, layer: usize, device: &Device) -> Result<Self, ModelError> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part| Self::name_prefix(layer) + part;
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

    /// What the names of block `layer`'s tensors begin with.
    pub(crate) fn name_prefix(layer: usize) -> String {
        format!("encoder.layer.{}.", layer - 1)
    }

    /// The width of a token's state.
    pub fn width(&self) -> usize {
        self.query.bias.dims()[1]
    }

    /// Every parameter under its name in a checkpoint.
    pub fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let name = |part| Self::name_prefix(self.layer) + part;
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

    /// The whole block without dropout, over `sentences` of one length. `[tokens, width]` in and out.
    pub fn forward(&self, states: Tensor<2>, sentences: usize) -> Tensor<2> {
        let [queries, keys, values] = [&self.query, &self.key, &self.value]
            .map(|layer| self.split_heads(layer.forward(states.clone()), sentences));
        let context = merge_heads(softmax(scores(queries, keys), 3).matmul(values));
        self.after_attention(context, states, &mut Dropout::off())
    }

    /// `VIEWS` relation vectors of each instance under different dropout masks, each `[instances, 2 × width]`.
    ///
    /// Only keys and values are computed for every token. All else is computed for the entity
    /// tokens alone, which is exact, since no other row is read. The views share everything up to
    /// the first mask: keys, values, queries and attention weights.
    pub fn views<const VIEWS: usize>(&self, batch: &Batch, dropout: &mut Dropout) -> [Tensor<2>; VIEWS] {
        let padded = |rows: Tensor<2>, slots| self.split_heads(rows.select(0, slots), batch.instances());
        let [keys, values] =
            [&self.key, &self.value].map(|layer| padded(layer.forward(batch.states.clone()), batch.key_slots.clone()));
        let wanted = batch.states.clone().select(0, batch.wanted.clone());
        let queries = padded(self.query.forward(wanted.clone()), batch.query_slots.clone());
        let weights = softmax(scores(queries, keys) + batch.key_mask.clone(), 3);
        std::array::from_fn(|_| {
            let context = merge_heads(dropout.apply(weights.clone()).matmul(values.clone()));
            batch.pool(self.after_attention(context.select(0, batch.filled_slots.clone()), wanted.clone(), dropout))
        })
    }

    /// The relation vector of each instance, without dropout.
    pub fn vectors(&self, batch: &Batch) -> Tensor<2> {
        let [vectors] = self.views(batch, &mut Dropout::off());
        vectors
    }

    /// The output projection and the feed-forward layer, which treat each row by itself.
    fn after_attention(&self, context: Tensor<2>, input: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        let mixed = self.mix_norm.forward(dropout.apply(self.mix.forward(context)) + input);
        let update = self.narrow.forward(gelu(self.widen.forward(mixed.clone())));
        self.output_norm.forward(dropout.apply(update) + mixed)
    }

    /// From `[sentences × length, width]` to `[sentences, heads, length, width / heads]`.
    fn split_heads(&self, rows: Tensor<2>, sentences: usize) -> Tensor<4> {
        let [count, width] = rows.dims();
        rows.reshape([sentences, count / sentences, self.heads, width / self.heads]).swap_dims(1, 2)
    }
}

/// The inverse of [`Block::split_heads`].
fn merge_heads(heads: Tensor<4>) -> Tensor<2> {
    let [sentences, count, length, size] = heads.dims();
    heads.swap_dims(1, 2).reshape([sentences * length, count * size])
}

/// Scaled dot products, `[sentences, heads, queries, keys]`.
fn scores(queries: Tensor<4>, keys: Tensor<4>) -> Tensor<4> {
    let size = queries.dims()[3] as f64;
    queries.matmul(keys.swap_dims(2, 3)) * size.sqrt().recip()
}
