//! CaPL with whitening by the known relations, a Ward start and sharpened targets.

use super::{About, Kind};
use crate::{Settings, FirstCentres};

pub const ABOUT: About = About::new("CaPL, whitened", Kind::Capl, "");

pub fn settings() -> Settings {
    Settings { whiten: true, alpha: 10.0, first_centres: FirstCentres::Ward, neighbours: 10, sharpen: true, ..Settings::paper() }
}
