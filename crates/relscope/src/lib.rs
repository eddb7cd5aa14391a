//! relscope finds relation types in text that nobody has labelled yet.
//!
//! This crate is the native side: files, downloads, the mapped store and run folders. Each
//! function in [`jobs`] is one command of the `relscope` binary.
//!
//! ```no_run
#![doc = include_str!("../examples/discover.rs")]
//! ```

mod access;
mod context;
pub mod error;
mod fallback;
mod files;
mod folder;
mod hub;
mod input;
pub mod jobs;
mod model;
mod program;
mod protected;
mod staged;
mod store;
mod whereabouts;

pub use context::{Context, Monitor};
pub use error::Error;
pub use files::write as write_file;
pub use folder::{StoredClassifier, StoredRun};
pub use hub::ModelFiles;
pub use input::{ENTITY_MODEL, Input, load};
pub use model::{BERT_BASE, MINILM, Reload};
pub use relscope_audit as audit;
pub use relscope_classify as classify;
pub use relscope_corpus as corpus;
pub use relscope_experiment as experiment;
pub use relscope_model::device::choose_gpu;
pub use relscope_stats::{LabelScores, Scores};

/// The settings of a run, its results, and corrections to them.
pub mod run {
    pub use relscope_config::*;
    pub use relscope_run::*;
}
