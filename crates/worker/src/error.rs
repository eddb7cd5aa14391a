//! Why a job fails, and which kind of fault the page is told of.

use relscope_corpus::ReadError;
use relscope_learn::LearnError;
use relscope_model::ModelError;
use relscope_protocol::{Fault, FaultKind};
use relscope_run::RunFileError;

/// Why a job failed. The page shows the message as it is.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("{path} could not be downloaded: {cause}")]
    Download { path: String, cause: String },
    #[error("the file {name:?} cannot be read ({cause}). Choose it again")]
    File { name: String, cause: String },
    #[error("the data cannot be read: {0}")]
    Read(#[from] ReadError),
    #[error("the saved run cannot be used: {0}")]
    Saved(#[from] RunFileError),
    #[error("the data or the model has changed since this run began, so it cannot go on. Start a new one")]
    Changed,
    #[error("the recipe {0} with these settings runs only on the command line. Choose another recipe")]
    NativeOnly(&'static str),
    #[error("the encoder cannot be used: {0}")]
    Encoder(ModelError),
    #[error(transparent)]
    Learn(#[from] LearnError),
}

impl From<ModelError> for JobError {
    fn from(error: ModelError) -> Self {
        Self::Learn(error.into())
    }
}

impl From<JobError> for Fault {
    fn from(error: JobError) -> Self {
        let kind = match &error {
            JobError::Download { .. } => FaultKind::Download,
            JobError::Learn(error) if error.may_be_the_devices_fault() => FaultKind::Device,
            JobError::Encoder(error) if error.may_be_the_devices_fault() => FaultKind::Device,
            _ => FaultKind::Input,
        };
        kind.fault(error)
    }
}
