//! Tran, Le and Ananiadou (2020): a classifier of type pairs, trained by link prediction.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("EType+", Kind::Typed, "Types come from a tagger where the data has none. The last epoch counts, where the authors' code picks one \
     by gold labels. The learning rate is 0.1, which gave the lowest training loss. At the authors' 0.001, a pool \
     this small stays in one cluster");

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, batch_size: 100, learning_rate: 0.1, epochs: 10, ..Settings::paper() }
}
