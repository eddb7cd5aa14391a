//! Blocks with random weights and instances for them, the same on every device.

use burn::tensor::Device;
use half::f16;
use relscope_config::Pooling;
use relscope_stats::{Matrix, Rng};

use crate::{ActivationCache, EncoderConfig, MemoryCache, TokenizedInstance, TrainableLayers};

/// Real encoders give GELU inputs beyond ±13, where some drivers' functions overflow.
const LARGE_ACTIVATION: f32 = 30.0;

pub struct Sample {
    pub config: EncoderConfig,
    pub block: TrainableLayers,
    pub pieces: Vec<TokenizedInstance>,
    pub store: MemoryCache,
}

impl Sample {
    /// Two short instances, and a block that keeps every value small.
    pub fn small(device: &Device) -> Self {
        let pieces = vec![
            TokenizedInstance { ids: vec![0; 8], head: 1..3, tail: 5..7, masks: Vec::new(), cut: false },
            TokenizedInstance { ids: vec![0; 5], head: 3..4, tail: 1..2, masks: Vec::new(), cut: false },
        ];
        Self::new(EncoderConfig::bert(1, 32, 2, 64), pieces, 0.5, device)
    }

    /// A batch with the activations of a real encoder and the tile sizes of a real run. Burn's matrix product
    /// takes other shaders from 512 rows or a depth of 512, and this batch has products on both sides of each.
    pub fn large(device: &Device) -> Self {
        let instance =
            |id| TokenizedInstance { ids: vec![id; 20], head: 1..6, tail: 10..15, masks: Vec::new(), cut: false };
        Self::new(EncoderConfig::bert(1, 32, 2, 512), (0..32).map(instance).collect(), LARGE_ACTIVATION, device)
    }

    /// The biases before GELU lie within `largest_bias` of zero.
    fn new(config: EncoderConfig, pieces: Vec<TokenizedInstance>, largest_bias: f32, device: &Device) -> Self {
        let mut rng = Rng::new(0, "sample block");
        let mut source = |name: &str, [rows, columns]: [usize; 2]| {
            let bound = if name.ends_with("intermediate.dense.bias") { largest_bias } else { 0.5 };
            Ok(Matrix::from_fn(rows, columns, |_, _| rng.uniform(bound)))
        };
        let block =
            TrainableLayers::load(&mut source, &config, 1..2, Pooling::Mean, device).expect("the source cannot fail");
        let mut store = MemoryCache::default();
        for TokenizedInstance { ids, .. } in &pieces {
            let states = (0..ids.len() * config.hidden_size).map(|_| f16::from_f32(rng.uniform(0.5))).collect();
            store.put(ids, states).expect("a store in memory cannot fail");
        }
        Self { config, block, pieces, store }
    }
}
