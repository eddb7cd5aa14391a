//! Tran, Le and Ananiadou (2020): one cluster for each pair of entity types.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("EType", Kind::Typed, "Types come from a tagger where the data has none").counting();

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, epochs: 0, ..Settings::paper() }
}
