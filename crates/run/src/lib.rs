//! What the command line and the playground share, free of Burn.
//!
//! [`Overrides`] resolve into [`Settings`]. A run reports [`Event`]s, a [`Scorer`] adds what gold
//! labels say about them, and a [`RunFile`] keeps them. [`site`] is what the page, its worker and
//! the site's build tell each other.

mod event;
mod run_file;
mod scorer;
mod settings;
pub mod site;

pub use event::{DeviceInfo, Event, Labelling, Losses, Phase, Place};
pub use run_file::{Hashes, Header, RunFile, RunFileError, Sentence};
pub use scorer::Scorer;
pub use settings::{DeviceChoice, FirstCentres, Overrides, Recipe, Settings, SettingsError, Start};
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
