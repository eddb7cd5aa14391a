//! The default, read through a prompt at a higher block: the highest score on held-out known relations.

use super::{About, Kind};
use crate::{Settings, settings::Prompt};

const PROMPT: &str = "{head} is the {mask} of {tail} . {tail} is the {mask} of {head} .";

pub const ABOUT: About =
    About::new("CaPL, whitened and prompted", Kind::Capl, "By default it learns from at most 128 instances of each known relation");

pub fn settings() -> Settings {
    Settings {
        prompt: Some(Prompt(PROMPT.into())),
        height: 0.8,
        known_per_relation: Some(128),
        ..super::default::settings()
    }
}
