//! Hu et al. (2020): a whole encoder that is trained on its own clusters. An epoch is one round.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("SelfORE", Kind::Unsupervised, "Spare pieces are the markers, and the embeddings stay frozen. Adam refines the clusters. Every round is run, \
     and trains the encoder for one pass");

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, height: 1.0, trained_blocks: 24, markers: true, batch_size: 64, learning_rate: 2e-5, epochs: 5, restarts: 20, ..Settings::paper() }
}
