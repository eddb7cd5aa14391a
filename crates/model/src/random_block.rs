//! A BERT block with random weights, and instances for it, which are the same on every device.

use burn::tensor::Device;
use half::f16;
use relscope_config::Pooling;
use relscope_stats::{Matrix, Rng};
use relscope_weights::EncoderConfig;

use crate::{
    cache::{ActivationCache, MemoryCache},
    families::{Architecture, bert::Bert},
    tokenized::TokenizedInstance,
    trainable::TrainableLayers,
};

/// Real encoders give GELU inputs beyond ±13, where some drivers' functions overflow.
const LARGE_ACTIVATION: f32 = 30.0;

/// What a device's known-answer check computes with.
pub struct RandomBlock {
    pub config: EncoderConfig,
    pub layers: TrainableLayers,
    pub instances: Vec<TokenizedInstance>,
    /// Random input states for the instances.
    pub cache: MemoryCache,
}

impl RandomBlock {
    /// Two short instances, and a block that keeps every value small.
    pub fn small(device: &Device) -> Self {
        let instances = vec![
            TokenizedInstance { ids: vec![0; 8], head: 1..3, tail: 5..7, ..Default::default() },
            TokenizedInstance { ids: vec![0; 5], head: 3..4, tail: 1..2, ..Default::default() },
        ];
        Self::new(64, instances, 0.5, device)
    }

    /// A batch with the activations of a real encoder and the tile sizes of a real run. Burn's matrix product
    /// takes other shaders from 512 rows or a depth of 512, and this batch has products on both sides of each.
    pub fn large(device: &Device) -> Self {
        let instance = |id| TokenizedInstance { ids: vec![id; 20], head: 1..6, tail: 10..15, ..Default::default() };
        Self::new(512, (0..32).map(instance).collect(), LARGE_ACTIVATION, device)
    }

    /// Draws a block whose biases before GELU lie within `largest_bias` of zero.
    fn new(intermediate_size: usize, instances: Vec<TokenizedInstance>, largest_bias: f32, device: &Device) -> Self {
        let config = EncoderConfig {
            vocab_size: 0,
            hidden_size: 32,
            num_hidden_layers: 1,
            num_attention_heads: 2,
            intermediate_size,
            max_pieces: 128,
        };
        let mut rng = Rng::new(0, "sample block");
        let mut source = |name: &str, [rows, columns]: [usize; 2]| {
            let bound = if name.ends_with("intermediate.dense.bias") { largest_bias } else { 0.5 };
            Ok(Matrix::from_fn(rows, columns, |_, _| rng.uniform(bound)))
        };
        let architecture = Architecture::new(Bert::with_config(config.clone()));
        let layers = TrainableLayers::load(&mut source, &architecture, 1..2, Pooling::Mean, device)
            .expect("the source cannot fail");
        let mut cache = MemoryCache::default();
        for TokenizedInstance { ids, .. } in &instances {
            let states = (0..ids.len() * config.hidden_size).map(|_| f16::from_f32(rng.uniform(0.5))).collect();
            cache.put(ids, states).expect("a cache in memory cannot fail");
        }
        Self { config, layers, instances, cache }
    }
}
