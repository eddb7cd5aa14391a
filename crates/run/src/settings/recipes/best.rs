//! The default, read through a prompt at the top block, with clusters of one size that reshape their own space.

use super::{About, Kind};
use crate::{Settings, settings::Prompt};

const PROMPT: &str = "{head} is the {mask} of {tail} . {tail} is the {mask} of {head} .";

pub const ABOUT: About = About::new(
    "CaPL, prompted and balanced",
    Kind::Capl,
    "It takes the relations to be of one size, and learns from at most 128 instances of each known one",
);

pub fn settings() -> Settings {
    Settings {
        prompt: Some(Prompt(PROMPT.into())),
        height: 1.0,
        balance: true,
        refits: 4,
        known_per_relation: Some(128),
        batch_size: 64,
        pretrain_epochs: 1,
        epochs: 2,
        ramp_epochs: 1,
        ..super::default::settings()
    }
}
