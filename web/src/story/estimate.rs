//! How long a run takes on this computer's CPU, from its arithmetic and a measured rate.

use relscope_config::{Settings, Start};
use relscope_run::MAX_KNOWN;
use relscope_site::Amount;
use relscope_stats::map::{FRESH_ROUNDS, LATER_ROUNDS};

/// Of FewRel under BERT's vocabulary: code points in a word piece, and pieces in the two entities.
const PIECE_CHARS: f64 = 4.4;
const ENTITY_PIECES: f64 = 6.0;
/// The default run was measured at about this many times the rate of the small product that the page times.
const PACE: f64 = 1.2;
/// What one point costs in one round of t-SNE, and a whitening for each cube of the vectors' size, as operations.
const MAP_COST: f64 = 9e4;
const WHITENING_COST: f64 = 90.0;

/// The shape of an encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncoderSize {
    pub width: usize,
    /// The trained block, from 1.
    pub layer: usize,
}

impl EncoderSize {
    /// Of a model folder, by its `config.json`.
    pub fn from_config(json: &[u8]) -> Option<Self> {
        let config: serde_json::Value = serde_json::from_slice(json).ok()?;
        let size = |keys: [&str; 2]| keys.iter().find_map(|key| config[key].as_u64()).map(|size| size as usize);
        Some(Self {
            width: size(["hidden_size", "dim"])?,
            layer: relscope_config::ModelSettings::at(None).layer_of(size(["num_hidden_layers", "n_layers"])?),
        })
    }
}

/// In seconds, at `rate` operations a second.
pub fn seconds([known, novel]: [Amount; 2], shape: EncoderSize, settings: &Settings, rate: f64) -> f64 {
    let (k, n) = (known.instances as f64, novel.instances as f64);
    let pieces = (known.characters + novel.characters) as f64 / PIECE_CHARS / (k + n) + 2.0;
    let square = (shape.width as f64).powi(2);
    let encoding = (k + n) * pieces * 24.0 * square * (shape.layer as f64 - 1.0);
    // The trained block has keys and values for every piece, and the rest for the entities in each view.
    let pass = |views: f64| (4.0 * pieces + 20.0 * ENTITY_PIECES * views) * square;
    let (epochs, batch) = (settings.training.epochs as f64, settings.training.batch_size as f64);
    let known_passes = k * settings.training.pretrain_epochs as f64 + epochs * (n / batch).ceil() * k.min(batch);
    let training = 3.0 * (known_passes * pass(1.0) + epochs * n * pass(2.0));

    let labellings = epochs / settings.capl.refresh_epochs as f64 + 1.0;
    let refits = k > 0.0 && (settings.training.pretrain_epochs > 0 || settings.start == Start::Hub);
    let whitening = if refits { k * pass(1.0) + WHITENING_COST * (2.0 * shape.width as f64).powi(3) } else { 0.0 };
    let shown = k.min(MAX_KNOWN as f64);
    let labelling = labellings * (n * (pass(1.0) + pass(2.0)) + shown * pass(1.0) + whitening);
    let mapped = n.min(settings.map_points as f64) * if k > 0.0 { 2.0 } else { 1.0 } + shown;
    let maps = mapped * MAP_COST * (3.0 * FRESH_ROUNDS as f64 + LATER_ROUNDS as f64 * (labellings - 1.0));
    (encoding + training + labelling + maps) / (rate * PACE)
}

/// A time, no more exactly than an estimate deserves.
pub fn roughly(seconds: f64) -> String {
    match seconds {
        ..85.0 => format!("{} s", (seconds / 10.0).round().max(1.0) * 10.0),
        ..5400.0 => format!("{} min", (seconds / 60.0).round().max(2.0)),
        _ => format!("{} h", (seconds / 3600.0).round()),
    }
}

/// A size for people.
pub fn megabytes(bytes: usize) -> String {
    let size = bytes as f64 / 1e6;
    if size < 10.0 { format!("{size:.1} MB") } else { format!("{size:.0} MB") }
}

/// The size of a job's files, and of the worker. The benchmark holds that to 4 MB once it is compressed.
pub fn first_download(bytes: usize) -> String {
    format!("{}, and 4 MB of code", megabytes(bytes))
}
