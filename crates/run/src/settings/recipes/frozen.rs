//! k-means on the untrained encoder's relation vectors.

use super::{About, Kind};
use crate::{Settings, Start};

pub const ABOUT: About = About::new("Frozen encoder + k-means", Kind::Capl, "");

pub fn settings() -> Settings {
    Settings { start: Start::Hub, pretrain_epochs: 0, epochs: 0, ..Settings::paper() }
}
