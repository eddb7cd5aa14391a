//! The paper's equations as they are written.

use super::{About, Kind};
use crate::Settings;

pub const ABOUT: About = About::new("CaPL", Kind::Capl, "The frozen blocks have no dropout. The paper gives no epochs, λ or T");

pub fn settings() -> Settings {
    Settings::paper()
}
