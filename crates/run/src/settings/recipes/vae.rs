//! Marcheggiani and Titov (2016): a discrete-state autoencoder over sparse features.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("VAE", Kind::Typed, "The words between the entities stand for the dependency path and the trigger. No part-of-speech tags. Types \
     come from a tagger where the data has none");

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, batch_size: 100, learning_rate: 0.1, epochs: 10, ..Settings::paper() }
}
