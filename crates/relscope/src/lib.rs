//! relscope finds relation types in text that nobody has labelled yet.
//!
//! This crate is the native side: files, downloads, the mapped store and run folders. Each
//! function in [`jobs`] is one command of the `relscope` binary.
//!
//! ```no_run
//! use relscope::{Context, jobs::{Discover, discover}, run::Overrides};
//!
//! let settings = Overrides::default().set("clusters", "8").resolve()?;
//! let job = Discover { input: "demo", known: None, settings, out: "run".as_ref(), overwrite: false };
//! let finished = discover(job, &Context::from_environment())?;
//! println!("{:?}", finished.run.scores());
//! # Ok::<(), relscope::Error>(())
//! ```

mod context;
mod error;
mod fewrel;
mod files;
mod folder;
mod hub;
mod input;
pub mod jobs;
mod model;
mod store;

pub use context::{Context, Monitor};
pub use error::Error;
pub use hub::ModelFiles;
pub use input::load;
pub use model::{BERT_BASE, MINILM};
pub use relscope_corpus as corpus;
pub use relscope_run as run;
pub use relscope_stats::Scores;
