//! Supervised relation classification, free of Burn and of files.
//!
//! [`ClassifierSettings`] choose a system. [`ClassifierData`] holds labelled instances as those settings treat them, and
//! [`WordVectors`] what a CNN may read in place of an encoder. What each seed predicts goes into a
//! [`ClassifierRunFile`], which states its set-up, scores itself and writes its report.

pub mod classifier;
mod data;
mod labelled;
mod predicted;
mod report;
mod run_file;
mod settings;
mod vectors;

pub use data::{ClassifierData, DataError, LabelledSet};
pub use labelled::{LabelOrigin, LabelledInput};
pub use predicted::{PREDICTED_KEYS, Predicted};
pub use run_file::{ClassifierFileError, ClassifierHeader, ClassifierRunFile, SeedRun, TestSet, TestSummary};
pub use settings::{ClassifierSettings, Direction, NoRelation, NoneOfTheAbove, System, UnknownLabels};
pub use vectors::{VectorsError, WordVectors, Words};

/// The one name that all spellings of none-of-the-above get.
pub const NONE_OF_THE_ABOVE: &str = "none_of_the_above";
