//! Refusals to write a result over something else.

use std::path::PathBuf;

/// Why a result cannot be written where the caller asked. Nothing there has been changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DestinationError {
    /// An earlier result is there. This is the only case in which a job's `overwrite` option helps.
    #[error("{path:?} {holds}. Choose another destination, or allow it to be overwritten")]
    Occupied {
        /// The folder or file.
        path: PathBuf,
        /// What is there, as a phrase such as "holds a classifier".
        holds: String,
    },
    /// Writing the result would replace one of the job's own inputs.
    #[error("{0:?} is also an input, which the result would replace. Choose another destination, or read from a copy")]
    OwnInput(PathBuf),
    /// A run would replace a file that relscope did not write.
    #[error("{folder:?} already has a {name}, which is no part of a relscope run. Move it, or choose another folder")]
    NotOurs {
        /// The run folder.
        folder: PathBuf,
        /// The file's name.
        name: String,
    },
    /// Something other than a plain file is where one is to be written.
    #[error("cannot write {path:?}: it is {kind}. Put a plain file in its place, or choose another destination")]
    NotAFile {
        /// Where the file was to go.
        path: PathBuf,
        /// What is there, as a phrase such as "a folder".
        kind: &'static str,
    },
    /// Pre-trained weights would replace a file of another kind.
    #[error("{0:?} exists and is not a file of pre-trained weights. Choose another destination")]
    NotAStart(PathBuf),
    /// A report would replace a file of another kind.
    #[error("{0:?} exists and is not a report. Choose another destination")]
    NotAReport(PathBuf),
    /// An experiment's table would replace a file of another kind, or a table that was edited.
    #[error("{0:?} is in the way of a table, and is not as relscope wrote it. Move it, and try again")]
    NotATable(PathBuf),
}
