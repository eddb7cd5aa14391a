//! Elsahar et al. (2017): re-weighted word vectors and types, under Ward's clustering.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("RW-HAC", Kind::Typed, "The encoder's word-piece table stands for GloVe, and the words between the entities for the dependency path. \
     No knowledge-base types. Types come from a tagger where the data has none");

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, epochs: 0, ..Settings::paper() }
}
