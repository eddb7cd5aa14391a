//! RSN with a transformer in place of its CNN.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("RSN-BERT", Kind::Supervised, "No code is published, so it has CaPL's encoder with a layer of 512 on top. A step draws its pairs among 200 \
     sentences").counting();

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, batch_size: 100, learning_rate: 5e-5, epochs: 20, ..Settings::paper() }
}
