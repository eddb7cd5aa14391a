//! Failures to load a model, starting weights or word vectors.

use std::path::PathBuf;

use relscope_classify::VectorsError;
use relscope_learn::LearnError;
use relscope_model::ModelError;

/// Why a model, starting weights or word vectors cannot be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A model's files could not be found or downloaded.
    #[error("cannot get the model {name:?}: {problem}")]
    Hub {
        /// The model's hub name or folder.
        name: String,
        /// What went wrong and what to do.
        problem: String,
    },
    /// A model's files are damaged, or do not suit the settings.
    #[error("cannot load the model {name:?}: {cause}")]
    Encoder {
        /// The model's hub name or folder.
        name: String,
        /// What is wrong with the model.
        cause: ModelError,
    },
    /// A run's weights were trained on another encoder than the one that was loaded.
    #[error("{given:?} is not the encoder that the run was trained on. Give the place of {own:?} as it was then")]
    OtherEncoder {
        /// The hub name or folder that was loaded.
        given: String,
        /// The name under which the run recorded its encoder.
        own: String,
    },
    /// A file of starting weights cannot be used.
    #[error("cannot start from {path:?}: {cause}")]
    Start {
        /// The file.
        path: PathBuf,
        /// What is wrong with the file.
        cause: LearnError,
    },
    /// There are no word vectors of this name.
    #[error(
        "there is no file {0:?}. Give a fastText or GloVe text file, or put one .vec or .txt file in a folder of that \
         name in $RELSCOPE_DATA"
    )]
    NoSuchVectors(String),
    /// A file of word vectors cannot be parsed.
    #[error("cannot use the vectors in {path:?}: {cause}")]
    Vectors {
        /// The file.
        path: PathBuf,
        /// What is wrong with the file.
        cause: VectorsError,
    },
    /// A CNN was trained on other word vectors than the ones that were loaded.
    #[error(
        "{given:?}, of width {width}, is not the file of width {expected} that the run was trained on. Give the place \
         of {own:?} as it was then"
    )]
    OtherVectors {
        /// The file that was loaded.
        given: String,
        /// The name under which the run recorded its vectors.
        own: String,
        /// The width of the vectors that were loaded.
        width: usize,
        /// The width of the vectors that the run was trained on.
        expected: usize,
    },
}
