//! The settings of relscope. Every other crate reads them, so this one has neither Burn nor any file access.
//!
//! A [`Recipe`] gives [`UncheckedSettings`], which a program changes field by field. Files, flags and links give
//! their changes as text, in [`Overrides`]. Either way they are checked once, and become the [`Settings`] of a run.

mod clusters;
mod device;
mod error;
mod groups;
mod identity;
mod model;
mod overrides;
mod ranges;
mod recipes;
mod settings;

pub use clusters::Clusters;
pub use device::{AdapterReport, DeviceChoice, DeviceInfo};
pub use error::SettingsError;
pub use groups::{CaplSettings, ClusteringSettings, DataSettings, FirstCentres, LossSettings, TrainingSettings};
pub use identity::{VERSION, differences, sha256, versioned};
pub use model::{ModelSettings, Pooling, Prompt, PromptPart};
pub use overrides::Overrides;
pub use recipes::{Recipe, RecipeInfo, RecipeKind};
pub use settings::{Settings, Start, UncheckedSettings};
