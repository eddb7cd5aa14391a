//! A rough count of a run's work, in *passes*: one sentence, forwards, through one whole block.

use relscope_config::{RecipeKind, Settings};

use crate::Sizes;

/// The top block computes keys and values for every token, and the rest only for the entities'.
const TOP_BLOCK: f64 = 0.4;
/// A training step takes this many times as long as its forward half.
const TRAINING_STEP: f64 = 3.0;

/// The passes of each stage of a run. Runs may share their encoding and their pre-training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passes {
    /// Filling the activation cache, or tagging entities.
    pub encoding: f64,
    /// Pre-training.
    pub pretraining: f64,
    /// The work that no other run shares.
    pub own: f64,
}

impl Passes {
    /// The passes of a run whose encoder has this many `blocks`. A small network is counted as if it were the top
    /// block.
    pub fn of(settings: &Settings, sizes: Sizes, blocks: usize) -> Self {
        let layer = settings.model.clone().layer_of(blocks);
        let trained = settings.model.trained_blocks.min(layer);
        let frozen = (layer - trained) as f64;
        let top = (trained - 1) as f64 + TOP_BLOCK;
        let [known, pool, novel] = [sizes.known, sizes.pool, sizes.pool + sizes.test].map(|count| count as f64);
        let epochs = settings.training.epochs as f64;
        let (encoding, own) = match settings.recipe.info().kind {
            RecipeKind::Capl => {
                let labelling = novel + if settings.clustering.whiten { known } else { 0.0 };
                (frozen * (known + novel), top * (epochs * 3.0 * pool * TRAINING_STEP + (epochs + 1.0) * labelling))
            }
            RecipeKind::Supervised => {
                (frozen * (known + novel), top * (epochs * (2.0 * known * TRAINING_STEP + known + pool) + novel))
            }
            RecipeKind::Unsupervised => (frozen * novel, top * (epochs * pool * (TRAINING_STEP + 1.0) + novel)),
            RecipeKind::Typed => (blocks as f64 * novel, 0.0),
        };
        Self { encoding, pretraining: top * TRAINING_STEP * known * settings.training.pretrain_epochs as f64, own }
    }
}
