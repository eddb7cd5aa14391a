//! Wu et al. (2019): a siamese CNN with virtual adversarial training, under Louvain's clustering.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("RSN", Kind::Supervised, "The encoder's word-piece table, reduced to 50 dimensions, stands for GloVe. The dense layer has 230 units. A \
     step draws its pairs among 200 sentences. It takes fewer steps, at ten times the rate").counting();

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, max_pieces: 120, batch_size: 100, dropout: 0.2, learning_rate: 1e-3, epochs: 50, ..Settings::paper() }
}
