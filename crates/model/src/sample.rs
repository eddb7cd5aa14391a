//! A small block with random weights and two instances for it, the same on every device.

use burn::tensor::Device;
use half::f16;
use relscope_run::Pooling;
use relscope_stats::{Matrix, Rng};

use crate::{Config, MemoryStore, Pieces, Store, Top};

const WIDTH: usize = 32;

pub struct Sample {
    pub config: Config,
    pub block: Top,
    pub pieces: [Pieces; 2],
    pub store: MemoryStore,
}

impl Sample {
    pub fn new(device: &Device) -> Self {
        let config = Config {
            vocab_size: 1,
            hidden_size: WIDTH,
            num_hidden_layers: 1,
            num_attention_heads: 2,
            intermediate_size: 2 * WIDTH,
            max_position_embeddings: 8,
            first_position: 0,
            type_vocab_size: 1,
            layer_norm_eps: 1e-12,
        };
        let mut rng = Rng::new(0, "sample block");
        let mut source =
            |_: &str, [rows, columns]: [usize; 2]| Ok(Matrix::from_fn(rows, columns, |_, _| rng.within(0.5)));
        let block = Top::load(&mut source, &config, 1..2, Pooling::Mean, device).expect("the source cannot fail");
        let pieces = [
            Pieces { ids: vec![0; 8], head: 1..3, tail: 5..7, masks: Vec::new(), cut: false },
            Pieces { ids: vec![0; 5], head: 3..4, tail: 1..2, masks: Vec::new(), cut: false },
        ];
        let mut store = MemoryStore::default();
        for Pieces { ids, .. } in &pieces {
            let states = (0..ids.len() * WIDTH).map(|_| f16::from_f32(rng.within(0.5))).collect();
            store.put(ids, states).expect("a store in memory cannot fail");
        }
        Self { config, block, pieces, store }
    }
}
