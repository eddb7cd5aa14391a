//! What the command line and the playground share, free of Burn.
//!
//! [`Overrides`] resolve into [`Settings`]. A run reports [`Event`]s, and a [`Recorder`] keeps them in a
//! [`RunFile`] with what a [`Scorer`] says of them. A finished run is an [`Outcome`], which explains
//! its clusters, takes [`Correction`]s, and feeds [`export`] and the [`report()`]. [`site`] is what
//! the site's build offers the playground.

mod assigned;
mod corrections;
pub mod counting;
pub mod doctor;
mod event;
mod explanation;
pub mod export;
mod findings;
mod history;
mod outcome;
pub mod prepare;
mod recorder;
pub mod report;
mod run_file;
mod scorer;
mod sentence;
mod settings;
mod setup;
pub mod site;

pub use assigned::{ADDED_KEYS, Assigned, make_room, make_room_for};
pub use corrections::{Absorbed, Corrections, Geometry, Placement, Reach};
pub use event::{DeviceInfo, Event, Labelling, Losses, Phase, Place};
pub use explanation::{KnownView, MAX_KNOWN, Moment, Nearness, Trace, WordPieces, shown_known};
pub use findings::{Evidence, Example, Findings, Mark, NearestKnown, Pair, Profile, Status, relation_title};
pub use history::Revision;
pub use outcome::{Correction, CorrectionError, Guidance, Outcome, Sequel};
pub use recorder::Recorder;
pub use report::{Scale, colour, report, thin};
pub use run_file::{Hashes, Header, RunFile, RunFileError};
pub use scorer::Scorer;
pub use sentence::{Part, Sentence};
use serde::{Deserialize, de::DeserializeOwned};
pub use settings::{
    About, Clusters, DeviceChoice, FirstCentres, Kind, Overrides, Pooling, Prompt, PromptPart, Recipe, Settings,
    SettingsError, Shape, Start,
};
pub use setup::{FOUND_ENTITIES, Setup};
use sha2::{Digest, Sha256};

/// The version of relscope.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The SHA-256 of `parts` laid end to end, in hexadecimal.
pub fn sha256(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// Parses a stored JSON object once its `version` is known to be `ours`. Otherwise the inner error is that version.
pub fn versioned<T: DeserializeOwned>(json: &[u8], ours: u32) -> serde_json::Result<Result<T, u32>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice::<Versioned>(json)?.version {
        version if version == ours => serde_json::from_slice(json).map(Ok),
        other => Ok(Err(other)),
    }
}

/// The names of the fields in which two values of one type differ.
pub fn differences<T: serde::Serialize>(own: &T, other: &T) -> Vec<String> {
    let [own, other] = [own, other].map(|value| serde_json::json!(value));
    let differing = own.as_object().into_iter().flatten().filter(|&(key, value)| other[key] != *value);
    differing.map(|(key, _)| key.clone()).collect()
}

/// `text` with a space for each character that a terminal would obey, or that XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'), " ")
}
