//! Why a job fails, and which ways on that leaves the user.

use log::{Level, LevelFilter, Log, Metadata, Record};
use relscope_corpus::ReadError;
use relscope_learn::LearnError;
use relscope_model::{ModelError, device};
use relscope_run::{RunFileError, prepare::PrepareError};
use relscope_wire::{Cause, Fault};
use web_sys::console;

/// The page shows the message as it is.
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
    Split(#[from] PrepareError),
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
        let cause = match error {
            JobError::Download { .. } => Cause::Download,
            JobError::Learn(LearnError::Model(
                ModelError::NoGpu(_) | ModelError::Device(_) | ModelError::NotFinite,
            )) => Cause::Device,
            _ => Cause::Input,
        };
        cause.fault(error)
    }
}

/// What has gone wrong with the GPU. A panic that follows from it says less.
pub fn of_device() -> Option<Fault> {
    device::fault().map(|fault| JobError::from(ModelError::Device(fault)).into())
}

/// In a browser CubeCL only logs a rejected shader, and goes on with stale values.
/// From now on such a message is a fault that ends the job.
pub fn watch_gpu() {
    if log::set_logger(&GpuWatch).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

struct GpuWatch;

impl Log for GpuWatch {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        let message = record.args().to_string();
        console::warn_1(&message.as_str().into());
        if record.level() == Level::Error && record.target().starts_with("cubecl") {
            // The shader's source follows the first lines.
            device::report_fault(message.lines().take(2).collect::<Vec<_>>().join(" "));
        }
    }

    fn flush(&self) {}
}
