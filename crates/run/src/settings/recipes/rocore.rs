//! Zhao et al. (2021): clusters in a relation-oriented code, learnt by a pairwise loss.

use super::{About, Kind};
use crate::{Settings, Pooling, Start};

pub const ABOUT: About = About::new("RoCORE", Kind::Supervised, "The frozen blocks have no dropout. The last epoch counts, where the authors' code picks one by gold labels");

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, pooling: Pooling::Max, batch_size: 100, epochs: 20, ..Settings::paper() }
}
