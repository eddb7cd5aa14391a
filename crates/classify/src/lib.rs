//! Supervised relation classification. File access is left to the `relscope` crate.
//!
//! [`ClassifierSettings`] choose a system, and [`ClassifierData`] holds the labelled instances as those settings treat
//! them. A [`classifier`] is trained on an encoder's states or, for the CNN, on [`WordVectors`]. The predictions of
//! each seed go into a [`ClassifierRunFile`], which states its set-up, scores itself and writes its report.

pub mod classifier;
mod data;
mod labelled;
mod predicted;
mod report;
mod run_file;
mod settings;
mod vectors;

pub use data::{ClassifierData, ClassifierInputs, DataError, LabelledSet};
pub use labelled::{LabelOrigin, LabelledInput};
pub use predicted::{PREDICTED_KEYS, Predicted};
pub use run_file::{ClassifierFileError, ClassifierHeader, ClassifierRunFile, SeedRun, TestSet, TestSummary};
pub use settings::{
    ClassifierSettings, Direction, NoRelation, NoneOfTheAbove, System, UncheckedClassifierSettings, UnknownLabels,
};
pub use vectors::{VectorsError, WordVectors, Words};

/// The one name that all spellings of none-of-the-above get.
pub const NONE_OF_THE_ABOVE: &str = "none_of_the_above";
