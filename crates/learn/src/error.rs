//! Why a run may end early.

use relscope_config::SettingsError;
use relscope_model::{
    ModelError,
    device::{self, Device},
};
use relscope_run::prepare::PrepareError;

/// Why a run ended early. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// The encoder, its device or its cache failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The settings do not suit the data.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The data cannot be split as the settings ask.
    #[error(transparent)]
    Prepare(#[from] PrepareError),
    /// One of several data sets for pre-training has too little to learn from.
    #[error("data set {number} has fewer than two relations with {least} instances each. Leave it out")]
    SmallSet {
        /// The set's place among the others, counted from 1.
        number: usize,
        /// How many instances a relation needs.
        least: usize,
    },
    /// A [`Method`](crate::Method) returned something that is no clustering of the instances.
    #[error("the result of the method {method:?} cannot be used: {fault}")]
    MethodOutput {
        /// The method's name.
        method: String,
        /// What is wrong with its result.
        fault: String,
    },
    /// A [`Method`](crate::Method) that sorts by entity types was not given them.
    #[error("this method needs the entity types of each novel instance. Use the settings of a recipe that reads them")]
    NoEntityTypes,
    /// A known instance has no label.
    #[error("the known instance {0:?} has no label. Label it, or move it to the file whose relations are to be found")]
    UnlabelledKnown(String),
    /// Eq. 1 needs something to tell apart.
    #[error("there are too few known relations to learn from: {0}. Give at least two")]
    TooFewKnown(usize),
    /// Training on a GPU gave numbers that are not finite, which its driver may be to blame for.
    #[error("{0} on the GPU. Run again with the device cpu, which shows whether the GPU or the settings are at fault")]
    DivergedOnGpu(String),
    /// Training diverged on the CPU.
    #[error("{0}, so training has diverged. Lower the learning rate or lambda")]
    Diverged(String),
    /// A pre-trained block is for another encoder or another layer.
    #[error(
        "the starting weights are block {layer} of {encoder}, which is not this run's. Choose the encoder, layer and recipe that they were made with, or the start \"hub\""
    )]
    ForeignStart {
        /// The encoder that they were trained on.
        encoder: String,
        /// Their block, from 1.
        layer: usize,
    },
    /// A weights file or checkpoint is not ours, or is damaged.
    #[error(
        "it is not a file of weights that relscope wrote ({0}). Use the result of pre-training, or the weights in a run folder"
    )]
    ForeignFile(String),
    /// A later relscope wrote the file.
    #[error("it has version {0} of its format, which this relscope cannot read. Update relscope")]
    Version(u32),
    /// The observer asked for the run to end.
    #[error("the run was stopped")]
    Stopped,
    /// The observer could not do its own work, such as saving a checkpoint.
    #[error("{0}")]
    Observer(String),
}

impl LearnError {
    /// The error for numbers that have stopped being finite on `device`. `what` says which, as a clause.
    pub fn diverged(what: impl Into<String>, device: &Device) -> Self {
        if device::is_cpu(device) { Self::Diverged(what.into()) } else { Self::DivergedOnGpu(what.into()) }
    }

    /// Whether it may be the device's fault, so that the same work could succeed on another.
    pub fn may_be_the_devices_fault(&self) -> bool {
        match self {
            Self::DivergedOnGpu(_) => true,
            Self::Model(error) => error.may_be_the_devices_fault(),
            _ => false,
        }
    }

    /// The message without its advice to use another device, for where that has been followed already.
    pub fn cause(&self) -> String {
        match self {
            Self::DivergedOnGpu(what) => what.clone(),
            Self::Model(error) => error.cause(),
            other => other.to_string(),
        }
    }
}
